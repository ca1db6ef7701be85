//! The rows of a node, and the reading of their codes without bounds checks.

use fearless_simd::{Simd, i32x8, mask32x8, prelude::*, u32x8};

use crate::vector::{first_lanes, load};

/// A code of any width is read as four bytes and masked, so buffers end with this many spare.
pub(super) const READ_BYTES: usize = 4;
/// Rows read at a time.
const GATHERED: usize = 8;

/// Row numbers known to lie below `limit`, which only a [`Bag`](super::Bag) hands out.
pub(crate) struct RowIds<'b> {
    ids: &'b [u32],
    /// Those after the last whole vector, filled up with the first.
    tail: [u32; GATHERED],
    limit: usize,
}

impl<'b> RowIds<'b> {
    /// Takes the first `len` of `padded`, all of which must be below `limit`.
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, padded: &'b [u32], len: usize, limit: usize) -> Self {
        let present: mask32x8<S> = first_lanes(simd, len % GATHERED);
        let tail =
            present.select(load(simd, padded, len - len % GATHERED), u32x8::splat(simd, padded[0]));
        Self { ids: &padded[..len], tail: tail.to_array(), limit }
    }

    /// See [`Codes::gather`](super::Codes::gather). Codes take `width` bytes, and are `stride` apart.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn gather<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        stride: usize,
        width: usize,
        keys: &mut [i32],
    ) -> (i32, i32) {
        assert!((self.limit - 1) * stride + READ_BYTES <= bytes.len());
        let mask = i32x8::splat(simd, (u32::MAX >> (32 - 8 * width)) as i32);
        let (whole, _) = self.ids.as_chunks::<GATHERED>();
        let (keys, last) = keys.as_chunks_mut::<GATHERED>().0.split_at_mut(whole.len());
        // SAFETY: rows are below `limit`, which the assertion covers.
        let mut low = unsafe { read_words(simd, bytes, stride, &self.tail) } & mask;
        let mut high = low;
        low.store_array(&mut last[0]);
        for (keys, rows) in keys.iter_mut().zip(whole) {
            // SAFETY: as above.
            let codes = unsafe { read_words(simd, bytes, stride, rows) } & mask;
            codes.store_array(keys);
            (low, high) = (low.min(codes), high.max(codes));
        }
        (low.reduce_min(), high.reduce_max())
    }
}

impl std::ops::Deref for RowIds<'_> {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        self.ids
    }
}

/// Reads four bytes for each row. Filling a vector and storing it once is twice as fast as storing
/// each code; reading as volatile keeps the compiler from the slower gather instructions.
///
/// # Safety
/// `row * stride + 4` must not exceed the length of `bytes`, for each row.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn read_words<S: Simd>(
    simd: S,
    bytes: &[u8],
    stride: usize,
    rows: &[u32; GATHERED],
) -> i32x8<S> {
    #[repr(C, packed)]
    struct Unaligned(i32);
    let mut words = [0; GATHERED];
    for lane in 0..GATHERED {
        // SAFETY: the caller's promise.
        let word = unsafe {
            bytes.as_ptr().add(rows[lane] as usize * stride).cast::<Unaligned>().read_volatile()
        };
        words[lane] = i32::from_le(word.0);
    }
    i32x8::load_array(simd, words)
}
