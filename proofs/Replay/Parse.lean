import Replay.Api
import Spec.Locks
import Spec.System

/-! The log's lines, which models/crates/replay-log writes: a word, then numbers. A truth value is 0 or 1. -/

inductive Line
  /-- An execution begins. -/
  | pool (config : Config) (policy : Policy) (keepAlive : Nat)
  | api (call : CallId) (event : ApiEvent)
  /-- A new thread of the specification does a part of a public call. -/
  | begin (thread : ThreadId) (call : CallId) (part : CallPart)
  | op (thread : ThreadId) (op : Op)
  /-- A thread asked for `inner` while it held `outer`. -/
  | nest (outer inner : Lock)
  /-- No thread of the code can move. -/
  | rest
  /-- The execution is over, and its pool closed. -/
  | closed
  /-- The log is complete. -/
  | «end»

def parseOp : String → List Nat → Option Op
  | "read-ctl", [state, workers, starting] => some (.readCtl { state, workers, starting })
  | "write-ctl", [state, workers, starting] => some (.writeCtl { state, workers, starting })
  | "keep-ctl", [] => some .keepCtl
  | "read-limits", [core, maximum, timesOut] => some (.readLimits ⟨core, maximum, timesOut == 1⟩)
  | "write-limits", [core, maximum, timesOut] => some (.writeLimits ⟨core, maximum, timesOut == 1⟩)
  | "ignore-limits", [] => some .ignoreLimits
  | "is_empty", [answer] => some (.isEmpty (answer == 1))
  | "signal", [w, interrupted, busy] => some (.signal w (interrupted == 1) (busy == 1))
  | "clear", [] => some .clear
  | "offer", [taken] => some (.offer (taken == 1))
  | "hand_off", [taken] => some (.handOff (taken == 1))
  | "take-out", xs => some (.takeOut xs)
  | "take", [x] => some (.take x)
  | "sleep", [] => some .sleep
  | "time-out", [] => some .timeOut
  | "give-up", [] => some .giveUp
  | "register", [added] => some (.register (added == 1))
  | "settle", [started] => some (.settle (started == 1))
  | "claim", first => some (.claim first.head?)
  | "own", own => some (.own own.head?)
  | "deregister", [] => some .deregister
  | "list", [length] => some (.list length)
  | "run", [x] => some (.run x)
  | "skip", [x] => some (.skip x)
  | "end-task", [survived] => some (.endTask (survived == 1))
  | "hook", [] => some .hook
  | "answer", [accepted] => some (.answer (accepted == 1))
  | _, _ => none

def parsePart : String → Option CallPart
  | "begin-execute" => some .execute
  | "begin-shutdown" => some .shutdown
  | "begin-shutdown_now" => some .shutdownNow
  | "begin-remove" => some .remove
  | "begin-add_worker" => some .addWorker
  | "begin-resize" => some .resize
  | "begin-interrupt_idle_workers" => some .interruptIdle
  | _ => none

def parseApiEvent : String → List Nat → Option ApiEvent
  | "execute", [] => some (.call .execute)
  | "shutdown", [] => some (.call .shutdown)
  | "shutdown_now", [] => some (.call .shutdownNow)
  | "close", [] => some (.call .close)
  | "remove", [task] => some (.call (.remove task))
  | "prestart_core_thread", [] => some (.call .prestart)
  | "resize", [core, maximum] => some (.call (.resize core maximum none))
  | "set_core_pool_size", [core] => some (.call (.resize core none none))
  | "set_maximum_pool_size", [maximum] => some (.call (.resize none maximum none))
  | "allow_core_thread_time_out", [allow] => some (.call (.resize none none (allow == 1)))
  | "set_keep_alive_time", [time] => some (.call (.setKeepAlive time))
  | "ok", [] => some (.return .ok)
  | "rejected-Saturated", [task] => some (.return (.rejected .atLimit task))
  | "rejected-ShutDown", [task] => some (.return (.rejected .shutDown task))
  | "rejected-SpawnFailed", [task] => some (.return (.rejected .spawnFailed task))
  | "tasks", tasks => some (.return (.tasks tasks))
  | "truth", [answer] => some (.return (.truth (answer == 1)))
  | "invalid", [] => some (.return .invalid)
  | "body-on-worker", [thread] => some (.bodyBegins (.worker thread))
  | "body-in-call", [call] => some (.bodyBegins (.caller call))
  | "end-body", [returned] => some (.bodyEnds (returned == 1))
  | "store-keep-alive", [time] => some (.storeKeepAlive time)
  | _, _ => none

def parsePolicy : String → Option Policy
  | "Abort" => some .abort
  | "CallerRuns" => some .callerRuns
  | "Discard" => some .discard
  | "DiscardOldest" => some .discardOldest
  | "Block" => some .block
  | _ => none

def parseLock : String → Option Lock
  | "stalls" => some .stalls
  | "room" | "launches" | "deaths" | "idleness" | "termination" => some .waitList
  | "policy" => some .policy
  | "main-lock" => some .main
  | "queue-front" => some .queueFront
  | "queue-back" => some .queueBack
  | "handle" => some .handle
  | _ => none

def parseLine (text : String) : Option Line := do
  let word :: rest := (text.trimAsciiEnd.split ' ').toList | none
  match word.copy, rest with
  | "nest", [outer, inner] => return .nest (← parseLock outer.copy) (← parseLock inner.copy)
  | "pool", policy :: numbers =>
    let [core, maximum, timesOut, synchronous, threadsFirst, keepAlive] ← numbers.mapM (·.toNat?) | none
    let config := ⟨⟨core, maximum, timesOut == 1⟩, synchronous == 1, threadsFirst == 1⟩
    return .pool config (← parsePolicy policy.copy) keepAlive
  | word, _ =>
    match word, ← rest.mapM (·.toNat?) with
    | "rest", [] => return .rest
    | "closed", [] => return .closed
    | "end", [] => return .end
    | word, subject :: numbers =>
      (parseOp word numbers).map (.op subject) <|> (parseApiEvent word numbers).map (.api subject) <|>
        return .begin subject (← numbers.head?) (← parsePart word)
    | _, [] => none
