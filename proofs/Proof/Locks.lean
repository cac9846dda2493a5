import Spec.Locks

/-! Following a wait from holder to holder meets ever later locks, and there are only so many kinds. -/

theorem Locking.IsOrdered.not_deadlock {l : Locking} (ordered : l.IsOrdered) (threads) : ¬l.IsDeadlock threads := by
  intro ⟨⟨t, member⟩, waits⟩
  have climb : ∀ n, ∃ lock u, n ≤ lock.1.ctorIdx ∧ l.holder lock = some u ∧ threads u := by
    intro n
    induction n with
    | zero => obtain ⟨lock, u, _, h⟩ := waits t member; exact ⟨lock, u, Nat.zero_le _, h⟩
    | succ n ih =>
      obtain ⟨outer, u, high, holds, member⟩ := ih
      obtain ⟨inner, v, wants, h⟩ := waits u member
      exact ⟨inner, v, Nat.lt_of_le_of_lt high (ordered u outer inner holds wants), h⟩
  obtain ⟨⟨kind, _⟩, _, high, _⟩ := climb (Lock.handle.ctorIdx + 1)
  revert high; dsimp only; cases kind <;> decide
