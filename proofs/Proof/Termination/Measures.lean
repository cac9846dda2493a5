import Proof.Local
import Proof.Sums
import Spec.Runs

/-! Measures for a pool that is shut down and left alone. None rises once those before it have stopped falling,
so in the end each kind of event that lowers one has happened for the last time. -/

def Op.fetchesTask : Op → Bool
  | .take _ | .claim (some _) => true
  | _ => false

def Thread.lists (t : Thread) : Bool :=
  match t.closing with
  | .outside => (t.pc matches .control (.list _))
  | _ => false

def Calm (s : Shared) (th : Thread) (m : Move) : Prop :=
  m.shared.queue.length = s.queue.length ∧ m.shared.limits = s.limits ∧ m.op.fetchesTask = false ∧ th.lists = false

/-- A measure does not rise, and stays level only if `p`. -/
abbrev Falls (before after : Nat) (p : Prop) : Prop := after < before ∨ after = before ∧ p
