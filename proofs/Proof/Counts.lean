import Proof.Local
import Proof.Sums

/-! The counters agree with where the threads are. The other threads' share of each sum is a variable here. -/

def Thread.sleeps (t : Thread) : Nat :=
  match t.pc with
  | .getTask (.asleep _) | .getTask .interrupted => 1
  | _ => 0

def Thread.owesHook (t : Thread) : Nat :=
  match t.closing with
  | .hook => 1
  | _ => 0

def Thread.tidies (t : Thread) : Nat :=
  match t.closing with
  | .hook | .finish => 1
  | _ => 0

def Counted (s : Shared) (reserves works sleeps owesHook tidies : Nat) : Prop :=
  s.ctl.starting = reserves + weigh Launch.undecided s.launches
  ∧ s.ctl.workers = s.ctl.starting + works + weigh Launch.sure s.launches
  ∧ s.idle = sleeps ∧ s.handedOff.length ≤ s.idle
  ∧ s.hookRuns + owesHook = (if TIDYING ≤ s.ctl.state then 1 else 0)
  ∧ tidies = (if s.ctl.state = TIDYING then 1 else 0)

def Thread.Counted (t : Thread) (s : Shared) (a b c d e : Nat) : Prop :=
  _root_.Counted s (a + t.reserves) (b + t.works) (c + t.sleeps) (d + t.owesHook) (e + t.tidies)

theorem Counted.step {config s me choice th m a b c d e} :
    next config s me choice th = some m → th.closing.knows s →
    th.Counted s a b c d e → Thread.Counted ⟨m.pc, m.closing⟩ m.shared a b c d e := by
  each_step
  all_goals first
    | exact fun _ h => h
    | (dsimp only [Thread.Counted, Counted, Thread.reserves, Thread.works, Thread.sleeps, Thread.owesHook,
         Thread.tidies, TryTerminate.knows]
       weigh_launch Launch.undecided Launch.sure
       try simp only [weigh_append, Launch.undecided, Launch.sure]
       grind)

/-- The ledger of task `x`, short of the threads' share. -/
def Shared.traces (s : Shared) (x : Nat) : Nat :=
  s.queue.count x + s.handedOff.count x + weigh (Launch.holds x) s.launches + s.fatesOf x

theorem countP_fates (xs : List Nat) (fate : Fate) (x : Nat) :
    (xs.map (·, fate)).countP (·.1 = x) = xs.count x := by
  induction xs <;> grind

theorem count_filter_split (p : Nat → Bool) (xs : List Nat) (x : Nat) :
    (xs.filter p).count x + (xs.filter (!p ·)).count x = xs.count x := by
  induction xs <;> grind

theorem conserved_by_step {config s me choice th m rest} (x : Nat) :
    next config s me choice th = some m →
    s.traces x + (rest + th.holds x) = (if x < s.submitted then 1 else 0) →
    m.shared.traces x + (rest + Thread.holds x ⟨m.pc, m.closing⟩) = (if x < m.shared.submitted then 1 else 0) := by
  each_step
  all_goals first
    | exact fun h => h
    | (dsimp only [Shared.traces, Shared.fatesOf, Thread.holds, Pc.task]
       weigh_launch (Launch.holds x) (Launch.holds x)
       try simp only [weigh_append, Launch.holds, Launch.task, List.countP_append, countP_fates]
       try have taken := List.count_pos_iff.2 (choice.among_mem ‹s.queue = _›)
       try have withdrawn := List.count_pos_iff.2 ‹_ ∈ s.queue›
       have split := fun choice : Choice => count_filter_split choice.isAfter s.queue x
       grind [Adder.firstTask, → Adder.no_task_if_staysOn, -List.count_eq_length_filter, -List.countP_eq_length_filter])
