import Spec.Thread

/-! src/pool/terminate.rs, with removal (removal.rs) and resizing (tuning.rs). -/

/-- `try_terminate` and `tidy_up`, for a thread that then goes on at `pc`. -/
def tryTerminate (s : Shared) (pc : Pc) : TryTerminate → Option Move
  | .outside => none
  | .start =>
    if s.ctl.state = RUNNING ∨ TIDYING ≤ s.ctl.state then step "nothing to end" (.readCtl s.ctl) s pc
    else if s.ctl.state = SHUTDOWN then step "may be drained" (.readCtl s.ctl) s pc (.checkQueue s.ctl)
    else if 0 < s.ctl.workers then step "stopped, with workers" (.readCtl s.ctl) s pc .listOne
    else step "stopped, with no worker" (.readCtl s.ctl) s pc (.tidy s.ctl)
  | .checkQueue c =>
    if s.queue ≠ [] then step "not drained" (.isEmpty false) s pc
    else if 0 < c.workers then step "drained, with workers" (.isEmpty true) s pc .listOne
    else step "drained, with no worker" (.isEmpty true) s pc (.tidy c)
  -- One worker is enough, even a busy one: it leaves in its turn, and calls this again.
  | .listOne =>
    match s.registry with
    | [] => step "nobody to wake" (.list 0) s pc
    | w :: _ => step "picks the oldest worker" (.list 1) s pc (.interruptOne w)
  | .interruptOne w =>
    if s.busy w then step "the oldest is busy" (.signal w (s.interrupted w) true) s pc
    else step "wakes the oldest" (.signal w true false) { s with interrupted := put s.interrupted w true } pc
  | .tidy c =>
    if s.ctl = c then
      let ctl := { s.ctl with state := TIDYING }
      step "begins tidying" (.writeCtl ctl) { s with ctl } pc .hook
    else step "lost the race to tidy" .keepCtl s pc .start
  | .hook => step "runs the hook" .hook { s with hookRuns := s.hookRuns + 1 } pc .finish
  | .finish =>
    let ctl := { s.ctl with state := TERMINATED }
    step "terminates" (.writeCtl ctl) { s with ctl } pc

def Choice.isAfter : Choice → TaskId → Bool
  | .unwanted xs, x => x ∈ xs
  | _, _ => false

/-- `shutdown`, `shutdown_now`, the removals and the setters. -/
def controlPool (s : Shared) (choice : Choice) : Control → Option Move
  | .shutdown =>
    if s.ctl.state < SHUTDOWN then
      let ctl := { s.ctl with state := SHUTDOWN }
      step "shuts down" (.writeCtl ctl) { s with ctl } (.control (.list .shutdown))
    else step "was shut down already" .keepCtl s (.control (.list .shutdown))
  | .shutdownNow =>
    if s.ctl.state < STOP then
      let ctl := { s.ctl with state := STOP }
      step "stops" (.writeCtl ctl) { s with ctl } (.control .drain)
    else step "was stopped already" .keepCtl s (.control .drain)
  | .drain =>
    step "drains" (.takeOut s.queue) { s with queue := [], fates := s.queue.map (·, .drained) ++ s.fates }
      (.control (.list .shutdownNow))
  -- The workers are copied under the main lock, and interrupted after it is released.
  | .list who => step "lists the workers" (.list s.registry.length) s (.control (.interrupt who s.registry))
  | .interrupt who (w :: rest) =>
    if who = .shutdownNow then
      step "interrupts a worker" (.signal w true (s.busy w))
        { s with interrupted := put s.interrupted w true, unwarned := put s.unwarned w false }
        (.control (.interrupt who rest))
    else if s.busy w then
      step "spares a busy worker" (.signal w (s.interrupted w) true) s (.control (.interrupt who rest))
    else
      step "interrupts an idle worker" (.signal w true false) { s with interrupted := put s.interrupted w true }
        (.control (.interrupt who rest))
  | .interrupt .shutdown [] => step "shutdown tries termination" .silent s .done .start
  | .interrupt .shutdownNow [] =>
    step "shutdown_now tries termination" .silent { s with hasInterruptedAll := true } .done .start
  | .interrupt .setter [] => step "the setter returns" .silent s .done
  -- Every removal tries termination (D2).
  | .remove =>
    let removed := s.queue.filter choice.isAfter
    step "removes" (.takeOut removed)
      { s with queue := s.queue.filter (!choice.isAfter ·), fates := removed.map (·, .removed) ++ s.fates } .done .start
  | .resize new => step "sets the limits" (.writeLimits new) { s with limits := new } (.control (.compare s.limits new))
  -- Idle workers chose how to wait, and whether to stay, by the old limits.
  | .compare old new =>
    if new.permanent < min old.permanent s.ctl.workers ∨ new.maximum < min old.maximum s.ctl.workers then
      step "workers are above a new limit" (.readCtl s.ctl) s (.control (.list .setter))
    else step "no worker is above a new limit" (.readCtl s.ctl) s .done
