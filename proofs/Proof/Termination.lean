import Proof.Guarantees
import Proof.Termination.Credits
import Proof.Termination.Errands
import Proof.Termination.Ranks
import Proof.Termination.Slots

/-! The measures, one after another, along a run without an end. -/

def Eventually (p : Nat → Prop) : Prop := ∃ first, ∀ n, first ≤ n → p n

theorem Eventually.mono {p q : Nat → Prop} (h : Eventually p) (f : ∀ n, p n → q n) : Eventually q :=
  h.imp fun _ h n le => f n (h n le)

theorem Eventually.and {p q : Nat → Prop} : Eventually p → Eventually q → Eventually fun n => p n ∧ q n :=
  fun ⟨a, p⟩ ⟨b, q⟩ => ⟨a + b, fun n _ => ⟨p n (by omega), q n (by omega)⟩⟩

theorem Eventually.of_falls (μ : Nat → Nat) {p : Nat → Prop} (h : Eventually fun n => Falls (μ n) (μ (n + 1)) (p n)) :
    Eventually p := by
  obtain ⟨first, falls⟩ := h
  induction level : μ first using Nat.strongRecOn generalizing first with
  | ind level' ih =>
    have bounded : ∀ n, first ≤ n → μ n ≤ μ first := by
      intro n le
      induction le with
      | refl => exact Nat.le_refl _
      | step le ih => obtain h | ⟨h, _⟩ := falls _ le <;> simp only [Nat.succ_eq_add_one] <;> omega
    by_cases holds : ∀ n, first ≤ n → p n
    · exact ⟨first, holds⟩
    · obtain ⟨n, le, fails⟩ : ∃ n, first ≤ n ∧ ¬p n := by simpa using holds
      have lower := (falls n le).resolve_right fun h => fails h.2
      have := bounded n le
      exact ih _ (by omega) (n + 1) (fun k _ => falls k (by omega)) rfl

namespace EndlessRun
variable {config : Config} (run : EndlessRun config)

abbrev shared (n : Nat) : Shared := (run.state n).shared
abbrev actor (n : Nat) : Thread := (run.state n).threads (run.thread n)
noncomputable def move (n : Nat) : Move := (run.steps n).choose

theorem step (n) : next config (run.shared n) (run.thread n) (run.choice n) (run.actor n) = some (run.move n) :=
  (run.steps n).choose_spec.1

theorem state_succ (n) : run.state (n + 1) = (run.state n).after (run.thread n) (run.move n) :=
  (run.steps n).choose_spec.2

theorem shared_succ (n) : run.shared (n + 1) = (run.move n).shared := congrArg State.shared (run.state_succ n)

theorem safe : ∀ n, Safe (run.state n)
  | 0 => run.start.safe
  | n + 1 => run.state_succ n ▸ (safe n).step (run.step n)

theorem advances (n) : (run.shared n).ctl.state ≤ (run.move n).shared.ctl.state :=
  ((run.safe n).rely (run.step n) (Nat.succ_ne_self _)).1

/-- A measure with a part for the shared data and a part for each thread. The threads' parts may depend on shared data
that no longer changes. -/
theorem settles (whole : Shared → Nat) (each : Shared → Thread → Nat) (zero : ∀ s, each s {} = 0) {p : Nat → Prop}
    (h : Eventually fun n => each (run.move n).shared = each (run.shared n) ∧
      Falls (whole (run.shared n) + each (run.shared n) (run.actor n))
        (whole (run.move n).shared + each (run.shared n) ⟨(run.move n).pc, (run.move n).closing⟩) (p n)) :
    Eventually p := by
  refine .of_falls (fun n => whole (run.shared n) + (run.state n).total (each (run.shared n))) (h.mono ?_)
  intro n ⟨same, falls⟩
  rw [shared_succ, same, state_succ, State.total_eq (run.safe n).finite (run.thread n) _ (zero _),
    State.total_after (run.safe n).finite ((run.safe n).step (run.step n)).finite (launches_grow (run.step n)) _
      (zero _)]
  exact falls.imp (by unfold actor; omega) (·.imp_left (by unfold actor; omega))

theorem state_settles : Eventually fun n => (run.move n).shared.ctl.state = (run.shared n).ctl.state := by
  refine .of_falls (fun n => TERMINATED - (run.shared n).ctl.state) ⟨0, fun n _ => ?_⟩
  have advances := run.advances n
  have bound : (run.shared (n + 1)).ctl.state ≤ TERMINATED := (run.safe (n + 1)).sound.1
  simp only [Falls, shared_succ] at bound ⊢
  omega

/-- What the first measure leaves. -/
structure IsCalm (n : Nat) : Prop where
  alone : ¬(run.actor n).IsKeptBusy (run.choice n)
  shut : SHUTDOWN ≤ (run.shared n).ctl.state
  state : (run.move n).shared.ctl.state = (run.shared n).ctl.state
  calm : Calm (run.shared n) (run.actor n) (run.move n)

theorem IsCalm.empty {n} (h : run.IsCalm n) : (run.move n).shared.queue = [] ↔ (run.shared n).queue = [] := by
  simp only [← List.length_eq_zero_iff, h.calm.1]

theorem reservations_end (calm : Eventually run.IsCalm) :
    Eventually fun n => (run.move n).shared.ctl.workers ≤ (run.shared n).ctl.workers := by
  refine run.settles (fun s => if STOP ≤ s.ctl.state ∨ s.queue = [] then 0 else s.ctl.workers - s.limits.maximum)
    (fun s t => if STOP ≤ s.ctl.state then 0
      else if s.queue = [] then t.staleCredit else t.drainCredit s.limits.maximum)
    (fun _ => by simp [Thread.staleCredit, Thread.drainCredit]) (calm.mono fun n h => ?_)
  simp only [h.state, h.empty, h.calm.2.1, true_and]
  by_cases stopped : STOP ≤ (run.shared n).ctl.state
  · simp only [stopped, true_or, if_true]
    refine .inr ⟨rfl, Nat.le_of_not_lt fun grows => ?_⟩
    obtain ⟨_, _, pc, _⟩ := growth_of_step (run.step n) grows
    have knows : (run.actor n).pc.knows _ _ := ((run.safe n).locals (run.thread n)).knows.1
    rw [pc] at knows
    exact Nat.not_lt.2 stopped knows.1
  · by_cases empty : (run.shared n).queue = []
    · simpa only [stopped, empty, or_true, if_true, if_false, Nat.zero_add]
        using stale_credit_falls (run.step n) h.shut empty
    · simpa only [stopped, empty, or_self, if_false]
        using drain_credit_falls (run.step n) (by have := h.shut; omega) empty (run.valid n) h.calm.2.2.1 h.alone

theorem not_left_alone (shut : SHUTDOWN ≤ (run.shared 0).ctl.state) :
    ¬Eventually fun n => ¬(run.actor n).IsKeptBusy (run.choice n) := by
  intro alone
  have shut : ∀ n, SHUTDOWN ≤ (run.shared n).ctl.state := by
    intro n
    induction n with
    | zero => exact shut
    | succ n ih => exact run.shared_succ n ▸ Nat.le_trans ih (run.advances n)
  have errands := run.settles Shared.errands (fun _ => Thread.errands) (fun _ => rfl)
    (alone.mono fun n h => ⟨rfl, errands_fall (run.step n) h⟩)
  have calm : Eventually run.IsCalm :=
    (alone.and (run.state_settles.and errands)).mono fun n h => ⟨h.1, shut n, h.2.1, h.2.2⟩
  have frozen := run.settles Shared.slots (fun _ => Thread.registers) (fun _ => rfl)
    ((alone.and (run.reservations_end calm)).mono fun n h => ⟨rfl, slots_fall (run.step n) h.2 h.1⟩)
  obtain ⟨first, never⟩ : Eventually fun _ => False := by
    refine run.settles (fun _ => 0) (fun s => Thread.rank s.ctl (s.queue = [])) (fun _ => rfl)
      ((calm.and frozen).mono fun n ⟨h, workers, starting, born⟩ => ⟨?_, .inl ?_⟩)
    · have ctl : (run.move n).shared.ctl = (run.shared n).ctl :=
        (Ctl.mk.injEq ..).mpr ⟨h.state, workers, starting⟩
      simp only [ctl, h.empty]
    · simpa only [Nat.zero_add] using rank_falls (run.step n) h.shut (run.valid n).1 h.calm.2.2.1 h.calm.2.2.2 born
        h.alone workers starting ((run.safe n).covers _)
  exact never first (Nat.le_refl _)

end EndlessRun
