//! Large nodes: bucket, bound, refine.
//!
//! A histogram over ranges of keys gives the exact sums at every bucket's edge, and a bound on
//! every cut inside it. Only the rows of buckets whose bound reaches the best gain are sorted.

use fearless_simd::{Simd, prelude::*};

use super::bucket_bounds::{Scan, scan};
use super::candidate::Candidate;
use super::contributions::{Contributions, Sums};
use super::histogram::{Addends, Histogram};
use super::judge::Judge;
use super::sorted::{Entries, sweep};
use crate::vector::{PADDING, first_bits, for_each_bit, load};

const MOST_BUCKETS: usize = 1024;

/// How many buckets are worth scanning for a node.
pub(super) fn buckets_for(node: &Contributions, span: usize) -> usize {
    let affordable =
        (node.len / node.channels().max(2)).next_power_of_two().clamp(2 * PADDING, MOST_BUCKETS);
    // With a key to a bucket, nothing needs refining.
    if span <= (4 * affordable).min(MOST_BUCKETS) { MOST_BUCKETS } else { affordable }
}

/// Bounds a candidate's buckets, and judges its most promising edge, to raise the floor early.
#[inline(always)]
pub(super) fn bound<S: Simd>(
    simd: S,
    candidate: &mut Candidate,
    addends: &Addends,
    most_buckets: usize,
    judge: &mut Judge,
) {
    let histogram = &mut candidate.histogram;
    histogram.fill(
        simd,
        &candidate.keys,
        candidate.low..=candidate.high,
        most_buckets,
        addends,
        &judge.node,
    );
    let Scan { best_edge, best_edge_gain } = scan(simd, histogram, judge);
    if best_edge_gain >= judge.floor {
        judge.clear_left();
        histogram.add_buckets(simd, 0, best_edge + 1, &judge.node, &mut judge.left);
        judge.offer(candidate.entrant, histogram.last_key(best_edge));
        if histogram.shift == 0 {
            histogram.bounds[best_edge] = -1.0;
        }
    }
}

#[derive(Default)]
pub(super) struct Refiner {
    open: Vec<usize>,
    before: Sums,
}

impl Refiner {
    /// Offers the judge every cut in the buckets that could still win.
    #[inline(always)]
    pub fn refine<S: Simd>(
        &mut self,
        simd: S,
        candidate: &Candidate,
        entries: &mut Entries,
        judge: &mut Judge,
    ) {
        let histogram = &candidate.histogram;
        self.open.clear();
        for at in (0..histogram.buckets).step_by(S::f32s::LEN) {
            let lanes =
                load::<S, S::f32s>(simd, &histogram.bounds, at).simd_ge(judge.floor).to_bitmask();
            for_each_bit(lanes, |lane| self.open.push(at + lane));
        }
        if self.open.is_empty() {
            return;
        }
        entries.clear();
        if histogram.shift > 0 {
            self.collect_rows(simd, candidate, judge, entries);
            entries.sort();
        }
        let (mut rows, mut added) = (entries.sorted(), 0);
        self.before.clear(judge.node.channels());
        for &bucket in &self.open {
            let last_key = histogram.last_key(bucket);
            let inside = rows
                .split_off(..rows.partition_point(|entry| entry.key() <= last_key))
                .unwrap_or_default();
            if histogram.bounds[bucket] < judge.floor {
                continue;
            }
            let end = if histogram.shift == 0 { bucket + 1 } else { bucket };
            histogram.add_buckets(
                simd,
                std::mem::replace(&mut added, end),
                end,
                &judge.node,
                &mut self.before,
            );
            judge.left.mass = self.before.mass;
            judge.left.channels.clone_from(&self.before.channels);
            match candidate.common.filter(|&key| histogram.bucket_of(key) == bucket) {
                _ if histogram.shift == 0 => judge.offer(candidate.entrant, last_key),
                None => sweep(inside, candidate.entrant, judge),
                Some(common) => {
                    let (below, above) =
                        inside.split_at(inside.partition_point(|entry| entry.key() < common));
                    sweep(below, candidate.entrant, judge);
                    judge.offer_cut(simd, candidate, common);
                    sweep(above, candidate.entrant, judge);
                }
            }
        }
    }

    /// Lanes test a row's bucket against 32 groups of buckets; the few that pass are checked singly.
    #[inline(always)]
    fn collect_rows<S: Simd>(
        &self,
        simd: S,
        candidate: &Candidate,
        judge: &Judge,
        entries: &mut Entries,
    ) {
        let Histogram { low, shift, buckets, ref bounds, .. } = candidate.histogram;
        let group_shift = buckets.next_power_of_two().ilog2().saturating_sub(5);
        let groups = S::u32s::splat(
            simd,
            self.open.iter().fold(0, |groups, bucket| groups | 1 << (bucket >> group_shift)),
        );
        let (len, common) = (judge.node.len, candidate.common.unwrap_or(-1));
        for at in (0..len).step_by(S::i32s::LEN) {
            let keys: S::i32s = load(simd, &candidate.keys, at);
            let offsets = (keys - low).bitcast::<S::u32s>();
            let is_open = (groups >> (offsets >> (shift + group_shift) & 31) & 1).simd_eq(1);
            let lanes = (is_open & keys.simd_ne(common)).to_bitmask();
            for_each_bit(lanes & first_bits(len - at), |lane| {
                let key = candidate.keys[at + lane];
                if bounds[candidate.histogram.bucket_of(key)] >= judge.floor {
                    entries.push(key, at + lane);
                }
            });
        }
    }
}
