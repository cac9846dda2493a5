import Spec.Thread

/-! A worker's life, as in src/pool/worker.rs. -/

/-- A worker's first step. It confirms its own launch if nobody has yet. -/
def claim (s : Shared) (me : ThreadId) : Option Move :=
  let begun := { s with launches := s.launches.set me .begun }
  let confirming := { begun with ctl.starting := s.ctl.starting - 1 }
  match s.launches[me]? with
  | some (.starting _ (some x)) =>
    step "starts early, with a task" (.claim (some x)) confirming (.runWorker (.lock x))
  | some (.starting _ none) => step "starts early" (.claim none) confirming (.getTask (.start false))
  | some (.confirmed (some x)) => step "starts with a task" (.claim (some x)) begun (.runWorker (.lock x))
  | some (.confirmed none) => step "starts" (.claim none) begun (.getTask (.start false))
  | some .successor => step "starts as a successor" (.claim none) confirming (.getTask (.start false))
  | _ => none

/-- `run_worker`, and `process_worker_exit` up to the replacement. -/
def runWorker (s : Shared) (choice : Choice) (me : ThreadId) : RunWorker → Option Move
  -- Locking clears what was meant for the idle worker or for its previous task.
  | .lock x =>
    step "locks" (.signal me false true)
      { s with busy := put s.busy me true, interrupted := put s.interrupted me false } (.runWorker (.checkStop x))
  -- The flag that was just cleared may have been the interrupt of `shutdown_now`.
  | .checkStop x =>
    if STOP ≤ s.ctl.state then step "stopped before the task" (.readCtl s.ctl) s (.runWorker (.interruptSelf x))
    else step "not stopped" (.readCtl s.ctl) { s with unwarned := put s.unwarned me true } (.runWorker (.begin x))
  | .interruptSelf x =>
    step "interrupts itself" (.signal me true (s.busy me)) { s with interrupted := put s.interrupted me true }
      (.runWorker (.begin x))
  | .begin x =>
    if choice = .fail then
      step "the before-hook panics" (.skip x) { s with fates := (x, .skipped) :: s.fates } (.runWorker (.inTask false))
    else step "the task begins" (.run x) { s with fates := (x, .ran) :: s.fates } (.runWorker (.inTask false))
  -- A call that the task makes is a thread of its own.
  | .inTask _ =>
    if choice = .clear ∧ s.interrupted me then
      step "the task takes its interrupt" .clear { s with interrupted := put s.interrupted me false }
        (.runWorker (.inTask true))
    else if choice = .fail then
      step "the task panics" (.endTask false) { s with unwarned := put s.unwarned me false } (.runWorker (.unlock true))
    else
      step "the task returns" (.endTask true) { s with unwarned := put s.unwarned me false }
        (.runWorker (.unlock false))
  | .unlock abrupt =>
    let op := .signal me (s.interrupted me) false
    if abrupt then step "unlocks to die" op { s with busy := put s.busy me false } (.runWorker (.decrement true))
    else step "unlocks" op { s with busy := put s.busy me false } (.getTask (.start false))
  | .decrement abrupt =>
    let ctl := { s.ctl with workers := s.ctl.workers - 1 }
    step "gives its slot back" (.writeCtl ctl) { s with ctl } (.runWorker (.deregister abrupt))
  -- Trying termination passes on the interrupt that went to one worker only.
  | .deregister abrupt =>
    step "deregisters" .deregister { s with registry := s.registry.filter (· ≠ me) } (.replace abrupt .start) .start

/-- The queued task that `choice` names, or else the oldest. -/
def Choice.among (choice : Choice) (oldest : TaskId) (queue : List TaskId) : TaskId :=
  match choice with
  | .pick x => if x ∈ queue then x else oldest
  | _ => oldest

def Choice.isAmong : Choice → List TaskId → Bool
  | .pick x, queue => x ∈ queue
  | _, _ => false

/-- `get_task`, with the queue's `take`. -/
def getTask (s : Shared) (choice : Choice) : GetTask → Option Move
  | .start timedOut =>
    if s.ctl.state = RUNNING then step "get_task: running" (.readCtl s.ctl) s (.getTask (.readLimits timedOut s.ctl))
    else if s.ctl.state = SHUTDOWN then
      step "get_task: shut down" (.readCtl s.ctl) s (.getTask (.checkQueue timedOut s.ctl))
    else step "get_task: stopped" (.readCtl s.ctl) s (.runWorker (.decrement false))
  | .checkQueue timedOut c =>
    if s.queue = [] then step "get_task: nothing to drain" (.isEmpty true) s (.runWorker (.decrement false))
    else step "get_task: tasks to drain" (.isEmpty false) s (.getTask (.readLimits timedOut c))
  | .readLimits timedOut c =>
    let mayExpire := decide (s.limits.permanent < c.workers)
    if ¬(s.limits.maximum < c.workers ∨ mayExpire ∧ timedOut) then
      step "is wanted" (.readLimits s.limits) s (.getTask (.take mayExpire))
    else if 1 < c.workers then step "is one too many" (.readLimits s.limits) s (.getTask (.leave timedOut c))
    else step "has expired, and is the last" (.readLimits s.limits) s (.getTask (.checkLast timedOut mayExpire c))
  -- The last worker stays while tasks are queued.
  | .checkLast timedOut mayExpire c =>
    if s.queue = [] then step "the last may go" (.isEmpty true) s (.getTask (.leave timedOut c))
    else step "the last must stay" (.isEmpty false) s (.getTask (.take mayExpire))
  -- Workers that all saw the same count must not all leave.
  | .leave timedOut c =>
    if s.ctl = c then
      let ctl := { s.ctl with workers := s.ctl.workers - 1 }
      step "leaves" (.writeCtl ctl) { s with ctl } (.runWorker (.deregister false))
    else step "lost the race to leave" .keepCtl s (.getTask (.start timedOut))
  -- A worker that arrives may pass over a hand-off, whose claimed worker is still to come.
  | .take mayExpire =>
    match s.handedOff, s.queue, choice.isAmong s.queue with
    | [], oldest :: _, _ | _ :: _, oldest :: _, true =>
      let x := choice.among oldest s.queue
      step "takes a task" (.take x) { s with queue := s.queue.erase x } (.runWorker (.lock x))
    | x :: rest, _, _ => step "takes another's hand-off" (.take x) { s with handedOff := rest } (.runWorker (.lock x))
    | [], [], _ => step "goes to sleep" .sleep { s with idle := s.idle + 1 } (.getTask (.asleep mayExpire))
  -- The queue is trusted to wake a sleeper whenever it has a task (G7).
  | .asleep mayExpire =>
    match s.handedOff, s.queue with
    | x :: rest, _ =>
      step "wakes to a hand-off" (.take x) { s with handedOff := rest, idle := s.idle - 1 } (.runWorker (.lock x))
    | [], oldest :: _ =>
      let x := choice.among oldest s.queue
      step "wakes to a task" (.take x) { s with queue := s.queue.erase x, idle := s.idle - 1 } (.runWorker (.lock x))
    | [], [] =>
      if choice = .expire ∧ mayExpire then
        step "times out" .timeOut { s with idle := s.idle - 1 } (.getTask (.start true))
      else none
  -- A worker that a hand-off has claimed takes the task in spite of the interrupt.
  | .interrupted =>
    match s.handedOff with
    | x :: rest =>
      if s.idle ≤ s.handedOff.length then
        step "is interrupted, but claimed" (.take x) { s with handedOff := rest, idle := s.idle - 1 }
          (.runWorker (.lock x))
      else step "leaves the hand-off to another" .giveUp { s with idle := s.idle - 1 } (.getTask (.start false))
    | [] => step "is interrupted" .giveUp { s with idle := s.idle - 1 } (.getTask (.start false))

/-- A sleeping worker notices its interrupt. -/
def wakeByInterrupt (s : Shared) (me : ThreadId) : Option Move :=
  if s.interrupted me then
    step "wakes to an interrupt" .clear { s with interrupted := put s.interrupted me false } (.getTask .interrupted)
  else none

/-- `replace_if_needed`. -/
def replaceIfNeeded (config : Config) (s : Shared) (abrupt : Bool) : Replace → Option Move
  | .start =>
    if STOP ≤ s.ctl.state then step "no replacement after STOP" (.readCtl s.ctl) s .done
    else if abrupt then
      step "a panic needs a replacement" (.readCtl s.ctl) s (.addWorker (.replace abrupt s.ctl.hasStartedWorker) .start)
    else step "was dismissed" (.readCtl s.ctl) s (.replace abrupt (.readLimits s.ctl))
  | .readLimits c =>
    if c.workers < s.limits.permanent then
      step "too few are left" (.readLimits s.limits) s (.addWorker (.replace abrupt c.hasStartedWorker) .start)
    else if config.threadsFirst then
      step "threads first: enough are left" (.readLimits s.limits) s
        (.replace abrupt (.checkBacklog c.hasStartedWorker))
    else step "enough are left" (.readLimits s.limits) s (.replace abrupt (.decide c.hasStartedWorker))
  | .checkBacklog sawWorker =>
    if s.queue = [] then step "threads first: no backlog" (.isEmpty true) s (.replace abrupt (.decide sawWorker))
    else step "threads first: a backlog" (.isEmpty false) s (.addWorker (.replace abrupt sawWorker) .start)
  | .decide sawWorker =>
    if sawWorker then step "another worker remains" .silent s .done
    else step "was the last" .silent s (.replace abrupt .checkQueue)
  -- A submitter's recheck may still have counted this worker.
  | .checkQueue =>
    if s.queue = [] then step "leaves nothing behind" (.isEmpty true) s .done
    else step "leaves a task behind" (.isEmpty false) s (.ensureWorker (.leaver abrupt) .start)
