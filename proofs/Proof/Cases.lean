import Spec.Accounts

/-! The case split over all steps, which every invariant needs once. -/

/-- `next`, taken apart into the functions that it calls. -/
inductive Part (config : Config) (s : Shared) (me : Nat) (choice : Choice) (m : Move) : Thread → Prop
  | tryTerminate {pc pos} : tryTerminate s pc pos = some m → Part config s me choice m ⟨pc, pos⟩
  | beginCall {call} : me = s.launches.length → choice = .call call → beginCall s call = some m →
      Part config s me choice m ⟨.unborn, .outside⟩
  | claim : claim s me = some m → Part config s me choice m ⟨.unborn, .outside⟩
  | execute {x pos} : execute config s choice x pos = some m → Part config s me choice m ⟨.execute x pos, .outside⟩
  | ensureWorker {who pos} : ensureWorker s choice who pos = some m →
      Part config s me choice m ⟨.ensureWorker who pos, .outside⟩
  | addWorker {who pos} : addWorker s choice me who pos = some m →
      Part config s me choice m ⟨.addWorker who pos, .outside⟩
  | runWorker {pos} : runWorker s choice me pos = some m → Part config s me choice m ⟨.runWorker pos, .outside⟩
  | wake {mayExpire} : wakeByInterrupt s me = some m →
      Part config s me choice m ⟨.getTask (.asleep mayExpire), .outside⟩
  | getTask {pos} : getTask s choice pos = some m → Part config s me choice m ⟨.getTask pos, .outside⟩
  | replace {abrupt pos} : replaceIfNeeded config s abrupt pos = some m →
      Part config s me choice m ⟨.replace abrupt pos, .outside⟩
  | control {pos} : controlPool s choice pos = some m → Part config s me choice m ⟨.control pos, .outside⟩

theorem Part.of_next {config s me choice t m} : next config s me choice t = some m → Part config s me choice m t := by
  obtain ⟨pc, closing⟩ := t
  unfold next
  split
  · exact .tryTerminate
  · obtain rfl : closing = .outside := by simp_all
    cases pc <;> dsimp only
    · split
      · split
        · exact .beginCall ‹_› rfl
        · nofun
      · exact .claim
    · exact .execute
    · exact .ensureWorker
    · exact .addWorker
    · exact .runWorker
    · split
      · exact .wake
      · exact .getTask
    · exact .replace
    · exact .control
    · nofun

set_option hygiene false in
/-- Splits a goal `next … = some m → …` into one goal for each step, with `m` and the thread spelt out. -/
macro "each_step" : tactic => `(tactic|
  (intro h
   have part := Part.of_next h
   clear h
   cases part
   all_goals (rename_i h; revert h)
   all_goals first
     | fun_cases tryTerminate | fun_cases beginCall | fun_cases claim | fun_cases execute
     | (fun_cases ensureWorker <;> try (rename Ensurer => who; cases who))
     | fun_cases addWorker <;> try fun_cases afterAddWorker
     | fun_cases runWorker | fun_cases wakeByInterrupt | fun_cases getTask
     | fun_cases replaceIfNeeded | fun_cases controlPool
   all_goals (intro h; cases h)
   all_goals try dsimp +zetaDelta only [Ensurer.satisfied]))

/-- Using the split here also has Lean derive it once for all files. -/
theorem launches_grow {config s me choice t m} :
    next config s me choice t = some m → s.launches.length ≤ m.shared.launches.length := by
  each_step <;> first | exact Nat.le_refl _ | simp

@[simp, grind =] theorem put_apply {α} (f : Nat → α) (i : Nat) (v : α) (j : Nat) :
    put f i v j = if j = i then v else f j := rfl

theorem Choice.among_mem (choice : Choice) {oldest rest} {queue : List Nat} (h : queue = oldest :: rest) :
    choice.among oldest queue ∈ queue := by
  unfold Choice.among; grind

theorem Adder.no_task_if_staysOn {who : Adder} (h : who.staysOn) : who.firstTask = none := by
  cases who <;> first | rfl | cases h
