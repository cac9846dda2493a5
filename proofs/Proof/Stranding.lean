import Proof.Safety

/-! The invariants behind G2: who answers for a queued task. -/

/-! Until its recheck finds the pool running, a queued task is its submitter's to withdraw. -/

def Shared.awaitsRecheck (x : Nat) (s : Shared) : Prop := x ∈ s.queue ∧ s.rechecked x = false

def Pc.willRecheck (x : Nat) : Pc → Prop
  | .execute y .recheck | .execute y (.withdrawIfShutDown _) => y = x
  | _ => False

/-! From STOP on, a task that passed its recheck is about to be drained. -/

def Shared.awaitsDrain (x : Nat) (s : Shared) : Prop := x ∈ s.queue ∧ s.rechecked x ∧ STOP ≤ s.ctl.state

def Pc.willDrain : Pc → Prop
  | .control .drain => True
  | _ => False

theorem withdrawal_step {config s me choice th m} (x : Nat) :
    next config s me choice th = some m → th.closing.knows s → x ∉ s.queue.erase x →
    (m.shared.awaitsRecheck x → (s.awaitsRecheck x → th.pc.willRecheck x) → m.pc.willRecheck x)
    ∧ (m.shared.awaitsDrain x → (s.awaitsDrain x → th.pc.willDrain) → m.pc.willDrain) := by
  each_step
  all_goals first
    | exact fun _ _ => ⟨fun h f => f h, fun h f => f h⟩
    | (dsimp only [Shared.awaitsRecheck, Shared.awaitsDrain, Pc.willRecheck, Pc.willDrain, TryTerminate.knows]
       grind)

/-! Before STOP, if no worker is sure to look at the queue, somebody is on the way to starting one, or to withdrawing
the task: its submitter, or a worker that is leaving. -/

def Launch.succeeds : Launch → Nat
  | .successor => 1
  | _ => 0

def Shared.lacksWorker (x : Nat) (s : Shared) : Prop :=
  x ∈ s.queue ∧ s.ctl.state < STOP ∧ ¬s.ctl.hasStartedWorker ∧ weigh Launch.succeeds s.launches = 0

def Ensurer.answersFor (x : Nat) : Ensurer → Prop
  | .submitter y => y = x
  | .leaver _ => True

def Adder.answersFor (x : Nat) : Adder → Prop
  | .ensure who => who.answersFor x
  | .replace _ sawWorker => sawWorker = false
  | .stayOn _ => True
  | _ => False

def Pc.answersFor (x : Nat) (s : Shared) (t : Nat) : Pc → Prop
  | .execute y .recheck | .execute y (.withdrawIfShutDown _) | .execute y .withdrawIfNoThread => y = x
  | .ensureWorker who _ => who.answersFor x
  | .addWorker who pos =>
    who.answersFor x ∧ match pos with
      | .settle w => who.staysOn = false ∧ s.launches[w]? = some (.starting t none)
      | .giveBack spawnFailed => who.staysOn = false ∧ spawnFailed
      | .return result => result = .atLimit ∨ who.staysOn = false ∧ result = .spawnFailed
      | _ => True
  | .runWorker (.deregister _) | .replace _ .start | .replace _ .checkQueue => True
  | .replace _ (.readLimits c) => ¬c.hasStartedWorker
  | .replace _ (.checkBacklog sawWorker) | .replace _ (.decide sawWorker) => sawWorker = false
  | _ => False

theorem Adder.no_task_if_answersFor {who : Adder} {x} (h : who.answersFor x) : who.firstTask = none := by
  cases who <;> first | rfl | cases h

/-- What the counts say about the slots of one thread. -/
def Shared.covers (s : Shared) (th : Thread) : Prop :=
  th.reserves + weigh Launch.undecided s.launches ≤ s.ctl.starting ∧ s.ctl.starting ≤ s.ctl.workers

theorem Safe.covers {σ} (h : Safe σ) (t) : σ.shared.covers (σ.threads t) := by
  have := h.le_total t Thread.reserves
  obtain ⟨_, _, _⟩ := h.counted
  constructor <;> omega

theorem answering_step {config s me choice th m} (x : Nat) :
    next config s me choice th = some m → s.covers th → x ∉ s.queue.erase x → m.shared.lacksWorker x →
    ((s.lacksWorker x → th.pc.answersFor x s me) → m.pc.answersFor x m.shared me)
    ∧ ∀ w t : Nat, t ≠ me → s.launches[w]? = some (.starting t none) →
        m.shared.launches[w]? = some (.starting t none) := by
  each_step
  all_goals first
    | exact fun _ _ h => ⟨fun f => f h, fun _ _ _ h => h⟩
    | (dsimp only [Shared.covers, Shared.lacksWorker, Pc.answersFor, Thread.reserves, Ctl.hasStartedWorker] at *
       weigh_launch Launch.undecided Launch.succeeds
       try simp only [weigh_append, Launch.undecided, Launch.succeeds]
       grind [→ Adder.no_task_if_answersFor, Adder.answersFor, Ensurer.answersFor,
         Adder.staysOn, cases Added])

structure Answered (σ : State) (x : Nat) : Prop where
  recheck : Duty (Shared.awaitsRecheck x) (fun _ _ th => th.pc.willRecheck x) σ
  drain : Duty (Shared.awaitsDrain x) (fun _ _ th => th.pc.willDrain) σ
  worker : Duty (Shared.lacksWorker x) (fun s t th => th.pc.answersFor x s t) σ

theorem Reachable.answered {config σ} (h : Reachable config σ) (x) : Answered σ x := by
  induction h with
  | initial => constructor <;> exact fun need => absurd need.1 List.not_mem_nil
  | @step σ me _ _ reachable step ih =>
    obtain ⟨m, step, rfl⟩ := step
    have safe := reachable.safe
    have once : x ∉ σ.shared.queue.erase x := by
      have := safe.queued_once x
      rw [← List.count_eq_zero, List.count_erase_self]; omega
    have withdrawal := withdrawal_step x step (safe.locals me).knows.2 once
    have answering := answering_step x step (safe.covers me) once
    refine ⟨ih.recheck.step withdrawal.1 fun _ _ _ _ => .inl, ih.drain.step withdrawal.2 fun _ _ _ _ => .inl,
      ih.worker.step (fun need => (answering need).1) fun need t th other duty => .inl ?_⟩
    have kept := fun w => (answering need).2 w t other
    obtain ⟨pc, _⟩ := th
    cases pc with
    | addWorker who pos => cases pos <;> first | exact duty | exact ⟨duty.1, duty.2.1, kept _ duty.2.2⟩
    | execute _ pos | runWorker pos | replace _ pos => cases pos <;> exact duty
    | _ => exact duty
