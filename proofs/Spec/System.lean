import Spec.AddWorker
import Spec.Terminate
import Spec.Worker

/-! The whole pool: any number of threads, which take steps in any order. -/

/-- A new call, at any time and from anywhere: a user's thread, a task, a hook or a factory. -/
def beginCall (s : Shared) (call : Call) : Option Move :=
  let s' := { s with launches := s.launches ++ [.begun] }
  match call with
  | .execute => step "execute" (.call call) { s' with submitted := s.submitted + 1 } (.execute s.submitted .start)
  | .shutdown => step "shutdown" (.call call) s' (.control .shutdown)
  | .shutdownNow => step "shutdown_now" (.call call) s' (.control .shutdownNow)
  | .remove => step "remove" (.call call) s' (.control .remove)
  | .prestart withinCore => step "prestart" (.call call) s' (.addWorker (.prestart withinCore) .start)
  | .resize new => step "resize" (.call call) s' (.control (.resize new))
  | .shortenKeepAlive => step "set_keep_alive_time" (.call call) s' (.control (.list .setter))

/-- The step that thread `me` takes next. There is none if it is blocked, or if `choice` is not open to it. -/
def next (config : Config) (s : Shared) (me : ThreadId) (choice : Choice) (t : Thread) : Option Move :=
  if t.closing ≠ .outside then tryTerminate s t.pc t.closing
  else match t.pc with
    | .unborn =>
      match choice with
      | .call call => if me = s.launches.length then beginCall s call else none
      | _ => claim s me
    | .execute x pos => execute config s choice x pos
    | .ensureWorker who pos => ensureWorker s choice who pos
    | .addWorker who pos => addWorker s choice me who pos
    | .runWorker pos => runWorker s choice me pos
    | .getTask pos =>
      match pos, choice with
      | .asleep _, .clear => wakeByInterrupt s me
      | _, _ => getTask s choice pos
    | .replace abrupt pos => replaceIfNeeded config s abrupt pos
    | .control pos => controlPool s choice pos
    | .done => none

structure State where
  shared : Shared
  threads : ThreadId → Thread := fun _ => {}

def State.initial (config : Config) : State := { shared := { limits := config.limits } }

def State.after (σ : State) (me : ThreadId) (move : Move) : State :=
  ⟨move.shared, put σ.threads me ⟨move.pc, move.closing⟩⟩

/-- Thread `me` takes the pool from `σ` to `σ'`. -/
def Step (config : Config) (σ : State) (me : ThreadId) (choice : Choice) (σ' : State) : Prop :=
  ∃ move, next config σ.shared me choice (σ.threads me) = some move ∧ σ' = σ.after me move

inductive Reachable (config : Config) : State → Prop
  | initial : Reachable config (.initial config)
  | step {σ me choice σ'} : Reachable config σ → Step config σ me choice σ' → Reachable config σ'

/-- The thread cannot go on by itself: it has no step unless a call arrives or a keep-alive time runs out. A running
task is never blocked, since tasks are assumed to end, and nor is a launcher, since factories are assumed to return. -/
def Blocked (config : Config) (σ : State) (t : ThreadId) : Prop :=
  ∀ choice ∈ [Choice.go, .clear], (next config σ.shared t choice (σ.threads t)).isNone

instance {config σ t} : Decidable (Blocked config σ t) := by unfold Blocked; infer_instance

/-- Every thread is blocked. -/
def Quiescent (config : Config) (σ : State) : Prop := ∀ t < σ.shared.launches.length, Blocked config σ t

instance {config σ} : Decidable (Quiescent config σ) := by unfold Quiescent; infer_instance
