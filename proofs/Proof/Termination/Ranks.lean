import Proof.Stranding
import Proof.Termination.Measures

/-! Last: with the control word, the limits and the queue frozen, every step lowers its thread's rank. A loop goes round
again only on a stale reading, so a stale reading ranks above the top of its loop. Only the order of the numbers
matters, and that a step into `try_terminate` falls by more than the ranks there. -/

def staleness (now c : Ctl) : Nat := if now = c then 0 else 40

def TryTerminate.rank (now : Ctl) : TryTerminate → Nat
  | .outside => 0
  | .finish | .interruptOne _ => 1
  | .hook | .listOne => 2
  | .tidy c => 3 + staleness now c
  | .checkQueue c => 4 + staleness now c
  | .start => 5

def Adder.rank : Adder → Nat
  | .ensure _ | .prestart _ => 100
  | .replace .. => 300
  | .stayOn _ => 500
  | .overflow _ => 600
  | .threadsFirst _ => 700
  | .core _ => 800

def Adder.ensures : Adder → Bool
  | .ensure _ => true
  | _ => false

/-- With no slot held, `ensure_worker` calls `add_worker`, which then cannot be at the limit. -/
def AddWorker.rank (now : Ctl) (who : Adder) : AddWorker → Nat
  | .return result =>
    if result = .spawnFailed then 1000 else if result = .atLimit ∧ who.ensures ∧ now.workers = 0 then 30 else 10
  | .settle _ => 11
  | .reserve c _ => 12 + staleness now c
  | .readLimit c => 13 + staleness now c
  | .checkQueue c => 14 + staleness now c
  | .start => 15
  | .giveBack _ => 1100
  | .register => 1200

def EnsureWorker.rank (now : Ctl) (pos : EnsureWorker) : Nat :=
  let start := if now.workers = 0 then 120 else 105
  let isDecided := now.starting < now.workers ∨ now.starting = 0
  match pos with
  | .start => start
  | .checkOwn => if isDecided then start + 2 else 51
  | .awaitLaunches => if isDecided then start + 1 else 50

def Execute.rank : Execute → Nat
  | .accept | .refuse => 1
  | .withdrawIfNoThread => 30
  | .withdrawIfShutDown _ => 290
  | .recheck => 300
  | .handOff isLastTry => if isLastTry then 680 else 770
  | .offer => 690
  | .route _ => 780
  | .reread => 790
  | .readCore _ => 890
  | .start => 900

def Replace.rank : Replace → Nat
  | .checkQueue => 290
  | .decide _ => 295
  | .checkBacklog _ => 430
  | .readLimits _ => 440
  | .start => 450

/-- With the queue empty, a worker that has passed its check of the queue has yet to go round once more. -/
def GetTask.rank (now : Ctl) (isEmpty : Bool) : GetTask → Nat
  | .take _ => if isEmpty then 508 else 500
  | .leave _ c => 501 + if isEmpty then 40 else staleness now c
  | .checkLast _ _ c => 502 + if isEmpty then 40 else staleness now c
  | .readLimits _ c => 503 + if isEmpty then 40 else staleness now c
  | .checkQueue _ c => 504 + staleness now c
  | .start _ => 505
  | .interrupted => 506
  | .asleep _ => 507

def RunWorker.rank : RunWorker → Nat
  | .deregister _ => 480
  | .decrement _ => 490
  | .unlock _ => 700
  | .inTask took => if took then 701 else 702
  | .begin _ => 703
  | .interruptSelf _ => 704
  | .checkStop _ => 705
  | .lock _ => 706

def Control.rank : Control → Nat
  | .list _ => 1
  | .compare .. | .drain => 2
  | .resize _ | .shutdown | .shutdownNow => 3
  | .remove => 30
  | .interrupt _ rest => 30 + rest.length

def Pc.rank (now : Ctl) (isEmpty : Bool) : Pc → Nat
  | .unborn | .done => 0
  | .execute _ pos | .runWorker pos | .replace _ pos | .control pos => pos.rank
  | .ensureWorker _ pos => pos.rank now
  | .addWorker who pos => who.rank + pos.rank now who
  | .getTask pos => pos.rank now isEmpty

def Thread.rank (now : Ctl) (isEmpty : Bool) (t : Thread) : Nat := t.pc.rank now isEmpty + t.closing.rank now

theorem Adder.limit_of_ensures {who : Adder} (h : who.ensures) (l) : who.limit l = l.maximum := by
  cases who <;> first | rfl | cases h

theorem rank_falls {config s me choice th m} :
    next config s me choice th = some m → SHUTDOWN ≤ s.ctl.state → 0 < s.limits.maximum →
    m.op.fetchesTask = false → th.lists = false → th ≠ {} → ¬th.IsKeptBusy choice →
    m.shared.ctl.workers = s.ctl.workers → m.shared.ctl.starting = s.ctl.starting → s.covers th →
    Thread.rank s.ctl (s.queue = []) ⟨m.pc, m.closing⟩ < th.rank s.ctl (s.queue = []) := by
  each_step
  all_goals dsimp only [Thread.rank, Pc.rank, TryTerminate.rank, AddWorker.rank, EnsureWorker.rank, Execute.rank,
    Replace.rank, GetTask.rank, RunWorker.rank, Control.rank, staleness, Op.fetchesTask, Thread.lists,
    Thread.IsKeptBusy, Shared.covers, Ctl.hasStartedWorker] at *
  all_goals try have undecided := (weigh_set ‹s.launches[(_ : Nat)]? = some _› Launch.undecided .begun).1
  all_goals grind [Adder.rank, Adder.ensures, Adder.limit_of_ensures, Launch.undecided]
