import Proof.Termination.Measures

/-! Third: with no more reservations, the launches are decided and the counts only fall. -/

def Thread.registers (t : Thread) : Nat :=
  match t.pc with
  | .addWorker _ .register => 2
  | _ => 0

def Launch.pends : Launch → Nat
  | .begun | .rolledBack => 0
  | _ => 1

def Shared.slots (s : Shared) : Nat := s.ctl.workers + s.ctl.starting + weigh Launch.pends s.launches

theorem slots_fall {config s me choice th m} :
    next config s me choice th = some m → m.shared.ctl.workers ≤ s.ctl.workers → ¬th.IsKeptBusy choice →
    Falls (s.slots + th.registers) (m.shared.slots + Thread.registers ⟨m.pc, m.closing⟩)
      (m.shared.ctl.workers = s.ctl.workers ∧ m.shared.ctl.starting = s.ctl.starting ∧ th ≠ {}) := by
  each_step
  all_goals dsimp only [Thread.registers]
  all_goals first
    | (intro _ _; with_reducible refine .inr ⟨rfl, rfl, rfl, ?_⟩
       simp only [ne_eq, Thread.mk.injEq, reduceCtorEq, and_false, false_and, not_false_eq_true]; done)
    | (dsimp only [Falls, Shared.slots, Thread.IsKeptBusy]
       weigh_launch Launch.pends Launch.pends
       try simp only [weigh_append, Launch.pends]
       grind)
