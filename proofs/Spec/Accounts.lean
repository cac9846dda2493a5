import Spec.System

/-! The quantities that the theorems speak of. -/

/-- `f 0 + … + f (n - 1)`. -/
def sumBelow (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => sumBelow f n + f n

/-- The sum of `f` over all threads. -/
def State.total (σ : State) (f : Thread → Nat) : Nat := sumBelow (fun t => f (σ.threads t)) σ.shared.launches.length

/-- The sum of `f` over all launches. -/
def weigh (f : Launch → Nat) (launches : List Launch) : Nat := (launches.map f).sum

/-- The task that a thread has in hand, and that has not begun. -/
def Pc.task : Pc → Option TaskId
  | .execute x .start | .execute x (.readCore _) | .execute x .reread | .execute x (.route _)
  | .execute x (.handOff _) | .execute x .offer | .execute x .refuse => some x
  | .addWorker _ (.settle _) => none
  | .addWorker who (.return result) => if result = .ok then none else who.firstTask
  | .addWorker who _ => who.firstTask
  | .runWorker (.lock x) | .runWorker (.checkStop x) | .runWorker (.interruptSelf x) | .runWorker (.begin x) => some x
  | _ => none

def Launch.task : Launch → Option TaskId
  | .starting _ first | .confirmed first => first
  | _ => none

def Thread.holds (x : TaskId) (t : Thread) : Nat := if t.pc.task = some x then 1 else 0
def Launch.holds (x : TaskId) (l : Launch) : Nat := if l.task = some x then 1 else 0

/-- How many times task `x` has met a fate: run, been handed back or been dropped. -/
def Shared.fatesOf (s : Shared) (x : TaskId) : Nat := s.fates.countP (·.1 = x)

/-- In how many places task `x` still waits. -/
def State.placesOf (σ : State) (x : TaskId) : Nat :=
  σ.shared.queue.count x + σ.shared.handedOff.count x + weigh (Launch.holds x) σ.shared.launches
    + σ.total (Thread.holds x)

/-- A slot that a caller of `add_worker` has reserved, and has not passed to a launch or given back. -/
def Thread.reserves (t : Thread) : Nat :=
  match t.pc with
  | .addWorker _ .register | .addWorker _ (.giveBack _) => 1
  | _ => 0

/-- The slot of a worker that has begun. -/
def Thread.works (t : Thread) : Nat :=
  match t.pc with
  | .runWorker (.deregister _) => 0
  | .runWorker _ | .getTask _ => 1
  | _ => 0

def Launch.undecided : Launch → Nat
  | .starting .. | .successor => 1
  | _ => 0

def Launch.sure : Launch → Nat
  | .confirmed _ => 1
  | _ => 0

/-- Slots whose worker is not yet sure of a thread. -/
def State.startingSlots (σ : State) : Nat := σ.total Thread.reserves + weigh Launch.undecided σ.shared.launches

def State.startedSlots (σ : State) : Nat := σ.total Thread.works + weigh Launch.sure σ.shared.launches
