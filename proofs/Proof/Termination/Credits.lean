import Proof.Termination.Measures

/-! Second: slots are reserved only so often. With the queue empty, that takes readings from before. With tasks queued,
a worker that leaves may start another, but new workers leave only while the count is above the maximum. -/

def Thread.staleCredit (t : Thread) : Nat :=
  match t.pc with
  | .addWorker _ (.readLimit _) | .addWorker _ (.reserve ..) => 1
  | _ => 0

def Thread.drainCredit (maximum : Nat) (t : Thread) : Nat :=
  match t.pc with
  | .addWorker _ (.reserve c _) => if c.workers < maximum then 1 else 2
  | .addWorker _ (.return result) => if result = .ok then 0 else 1
  | .getTask (.start timedOut) | .getTask (.checkQueue timedOut _) | .getTask (.readLimits timedOut _) =>
    if timedOut then 1 else 0
  | .getTask (.leave timedOut c) => if timedOut ∨ c.workers ≤ maximum then 1 else 0
  | .getTask (.checkLast ..) => 1
  | .unborn | .done | .control _ | .getTask _ | .execute _ .accept | .execute _ .refuse
  | .addWorker _ .register | .addWorker _ (.settle _) => 0
  | _ => 1

theorem Adder.limit_le {l : Limits} (h : l.core ≤ l.maximum) (who : Adder) : who.limit l ≤ l.maximum := by
  unfold Adder.limit; split <;> omega

grind_pattern Adder.limit_le => who.limit l

theorem stale_credit_falls {config s me choice th m} :
    next config s me choice th = some m → SHUTDOWN ≤ s.ctl.state → s.queue = [] →
    Falls th.staleCredit (Thread.staleCredit ⟨m.pc, m.closing⟩) (m.shared.ctl.workers ≤ s.ctl.workers) := by
  each_step
  all_goals dsimp only [Thread.staleCredit]
  all_goals first
    | (intro _ _; with_reducible exact .inr ⟨rfl, Nat.le_refl _⟩)
    | (unfold Falls; grind)

theorem drain_credit_falls {config s me choice th m} :
    next config s me choice th = some m → s.ctl.state = SHUTDOWN → s.queue ≠ [] → s.limits.IsValid →
    m.op.fetchesTask = false → ¬th.IsKeptBusy choice →
    Falls (s.ctl.workers - s.limits.maximum + th.drainCredit s.limits.maximum)
      (m.shared.ctl.workers - s.limits.maximum + Thread.drainCredit s.limits.maximum ⟨m.pc, m.closing⟩)
      (m.shared.ctl.workers ≤ s.ctl.workers) := by
  each_step
  all_goals dsimp only [Thread.drainCredit, Op.fetchesTask]
  all_goals first
    | (intro _ _ _ _ _; with_reducible exact .inr ⟨rfl, Nat.le_refl _⟩)
    | (dsimp only [Falls, Limits.IsValid, Thread.IsKeptBusy]; grind)
