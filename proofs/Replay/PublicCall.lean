import Replay.Api
import Spec.System

/-! One public call: which of the specification's calls it may make, and what it may then return. -/

inductive Body | unrun | running | returned | panicked
  deriving DecidableEq, Repr

/-- What the specification has done for a public call so far. -/
structure PublicCall where
  request : Request
  /-- Its latest part. -/
  part : Option Call := none
  /-- The latest result of `add_worker`, or the latest reason for `execute` to refuse. -/
  verdict : Added := .ok
  /-- Why its latest attempt was refused, if it was. -/
  refusal : Option Added := none
  /-- How many more rounds of `add_workers_for_backlog` it may make. -/
  rounds : Nat := 0
  /-- What its latest part took out of the queue, in the queue's order. -/
  tookOut : List CallId := []
  /-- Whether the keep-alive time that it stored is shorter than the one before. -/
  shortened : Option Bool := none
  /-- Who has taken up its task. -/
  runner : Option Runner := none
  body : Body := .unrun
  /-- The thread of its latest part. -/
  thread : Option ThreadId := none
  /-- Its place in the pool's history when it began, or was last refused. -/
  since : Nat
  hasReturned : Bool := false
  deriving Repr

/-- The pool as a public call finds it. -/
structure Setting where
  config : Config
  policy : Policy
  now : Shared
  /-- What the words have held from the call's `since` on. The log leaves out when a policy or a setter reads them. -/
  lately : List (Ctl × Limits)

def Limits.isValid (l : Limits) : Bool := 0 < l.maximum ∧ l.core ≤ l.maximum

def Request.appliedTo (old : Limits) : Request → Limits
  | .resize core maximum timesOut => ⟨core.getD old.core, maximum.getD old.maximum, timesOut.getD old.coreTimesOut⟩
  | _ => old

namespace PublicCall

/-- Whether the policy may be asked, short of a shutdown. A pool with no thread and no way to get one asks none. -/
def isSaturated (call : PublicCall) (pool : Setting) : Bool :=
  call.refusal = some .atLimit ∨ call.refusal = some .spawnFailed ∧ pool.lately.any (·.1.hasStartedWorker)

def mayEvict (call : PublicCall) (pool : Setting) : Bool :=
  pool.policy = .discardOldest ∧ !pool.config.synchronous ∧ call.part = some .execute ∧ call.isSaturated pool

def mayRunItself (call : PublicCall) (pool : Setting) : Bool :=
  pool.policy = .callerRuns ∧ call.isSaturated pool

/-- The specification's call for a new part, if this call can cause one now. -/
def nextPart (call : PublicCall) (pool : Setting) (part : CallPart) : Option Call :=
  let isFirst := call.part.isNone
  let onlyIf (condition : Bool) (next : Call) := if condition then some next else none
  match call.request, part with
  | .execute, .execute =>
    onlyIf (isFirst ∨ call.part = some .remove ∨ call.mayEvict pool ∨ pool.policy = .block ∧ call.isSaturated pool)
      .execute
  | .execute, .remove => onlyIf (call.mayEvict pool) .remove
  | .shutdown, .shutdown | .close, .shutdown => onlyIf isFirst .shutdown
  | .shutdownNow, .shutdownNow => onlyIf isFirst .shutdownNow
  | .remove _, .remove => onlyIf isFirst .remove
  | .prestart, .addWorker => onlyIf isFirst (.prestart true)
  | .resize .., .resize =>
    let new := call.request.appliedTo pool.now.limits
    onlyIf (isFirst ∧ new.isValid) (.resize new)
  | .setKeepAlive _, .interruptIdle => onlyIf (isFirst ∧ call.shortened = some true) .shortenKeepAlive
  | _, .addWorker => onlyIf (0 < call.rounds) (.prestart !pool.config.threadsFirst)
  | _, _ => none

def mayAccept (call : PublicCall) (pool : Setting) : Bool :=
  match call.refusal, pool.policy with
  | none, _ => call.part.isSome
  | some reason, .discard => reason = .shutDown ∨ call.isSaturated pool
  | some _, .callerRuns => call.body = .returned
  | some _, _ => false

def mayReject (call : PublicCall) (pool : Setting) (reason : Added) : Bool :=
  let passesItOn : Bool := match reason, pool.policy with
    | .shutDown, policy => policy ≠ .discard
    | _, .abort => true
    | _, .discardOldest => pool.config.synchronous
    | _, _ => false
  let isHopeless := reason = .spawnFailed ∧ pool.lately.any (¬·.1.hasStartedWorker)
  let stopsEvicting := reason = .shutDown ∧ call.mayEvict pool ∧ pool.now.ctl.state ≠ RUNNING
  call.part = some .execute && call.body = .unrun &&
    (call.refusal = some reason ∧ (passesItOn ∨ isHopeless) ∨ stopsEvicting)

/-- Whether call `me` may give `reply`. `queued` tells whether a task is in the queue. -/
def mayReturn (call : PublicCall) (pool : Setting) (me : CallId) (queued : CallId → Bool) (reply : Reply) : Bool :=
  let hasActed := call.part.isSome
  match call.request, reply with
  | .execute, .ok => call.mayAccept pool
  | .execute, .rejected reason task => task = me ∧ call.mayReject pool reason
  | .shutdown, .ok | .resize .., .ok => hasActed
  | .close, .ok => hasActed ∧ pool.now.ctl.state = TERMINATED
  | .shutdownNow, .tasks tasks => hasActed ∧ tasks = call.tookOut
  | .remove task, .truth true => call.tookOut = [task]
  -- A task never returns to the queue, so one that is there now has been there throughout.
  | .remove task, .truth false => !hasActed ∧ !queued task
  | .prestart, .truth started => hasActed ∧ started = (call.verdict == .ok)
  | .resize .., .invalid => !hasActed ∧ pool.lately.any fun (_, limits) => !(call.request.appliedTo limits).isValid
  | .setKeepAlive _, .ok => call.shortened = some hasActed
  | _, _ => false

end PublicCall
