import Proof.Local

/-! A thread's own step keeps what it knows, and what holds of the shared data alone. -/

theorem Local.own_step {config s me choice th m} :
    next config s me choice th = some m → Local s me th → (∀ w, s.unwarned w → w ∈ s.registry) →
    m.shared.launches[me]? = some .begun ∧ Born m.shared me ⟨m.pc, m.closing⟩ := by
  each_step
  all_goals intro h listed
  all_goals first
    | (have h := h.born ?born
       case born => simp only [ne_eq, Thread.mk.injEq, reduceCtorEq, and_false, false_and, not_false_eq_true]; done
       revert h
       dsimp only [Born, Pc.isRegistered, Pc.runsTask, Pc.knows, TryTerminate.knows, Shared.isLocked]
       first | (simp +contextual only [ne_eq, reduceCtorEq, not_false_eq_true, and_true, true_and, implies_true]; done)
             | grind)
    | (revert h
       dsimp only [Local, Born, Unborn, Pc.isRegistered, Pc.runsTask, Pc.knows, TryTerminate.knows]
       grind [Launch.isPending, Launch.isTaskless])

def Shared.IsSound (s : Shared) : Prop :=
  s.ctl.state ≤ TERMINATED ∧ (TIDYING ≤ s.ctl.state → s.ctl.workers = 0)
    ∧ (s.hasInterruptedAll → STOP ≤ s.ctl.state ∧ ∀ w, s.unwarned w = false)

theorem Shared.IsSound.step {config s me choice th m} :
    next config s me choice th = some m → s.IsSound → th.pc.knows s me → th.closing.knows s → m.shared.IsSound := by
  each_step
  all_goals first
    | exact fun h _ _ => h
    | (dsimp only [Shared.IsSound, Pc.knows, TryTerminate.knows]; grind)
