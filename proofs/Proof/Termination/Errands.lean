import Proof.Termination.Measures

/-! First: tasks move towards the workers, and each setter or shutdown acts once. -/

def Thread.errands (t : Thread) : Nat :=
  match t.pc with
  | .execute _ .start | .execute _ (.readCore _) | .execute _ .reread | .execute _ (.route _)
  | .execute _ (.handOff _) | .execute _ .offer | .control (.resize _) => 2
  | .addWorker _ (.settle _) | .control (.interrupt ..) => 0
  | .addWorker who (.return result) => if result ≠ .ok ∧ who.firstTask.isSome then 2 else 0
  | .addWorker who _ => if who.firstTask.isSome then 2 else 0
  | .control _ => 1
  | _ => 0

def Launch.errands (l : Launch) : Nat := if l.task.isSome then 1 else 0

def Shared.errands (s : Shared) : Nat := s.queue.length + s.handedOff.length + weigh Launch.errands s.launches

theorem errands_fall {config s me choice th m} :
    next config s me choice th = some m → ¬th.IsKeptBusy choice →
    Falls (s.errands + th.errands) (m.shared.errands + Thread.errands ⟨m.pc, m.closing⟩)
      (Calm s th m) := by
  each_step
  all_goals first
    | (dsimp only [Thread.errands, Calm, Op.fetchesTask, Thread.lists]
       intro; with_reducible exact .inr ⟨rfl, rfl, rfl, rfl, rfl⟩)
    | (dsimp only [Falls, Shared.errands, Thread.errands, Calm, Op.fetchesTask, Thread.lists, Thread.IsKeptBusy]
       weigh_launch Launch.errands Launch.errands
       try simp only [weigh_append, Launch.errands, Launch.task, Option.isSome_none, Option.isSome_some,
         Bool.false_eq_true, if_false, if_true]
       try have taken := choice.among_mem ‹s.queue = _›
       grind [Adder.firstTask, List.length_pos_of_mem])
