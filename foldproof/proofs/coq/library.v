(* The definitions, lemmas and tactics that an exported proof may use. An empty line parts them, and
   a file gets those that it names. This file compiles by itself. *)
Require Import Reals Lra Lia Classical_Prop.
Open Scope R_scope.

Definition relu (t : R) := Rmax t 0.

Definition floor (t : R) := IZR (Int_part t).

Definition ceiling (t : R) := - floor (- t).

Definition whole (t : R) := exists k : Z, t = IZR k.

(* A whole number as a number of turns. *)
Definition count (t : R) := Z.to_nat (Int_part t).

Definition if_less (a b yes no : R) := if Rlt_dec a b then yes else no.

Definition if_equal (a b yes no : R) := if Req_EM_T a b then yes else no.

(* b to the power t, also where b is not positive. *)
Definition power (b t : R) :=
  if_equal (floor t) t (powerRZ b (Int_part t)) (if_less 0 b (Rpower b t) 0).

(* Every coordinate of x lies between a and b. *)
Definition Within (x : R -> R) (a b : R) := forall j, a <= x j <= b.

(* f is L-Lipschitz, and constant on each side of the interval from a to b. *)
Definition Lipschitz (f : R -> R) (L a b : R) :=
  (forall s t, Rabs (f s - f t) <= L * Rabs (s - t)) /\
  (forall t, (t <= a -> f t = f a) /\ (b <= t -> f t = f b)).

(* [cases H] rewrites H with "and", "or" and comparisons alone. *)
Ltac cases H :=
  let rec form P :=
    lazymatch P with
    | ?A /\ ?B => let A := form A in let B := form B in constr:(A /\ B)
    | ?A \/ ?B => let A := form A in let B := form B in constr:(A \/ B)
    | ?A -> ?B => form (~ A \/ B)
    | ~ ~ ?A => form A
    | ~ (?A /\ ?B) => form (~ A \/ ~ B)
    | ~ (?A \/ ?B) => form (~ A /\ ~ B)
    | ~ (?A -> ?B) => form (A /\ ~ B)
    | ~ ?a <= ?b => constr:(b < a)
    | ~ ?a < ?b => constr:(b <= a)
    | ?a <> ?b => constr:(a < b \/ b < a)
    | _ => P
    end in
  let rec from H :=
    let K := fresh in
    lazymatch type of H with
    | _ /\ _ => split; [from (proj1 H) | from (proj2 H)]
    | _ \/ _ => case H; intro K; [left | right]; from K
    | _ -> _ => from (imply_to_or _ _ H)
    | ~ ~ _ => from (NNPP _ H)
    | ~ (_ /\ _) => from (not_and_or _ _ H)
    | ~ (_ \/ _) => from (not_or_and _ _ H)
    | ~ (_ -> _) => from (imply_to_and _ _ H)
    | ~ _ <= _ => exact (Rnot_le_lt _ _ H)
    | ~ _ < _ => exact (Rnot_lt_le _ _ H)
    | _ <> _ => exact (Rdichotomy _ _ H)
    | _ => exact H
    end in
  let P := type of H in let Q := form P in let K := fresh in
  assert (K : Q) by from H; clear H; rename K into H.

(* Linear arithmetic on these facts alone, with each product as an unknown. *)
Tactic Notation "linear" constr_list(facts) := generalize facts; clear; lra.

Lemma gap_le {a b} : a <= b -> 0 <= b - a.
Proof. lra. Qed.

Lemma gap_lt {a b} : a < b -> 0 < b - a.
Proof. lra. Qed.

Lemma times q {a b} : a = b -> 0 = q * (b - a).
Proof. intros ->. ring. Qed.

Lemma plus_zero {above : R -> R -> Prop} {a b} : above 0 a -> 0 = b -> above 0 (a + b).
Proof. intros H <-. now rewrite Rplus_0_r. Qed.

Definition mul_le {a b} := Rmult_le_pos a b.

Definition mul_lt {a b} := Rmult_lt_0_compat a b.

Definition weak {a} := Rlt_le 0 a.

Lemma square t : 0 <= t * t.
Proof. apply Rle_0_sqr. Qed.

Lemma trichotomy a b : a = b \/ a < b \/ b < a.
Proof. lra. Qed.

Lemma max_cases a b : a <= Rmax a b /\ b <= Rmax a b /\ (Rmax a b = a \/ Rmax a b = b).
Proof. unfold Rmax. destruct Rle_dec; lra. Qed.

Lemma min_cases a b : Rmin a b <= a /\ Rmin a b <= b /\ (Rmin a b = a \/ Rmin a b = b).
Proof. unfold Rmin. destruct Rle_dec; lra. Qed.

Lemma relu_cases t : t <= relu t /\ 0 <= relu t /\ (relu t = t \/ relu t = 0).
Proof. apply max_cases. Qed.

Lemma abs_cases t : t <= Rabs t /\ - t <= Rabs t /\ (Rabs t = t \/ Rabs t = - t).
Proof. unfold Rabs. destruct Rcase_abs; lra. Qed.

Lemma if_less_cases a b y n : a < b /\ if_less a b y n = y \/ ~ a < b /\ if_less a b y n = n.
Proof. unfold if_less. destruct Rlt_dec; auto. Qed.

Lemma if_equal_cases a b y n : a = b /\ if_equal a b y n = y \/ a <> b /\ if_equal a b y n = n.
Proof. unfold if_equal. destruct Req_EM_T; auto. Qed.

Lemma whole_number k : whole (IZR k).
Proof. now exists k. Qed.

Lemma whole_add {a b} : whole a -> whole b -> whole (a + b).
Proof. intros [j ->] [k ->]. rewrite <- plus_IZR. apply whole_number. Qed.

Lemma whole_mul {a b} : whole a -> whole b -> whole (a * b).
Proof. intros [j ->] [k ->]. rewrite <- mult_IZR. apply whole_number. Qed.

Lemma whole_opp {a} : whole a -> whole (- a).
Proof. intros [k ->]. rewrite <- opp_IZR. apply whole_number. Qed.

Lemma whole_sub {a b} : whole a -> whole b -> whole (a - b).
Proof. intros A B. exact (whole_add A (whole_opp B)). Qed.

Lemma whole_pow {a} n : whole a -> whole (a ^ n).
Proof. intros [k ->]. rewrite pow_IZR. apply whole_number. Qed.

Lemma whole_either {t a b} : t = a \/ t = b -> whole a -> whole b -> whole t.
Proof. now intros [-> | ->]. Qed.

Lemma whole_cut t k : whole t -> t <= IZR k \/ IZR k + 1 <= t.
Proof.
  intros [j ->]. rewrite <- plus_IZR.
  destruct (Z_le_gt_dec j k); [left | right]; apply IZR_le; lia.
Qed.

Lemma floor_range t : floor t <= t /\ t < floor t + 1.
Proof. unfold floor. destruct (base_Int_part t). lra. Qed.

Lemma floor_whole t : whole t -> floor t = t.
Proof.
  intros W. destruct (floor_range t), (whole_cut _ 0 (whole_sub W (whole_number (Int_part t))));
  unfold floor in *; lra.
Qed.

Lemma whole_floor t : floor t = t -> whole t.
Proof. intros <-. apply whole_number. Qed.

Lemma floor_is t k : IZR k <= t -> t < IZR k + 1 -> floor t = IZR k.
Proof.
  intros. destruct (floor_range t), (whole_cut _ k (whole_number (Int_part t))),
  (whole_cut _ (k - 1) (whole_number (Int_part t)));
  rewrite ?minus_IZR in *; unfold floor in *; lra.
Qed.

Lemma floor_shift t a k : t = a + IZR k -> floor t = floor a + IZR k.
Proof.
  intros E. destruct (floor_range t), (floor_range a).
  assert (W : whole (floor t - floor a - IZR k)) by (repeat apply whole_sub; apply whole_number).
  destruct (whole_cut _ 0 W), (whole_cut _ (-1) W); lra.
Qed.

Lemma counted t : whole t -> 0 <= t -> exists n, t = INR n.
Proof.
  intros [k ->] H. exists (Z.to_nat k). apply le_IZR in H.
  now rewrite INR_IZR_INZ, Znat.Z2Nat.id.
Qed.

Lemma count_INR n : count (INR n) = n.
Proof. unfold count. rewrite Int_part_INR. apply Znat.Nat2Z.id. Qed.

Lemma count_0 : count 0 = O.
Proof. exact (count_INR 0). Qed.

Lemma count_next n : count (INR n + 1) = S n.
Proof. rewrite <- S_INR. apply count_INR. Qed.

Definition onward (P : R -> Prop) n := forall i, whole i -> IZR n <= i -> P i.

Lemma by_induction (P : R -> Prop) n :
  P (IZR n) -> onward (fun i => P i -> P (i + 1)) n -> onward P n.
Proof.
  intros start next i W H.
  destruct (counted _ (whole_sub W (whole_number n))) as [k E]; [lra |].
  replace i with (IZR n + INR k) by lra. clear E. induction k as [| k before].
  - now rewrite Rplus_0_r.
  - rewrite S_INR, <- Rplus_assoc. pose proof (pos_INR k). apply next; [| lra | easy].
    rewrite INR_IZR_INZ. apply whole_add; apply whole_number.
Qed.

Lemma one_more (P : R -> Prop) n : P (IZR n) -> onward P (n + 1) -> onward P n.
Proof.
  intros first rest i W H. destruct (whole_cut i n W).
  - now replace i with (IZR n) by lra.
  - apply rest; now rewrite ?plus_IZR.
Qed.

Lemma inverse_positive t : 0 < t -> / t * t = 1.
Proof. intro. apply Rinv_l. lra. Qed.

Lemma sqrt_square t : 0 <= sqrt t /\ (0 <= t -> sqrt t * sqrt t = t).
Proof. split; [apply sqrt_pos | apply sqrt_sqrt]. Qed.

Lemma sqrt_exp t : 0 < t -> sqrt t = exp (1 / 2 * ln t).
Proof. intro. rewrite <- Rpower_sqrt by easy. unfold Rpower. f_equal. lra. Qed.

Lemma at_zero (F : R -> R) {c} t : F 0 = c -> t = 0 -> F t = c.
Proof. now intros <- ->. Qed.

Lemma exp_zero t : t = 0 -> exp t = 1.
Proof. intros ->. apply exp_0. Qed.

Lemma exp_sum t a b : t = a + b -> exp t = exp a * exp b.
Proof. intros ->. apply exp_plus. Qed.

Lemma exp_opposite t a : t = - a -> exp t * exp a = 1.
Proof. intros ->. rewrite <- exp_plus. apply exp_zero. ring. Qed.

Lemma exp_multiple t a n : t = IZR (Z.of_nat n) * a -> exp t = exp a ^ n.
Proof.
  intros ->. rewrite <- INR_IZR_INZ, <- Rpower_pow by apply exp_pos. unfold Rpower.
  now rewrite ln_exp.
Qed.

Lemma exp_of_ln t a : t = ln a -> 0 < a -> exp t = a.
Proof. intros ->. apply exp_ln. Qed.

Lemma ln_of_exp t a : t = exp a -> ln t = a.
Proof. intros ->. apply ln_exp. Qed.

Lemma ln_positive t : 1 < t -> 0 < ln t.
Proof. intro. rewrite <- ln_1. apply ln_increasing; lra. Qed.

Lemma ln_2_range : 1 / 2 < ln 2 /\ ln 2 < 1.
Proof.
  pose proof ln_lt_2. split; [lra |]. rewrite <- (ln_exp 1). pose proof (exp_ineq1 1).
  apply ln_increasing; lra.
Qed.

Lemma PI_range : 3 < PI /\ PI <= 4.
Proof. pose proof PI2_3_2. pose proof PI_4. lra. Qed.

Lemma power_exp b t : 0 < b -> power b t = exp (t * ln b).
Proof.
  intro. unfold power, if_equal, if_less, floor. destruct Req_EM_T as [E |].
  - now rewrite powerRZ_Rpower, E.
  - now destruct Rlt_dec.
Qed.

Lemma power_count b n : power b (INR n) = b ^ n.
Proof.
  unfold power, if_equal, floor. rewrite Int_part_INR, <- INR_IZR_INZ, <- pow_powerRZ.
  now destruct Req_EM_T.
Qed.

Lemma power_signs b t :
  (t = 0 -> power b t = 1) /\ (0 < b -> 0 < power b t) /\ (b = 0 -> 0 < t -> power b t = 0).
Proof.
  repeat split.
  - intros ->. exact (power_count b 0).
  - intro. rewrite power_exp by easy. apply exp_pos.
  - intros -> H. destruct (Req_dec (floor t) t) as [E | E].
    + destruct (counted t (whole_floor t E)) as [[| n] ->]; [lra | simpl in H; lra |].
      rewrite power_count. simpl. ring.
    + unfold power, if_equal, if_less. destruct Req_EM_T; [| destruct Rlt_dec]; lra.
Qed.

Lemma power_next b t s : t = s + 1 -> 0 < b \/ whole s /\ 0 <= s -> power b t = b * power b s.
Proof.
  intros -> [H | [W H]].
  - rewrite !power_exp, Rmult_plus_distr_r, exp_plus, Rmult_1_l, exp_ln by easy. ring.
  - destruct (counted s W H) as [n ->]. now rewrite <- S_INR, !power_count.
Qed.

Lemma power_root b t n : IZR (Z.of_nat n) * t = 1 -> 0 < b -> power b t ^ n = b.
Proof.
  intros E H. rewrite power_exp, <- (exp_multiple (ln b)), exp_ln; try easy.
  rewrite <- Rmult_assoc, E. ring.
Qed.

Lemma whole_Rpower {b t} : whole b -> 0 < b -> whole t -> 0 <= t -> whole (Rpower b t).
Proof.
  intros B ? W H. destruct (counted t W H) as [n ->]. rewrite Rpower_pow by easy.
  now apply whole_pow.
Qed.

Lemma whole_exp {t b k} : t = k * ln b -> whole (Rpower b k) -> whole (exp t).
Proof. now intros ->. Qed.

Lemma exp_at_least_one {t} : whole (exp t) -> 1 <= exp t.
Proof. intro W. pose proof (exp_pos t). destruct (whole_cut _ 0 W); lra. Qed.

Lemma exp_rises s t : s <= t -> exp s <= exp t.
Proof. intros [H | ->]; [apply exp_increasing in H |]; lra. Qed.

Lemma exp_convex s t : exp s * (1 + t - s) <= exp t.
Proof.
  rewrite (exp_sum t s (t - s)) by ring. pose proof (exp_ineq1_le (t - s)).
  apply Rmult_le_compat_l; [apply weak, exp_pos | lra].
Qed.

Lemma ln_rises s t : 0 < s -> s <= t -> ln s <= ln t.
Proof. intros P [H | ->]; [apply (ln_increasing _ _ P) in H |]; lra. Qed.

Lemma ln_concave s t : 0 < s -> 0 < t -> s * (ln t - ln s) <= t - s.
Proof. intros. pose proof (exp_convex (ln s) (ln t)) as K. rewrite !exp_ln in K; lra. Qed.

Lemma sine_range t : 0 <= t -> t <= PI -> 0 <= sin t <= t.
Proof.
  intros H ?. split; [now apply sin_ge_0 |].
  destruct H as [H | <-]; [apply sin_lt_x in H | rewrite sin_0]; lra.
Qed.

Lemma tanh_range t : -1 < tanh t < 1.
Proof.
  pose proof (exp_pos t). pose proof (exp_pos (- t)).
  assert (E : tanh t * cosh t = sinh t) by (unfold tanh, cosh; field; lra).
  unfold sinh, cosh in E. split; nra.
Qed.

(* D 0, D 1, ... are f and its first k derivatives on the interval from a to b, and are at most M in
   size there. D_in is the library's derivative within a set, so it is one-sided at a and b. *)
Definition Smooth (D : nat -> R -> R) (f : R -> R) (k M a b : R) :=
  D O = f /\ forall n t, INR n <= k -> a <= t <= b ->
  Rabs (D n t) <= M /\ (INR (S n) <= k -> D_in (D n) (D (S n)) (fun s => a <= s <= b) t).

Lemma within_set {F F' t} (P : R -> Prop) : derivable_pt_lim F t (F' t) -> D_in F F' P t.
Proof.
  intro H. apply derivable_pt_lim_D_in in H. revert H. apply limit1_imp. now intros u [].
Qed.

(* Rolle's theorem with one-sided derivatives: continue F by constants, and use the library's. *)
Lemma rolle F F' a b : a < b -> F a = F b ->
  (forall t, a <= t <= b -> D_in F F' (fun s => a <= s <= b) t) -> exists c, a < c < b /\ F' c = 0.
Proof.
  intros L E H. pose (near t := Rmax a (Rmin b t)). pose (G t := F (near t)).
  assert (N : forall t u, a <= t <= b -> a <= near u <= b /\ Rabs (near u - t) <= Rabs (u - t)).
  { intros. unfold near, Rmax, Rmin, Rabs.
    repeat destruct Rle_dec; repeat destruct Rcase_abs; lra. }
  assert (same : forall t, a <= t <= b -> G t = F t).
  { intros. unfold G, near. now rewrite Rmin_right, Rmax_right. }
  assert (inner : forall t, a < t < b -> derivable_pt_lim G t (F' t)).
  { intros t T e P. destruct (H t ltac:(lra) e P) as (d & ? & K).
    assert (Q : 0 < Rmin d (Rmin (t - a) (b - t))) by (repeat apply Rmin_pos; lra).
    exists (mkposreal _ Q). intros h ? [? [? [? ?]%Rabs_def2]%Rmin_Rgt_l]%Rmin_Rgt_l.
    assert (a <= t + h <= b) by (revert H3; unfold Rabs; destruct Rcase_abs; lra).
    rewrite !same by lra. specialize (K (t + h)). unfold D_x, dist, R_met, R_dist in K.
    replace (t + h - t) with h in K by ring. apply K. lra. }
  destruct (Rolle G a b (fun t T => exist _ _ (inner t T))) as (c & C & Z); eauto.
  - intros t T e P. destruct (cont_deriv _ _ _ _ (H t T) e P) as (d & ? & K).
    exists d. split; [easy |]. intros u [_ U]. rewrite (same t T). unfold G.
    destruct (N t u T), (Req_dec t (near u)) as [<- |]; simpl in *.
    + now rewrite R_dist_eq.
    + apply K. unfold D_x, R_dist in *. lra.
  - rewrite !same; lra.
Qed.

Lemma same_rate {F G F' G' P t} :
  D_in F F' P t -> (forall u, F u = G u) -> F' t = G' t -> D_in G G' P t.
Proof. unfold D_in. intros H E <-. revert H. apply limit1_ext. intros. now rewrite !E. Qed.

Fixpoint series (D : nat -> R -> R) n t s :=
  match n with O => 0 | S j => series D j t s + D j s * (t - s) ^ j / INR (fact j) end.

Lemma falling_rate n t u P : D_in (fun s => (t - s) ^ S n) (fun s => - INR (S n) * (t - s) ^ n) P u.
Proof.
  apply within_set. replace (_ * _) with (INR (S n) * (t - u) ^ n * (0 - 1)) by ring.
  apply (derivable_pt_lim_comp (fun s => t - s) (fun s => s ^ S n)); [| apply derivable_pt_lim_pow].
  apply derivable_pt_lim_minus; [apply derivable_pt_lim_const | apply derivable_pt_lim_id].
Qed.

Lemma series_rate D n t u P : (forall j, (j <= n)%nat -> D_in (D j) (D (S j)) P u) ->
  D_in (series D (S n) t) (fun s => D (S n) s * (t - s) ^ n / INR (fact n)) P u.
Proof.
  induction n as [| n before]; intro H.
  - apply (same_rate (H O (le_n _))); intros; simpl; field.
  - pose proof (Dmult _ _ _ _ _ _ (H _ (le_n _)) (falling_rate n t u P)) as K.
    apply (Dmult_const _ _ _ _ (/ INR (fact (S n)))) in K.
    apply (same_rate (Dadd _ _ _ _ _ _ (before ltac:(auto)) K)).
    + intro. cbn [series]. unfold Rdiv. ring.
    + rewrite fact_simpl, mult_INR. field. auto using INR_fact_neq_0, not_0_INR.
Qed.

Lemma taylor D n M a b s t :
  (forall j u, (j < n)%nat -> a <= u <= b -> D_in (D j) (D (S j)) (fun s => a <= s <= b) u) ->
  (forall u, a <= u <= b -> Rabs (D n u) <= M) -> a <= s <= b -> a <= t <= b ->
  Rabs (D O t - series D n t s) <= M * Rabs (t - s) ^ n / INR (fact n).
Proof.
  intros rates size A B. destruct n as [| n]; [simpl; rewrite Rminus_0_r; apply size in B; lra |].
  assert (at_t : forall j, series D (S j) t t = D O t).
  { induction j as [| j E]; [| cbn [series] in *; rewrite E; simpl pow]; simpl; unfold Rdiv;
    rewrite ?Rinv_1; ring. }
  destruct (Req_dec s t) as [-> | apart].
  { rewrite at_t, !Rminus_diag_eq, Rabs_R0 by easy. simpl pow. lra. }
  assert (Q : (t - s) ^ S n <> 0) by (apply pow_nonzero; lra).
  pose (q := (D O t - series D (S n) t s) / (t - s) ^ S n).
  assert (E : D O t - series D (S n) t s = q * (t - s) ^ S n) by (unfold q; now field).
  pose (F u := series D (S n) t u + q * (t - u) ^ S n).
  assert (ends : F s = F t) by (unfold F; rewrite at_t, (Rminus_diag_eq t t); simpl pow in *; lra).
  pose proof (min_cases s t). pose proof (max_cases s t).
  edestruct (rolle F) with (a := Rmin s t) (b := Rmax s t) as (c & C & Z); [lra | | |].
  { unfold Rmin, Rmax. now destruct Rle_dec. }
  { intros u U. apply Dadd; [apply series_rate | apply Dmult_const, falling_rate].
    intros j J. eapply limit1_imp; [| apply rates; [lia | lra]]. unfold D_x. intros. lra. }
  pose proof (INR_fact_lt_0 (S n)) as P. pose proof (INR_fact_lt_0 n).
  assert (top : D (S n) c = q * INR (fact (S n))).
  { apply Rmult_eq_reg_r with ((t - c) ^ n / INR (fact n)).
    - rewrite fact_simpl, mult_INR. cbv beta in Z. field_simplify; lra.
    - apply Rmult_integral_contrapositive_currified;
      [apply pow_nonzero | apply Rinv_neq_0_compat]; lra. }
  specialize (size c ltac:(lra)). rewrite top, Rabs_mult, (Rabs_pos_eq (INR _)) in size by lra.
  rewrite E, Rabs_mult, <- RPow_abs. apply Rmult_le_reg_r with (1 := P).
  apply (Rmult_le_compat_r _ _ _ (pow_le _ (S n) (Rabs_pos (t - s)))) in size.
  unfold Rdiv. rewrite (Rmult_assoc (M * _)), Rinv_l; lra.
Qed.

Lemma smooth_taylor {D f k M a b} i n s t :
  Smooth D f k M a b -> INR (n + i) <= k -> a <= s <= b -> a <= t <= b ->
  Rabs (D i t - series (fun j => D (j + i)%nat) n t s) <= M * Rabs (t - s) ^ n / INR (fact n).
Proof.
  intros [_ H] K. apply (taylor (fun j => D (j + i)%nat)); intros; apply H; try easy;
  refine (Rle_trans _ _ _ (le_INR _ _ _) K); lia.
Qed.

Lemma bound_is {a b p q} : Rabs a <= b -> a = p -> b = q -> Rabs p <= q.
Proof. now intros H <- <-. Qed.

Lemma rate_is {F t a b} : derivable_pt_lim F t a -> a = b -> derivable_pt_lim F t b.
Proof. now intros ? <-. Qed.

Lemma derivable_pt_lim_Rinv t : t <> 0 -> derivable_pt_lim Rinv t (- (/ t) ^ 2).
Proof.
  intro H. apply (derivable_pt_lim_ext (fun u => 1 / u)); [intro; lra |].
  pose proof (derivable_pt_lim_const 1 t) as top.
  apply (rate_is (derivable_pt_lim_div _ _ t _ _ top (derivable_pt_lim_id t) H)).
  unfold fct_cte, id, Rsqr. now field.
Qed.

Lemma derivable_pt_lim_tanh t : derivable_pt_lim tanh t (1 - tanh t ^ 2).
Proof.
  pose proof (exp_pos t). pose proof (exp_pos (- t)).
  assert (below : cosh t <> 0) by (unfold cosh; lra). pose proof (derivable_pt_lim_sinh t) as top.
  apply (rate_is (derivable_pt_lim_div _ _ t _ _ top (derivable_pt_lim_cosh t) below)).
  unfold tanh, Rsqr. now field.
Qed.

(* The bound of a step, from Taylor's bound K on the remainder at t about s. *)
Ltac remainder K s t :=
  apply (bound_is K); cbn [series fact Nat.add Nat.mul INR]; [| rewrite ?(Rabs_minus_sym s t);
  unfold Rabs; repeat destruct Rcase_abs]; try lra.
