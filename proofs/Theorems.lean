import Proof.Locks
import Proof.Termination
import Theorems.Witnesses

/-!
Every claim, for any configuration and any number of callers, workers and tasks. The words are defined in Spec/, and
docs/proofs.md says what the statements leave out.
-/

variable {config : Config} {σ σ' : State} {me t : ThreadId} {choice : Choice}

/-- G1. A submitted task either waits in exactly one place, or has met exactly one fate. -/
theorem G1_exactly_once (h : Reachable config σ) (x : TaskId) :
    σ.placesOf x + σ.shared.fatesOf x = if x < σ.shared.submitted then 1 else 0 :=
  h.once x

/-- G2. When no thread can go on, every submitted task has met its fate. -/
theorem G2_no_stranding (h : Reachable config σ) (quiet : Quiescent config σ) (x : TaskId)
    (submitted : x < σ.shared.submitted) : σ.shared.fatesOf x = 1 := by
  simpa [(h.atRest quiet).no_places h.answered x, submitted] using h.once x

/-- When no thread can go on, every call has returned, and the workers that remain are asleep in the queue. -/
theorem calls_return (h : Reachable config σ) (quiet : Quiescent config σ) :
    σ.threads t = {} ∨ σ.threads t = { pc := .done }
      ∨ ∃ mayExpire, σ.threads t = { pc := .getTask (.asleep mayExpire) } :=
  (h.atRest quiet).waits_for_task t

/-- G3. The counts in the control word are the slots held. -/
theorem G3_count_is_slots (h : Reachable config σ) :
    σ.shared.ctl.starting = σ.startingSlots ∧ σ.shared.ctl.workers = σ.startingSlots + σ.startedSlots := by
  obtain ⟨starting, workers, _⟩ := h.safe.counted
  exact ⟨starting, by rw [workers, starting, Nat.add_assoc]; rfl⟩

/-- G3. Only `add_worker` raises the count, and never past the limit that it carries. -/
theorem G3_within_limit (h : Reachable config σ) (step : Step config σ me choice σ')
    (grows : σ.shared.ctl.workers < σ'.shared.ctl.workers) :
    ∃ who limit, (σ.threads me).pc = .addWorker who (.reserve σ.shared.ctl limit) ∧ σ'.shared.ctl.workers ≤ limit := by
  obtain ⟨m, step, rfl⟩ := step
  obtain ⟨who, limit, pc, byOne⟩ := growth_of_step step grows
  have knows := (h.safe.locals me).knows.1
  rw [pc] at knows
  exact ⟨who, limit, pc, Nat.le_trans (Nat.le_of_eq byOne) knows.2⟩

/-- G3. That limit is the one that it last read, or 1 for a blocked submitter that shuns spawning. -/
theorem G3_limit_is_last_read {s th m who c limit} (step : next config s me choice th = some m)
    (arrives : m.pc = .addWorker who (.reserve c limit)) (moved : m.pc ≠ th.pc) :
    limit = who.limit s.limits ∨ choice = .shun ∧ limit = 1 :=
  limit_of_step step arrives moved

/-- G3. A worker whose reading of the count is above the maximum heads for the exit, not for the queue. -/
theorem G3_surplus_leaves {s timedOut c} (valid : 0 < s.limits.maximum) (surplus : s.limits.maximum < c.workers) :
    (getTask s choice (.readLimits timedOut c)).map (·.pc) = some (.getTask (.leave timedOut c)) := by
  simp [getTask, surplus, show 1 < c.workers by omega]

/-- G4. The run state only advances. -/
theorem G4_state_advances (h : Reachable config σ) (step : Step config σ me choice σ') :
    σ.shared.ctl.state ≤ σ'.shared.ctl.state := by
  obtain ⟨m, step, rfl⟩ := step
  exact (h.safe.rely step (Nat.succ_ne_self me)).1

/-- G4. The termination hook runs at most once, not before TIDYING, and has run by TERMINATED. -/
theorem G4_hook_runs_once (h : Reachable config σ) :
    σ.shared.hookRuns ≤ 1 ∧ (σ.shared.ctl.state = TERMINATED → σ.shared.hookRuns = 1)
      ∧ (0 < σ.shared.hookRuns → TIDYING ≤ σ.shared.ctl.state) :=
  h.hook

/-- G4. From TIDYING on no worker is counted, and no thread is looking for a task, holding one or running one. -/
theorem G4_no_worker_once_tidying (h : Reachable config σ) (late : TIDYING ≤ σ.shared.ctl.state) :
    σ.shared.ctl.workers = 0 ∧ ∀ t, (σ.threads t).works = 0 :=
  h.no_worker_once_tidying late

/-- G5. When no thread can go on, a pool that was shut down has terminated. -/
theorem G5_terminates (h : Reachable config σ) (quiet : Quiescent config σ) (shut : SHUTDOWN ≤ σ.shared.ctl.state) :
    σ.shared.ctl.state = TERMINATED :=
  (h.atRest quiet).terminated ((h.atRest quiet).nothing_queued h.answered) h.relayed shut

/-- G5. After a shutdown, only new calls, failed spawns or a task that never ends can keep a run going for ever, however
it is scheduled. Any other run comes to a state where no thread can go on, and `G5_terminates` applies. -/
theorem G5_no_endless_run (run : EndlessRun config) (shut : SHUTDOWN ≤ (run.state 0).shared.ctl.state) (first : Nat) :
    ∃ n ≥ first, ((run.state n).threads (run.thread n)).IsKeptBusy (run.choice n) :=
  Classical.byContradiction fun never => run.not_left_alone shut ⟨first, fun n late busy => never ⟨n, late, busy⟩⟩

/-- G6. No task is interrupted before STOP: not by `shutdown`, a setter or the relay. -/
theorem G6_only_stop_interrupts {took} (h : Reachable config σ) (running : (σ.threads t).pc = .runWorker (.inTask took))
    (interrupted : σ.shared.interrupted t ∨ took) : STOP ≤ σ.shared.ctl.state :=
  (h.worker_in_task running).1 interrupted

/-- G6. Once a `shutdown_now` has sent its interrupts, every task that runs has its flag set or has already taken it. -/
theorem G6_stop_interrupts_all {took} (h : Reachable config σ) (running : (σ.threads t).pc = .runWorker (.inTask took))
    (stopped : σ.shared.hasInterruptedAll) : σ.shared.interrupted t ∨ took :=
  (h.worker_in_task running).2 stopped

/-- Threads that nest the locks in their order cannot deadlock on them. -/
theorem no_lock_deadlock {l : Locking} (ordered : l.IsOrdered) (threads) : ¬l.IsDeadlock threads :=
  ordered.not_deadlock threads
