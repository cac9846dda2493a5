import Proof.Relay

/-! In a quiescent state nobody is on duty, so nothing can be needed. -/

/-- The places where a thread can be blocked. -/
inductive Waits (s : Shared) (t : Nat) : Thread → Prop
  | unborn : Launch.isPending s.launches[t]? = false → Waits s t {}
  | done : Waits s t ⟨.done, .outside⟩
  | forLaunch {who} : s.ctl.starting ≠ 0 → Waits s t ⟨.ensureWorker who .awaitLaunches, .outside⟩
  | asleep {mayExpire} : s.queue = [] → s.handedOff = [] → s.interrupted t = false →
      Waits s t ⟨.getTask (.asleep mayExpire), .outside⟩

theorem Waits.of_no_step {config s t th} (go : next config s t .go th = none)
    (clear : next config s t .clear th = none) : Waits s t th := by
  obtain ⟨pc, closing⟩ := th
  by_cases outside : closing = .outside
  · subst outside
    cases pc <;> simp only [next, ne_eq, not_true_eq_false, if_false] at go clear <;> revert go
    · clear clear; fun_cases claim <;> intro h <;> cases h
      apply Waits.unborn; unfold Launch.isPending; split <;> (try cases ‹Option Nat›) <;> first | rfl | grind
    · clear clear; fun_cases execute <;> nofun
    · clear clear; rename_i pos
      cases pos <;> simp only [ensureWorker] <;> (repeat' split) <;> intro h <;> cases h
      exact .forLaunch (by omega)
    · clear clear; fun_cases addWorker <;> (try fun_cases afterAddWorker) <;> nofun
    · clear clear; fun_cases runWorker <;> nofun
    · rename_i pos
      cases pos <;> simp only [getTask] <;> (repeat' split) <;> intro h <;> cases h
      exact .asleep ‹_› ‹_› (by simpa [wakeByInterrupt] using clear)
    · clear clear; fun_cases replaceIfNeeded <;> nofun
    · clear clear; fun_cases controlPool <;> nofun
    · exact fun _ => .done
  · simp only [next, ne_eq, outside, not_false_eq_true, if_true] at go
    clear clear; revert go outside
    fun_cases tryTerminate <;> simp

theorem Waits.of_blocked {config σ t} (h : Blocked config σ t) : Waits σ.shared t (σ.threads t) :=
  .of_no_step (config := config) (by simpa using h .go (by simp)) (by simpa using h .clear (by simp))

structure AtRest (σ : State) : Prop where
  safe : Safe σ
  waits : ∀ t, Waits σ.shared t (σ.threads t)

theorem Reachable.atRest {config σ} (h : Reachable config σ) (quiet : Quiescent config σ) : AtRest σ := by
  refine ⟨h.safe, fun t => ?_⟩
  by_cases known : t < σ.shared.launches.length
  · exact .of_blocked (quiet t known)
  · rw [h.safe.finite t (by omega)]
    exact .unborn (by rw [List.getElem?_eq_none (by omega)]; rfl)

namespace AtRest
variable {σ : State} (rest : AtRest σ)
include rest

theorem total_zero {f : Thread → Nat} (h : ∀ t th, Waits σ.shared t th → f th = 0) : σ.total f = 0 := by
  apply Nat.eq_zero_of_not_pos; intro pos
  obtain ⟨t, pos⟩ := exists_of_sumBelow_pos pos
  have := h t _ (rest.waits t); omega

theorem not_pending (w : Nat) : Launch.isPending σ.shared.launches[w]? = false := by
  apply Bool.eq_false_iff.2; intro pending
  have waits := rest.waits w
  rw [(rest.safe.pending_is_listed pending).2] at waits
  cases waits; simp_all

theorem weigh_zero (f : Launch → Nat) (begun : f .begun = 0 := by rfl) (gone : f .rolledBack = 0 := by rfl) :
    weigh f σ.shared.launches = 0 := by
  apply Nat.eq_zero_of_not_pos; intro pos
  obtain ⟨w, a, entry, pos⟩ := exists_of_weigh_pos pos
  have := rest.not_pending w
  cases a <;> simp_all [Launch.isPending]

theorem none_starting : σ.shared.ctl.starting = 0 := by
  rw [rest.safe.counted.1, rest.weigh_zero Launch.undecided, rest.total_zero]
  intro _ _ h; cases h <;> rfl

/-- Only workers wait, and only for a task. -/
theorem waits_for_task (t) : σ.threads t = {} ∨ σ.threads t = ⟨.done, .outside⟩
    ∨ ∃ mayExpire, σ.threads t = ⟨.getTask (.asleep mayExpire), .outside⟩ := by
  have waits := rest.waits t
  have := rest.none_starting
  generalize σ.threads t = th at waits
  cases waits <;> simp_all

theorem no_duty {need onDuty} (duty : Duty need onDuty σ)
    (h : ∀ t mayExpire, ¬onDuty σ.shared t {} ∧ ¬onDuty σ.shared t ⟨.done, .outside⟩
      ∧ ¬onDuty σ.shared t ⟨.getTask (.asleep mayExpire), .outside⟩) : ¬need σ.shared := by
  intro needed
  obtain ⟨t, duty⟩ := duty needed
  obtain e | e | ⟨b, e⟩ := rest.waits_for_task t <;> rw [e] at duty
  · exact (h t true).1 duty
  · exact (h t true).2.1 duty
  · exact (h t b).2.2 duty

theorem nothing_handed_off : σ.shared.handedOff = [] := by
  apply Classical.byContradiction; intro some
  have none := rest.total_zero (f := Thread.sleeps) (by intro _ _ h; cases h <;> first | rfl | contradiction)
  obtain ⟨_, _, idle, claimed, _⟩ := rest.safe.counted
  exact some (List.eq_nil_of_length_eq_zero (by omega))

theorem nothing_queued (answered : ∀ x, Answered σ x) : σ.shared.queue = [] := by
  apply Classical.byContradiction; intro some
  obtain ⟨x, queued⟩ := List.exists_mem_of_ne_nil _ some
  have none := rest.total_zero (f := Thread.works) (by intro _ _ h; cases h <;> first | rfl | contradiction)
  have workers := rest.safe.counted.2.1
  have sure := rest.weigh_zero Launch.sure
  have recheck := rest.no_duty (answered x).recheck fun _ _ => ⟨id, id, id⟩
  have drain := rest.no_duty (answered x).drain fun _ _ => ⟨id, id, id⟩
  have worker := rest.no_duty (answered x).worker fun _ _ => ⟨id, id, id⟩
  have := rest.weigh_zero Launch.succeeds
  unfold Shared.awaitsRecheck Shared.awaitsDrain Shared.lacksWorker Ctl.hasStartedWorker at *
  grind

theorem no_places (answered : ∀ x, Answered σ x) (x) : σ.placesOf x = 0 := by
  rw [State.placesOf, rest.nothing_queued answered, rest.nothing_handed_off, rest.weigh_zero (Launch.holds x),
    rest.total_zero]
  · rfl
  · intro _ _ h; cases h <;> rfl

theorem unsignalled (w) (listed : w ∈ σ.shared.registry) :
    σ.shared.interrupted w = false ∧ σ.shared.busy w = false := by
  have waits := rest.waits w
  have known := rest.safe.locals w
  have := rest.not_pending w
  generalize σ.threads w = th at waits known
  unfold Local Born Unborn at known
  cases waits <;> dsimp only [Pc.isRegistered, Pc.knows] at known <;> grind

theorem terminated (empty : σ.shared.queue = []) (relayed : Duty Shared.needsSignal carries σ)
    (shut : SHUTDOWN ≤ σ.shared.ctl.state) : σ.shared.ctl.state = TERMINATED := by
  have signal := rest.no_duty relayed fun _ _ => ⟨(·.elim id id), (·.elim id id), (·.elim id id)⟩
  have late : ¬σ.shared.ctl.state ≤ STOP := fun early =>
    signal ⟨shut, early, empty, rest.none_starting, rest.weigh_zero Launch.sure, rest.unsignalled⟩
  have tidies := rest.safe.counted.2.2.2.2.2
  rw [rest.total_zero (by intro _ _ h; cases h <;> rfl)] at tidies
  have := rest.safe.sound.1
  split at tidies <;> omega

end AtRest
