//! The choice of vector instructions, and the few lane operations that the kernels share.
//!
//! Kernels are generic over [`Simd`] and marked `#[inline(always)]`, so that `dispatch!` compiles
//! each once per instruction set. They avoid closures, which would lose the target features.

use fearless_simd::{Level, Simd, prelude::*};

/// Spare elements at the end of every kernel buffer, so that whole vectors can be read and
/// written at any position. It is the lane count of the widest vector of 32-bit values.
pub(crate) const PADDING: usize = 16;

/// A set of vector instructions that this processor has. The choice changes speed, never results.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    pub(crate) level: Level,
}

impl InstructionSet {
    /// Every set that this processor has, widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("avx512", best.as_avx512().map(Level::Avx512)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
            ("baseline", Some(Level::baseline())),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [("baseline", Some(best))];
        levels.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// `avx512`, `avx2`, `sse4.2` or `baseline` (which is NEON on 64-bit Arm).
    pub fn name(self) -> &'static str {
        self.name
    }
}

#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &values[at..at + V::LEN])
}

#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

/// A bit for each of the first `count` lanes of a vector.
#[inline(always)]
pub(crate) fn first_bits(count: usize) -> u64 {
    (1 << count.min(PADDING)) - 1
}

#[inline(always)]
pub(crate) fn first_lanes<S: Simd, M: SimdMask<S>>(simd: S, count: usize) -> M {
    M::from_bitmask(simd, first_bits(count))
}

/// The low and high 32 bits of one 32-bit vector's worth of 64-bit values.
#[inline(always)]
pub(crate) fn load_halves<S: Simd>(simd: S, values: &[i64], at: usize) -> (S::i32s, S::i32s) {
    let first: S::i64s = load(simd, values, at);
    let second: S::i64s = load(simd, values, at + S::i64s::LEN);
    first.bitcast::<S::i32s>().deinterleave(second.bitcast::<S::i32s>())
}

/// Inclusive running sums of the lanes, continued from `carry`, which moves on to the last sum.
#[inline(always)]
pub(crate) fn running_sum<S: Simd>(mut lanes: S::i32s, carry: &mut i32) -> S::i32s {
    lanes += lanes.shift_elements_right::<1>(0);
    lanes += lanes.shift_elements_right::<2>(0);
    if S::i32s::LEN > 4 {
        lanes += lanes.shift_elements_right::<4>(0);
    }
    if S::i32s::LEN > 8 {
        lanes += lanes.shift_elements_right::<8>(0);
    }
    let sums = lanes + *carry;
    *carry = carry.wrapping_add(lanes[S::i32s::LEN - 1]);
    sums
}

#[inline(always)]
pub(crate) fn for_each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// Grows a kernel buffer to hold `len` elements and the padding. Old contents are kept.
#[inline]
pub(crate) fn make_room<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.len() < len + PADDING {
        buffer.resize(len + PADDING, T::default());
    }
}

/// The power of two that brings a positive `value` into `[2^(bits - 1), 2^bits)`, as far as the
/// exponent range allows. Multiplying by it is exact.
#[inline]
pub(crate) fn scale_to_bits(value: f64, bits: u32) -> f64 {
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1022;
    power_of_two((bits as i32 - exponent).clamp(-960, 960))
}

#[inline]
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The position of the largest value: the rule for ties between classes.
#[inline]
pub(crate) fn first_largest(values: &[f64]) -> usize {
    let keep = |best: (usize, f64), (at, &value): (usize, &f64)| {
        std::hint::select_unpredictable(value > best.1, (at, value), best)
    };
    values.iter().enumerate().fold((0, values[0]), keep).0
}

/// Brings values into the cache. In order, that is many times faster than as they are needed.
pub(crate) fn preload<T: Copy>(values: &[T]) {
    const CACHE_LINE: usize = 64;
    values
        .iter()
        .step_by(CACHE_LINE / size_of::<T>())
        .for_each(|&value| _ = std::hint::black_box(value));
}

/// Appends values in single precision, and returns whether that lost nothing.
#[inline(always)]
pub(crate) fn narrow_exactly(values: &[f64], singles: &mut Vec<f32>) -> bool {
    singles.extend(values.iter().map(|&value| value as f32));
    let is_kept = |&value: &f64| value.is_nan() | (f64::from(value as f32) == value);
    values.iter().fold(true, |all, value| all & is_kept(value))
}
