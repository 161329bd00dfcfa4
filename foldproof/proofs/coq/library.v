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
