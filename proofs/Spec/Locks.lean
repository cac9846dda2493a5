/-! The pool's locks. Each step of the specification holds them from its start to its end, which leaves open whether
taking them can deadlock. That depends only on how they nest, and the replay checks every nesting in the log. -/

inductive Lock | stalls | waitList | policy | main | queueFront | queueBack | handle
  deriving DecidableEq, Repr

/-- A thread that holds `outer` may ask for `inner`. -/
def Lock.MayNest (outer inner : Lock) : Prop := outer.ctorIdx < inner.ctorIdx

instance {outer inner} : Decidable (Lock.MayNest outer inner) := by unfold Lock.MayNest; infer_instance

/-- Who holds and who waits for what, at one moment. There can be many locks of a kind, so each has a number too. -/
structure Locking where
  holder : Lock × Nat → Option Nat
  wants : Nat → Option (Lock × Nat)

def Locking.IsOrdered (l : Locking) : Prop :=
  ∀ t outer inner, l.holder outer = some t → l.wants t = some inner → outer.1.MayNest inner.1

/-- Each of these threads waits for a lock that one of them holds. -/
def Locking.IsDeadlock (l : Locking) (threads : Nat → Prop) : Prop :=
  (∃ t, threads t) ∧ ∀ t, threads t → ∃ lock u, l.wants t = some lock ∧ l.holder lock = some u ∧ threads u
