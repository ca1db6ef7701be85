//! Upper bounds on each criterion's gain, a vector of cuts or of buckets at a time.
//!
//! Everything here is in coarse units and single precision. Each bound includes a margin for its
//! own rounding and for the truncation of its inputs, so it is never below the exact gain by more
//! than the relative slack in [`Judge::floor`](super::judge::Judge::floor).

use fearless_simd::{Simd, prelude::*};

/// Stands in for a weight of zero in a division or a logarithm.
const TINY: f32 = 1e-6;
/// The rounding error of a few operations on numbers as large as a node's weight.
pub(super) const ROUNDING: f32 = 256.0;

/// Sums over the classes of both sides, from which a criterion's gain at a cut follows.
pub(super) trait ClassTerms {
    /// How far the gain can move when the class weights move by 1 in all.
    const SENSITIVITY: f32;
    /// A class's term on one side.
    fn class<S: Simd>(weight: S::f32s) -> S::f32s;
    /// A side's score from its classes' terms. The gain is both sides' less the whole node's.
    fn side<S: Simd>(terms: S::f32s, weight: S::f32s) -> S::f32s;
}

pub(super) struct Gini;

impl ClassTerms for Gini {
    const SENSITIVITY: f32 = 6.0;

    #[inline(always)]
    fn class<S: Simd>(weight: S::f32s) -> S::f32s {
        weight * weight
    }

    #[inline(always)]
    fn side<S: Simd>(terms: S::f32s, weight: S::f32s) -> S::f32s {
        terms / weight.max(TINY)
    }
}

pub(super) struct Entropy;

impl ClassTerms for Entropy {
    /// Two sides and the whole, with logarithms that span the 2^30 of coarse weights.
    const SENSITIVITY: f32 = 64.0;

    #[inline(always)]
    fn class<S: Simd>(weight: S::f32s) -> S::f32s {
        weight * log_of_share::<S>(weight)
    }

    #[inline(always)]
    fn side<S: Simd>(terms: S::f32s, weight: S::f32s) -> S::f32s {
        terms - Self::class::<S>(weight)
    }
}

/// The error of entropy's sums of logarithms, for a node of the greatest weight.
pub(super) fn entropy_rounding(classes: usize) -> f32 {
    ROUNDING * (24 + 4 * classes) as f32
}

/// ln(weight / 2^30), to within 4e-7 plus rounding.
#[inline(always)]
pub(super) fn log_of_share<S: Simd>(weight: S::f32s) -> S::f32s {
    // ln(1 + f) = f − f²/2 + f³·P(f) for 1 + f between √½ and √2; P is a minimax fit.
    const P: [f32; 5] = [0.33317432, -0.24936867, 0.20493792, -0.1849692, 0.11708135];
    const ROOT_HALF: i32 = 0x3f35_04f3;
    let bits = weight.max(TINY).bitcast::<S::i32s>() - ROOT_HALF;
    let exponent: S::f32s = ((bits >> 23) - 30).to_float();
    let f = ((bits & 0x007f_ffff) + ROOT_HALF).bitcast::<S::f32s>() - 1.0;
    let series = f
        .mul_add(P[4], P[3])
        .mul_add(f, P[2])
        .mul_add(f, P[1])
        .mul_add(f, P[0])
        .mul_add(f, -0.5)
        .mul_add(f, 1.0);
    exponent.mul_add(std::f32::consts::LN_2, series * f)
}

/// The quadratic gain Σ S² · W / (W_left · W_right), where S are the centred sums on the left.
#[inline(always)]
pub(super) fn quadratic<S: Simd>(
    squares: S::f32s,
    weight_product: S::f32s,
    weight: f32,
) -> S::f32s {
    squares / weight_product.max(TINY) * weight
}
