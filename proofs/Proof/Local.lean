import Proof.Cases

/-! What each thread knows where it stands. Others disturb that only as `Rely` allows. -/

def Pc.isRegistered : Pc → Bool
  | .runWorker _ | .getTask _ => true
  | _ => false

def Pc.runsTask : Pc → Bool
  | .runWorker (.begin _) | .runWorker (.inTask _) => true
  | _ => false

def Launch.isPending : Option Launch → Bool
  | some (.starting ..) | some (.confirmed _) | some .successor => true
  | _ => false

/-- The worker will begin with `get_task`. -/
def Launch.isTaskless : Option Launch → Bool
  | some (.starting _ first) | some (.confirmed first) => !first.isSome
  | some .successor => true
  | _ => false

/-- The thread holds its worker's lock, and only STOP can have set its flag. -/
def Shared.isLocked (s : Shared) (t : Nat) : Prop := s.busy t ∧ (s.interrupted t → STOP ≤ s.ctl.state)

def Pc.knows (s : Shared) (t : Nat) : Pc → Prop
  | .addWorker _ (.checkQueue c) | .addWorker _ (.readLimit c) => c.state < STOP
  | .addWorker _ (.reserve c limit) => c.state < STOP ∧ c.workers < limit
  | .runWorker (.checkStop _) => s.isLocked t
  | .runWorker (.interruptSelf _) => s.isLocked t ∧ STOP ≤ s.ctl.state
  | .runWorker (.begin _) => s.isLocked t ∧ (s.unwarned t ∨ s.interrupted t)
  | .runWorker (.inTask took) =>
    s.isLocked t ∧ (s.unwarned t ∨ s.interrupted t ∨ took) ∧ (took → STOP ≤ s.ctl.state)
  | .getTask _ => s.busy t = false
  | .control .drain => STOP ≤ s.ctl.state
  | .control (.list who) => who = .shutdownNow → STOP ≤ s.ctl.state
  | .control (.interrupt who rest) => who = .shutdownNow → STOP ≤ s.ctl.state ∧ ∀ w, s.unwarned w → w ∈ rest
  | _ => True

def TryTerminate.knows (s : Shared) : TryTerminate → Prop
  | .checkQueue c => c.state = SHUTDOWN ∧ SHUTDOWN ≤ s.ctl.state
  | .tidy c => c.workers = 0 ∧ SHUTDOWN ≤ s.ctl.state ∧ SHUTDOWN ≤ c.state ∧ c.state ≤ STOP ∧
      (c.state = SHUTDOWN → ∀ x ∈ s.queue, s.rechecked x = false)
  | .hook | .finish => TIDYING ≤ s.ctl.state
  | _ => True

def Unborn (s : Shared) (t : Nat) : Prop :=
  (t ∈ s.registry ↔ Launch.isPending s.launches[t]?) ∧ (Launch.isTaskless s.launches[t]? → s.busy t = false)
    ∧ s.unwarned t = false

def Born (s : Shared) (t : Nat) (th : Thread) : Prop :=
  th.pc ≠ .unborn ∧ (t ∈ s.registry ↔ th.pc.isRegistered) ∧ (s.unwarned t → th.pc.runsTask)
    ∧ th.pc.knows s t ∧ th.closing.knows s

def Local (s : Shared) (t : Nat) (th : Thread) : Prop :=
  if s.launches[t]? = some .begun then Born s t th else th = {} ∧ Unborn s t

/-- What a step of another thread can do, as thread `t` sees it. -/
def Rely (s s' : Shared) (t : Nat) : Prop :=
  s.ctl.state ≤ s'.ctl.state
  ∧ (s'.launches[t]? = some .begun ↔ s.launches[t]? = some .begun)
  ∧ (STOP ≤ s.ctl.state → ∀ w, s'.unwarned w → s.unwarned w)
  ∧ (SHUTDOWN ≤ s.ctl.state → ∀ x ∈ s'.queue, s'.rechecked x → x ∈ s.queue ∧ s.rechecked x)
  ∧ (s.launches[t]? ≠ some .begun → Unborn s t → Unborn s' t)
  ∧ (s.launches[t]? = some .begun →
      (t ∈ s'.registry ↔ t ∈ s.registry) ∧ s'.busy t = s.busy t ∧ (s.interrupted t → s'.interrupted t)
      ∧ (s'.interrupted t → s.busy t → s.interrupted t ∨ STOP ≤ s.ctl.state)
      ∧ (s'.unwarned t → s.unwarned t) ∧ (s.unwarned t → s'.unwarned t ∨ s'.interrupted t))

theorem Local.born {s t th} (h : Local s t th) (hb : th ≠ {}) : s.launches[t]? = some .begun ∧ Born s t th := by
  unfold Local at h; grind

theorem Local.knows {s t th} (h : Local s t th) : th.pc.knows s t ∧ th.closing.knows s := by
  unfold Local Born at h
  split at h
  · exact h.2.2.2
  · rw [h.1]; exact ⟨trivial, trivial⟩

theorem Local.listed {s t th} (h : Local s t th) (unwarned : s.unwarned t) : t ∈ s.registry := by
  have : th.pc.runsTask → th.pc.isRegistered := by fun_cases Pc.runsTask th.pc <;> simp_all [Pc.isRegistered]
  unfold Local Born Unborn at h; grind

theorem Rely.refl (s t) : Rely s s t := by simp +contextual [Rely]

theorem Local.stable {s s' t th} (h : Local s t th) (rely : Rely s s' t) : Local s' t th := by
  obtain ⟨pc, closing⟩ := th
  obtain ⟨state, begun, unwarned, rechecked, unborn, born⟩ := rely
  unfold Local at *
  by_cases hb : s.launches[t]? = some .begun
  · simp only [begun, hb, if_true] at h ⊢
    obtain ⟨h1, h2, h3, h4, h5⟩ := h
    have born := born hb
    clear begun unborn hb
    refine ⟨h1, by grind, by grind, ?_, ?_⟩
    · clear h1 h2 h3 h5 rechecked
      revert h4; dsimp only; unfold Pc.knows Shared.isLocked; split <;> grind
    · clear h1 h2 h3 h4 born unwarned
      revert h5; cases closing <;> simp only [TryTerminate.knows] <;> grind
  · simp only [begun, hb, if_false] at h ⊢
    exact ⟨h.1, unborn hb h.2⟩

theorem rely_of_step {config s me choice th m t} (other : t ≠ me) :
    next config s me choice th = some m → s.ctl.state ≤ TERMINATED → th.pc.knows s me → th.closing.knows s →
    Rely s m.shared t := by
  each_step
  all_goals first
    | (intros; with_reducible exact Rely.refl ..)
    | (dsimp only [Rely, Unborn, TryTerminate.knows, Pc.knows]
       intros
       refine ⟨?_, ?_, ?_, ?_, ?_, ?_⟩ <;> first
         | exact Nat.le_refl _ | exact Iff.rfl | exact fun _ h => h | exact fun _ _ h => h
         | exact fun _ _ h h' => ⟨h, h'⟩
         | grind [Launch.isPending, Launch.isTaskless, List.mem_of_mem_erase])
