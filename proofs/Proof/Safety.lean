import Proof.Counts
import Proof.OwnStep

/-! The invariants so far, put together and shown of every reachable state. -/

structure Safe (σ : State) : Prop where
  locals : ∀ t, Local σ.shared t (σ.threads t)
  sound : σ.shared.IsSound
  counted : Counted σ.shared (σ.total Thread.reserves) (σ.total Thread.works) (σ.total Thread.sleeps)
    (σ.total Thread.owesHook) (σ.total Thread.tidies)
  conserved : ∀ x, σ.shared.traces x + σ.total (Thread.holds x) = if x < σ.shared.submitted then 1 else 0

theorem finite_of_locals {σ : State} (h : ∀ t, Local σ.shared t (σ.threads t)) : σ.IsFinite := by
  intro t ht
  have := h t
  simp only [Local, List.getElem?_eq_none ht, reduceCtorEq, if_false] at this
  exact this.1

theorem Safe.finite {σ} (h : Safe σ) : σ.IsFinite := finite_of_locals h.locals

theorem Safe.rely {config σ me choice m} (h : Safe σ) (step : next config σ.shared me choice (σ.threads me) = some m)
    {t} (other : t ≠ me) : Rely σ.shared m.shared t :=
  rely_of_step other step h.sound.1 (h.locals me).knows.1 (h.locals me).knows.2

theorem Safe.step {config σ me choice m} (h : Safe σ) (step : next config σ.shared me choice (σ.threads me) = some m) :
    Safe (σ.after me m) := by
  have knows := (h.locals me).knows
  have locals : ∀ t, Local (σ.after me m).shared t ((σ.after me m).threads t) := by
    intro t
    by_cases same : t = me
    · have := (h.locals me).own_step step fun w => (h.locals w).listed
      simpa [State.after, same, Local, this.1] using this.2
    · simpa [State.after, same] using (h.locals t).stable (h.rely step same)
  have before := fun f zero => State.total_eq h.finite me f zero
  have after := fun f zero => State.total_after h.finite (finite_of_locals locals) (launches_grow step) f zero
  refine ⟨locals, h.sound.step step knows.1 knows.2, ?_, fun x => ?_⟩
  · have counted := h.counted
    iterate 5 rw [before _ rfl] at counted; rw [after _ rfl]
    exact Counted.step step knows.2 counted
  · have conserved := h.conserved x
    rw [before _ rfl] at conserved; rw [after _ rfl]
    exact conserved_by_step x step conserved

theorem Reachable.safe {config σ} (h : Reachable config σ) : Safe σ := by
  induction h with
  | initial =>
    constructor <;>
      simp [State.initial, Local, Unborn, Launch.isPending, Shared.IsSound, Counted, State.total, sumBelow, weigh,
        Shared.traces, Shared.fatesOf]
  | step _ step ih => obtain ⟨m, step, rfl⟩ := step; exact ih.step step

theorem Safe.le_total {σ} (h : Safe σ) (t) (f : Thread → Nat) (zero : f {} = 0 := by rfl) :
    f (σ.threads t) ≤ σ.total f := by
  rw [State.total_eq h.finite t f zero]; omega

theorem Safe.queued_once {σ} (h : Safe σ) (x) : σ.shared.queue.count x ≤ 1 := by
  have := h.conserved x
  unfold Shared.traces at this
  split at this <;> omega

theorem Safe.pending_is_listed {σ} (h : Safe σ) {w} (pending : Launch.isPending σ.shared.launches[w]?) :
    w ∈ σ.shared.registry ∧ σ.threads w = {} := by
  have := h.locals w
  unfold Local Unborn at this
  grind [Launch.isPending]

theorem Safe.registry_ne_nil {σ} (h : Safe σ) (started : σ.shared.ctl.hasStartedWorker) : σ.shared.registry ≠ [] := by
  have workers := h.counted.2.1
  obtain pos | pos : 0 < σ.total Thread.works ∨ 0 < weigh Launch.sure σ.shared.launches := by
    unfold Ctl.hasStartedWorker at started; omega
  · obtain ⟨t, works⟩ := exists_of_sumBelow_pos pos
    have born := ((h.locals t).born (by intro e; simp [e, Thread.works] at works)).2.2.1
    refine List.ne_nil_of_mem (born.2 ?_)
    revert works; unfold Thread.works; split <;> simp_all [Pc.isRegistered]
  · obtain ⟨w, a, entry, sure⟩ := exists_of_weigh_pos pos
    refine List.ne_nil_of_mem (h.pending_is_listed (w := w) ?_).1
    cases a <;> simp_all [Launch.sure, Launch.isPending]

/-- The shape of the invariants behind G2 and G5: while something is needed, some thread is on duty for it. -/
def Duty (need : Shared → Prop) (onDuty : Shared → Nat → Thread → Prop) (σ : State) : Prop :=
  need σ.shared → ∃ t, onDuty σ.shared t (σ.threads t)

theorem Duty.step {need onDuty σ me} {m : Move} (h : Duty need onDuty σ)
    (own : need m.shared → (need σ.shared → onDuty σ.shared me (σ.threads me)) → onDuty m.shared me ⟨m.pc, m.closing⟩)
    (others : need m.shared → ∀ t th, t ≠ me → onDuty σ.shared t th →
      onDuty m.shared t th ∨ onDuty m.shared me ⟨m.pc, m.closing⟩) :
    Duty need onDuty (σ.after me m) := by
  intro needed
  have mine : onDuty m.shared me ⟨m.pc, m.closing⟩ → ∃ t, onDuty m.shared t ((σ.after me m).threads t) :=
    fun h => ⟨me, by simpa [State.after] using h⟩
  by_cases before : need σ.shared
  · obtain ⟨t, duty⟩ := h before
    by_cases same : t = me
    · exact mine (own needed fun _ => same ▸ duty)
    · exact (others needed t _ same duty).elim (fun h => ⟨t, by simpa [State.after, same] using h⟩) mine
  · exact mine (own needed (absurd · before))
