import Replay.PublicCall

/-! The callers' view of an execution: which public call each of the specification's threads and tasks belongs to. -/

structure Callers where
  policy : Policy
  keepAlive : Nat
  /-- The values that the words have held, newest first. -/
  history : List (Ctl × Limits)
  calls : Array PublicCall := #[]
  /-- The threads that are parts of calls which have not returned. -/
  parts : List (ThreadId × CallId) := []
  /-- Who submitted each of the specification's tasks. -/
  submitters : Array CallId := #[]
  /-- The workers that have begun a task and not ended it. -/
  working : List (ThreadId × CallId) := []

/-- On one line. -/
instance : ToString PublicCall := ⟨fun call => ((repr call).pretty 1000).replace "\n " ""⟩

def require (condition : Bool) (why : Unit → String) : Except String Unit :=
  if condition then pure () else throw (why ())

/-- What `execute` or `prestart` makes of its work, if it gets no further than the step from here. -/
def Pc.verdict : Pc → Option Added
  | .addWorker _ (.return result) => some result
  | .execute _ .start | .execute _ (.withdrawIfShutDown _) => some .shutDown
  | .execute _ .withdrawIfNoThread => some .spawnFailed
  | _ => none

namespace Callers

def get (callers : Callers) (id : CallId) : Except String PublicCall :=
  match callers.calls[id]? with
  | some call => pure call
  | none => throw s!"call {id} has not been made"

def modify (callers : Callers) (id : CallId) (change : PublicCall → PublicCall) : Callers :=
  { callers with calls := callers.calls.modify id change }

def submitter (callers : Callers) (x : TaskId) : CallId := callers.submitters[x]!

def setting (callers : Callers) (config : Config) (σ : State) (call : PublicCall) : Setting :=
  ⟨config, callers.policy, σ.shared, callers.history.take (callers.history.length - call.since + 1)⟩

/-- A call that is in progress, and between its parts. -/
def getBetweenParts (callers : Callers) (σ : State) (id : CallId) : Except String PublicCall := do
  let call ← callers.get id
  require (!call.hasReturned) fun _ => s!"call {id} has returned"
  require (call.thread.all (σ.threads · = { pc := .done })) fun _ => s!"the latest part of {call} is not over"
  return call

/-- Thread `me` begins as a part of call `id`. Gives the specification's call that it is to make. -/
def beginPart (callers : Callers) (config : Config) (σ : State) (id : CallId) (me : ThreadId) (part : CallPart) :
    Except String (Callers × Call) := do
  let call ← callers.getBetweenParts σ id
  let some next := call.nextPart (callers.setting config σ call) part | throw s!"{call} cannot cause this"
  let submitters := if next = .execute then callers.submitters.push id else callers.submitters
  let callers := { callers with submitters, parts := (me, id) :: callers.parts }
  return (callers.modify id fun _ => { call with part := next, thread := me, rounds := call.rounds - 1 }, next)

/-- Follows every step, silent or not, that thread `me` takes from `pc`. -/
def noteStep (callers : Callers) (me : ThreadId) (pc : Pc) (after : Shared) : Callers :=
  let words := (after.ctl, after.limits)
  let callers := if callers.history.head? = words then callers else { callers with history := words :: callers.history }
  match pc.verdict, callers.parts.lookup me with
  | some verdict, some id =>
    callers.modify id fun call =>
      -- The rounds end with the first that adds no worker.
      let isLastRound := verdict ≠ .ok ∧ call.part matches some (.prestart _)
      { call with verdict, rounds := if isLastRound then 0 else call.rounds }
  | _, _ => callers

/-- Follows an operation that the specification has allowed thread `me` in state `before`. -/
def noteOp (callers : Callers) (config : Config) (before : Shared) (me : ThreadId) (op : Op) :
    Except String Callers := do
  let ofCall (change : PublicCall → PublicCall) := (callers.parts.lookup me).elim callers (callers.modify · change)
  match op with
  | .offer true => return ofCall ({ · with rounds := if config.threadsFirst then 1 else 0 })
  | .answer true => return ofCall ({ · with refusal := none })
  | .answer false =>
    return ofCall fun call => { call with refusal := call.verdict, rounds := 0, since := callers.history.length }
  | .ignoreLimits =>
    require (callers.policy = .block) fun _ => "only a blocked submitter shuns spawning"
    return callers
  | .writeLimits new =>
    let size := if config.threadsFirst then Limits.maximum else Limits.core
    return ofCall ({ · with rounds := size new - size before.limits })
  | .takeOut xs =>
    let some id := callers.parts.lookup me | throw "no call has asked for this"
    require ((← callers.get id).request ≠ .execute ∨ xs.length ≤ 1) fun _ => "an eviction takes one task"
    return ofCall ({ · with tookOut := xs.map callers.submitter })
  | .run x =>
    let id := callers.submitter x
    return { callers with working := (me, id) :: callers.working }.modify id ({ · with runner := some (.worker me) })
  | .endTask survived =>
    match callers.working.lookup me with
    | none => require (!survived) fun _ => "the before-hook has panicked"
    | some id =>
      let body := (← callers.get id).body
      require (body = if survived then .returned else .panicked) fun _ => s!"the body of task {id} is {repr body}"
    return { callers with working := callers.working.filter (·.1 ≠ me) }
  | _ => return callers

/-- Follows what the scenario itself saw of call `id` or of its task. -/
def accept (callers : Callers) (config : Config) (σ : State) (id : CallId) : ApiEvent → Except String Callers
  | .call request => do
    require (id = callers.calls.size) fun _ => "calls are numbered as they begin"
    return { callers with calls := callers.calls.push { request, since := callers.history.length } }
  | .return reply => do
    let call ← callers.getBetweenParts σ id
    let queued task := σ.shared.queue.any (callers.submitter · = task)
    require (call.mayReturn (callers.setting config σ call) id queued reply) fun _ => s!"{call} cannot return this"
    return { callers with parts := callers.parts.filter (·.2 ≠ id) }.modify id ({ · with hasReturned := true })
  | .bodyBegins runner => do
    let call ← callers.get id
    let isInItsCall := runner = .caller id ∧ !call.hasReturned ∧ call.mayRunItself (callers.setting config σ call)
    require (call.body = .unrun ∧ (call.runner = runner ∨ isInItsCall)) fun _ =>
      s!"the task of {call} is not to run here"
    return callers.modify id ({ · with body := .running })
  | .bodyEnds returned => do
    require ((← callers.get id).body = .running) fun _ => "it is not running"
    return callers.modify id ({ · with body := if returned then .returned else .panicked })
  | .storeKeepAlive time => do
    let call ← callers.getBetweenParts σ id
    require (call.request = .setKeepAlive time ∧ call.shortened = none) fun _ => s!"{call} cannot store this"
    return { callers with keepAlive := time }.modify id ({ · with shortened := decide (time < callers.keepAlive) })

def checkAllReturned (callers : Callers) : Except String Unit :=
  (callers.calls.find? (!·.hasReturned)).elim (pure ()) (throw s!"{·} has not returned")

end Callers
