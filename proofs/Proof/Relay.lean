import Proof.Stranding

/-! The invariant behind G5. When the pool should end and every worker might sleep on for ever, some thread carries the
signal: it will call `try_terminate`, is inside it with readings that still hold, or is a worker that will read the
control word before it sleeps. -/

def Shared.needsSignal (s : Shared) : Prop :=
  SHUTDOWN ≤ s.ctl.state ∧ s.ctl.state ≤ STOP ∧ s.queue = [] ∧ s.ctl.starting = 0 ∧ weigh Launch.sure s.launches = 0
    ∧ ∀ w ∈ s.registry, s.interrupted w = false ∧ s.busy w = false

def TryTerminate.carries (s : Shared) : TryTerminate → Prop
  | .start | .tidy _ => True
  | .checkQueue c => c.workers = 0 ∨ s.registry ≠ []
  | .listOne => s.registry ≠ []
  | .interruptOne w => w ∈ s.registry
  | _ => False

def Pc.carries : Pc → Prop
  | .runWorker _ | .getTask (.start _) | .getTask (.checkQueue ..) | .getTask .interrupted | .control .drain => True
  | .control (.list who) | .control (.interrupt who _) => who ≠ .setter
  | _ => False

def carries (s : Shared) (_ : Nat) (th : Thread) : Prop := th.closing.carries s ∨ th.pc.carries

theorem relay_step {config s me choice th m} :
    next config s me choice th = some m → s.covers th → (s.ctl.hasStartedWorker → s.registry ≠ []) →
    m.shared.needsSignal →
    ((s.needsSignal → carries s me th) → carries m.shared me ⟨m.pc, m.closing⟩)
    ∧ (carries m.shared me ⟨m.pc, m.closing⟩ ∨ m.shared.registry = s.registry) := by
  each_step
  all_goals first
    | exact fun _ _ h => ⟨fun f => f h, .inr rfl⟩
    | exact fun _ _ _ => ⟨fun _ => .inr trivial, .inl (.inr trivial)⟩
    | exact fun _ _ _ => ⟨fun _ => .inl trivial, .inl (.inl trivial)⟩
    | (dsimp only [Shared.covers, Shared.needsSignal, carries, Pc.carries, TryTerminate.carries, Thread.reserves,
         Ctl.hasStartedWorker] at *
       weigh_launch Launch.undecided Launch.sure
       try simp only [weigh_append, Launch.undecided, Launch.sure, List.append_eq_nil_iff]
       grind)

theorem Reachable.relayed {config σ} (h : Reachable config σ) : Duty Shared.needsSignal carries σ := by
  induction h with
  | initial => exact fun need => nomatch need.1
  | @step σ me _ _ reachable step ih =>
    obtain ⟨m, step, rfl⟩ := step
    have relay := relay_step step (reachable.safe.covers me) reachable.safe.registry_ne_nil
    refine ih.step (fun need => (relay need).1) fun need t th _ duty => (relay need).2.symm.imp_left fun same => ?_
    unfold carries TryTerminate.carries at *
    rwa [same]
