import Replay.Callers
import Replay.Parse

/-! Follows one execution of the code through `next`. The log says what a thread did, never where it is. -/

structure Run where
  config : Config
  state : State
  callers : Callers
  /-- The names of the steps taken. -/
  steps : List String := []

/-- The choice that would explain an operation. -/
def Op.choice : Op → Choice
  | .call what => .call what
  | .offer false | .settle false | .skip _ | .endTask false => .fail
  | .ignoreLimits => .shun
  | .timeOut => .expire
  | .clear => .clear
  | .take n | .own (some n) => .pick n
  | .takeOut xs => .unwanted xs
  | _ => .go

/-- The specification has no queue order. -/
def Op.unordered : Op → Op
  | .takeOut xs => .takeOut xs.mergeSort
  | op => op

namespace Run

def initial (config : Config) (policy : Policy) (keepAlive : Nat) : Run :=
  { config, state := .initial config, callers := { policy, keepAlive, history := [({}, config.limits)] } }

def next (run : Run) (me : ThreadId) (choice : Choice) : Option Move :=
  _root_.next run.config run.state.shared me choice (run.state.threads me)

def make (run : Run) (me : ThreadId) (move : Move) : Run :=
  let callers := run.callers.noteStep me (run.state.threads me).pc move.shared
  { run with state := run.state.after me move, callers, steps := move.name :: run.steps }

/-- Takes the steps that the log cannot show. -/
partial def catchUp (run : Run) (me : ThreadId) : Run :=
  match run.next me .go with
  | some move => if move.op matches .silent then (run.make me move).catchUp me else run
  | none => run

def describe (run : Run) (t : ThreadId) : String :=
  s!"thread {t} is at {repr (run.state.threads t).pc}, {repr (run.state.threads t).closing}"

def follow (run : Run) (me : ThreadId) (op : Op) : Except String Run :=
  match run.next me op.choice with
  | some move =>
    if move.op.unordered = op.unordered then do
      let callers ← run.callers.noteOp run.config run.state.shared me op
      return ({ run with callers }.make me move).catchUp me
    else .error s!"{run.describe me}, and its next step is \"{move.name}\": {repr move.op}"
  | none =>
    -- Where the specification blocks, the code looks at the word each time it is woken.
    if (run.state.threads me).pc matches .ensureWorker _ .awaitLaunches ∧ op = .readCtl run.state.shared.ctl then
      .ok run
    else .error s!"{run.describe me}, and has no such step"

/-- The code is at rest, so the theorems about quiescent states had better apply. -/
def checkRest (run : Run) : Except String Unit :=
  match (List.range run.state.shared.launches.length).find? (¬Blocked run.config run.state ·) with
  | some t => .error s!"{run.describe t}, and could go on"
  | none => .ok ()

def accept (run : Run) : Line → Except String Run
  | .op me op => run.follow me op
  | .api call event => return { run with callers := ← run.callers.accept run.config run.state call event }
  | .begin me call part => do
    let (callers, next) ← run.callers.beginPart run.config run.state call me part
    { run with callers }.follow me (.call next)
  | .nest outer inner => if outer.MayNest inner then .ok run else .error "these locks nest in the wrong order"
  | .rest => run.checkRest *> pure run
  | .closed => run.callers.checkAllReturned *> run.checkRest *> pure run
  | .pool .. | .end => .error "the execution is not over"

end Run
