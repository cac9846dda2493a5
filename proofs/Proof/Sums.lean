import Spec.Accounts

/-! Sums under an update. -/

@[simp] theorem weigh_append (f : Launch → Nat) (l a) : weigh f (l ++ [a]) = weigh f l + f a := by
  simp [weigh]

theorem weigh_set {l : List Launch} {w : Nat} {a} (h : l[w]? = some a) (f b) :
    f a ≤ weigh f l ∧ weigh f (l.set w b) = weigh f l + f b - f a := by
  induction l generalizing w with
  | nil => simp at h
  | cons c l ih =>
    cases w with
    | zero => simp_all [weigh]; omega
    | succ w =>
      have := ih (w := w) (by simpa using h)
      simp only [weigh, List.set_cons_succ, List.map_cons, List.sum_cons] at this ⊢
      omega

/-- If the step changes a launch, rewrites the new weights in terms of the old, and adds the bounds that keep the
subtractions exact. -/
macro "weigh_launch " f:term:max g:term:max : tactic => `(tactic|
  try (have entry := ‹(_ : List Launch)[(_ : Nat)]? = some _›
       simp only [fun f b => (weigh_set entry f b).2]
       have bounds := And.intro (weigh_set entry $f .begun).1 (weigh_set entry $g .begun).1
       revert bounds))

theorem exists_of_weigh_pos {f : Launch → Nat} {l} (h : 0 < weigh f l) :
    ∃ (w : Nat) (a : Launch), l[w]? = some a ∧ 0 < f a := by
  obtain ⟨n, hn, pos⟩ := List.sum_pos_iff_exists_pos_nat.1 h
  obtain ⟨a, ha, rfl⟩ := List.mem_map.1 hn
  obtain ⟨w, hw⟩ := List.getElem?_of_mem ha
  exact ⟨w, a, hw, pos⟩

theorem exists_of_sumBelow_pos {f n} (h : 0 < sumBelow f n) : ∃ t, 0 < f t := by
  induction n with
  | zero => cases h
  | succ n ih => grind [sumBelow]

theorem sumBelow_extend {f : Nat → Nat} {n n'} (h : ∀ t, n ≤ t → f t = 0) (le : n ≤ n') :
    sumBelow f n' = sumBelow f n := by
  induction le with
  | refl => rfl
  | step le ih => simp [sumBelow, ih, h _ le]

theorem sumBelow_le {f g : Nat → Nat} (h : ∀ t, f t ≤ g t) (n) : sumBelow f n ≤ sumBelow g n := by
  induction n <;> grind [sumBelow]

theorem sumBelow_split (f : Nat → Nat) (me n) :
    sumBelow f n = sumBelow (put f me 0) n + if me < n then f me else 0 := by
  induction n <;> grind [sumBelow, put]

/-- The sum over all threads but `me`. -/
def State.others (σ : State) (me : Nat) (f : Thread → Nat) : Nat :=
  sumBelow (put (fun t => f (σ.threads t)) me 0) σ.shared.launches.length

/-- The threads that have no number yet are untouched. -/
def State.IsFinite (σ : State) : Prop := ∀ t, σ.shared.launches.length ≤ t → σ.threads t = {}

theorem State.total_eq {σ : State} (finite : σ.IsFinite) (me) (f : Thread → Nat) (zero : f {} = 0 := by rfl) :
    σ.total f = σ.others me f + f (σ.threads me) := by
  have := finite me
  rw [total, sumBelow_split _ me, others]; grind

theorem State.total_after {σ : State} {me m} (finite : σ.IsFinite) (finite' : (σ.after me m).IsFinite)
    (grows : σ.shared.launches.length ≤ m.shared.launches.length) (f : Thread → Nat) (zero : f {} = 0 := by rfl) :
    (σ.after me m).total f = σ.others me f + f ⟨m.pc, m.closing⟩ := by
  have same : put (fun t => f ((σ.after me m).threads t)) me 0 = put (fun t => f (σ.threads t)) me 0 := by
    funext t; simp +contextual [put, after]
  rw [total_eq finite' me f zero, others, same, others]
  congr 1
  · exact sumBelow_extend (fun t ht => by simp [put, finite t ht, zero]) grows
  · simp [after, put]
