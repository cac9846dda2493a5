import Proof.Schedule
import Spec.Accounts
import Spec.Jdk

/-! Runs that Lean's kernel carries out: the JDK's fault, and states that meet the theorems' hypotheses. -/

def fixedOne : Config := { limits := { core := 1, maximum := 1 } }
def cached : Config := { limits := { core := 0, maximum := 2 }, synchronous := true }
def onDemand : Config := { limits := { core := 0, maximum := 1 } }

/-- Caller 0 reserves the only slot. Caller 1 sees it, and queues task 1. -/
def race : Schedule := [(0, .call .execute, 1), (0, .go, 5), (1, .call .execute, 1), (1, .go, 5)]

/-- D1. In the JDK's protocol caller 1 gets `Ok`, `shutdown` follows, and caller 0 backs out. Every thread has then
ended, with the task still queued and the pool short of termination. -/
theorem D1_jdk_strands_a_task :
    let schedule : Schedule := race ++ [(1, .go, 1), (2, .call .shutdown, 1), (2, .go, 5), (0, .go, 10)]
    (play (jdkNext fixedOne) (.initial fixedOne) schedule.steps).any fun σ =>
      (∀ t < σ.shared.launches.length, σ.threads t = { pc := .done })
        ∧ σ.shared.queue = [1] ∧ σ.shared.fatesOf 1 = 0 ∧ σ.shared.ctl = { state := SHUTDOWN } := by
  decide +kernel

/-- After the same start, this pool runs both tasks and terminates. -/
theorem witness_race_terminates : ∃ σ, Reachable fixedOne σ ∧ Quiescent fixedOne σ
    ∧ σ.shared.ctl.state = TERMINATED ∧ σ.shared.fates = [(1, .ran), (0, .ran)] :=
  witness (race ++ [(2, .call .shutdown, 1), (2, .go, 5), (0, .go, 4), (1, .go, 2), (3, .go, 25)])

/-- A worker that is asleep, and might expire, counts as blocked. -/
theorem witness_idle_worker : ∃ σ, Reachable onDemand σ ∧ Quiescent onDemand σ
    ∧ (σ.threads 1).pc = .getTask (.asleep true) ∧ σ.shared.fates = [(0, .ran)] :=
  witness [(0, .call .execute, 1), (0, .go, 13), (1, .go, 12)]

/-- With no thread to be had, the task is withdrawn (D6). -/
theorem witness_failed_spawn : ∃ σ, Reachable onDemand σ ∧ Quiescent onDemand σ ∧ σ.shared.fates = [(0, .refused)] :=
  witness [(0, .call .execute, 1), (0, .go, 10), (0, .fail, 7)]

/-- A task runs after `shutdown_now`, and has its interrupt. -/
theorem witness_interrupted_task : ∃ σ, Reachable fixedOne σ ∧ σ.shared.hasInterruptedAll
    ∧ (σ.threads 1).pc = .runWorker (.inTask false) ∧ σ.shared.interrupted 1 :=
  witness [(0, .call .execute, 1), (0, .go, 9), (2, .call .shutdownNow, 1), (2, .go, 5), (1, .go, 5)]

/-- A hand-off claims the idle worker. -/
theorem witness_hand_off : ∃ σ, Reachable cached σ ∧ σ.shared.handedOff = [1] :=
  witness [(0, .call .execute, 1), (0, .go, 11), (1, .go, 9), (2, .call .execute, 1), (2, .go, 5)]

/-- Lowering the maximum leaves more workers than it allows. -/
theorem witness_surplus : ∃ σ, Reachable cached σ ∧ σ.shared.limits.maximum < σ.shared.ctl.workers :=
  witness [(0, .call (.prestart false), 1), (0, .go, 3), (1, .call (.prestart false), 1), (1, .go, 3),
    (2, .call (.resize { core := 0, maximum := 1 }), 1), (2, .go, 1)]

/-- Why `G5_no_endless_run` has to allow for failing spawns. Workers 1 and 5 have died with a task queued. In a round,
each finds the only slot held for the other's replacement, whose spawn then fails. Both end where they began. -/
theorem witness_failing_spawns_go_round :
    let setUp : Schedule :=
      [(0, .call .execute, 1), (0, .go, 9), (2, .call .execute, 1), (2, .go, 6), (3, .call .execute, 1), (3, .go, 6),
        (1, .go, 4), (1, .fail, 5), (4, .call (.prestart true), 1), (4, .go, 6), (5, .go, 7), (5, .fail, 5),
        (6, .call .shutdown, 1), (6, .go, 5), (1, .go, 6), (1, .fail, 5)]
    let round : Schedule := [(5, .go, 6), (1, .go, 4), (5, .fail, 5), (1, .go, 6), (5, .go, 4), (1, .fail, 5)]
    ∀ rounds < 3,
      let steps := setUp.steps ++ (List.replicate rounds round.steps).flatten
      (play (next fixedOne) (.initial fixedOne) steps).any fun σ =>
        σ.shared.ctl = { state := SHUTDOWN } ∧ σ.shared.queue = [2]
          ∧ σ.threads 1 = { pc := .addWorker (.stayOn true) .start }
          ∧ σ.threads 5 = { pc := .replace true .start } := by
  decide +kernel
