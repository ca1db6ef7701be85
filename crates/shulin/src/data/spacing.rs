//! Codes that are spaced as the values are, for random thresholds.
//!
//! Finding a threshold among a column's distinct values takes a cache miss per step. These codes
//! are the values' single-precision bits instead, nudged apart where two would be equal, so they
//! still order the rows exactly, and a threshold turns into a cut with no search.

use crate::vector::scale_to_bits;

/// The code of the centre. Others lie within 2^29 of it, before nudging.
const CENTRE: i32 = 1 << 30;

#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    /// Brings the values below 1 in size.
    scale: f64,
    /// The scaled median, near which precision is then greatest.
    centre: f64,
    /// The scaled ends of the finite values, which stand in for infinities.
    ends: (f64, f64),
}

impl Spacing {
    /// Also returns the code of each of the ascending `values`, at least three of them.
    pub(super) fn new(values: &[f64]) -> (Self, Vec<u32>) {
        let finite = |end: usize, next: usize| {
            if values[end].is_finite() { values[end] } else { values[next] }
        };
        let (lowest, highest) = (finite(0, 1), finite(values.len() - 1, values.len() - 2));
        let scale = scale_to_bits(lowest.abs().max(highest.abs()), 0);
        let spacing = Self {
            scale,
            centre: values[values.len() / 2] * scale,
            ends: (lowest * scale, highest * scale),
        };
        let mut last = 0;
        let next_code = |&value: &f64| {
            last = spacing.code(value).max(last + 1);
            last as u32
        };
        (spacing, values.iter().map(next_code).collect())
    }

    #[inline]
    pub fn code(&self, value: f64) -> i32 {
        let offset = (((value * self.scale).clamp(self.ends.0, self.ends.1) - self.centre) as f32)
            .clamp(-2.0, 2.0);
        let distance = (offset.abs().to_bits() >> 1) as i32;
        CENTRE + if offset < 0.0 { -distance } else { distance }
    }

    /// Nearly the value that has this code.
    #[inline]
    pub fn value(&self, code: i32) -> f64 {
        let offset = f32::from_bits((code - CENTRE).unsigned_abs().min(1 << 29) << 1)
            .copysign((code - CENTRE) as f32);
        (f64::from(offset) + self.centre).clamp(self.ends.0, self.ends.1) / self.scale
    }
}
