import Spec.System

/-! The two steps in which the JDK's `ThreadPoolExecutor` differs on the way to D1. It also lacks the cure for D6,
which only a failed spawn would show. -/

def jdkNext (config : Config) (s : Shared) (me : ThreadId) (choice : Choice) (t : Thread) : Option Move :=
  match t with
  -- `addWorker` backs out after `shutdown` too, if it has a first task.
  | ⟨.addWorker who .register, .outside⟩ =>
    if s.ctl.state = SHUTDOWN ∧ who.firstTask.isSome then
      some ⟨default, .register false, s, .addWorker who (.giveBack false), .outside⟩
    else next config s me choice t
  -- The recheck is content with a reserved slot.
  | ⟨.execute x .recheck, .outside⟩ =>
    if s.ctl.state = RUNNING ∧ 0 < s.ctl.workers then some ⟨default, .readCtl s.ctl, s, .execute x .accept, .outside⟩
    else next config s me choice t
  | _ => next config s me choice t
