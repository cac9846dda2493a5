/-! What the threads of a pool share. -/

/-! The run states, in their order. -/
notation "RUNNING" => (0 : Nat)
notation "SHUTDOWN" => (1 : Nat)
notation "STOP" => (2 : Nat)
notation "TIDYING" => (3 : Nat)
notation "TERMINATED" => (4 : Nat)

/-! Tasks are numbered as they are submitted. Each call and each worker is a thread, numbered as it begins. -/
notation "TaskId" => Nat
notation "ThreadId" => Nat

/-- The control word. -/
structure Ctl where
  state : Nat := RUNNING
  /-- Slots held, whether or not their threads exist yet. -/
  workers : Nat := 0
  /-- Slots whose thread may yet fail to start. -/
  starting : Nat := 0
  deriving DecidableEq, Repr

abbrev Ctl.hasStartedWorker (c : Ctl) : Prop := c.starting < c.workers

structure Limits where
  core : Nat
  maximum : Nat
  coreTimesOut : Bool := false
  deriving DecidableEq, Repr

def Limits.permanent (l : Limits) : Nat := if l.coreTimesOut then 0 else l.core

/-- What a pool is built with. The queue's capacity and order are missing on purpose: any offer may find the queue full
and any take may get any queued task, which covers every capacity and every order. -/
structure Config where
  limits : Limits
  synchronous : Bool := false
  threadsFirst : Bool := false

/-- How far a thread has come into being. -/
inductive Launch
  /-- A worker whose launcher is in the factory. It can still be rolled back. -/
  | starting (launcher : ThreadId) (first : Option TaskId)
  /-- A worker that is sure of a thread, and has not run yet. -/
  | confirmed (first : Option TaskId)
  /-- A worker that will run on the thread of the one it replaces (`stay_on`). -/
  | successor
  | rolledBack
  /-- A call, or a worker that has taken its first step. -/
  | begun
  deriving DecidableEq, Repr

inductive Fate
  | ran
  /-- `execute` gave it to the rejection policy. A policy that tries again submits it as a new task. -/
  | refused
  /-- `shutdown_now` returned it. -/
  | drained
  /-- By `remove`, `purge` or DiscardOldest. -/
  | removed
  /-- By a panic in the before-hook. -/
  | skipped
  deriving DecidableEq, Repr

structure Shared where
  ctl : Ctl := {}
  limits : Limits
  queue : List TaskId := []
  /-- Tasks that have each claimed an idle worker. -/
  handedOff : List TaskId := []
  /-- How many workers wait in the queue. -/
  idle : Nat := 0
  /-- The workers, oldest first. -/
  registry : List ThreadId := []
  /-- One entry for each thread so far. -/
  launches : List Launch := []
  interrupted : ThreadId → Bool := fun _ => false
  /-- The workers' locks. -/
  busy : ThreadId → Bool := fun _ => false

  -- The rest is history, kept for the theorems. No step's course depends on it.
  submitted : Nat := 0
  fates : List (TaskId × Fate) := []
  hookRuns : Nat := 0
  /-- Whether some `shutdown_now` has sent all its interrupts. It returns after that. -/
  hasInterruptedAll : Bool := false
  /-- Queued tasks whose recheck found the pool running. -/
  rechecked : TaskId → Bool := fun _ => false
  /-- Workers that took up their task before STOP, and that no `shutdown_now` has reached since. -/
  unwarned : ThreadId → Bool := fun _ => false

/-- `f` with a new value at `i`. -/
def put {α} (f : Nat → α) (i : Nat) (value : α) : Nat → α := fun j => if j = i then value else f j
