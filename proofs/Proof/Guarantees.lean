import Proof.Rest

/-! From the invariants to the statements in Theorems.lean. -/

theorem Reachable.once {config σ} (h : Reachable config σ) (x) :
    σ.placesOf x + σ.shared.fatesOf x = if x < σ.shared.submitted then 1 else 0 := by
  rw [← h.safe.conserved x, State.placesOf, Shared.traces]; omega

theorem growth_of_step {config s me choice th m} :
    next config s me choice th = some m → s.ctl.workers < m.shared.ctl.workers →
    ∃ who limit, th.pc = .addWorker who (.reserve s.ctl limit) ∧ m.shared.ctl.workers = s.ctl.workers + 1 := by
  each_step
  all_goals first
    | (intro h; with_reducible exact absurd h (Nat.lt_irrefl _))
    | exact fun _ => ⟨_, _, rfl, rfl⟩
    | omega

theorem limit_of_step {config s me choice th m who c limit} :
    next config s me choice th = some m → m.pc = .addWorker who (.reserve c limit) → m.pc ≠ th.pc →
    limit = who.limit s.limits ∨ choice = .shun ∧ limit = 1 := by
  each_step
  all_goals first
    | exact fun _ h => absurd rfl h
    | (intro h; cases h <;> simp [*])

theorem Reachable.worker_in_task {config σ} (h : Reachable config σ) {t took}
    (at_ : (σ.threads t).pc = .runWorker (.inTask took)) :
    (σ.shared.interrupted t ∨ took → STOP ≤ σ.shared.ctl.state)
    ∧ (σ.shared.hasInterruptedAll → σ.shared.interrupted t ∨ took) := by
  have knows := (h.safe.locals t).knows.1
  have sound := h.safe.sound.2.2
  rw [at_] at knows
  dsimp only [Pc.knows, Shared.isLocked] at knows
  grind

theorem Reachable.hook {config σ} (h : Reachable config σ) :
    σ.shared.hookRuns ≤ 1 ∧ (σ.shared.ctl.state = TERMINATED → σ.shared.hookRuns = 1)
    ∧ (0 < σ.shared.hookRuns → TIDYING ≤ σ.shared.ctl.state) := by
  obtain ⟨_, _, _, _, runs, tidies⟩ := h.safe.counted
  have : σ.total Thread.owesHook ≤ σ.total Thread.tidies :=
    sumBelow_le (fun t => by unfold Thread.owesHook Thread.tidies; cases (σ.threads t).closing <;> simp) _
  grind

theorem Reachable.no_worker_once_tidying {config σ} (h : Reachable config σ) (late : TIDYING ≤ σ.shared.ctl.state) :
    σ.shared.ctl.workers = 0 ∧ ∀ t, (σ.threads t).works = 0 := by
  have none := h.safe.sound.2.1 late
  have workers := h.safe.counted.2.1
  exact ⟨none, fun t => by have := h.safe.le_total t Thread.works; omega⟩
