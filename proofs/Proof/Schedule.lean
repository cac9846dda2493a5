import Spec.System

/-! Runs written out step by step, for witnesses and counterexamples. -/

abbrev StepFunction := Shared → ThreadId → Choice → Thread → Option Move

/-- Each entry is a thread, its choice, and how many steps it takes with that choice. -/
abbrev Schedule := List (ThreadId × Choice × Nat)

def Schedule.steps (schedule : Schedule) : List (ThreadId × Choice) :=
  schedule.flatMap fun (t, choice, times) => .replicate times (t, choice)

/-- The state at the end, if every step is possible. -/
def play (next : StepFunction) (σ : State) : List (ThreadId × Choice) → Option State
  | [] => some σ
  | (t, choice) :: rest => (next σ.shared t choice (σ.threads t)).bind fun m => play next (σ.after t m) rest

theorem Reachable.play {config σ steps σ'} (h : Reachable config σ) (run : play (next config) σ steps = some σ') :
    Reachable config σ' := by
  induction steps generalizing σ with
  | nil => cases run; exact h
  | cons step rest ih =>
    obtain ⟨m, step, run⟩ := Option.bind_eq_some_iff.1 run
    exact ih (h.step ⟨m, step, rfl⟩) run

/-- Some reachable state has property `p`, as `schedule` shows. -/
theorem witness {config} {p : State → Prop} [DecidablePred p] (schedule : Schedule)
    (h : (play (next config) (.initial config) schedule.steps).any (p ·) := by decide +kernel) :
    ∃ σ, Reachable config σ ∧ p σ := by
  obtain ⟨σ, run, holds⟩ := (Option.any_eq_true ..).1 h
  exact ⟨σ, Reachable.initial.play run, of_decide_eq_true holds⟩
