import Spec.Execute

/-! `add_worker`: `reserve_slot` in src/pool/execute.rs, then `launch` and `add_worker_failed` in src/pool/launch.rs. -/

def Adder.firstTask : Adder → Option TaskId
  | .core x | .overflow x | .threadsFirst x => some x
  | .ensure _ | .replace .. | .stayOn _ | .prestart _ => none

def Adder.limit (l : Limits) : Adder → Nat
  | .core _ | .prestart true => l.core
  | _ => l.maximum

def Adder.staysOn : Adder → Bool
  | .stayOn _ => true
  | _ => false

/-- What each caller makes of the result. -/
def afterAddWorker (s : Shared) : Adder → Added → Option Move
  | .core x, result =>
    if result = .ok then step "a core worker has the task" .silent s (.execute x .accept)
    else step "no core worker" .silent s (.execute x .reread)
  | .overflow x, result =>
    if result = .ok then step "an extra worker has the task" .silent s (.execute x .accept)
    else step "no extra worker" .silent s (.execute x .refuse)
  | .threadsFirst x, result =>
    if result = .ok then step "threads first: a worker has the task" .silent s (.execute x .accept)
    else if result = .shutDown then step "threads first: too late" .silent s (.execute x .refuse)
    else step "threads first: no worker" .silent s (.execute x .offer)
  | .ensure (.submitter x), result =>
    if result = .atLimit then step "a submitter lost the slot" .silent s (.ensureWorker (.submitter x) .start)
    else if result = .spawnFailed then step "a submitter got no thread" .silent s (.execute x .withdrawIfNoThread)
    else step "a submitter has seen to a worker" .silent s (.execute x .accept)
  | .ensure (.leaver abrupt), result =>
    if result = .atLimit then step "a leaver lost the slot" .silent s (.ensureWorker (.leaver abrupt) .start)
    else if result = .spawnFailed then step "a leaver got no thread" .silent s (.addWorker (.stayOn abrupt) .start)
    else step "a leaver has seen to a worker" .silent s .done
  | .replace abrupt sawWorker, result =>
    if result = .atLimit then step "no slot for a replacement" .silent s (.replace abrupt (.decide sawWorker))
    else if result = .spawnFailed then step "no thread for a replacement" .silent s (.addWorker (.stayOn abrupt) .start)
    else step "replaced, or no longer needed" .silent s .done
  -- Another launch took the slot, and may fail as well.
  | .stayOn abrupt, result =>
    if result = .atLimit then step "no slot to stay on in" .silent s (.replace abrupt .start)
    else step "no need to stay on" .silent s .done
  | .prestart _, _ => step "prestart returns" .silent s .done

def addWorker (s : Shared) (choice : Choice) (me : ThreadId) (who : Adder) : AddWorker → Option Move
  -- After `shutdown` a worker is still allowed, without a task of its own, to drain the queue.
  | .start =>
    if s.ctl.state = RUNNING then step "add_worker: running" (.readCtl s.ctl) s (.addWorker who (.readLimit s.ctl))
    else if s.ctl.state = SHUTDOWN ∧ who.firstTask = none then
      step "add_worker: only for the queue" (.readCtl s.ctl) s (.addWorker who (.checkQueue s.ctl))
    else step "add_worker: shut down" (.readCtl s.ctl) s (.addWorker who (.return .shutDown))
  | .checkQueue c =>
    if s.queue = [] then step "add_worker: nothing to drain" (.isEmpty true) s (.addWorker who (.return .shutDown))
    else step "add_worker: tasks to drain" (.isEmpty false) s (.addWorker who (.readLimit c))
  | .readLimit c =>
    if choice = .shun ∧ who.firstTask.isSome then
      if c.workers = 0 then step "the first slot is free" .ignoreLimits s (.addWorker who (.reserve c 1))
      else step "the first slot is taken" .ignoreLimits s (.addWorker who (.return .atLimit))
    else if c.workers < who.limit s.limits then
      step "a slot is free" (.readLimits s.limits) s (.addWorker who (.reserve c (who.limit s.limits)))
    else step "no slot is free" (.readLimits s.limits) s (.addWorker who (.return .atLimit))
  | .reserve c _ =>
    if s.ctl = c then
      let ctl := { s.ctl with workers := s.ctl.workers + 1, starting := s.ctl.starting + 1 }
      step "reserved" (.writeCtl ctl) { s with ctl } (.addWorker who .register)
    else step "lost the race to reserve" .keepCtl s (.addWorker who .start)
  -- The JDK also backs out after `shutdown` (D1).
  | .register =>
    let w := s.launches.length
    if who.staysOn then
      step "stays on" (.register true)
        { s with registry := s.registry ++ [w], launches := s.launches ++ [.successor], busy := put s.busy w false }
        .done
    else if STOP ≤ s.ctl.state then step "backs out" (.register false) s (.addWorker who (.giveBack false))
    else
      step "registered" (.register true)
        { s with registry := s.registry ++ [w], launches := s.launches ++ [.starting me who.firstTask],
                 busy := put s.busy w who.firstTask.isSome }
        (.addWorker who (.settle w))
  -- The factory has returned. The worker may have run already, and even left. With a user's factory the code takes
  -- this step only once the worker has run or been dropped, which is one of the schedules allowed here.
  | .settle w =>
    if s.launches[w]? = some (.starting me who.firstTask) then
      if choice = .fail then
        step "rolled back" (.settle false)
          { s with launches := s.launches.set w .rolledBack, registry := s.registry.filter (· ≠ w) }
          (.addWorker who (.giveBack true))
      else
        step "confirmed by the launcher" (.settle true)
          { s with launches := s.launches.set w (.confirmed who.firstTask), ctl.starting := s.ctl.starting - 1 }
          (.addWorker who (.return .ok))
    else step "confirmed already" (.settle true) s (.addWorker who (.return .ok))
  -- `add_worker_failed`.
  | .giveBack spawnFailed =>
    let ctl := { s.ctl with workers := s.ctl.workers - 1, starting := s.ctl.starting - 1 }
    if spawnFailed then
      step "slot given back after a failed spawn" (.writeCtl ctl) { s with ctl } (.addWorker who (.return .spawnFailed))
        .start
    else step "slot given back after STOP" (.writeCtl ctl) { s with ctl } (.addWorker who (.return .shutDown)) .start
  | .return result => afterAddWorker s who result
