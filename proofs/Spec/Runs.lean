import Spec.System

/-! Runs without an end, and what can keep one going. -/

def Limits.IsValid (l : Limits) : Prop := 0 < l.maximum ∧ l.core ≤ l.maximum

/-- Steps that the pool cannot help: a new call, a failed spawn, and a task that goes on taking interrupts where it
might have ended. -/
def Thread.IsKeptBusy (t : Thread) (choice : Choice) : Prop :=
  match t.pc with
  | .unborn => ∃ call, choice = .call call
  | .addWorker _ (.settle _) => choice = .fail
  | .runWorker (.inTask tookInterrupt) => tookInterrupt ∧ choice = .clear
  | _ => False

structure EndlessRun (config : Config) where
  state : Nat → State
  thread : Nat → ThreadId
  choice : Nat → Choice
  start : Reachable config (state 0)
  steps : ∀ n, Step config (state n) (thread n) (choice n) (state (n + 1))
  /-- The builder and the setters refuse other limits. -/
  valid : ∀ n, (state n).shared.limits.IsValid
