import Spec.Thread

/-! What callers ask of a pool, and what they get. -/

/-! Public calls are numbered as they begin. To its caller a task is known by the `execute` that submitted it. -/
notation "CallId" => Nat

inductive Policy | abort | callerRuns | discard | discardOldest | block
  deriving DecidableEq, Repr

inductive Request
  | execute | shutdown | shutdownNow | close | remove (task : CallId) | prestart
  /-- A setter of the limits, with those that it was given. -/
  | resize (core maximum : Option Nat) (coreTimesOut : Option Bool)
  | setKeepAlive (nanoseconds : Nat)
  deriving DecidableEq, Repr

inductive Reply
  /-- `Ok(())`, or nothing. -/
  | ok
  /-- A `RejectReason` is named for the result of `add_worker` that stands for it. -/
  | rejected (reason : Added) (task : CallId)
  | tasks (tasks : List CallId)
  | truth (answer : Bool)
  /-- A `ConfigError`. -/
  | invalid
  deriving DecidableEq, Repr

/-- A part of a public call that the specification takes for a call of its own. Its arguments are the public call's. -/
inductive CallPart | execute | shutdown | shutdownNow | remove | addWorker | resize | interruptIdle
  deriving Repr

/-- Where a task's body finds itself. -/
inductive Runner | worker (thread : ThreadId) | caller (call : CallId)
  deriving DecidableEq, Repr

inductive ApiEvent
  | call (request : Request)
  | «return» (reply : Reply)
  | bodyBegins (runner : Runner)
  | bodyEnds (returned : Bool)
  /-- The specification has no keep-alive time. -/
  | storeKeepAlive (nanoseconds : Nat)
