import Spec.Locks
import Spec.System

/-! The log's lines, which models/crates/replay-log writes: a word, then numbers. A truth value is 0 or 1. -/

inductive Line
  /-- An execution begins. -/
  | pool (config : Config)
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
  | "execute", [] => some (.call .execute)
  | "shutdown", [] => some (.call .shutdown)
  | "shutdown_now", [] => some (.call .shutdownNow)
  | "remove", [] => some (.call .remove)
  | "prestart", [withinCore] => some (.call (.prestart (withinCore == 1)))
  | "resize", [core, maximum, timesOut] => some (.call (.resize ⟨core, maximum, timesOut == 1⟩))
  | "shorten-keep-alive", [] => some (.call .shortenKeepAlive)
  | _, _ => none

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
  | word, _ =>
    match word, ← rest.mapM (·.toNat?) with
    | "pool", [core, maximum, timesOut, synchronous, threadsFirst] =>
      return .pool ⟨⟨core, maximum, timesOut == 1⟩, synchronous == 1, threadsFirst == 1⟩
    | "rest", [] => return .rest
    | "closed", [] => return .closed
    | "end", [] => return .end
    | word, thread :: numbers => return .op thread (← parseOp word numbers)
    | _, [] => none
