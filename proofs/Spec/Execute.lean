import Spec.Thread

/-! `execute`, its recheck and `ensure_worker`, as in src/pool/execute.rs. -/

def execute (config : Config) (s : Shared) (choice : Choice) (x : TaskId) : Execute → Option Move
  | .start =>
    if !config.threadsFirst then step "execute reads ctl" (.readCtl s.ctl) s (.execute x (.readCore s.ctl))
    else if s.ctl.state = RUNNING then
      step "threads first: running" (.readCtl s.ctl) s (.execute x (.handOff false))
    else step "threads first: shut down" (.readCtl s.ctl) s (.execute x .refuse)
  -- 1. Below the core size, start a thread with the task.
  | .readCore c =>
    if c.workers < s.limits.core then step "below the core size" (.readLimits s.limits) s (.addWorker (.core x) .start)
    else step "at the core size" (.readLimits s.limits) s (.execute x (.route c))
  | .reread => step "execute reads ctl again" (.readCtl s.ctl) s (.execute x (.route s.ctl))
  -- 2. Otherwise queue it. 3. Failing that, start a thread up to the maximum.
  | .route c =>
    if c.state ≠ RUNNING then step "too late to queue" .silent s (.addWorker (.overflow x) .start)
    else if config.synchronous then step "the queue is synchronous" .silent s (.execute x (.handOff false))
    else step "the queue holds tasks" .silent s (.execute x .offer)
  -- No recheck follows a hand-off: the claimed worker cannot leave without the task.
  | .handOff isLastTry =>
    if s.queue = [] ∧ s.handedOff.length < s.idle then
      step "handed off" (.handOff true) { s with handedOff := s.handedOff ++ [x] } (.execute x .accept)
    else if isLastTry then step "still nobody is idle" (.handOff false) s (.execute x .refuse)
    else if config.threadsFirst then
      step "threads first: nobody is idle" (.handOff false) s (.addWorker (.threadsFirst x) .start)
    else step "nobody is idle" (.handOff false) s (.addWorker (.overflow x) .start)
  | .offer =>
    if choice ≠ .fail then
      step "queued" (.offer true) { s with queue := s.queue ++ [x], rechecked := put s.rechecked x false }
        (.execute x .recheck)
    else if config.threadsFirst then step "threads first: full" (.offer false) s (.execute x (.handOff true))
    else step "full" (.offer false) s (.addWorker (.overflow x) .start)
  -- Make sure that somebody will run the task, or else take it back.
  | .recheck =>
    if s.ctl.state ≠ RUNNING then
      step "recheck: shut down" (.readCtl s.ctl) s (.execute x (.withdrawIfShutDown s.ctl.hasStartedWorker))
    else if s.ctl.hasStartedWorker then
      step "recheck: all is well" (.readCtl s.ctl) { s with rechecked := put s.rechecked x true } (.execute x .accept)
    else
      step "recheck: no worker" (.readCtl s.ctl) { s with rechecked := put s.rechecked x true }
        (.ensureWorker (.submitter x) .start)
  -- Like every removal, a withdrawal tries termination (D2).
  | .withdrawIfShutDown sawWorker =>
    if x ∈ s.queue then
      step "withdrawn after shutdown" (.takeOut [x]) { s with queue := s.queue.erase x } (.execute x .refuse) .start
    else if sawWorker then step "gone already" (.takeOut []) s (.execute x .accept)
    else step "gone already, and no worker" (.takeOut []) s (.ensureWorker (.submitter x) .start)
  | .withdrawIfNoThread =>
    if x ∈ s.queue then
      step "withdrawn for want of a thread" (.takeOut [x]) { s with queue := s.queue.erase x } (.execute x .refuse)
        .start
    else step "gone in spite of the failed spawn" (.takeOut []) s (.execute x .accept)
  | .accept => step "accepted" (.answer true) s .done
  | .refuse => step "refused" (.answer false) { s with fates := (x, .refused) :: s.fates } .done

/-- Where `ensure_worker` returns to when it succeeds. -/
def Ensurer.satisfied : Ensurer → Pc
  | .submitter x => .execute x .accept
  | .leaver _ => .done

/-- Returns once a started worker will look at the queue. A reserved slot will not do: its spawn can fail (D6). -/
def ensureWorker (s : Shared) (choice : Choice) (who : Ensurer) : EnsureWorker → Option Move
  | .start =>
    if s.ctl.hasStartedWorker then step "a worker has started" (.readCtl s.ctl) s who.satisfied
    else if 0 < s.ctl.starting then step "a launch is undecided" (.readCtl s.ctl) s (.ensureWorker who .checkOwn)
    else step "no slot is held" (.readCtl s.ctl) s (.addWorker (.ensure who) .start)
  -- A call from inside a launch, by its factory or by its thread's set-up, would be waiting for itself. It gives up.
  | .checkOwn =>
    match who, choice with
    | .submitter x, .pick w =>
      match s.launches[w]? with
      | some (.starting ..) => step "the launch is its own" (.own (some w)) s (.execute x .withdrawIfNoThread)
      | _ => none
    | _, _ => step "the launch is somebody else's" (.own none) s (.ensureWorker who .awaitLaunches)
  | .awaitLaunches =>
    if s.ctl.hasStartedWorker ∨ s.ctl.starting = 0 then
      step "the launches are decided" (.readCtl s.ctl) s (.ensureWorker who .start)
    else none
