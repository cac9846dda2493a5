import Spec.Shared

/-! Where a thread is, with its local variables, and what a step looks like. A position is named for the operation
that comes next. `c` is always an earlier reading of the control word. -/

/-- Who called `ensure_worker`. -/
inductive Ensurer
  | submitter (x : TaskId)
  | leaver (abrupt : Bool)
  deriving DecidableEq, Repr

/-- Who called `add_worker`. -/
inductive Adder
  /-- `execute`, below the core size. -/
  | core (x : TaskId)
  /-- `execute`, when the queue will not have the task. -/
  | overflow (x : TaskId)
  /-- `execute` under ThreadsFirst. -/
  | threadsFirst (x : TaskId)
  | ensure (who : Ensurer)
  | replace (abrupt sawWorker : Bool)
  | stayOn (abrupt : Bool)
  /-- `prestart_core_thread`, or a round of `add_workers_for_backlog`. -/
  | prestart (withinCore : Bool)
  deriving DecidableEq, Repr

inductive Added | ok | shutDown | atLimit | spawnFailed
  deriving DecidableEq, Repr

inductive Execute
  | start | readCore (c : Ctl) | reread | route (c : Ctl)
  | handOff (isLastTry : Bool) | offer
  | recheck | withdrawIfShutDown (sawWorker : Bool) | withdrawIfNoThread
  | accept | refuse
  deriving DecidableEq, Repr

inductive EnsureWorker | start | checkOwn | awaitLaunches
  deriving DecidableEq, Repr

inductive AddWorker
  | start | checkQueue (c : Ctl) | readLimit (c : Ctl) | reserve (c : Ctl) (limit : Nat)
  | register | settle (w : ThreadId) | giveBack (spawnFailed : Bool) | return (result : Added)
  deriving DecidableEq, Repr

inductive RunWorker
  | lock (x : TaskId) | checkStop (x : TaskId) | interruptSelf (x : TaskId) | begin (x : TaskId)
  | inTask (tookInterrupt : Bool) | unlock (abrupt : Bool)
  | decrement (abrupt : Bool) | deregister (abrupt : Bool)
  deriving DecidableEq, Repr

inductive GetTask
  | start (timedOut : Bool) | checkQueue (timedOut : Bool) (c : Ctl) | readLimits (timedOut : Bool) (c : Ctl)
  | checkLast (timedOut mayExpire : Bool) (c : Ctl) | leave (timedOut : Bool) (c : Ctl)
  | take (mayExpire : Bool) | asleep (mayExpire : Bool) | interrupted
  deriving DecidableEq, Repr

inductive Replace
  | start | readLimits (c : Ctl) | checkBacklog (sawWorker : Bool) | decide (sawWorker : Bool) | checkQueue
  deriving DecidableEq, Repr

/-- Who interrupts all the workers. -/
inductive Interrupter | shutdown | shutdownNow | setter
  deriving DecidableEq, Repr

inductive Control
  | shutdown | shutdownNow | drain
  | list (who : Interrupter) | interrupt (who : Interrupter) (rest : List ThreadId)
  | remove | resize (new : Limits) | compare (old new : Limits)
  deriving DecidableEq, Repr

inductive Pc
  | unborn
  | execute (x : TaskId) (pos : Execute)
  | ensureWorker (who : Ensurer) (pos : EnsureWorker)
  | addWorker (who : Adder) (pos : AddWorker)
  | runWorker (pos : RunWorker)
  | getTask (pos : GetTask)
  | replace (abrupt : Bool) (pos : Replace)
  | control (pos : Control)
  | done
  deriving DecidableEq, Repr

inductive TryTerminate
  | outside | start | checkQueue (c : Ctl) | listOne | interruptOne (w : ThreadId) | tidy (c : Ctl) | hook | finish
  deriving DecidableEq, Repr

/-- A thread that is inside `try_terminate` goes on at `pc` afterwards. -/
structure Thread where
  pc : Pc := .unborn
  closing : TryTerminate := .outside
  deriving DecidableEq, Repr

/-- What a user can ask of a pool. -/
inductive Call
  | execute | shutdown | shutdownNow | remove | prestart (withinCore : Bool) | resize (new : Limits) | shortenKeepAlive
  deriving DecidableEq, Repr

/-- What the pool does not decide. -/
inductive Choice
  /-- Nothing to choose, or all goes well. -/
  | go
  | call (call : Call)
  /-- The queue is full, the spawn fails, or the task or its before-hook panics. -/
  | fail
  /-- The Block policy tries again after a failed spawn, and so starts only a pool's first worker. -/
  | shun
  /-- The keep-alive time runs out. -/
  | expire
  /-- The task looks at its interrupt flag, and so clears it. -/
  | clear
  /-- The task that the queue's order puts first, or the launch that this call is made from. -/
  | pick (n : Nat)
  /-- The tasks that a removal is after. -/
  | unwanted (xs : List TaskId)
  deriving DecidableEq, Repr

/-- What an observer sees of a step. The replay compares this with what the code did. -/
inductive Op
  /-- Touches nothing that is shared. -/
  | silent
  | call (call : Call) | answer (accepted : Bool)
  | readCtl (c : Ctl) | writeCtl (c : Ctl) | keepCtl
  | readLimits (l : Limits) | writeLimits (l : Limits) | ignoreLimits
  | isEmpty (answer : Bool) | offer (taken : Bool) | handOff (taken : Bool) | takeOut (xs : List TaskId)
  | take (x : TaskId) | sleep | timeOut | giveUp
  | register (added : Bool) | settle (started : Bool) | claim (first : Option TaskId) | own (w : Option ThreadId)
  | deregister | list (length : Nat)
  /-- A worker's interrupt flag and lock, after an update. -/
  | signal (w : ThreadId) (interrupted busy : Bool) | clear
  | run (x : TaskId) | skip (x : TaskId) | endTask (survived : Bool) | hook
  deriving DecidableEq, Repr

/-- One step of one thread: at most one operation on a word, one queue call, or one section under the main lock. -/
structure Move where
  /-- Differs from that of every other step, so that the replay can tell which it has seen. -/
  name : String
  op : Op
  shared : Shared
  pc : Pc
  closing : TryTerminate

abbrev step (name : String) (op : Op) (s : Shared) (pc : Pc) (closing := TryTerminate.outside) : Option Move :=
  some ⟨name, op, s, pc, closing⟩
