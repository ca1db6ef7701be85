//! Draws a node's features, and hands each to the search that suits it.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::buckets::{self, Refiner};
use super::candidate::{Candidate, Gaps};
use super::draws::{Constants, Draws};
use super::formula::Formula;
use super::histogram::Addends;
use super::judge::{Entrant, Judge};
use super::nominal::Nominal;
use super::pairs::{self, Pairs};
use super::problem::{Problem, Site};
use super::random_cut;
use super::sides::{Found, list_branches, take_sides};
use super::sorted::{self, Entries};
use super::sparse::{self, SparseReader};
use super::totals::Totals;
use crate::data::{Bag, GAP, RowIds};
use crate::error::Result;
use crate::options::Algorithm;
use crate::random::Stream;
use crate::vector::make_room;

pub(crate) struct Keys<'k> {
    pub keys: &'k [i32],
    pub low: i32,
    pub high: i32,
}

/// The features that a search looks at.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    /// `mtry` of them, or more if those are all constant.
    Drawn,
    /// This one. If the last search was of the same rows, their sums are `ready`.
    Only { feature: usize, ready: bool },
}

/// The searches for a numeric feature, which all find the same cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Strategy {
    Pairs,
    Buckets,
    Sorted,
}

/// Lets tests run each strategy on any node, and with few buckets.
#[inline(always)]
fn forced() -> Option<(Strategy, usize)> {
    #[cfg(test)]
    return super::tests::FORCED.get();
    #[cfg(not(test))]
    None
}

/// A feature with so few cuts has each summed by itself, if the node has enough rows for each sum.
const MOST_SUMMED_CUTS: usize = 3;
const ROWS_PER_SUM: usize = 10;

/// Those waiting for a batch, the best so far, and a feature with gaps being read.
const SLOTS: usize = pairs::BATCH + 3;

pub(crate) struct Searcher<'p> {
    pub(super) problem: &'p Problem<'p>,
    pub(super) judge: Judge,
    strategy: Strategy,
    pub(super) slots: [Candidate; SLOTS],
    /// The slots whose cuts have not all been judged or ruled out.
    pending: Vec<usize>,
    draws: Draws,
    constants: Constants,
    pairs: Pairs,
    addends: Addends,
    refiner: Refiner,
    pub(super) nominal: Nominal,
    sparse: SparseReader,
    entries: Entries,
    /// After a search, a bit for each of the node's rows that goes left.
    pub goes_left: Vec<u16>,
}

impl<'p> Searcher<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        Self {
            problem,
            judge: Judge::new(Formula::new(problem)),
            strategy: Strategy::Sorted,
            slots: Default::default(),
            pending: Vec::new(),
            draws: Draws::new(problem.codes.features.len(), problem.plan),
            constants: Constants::default(),
            pairs: Pairs::default(),
            addends: Addends::default(),
            refiner: Refiner::default(),
            nominal: Nominal::default(),
            sparse: SparseReader::default(),
            entries: Entries::default(),
            goes_left: Vec::new(),
        }
    }

    /// Must be called before the root of each bag is searched.
    pub fn begin_tree(&mut self, bag: &Bag) {
        self.constants.reset(self.problem.codes.features.len(), bag.len);
    }

    /// The best allowed split.
    pub fn search(
        &mut self,
        bag: &Bag,
        site: &Site,
        among: Among,
        stream: &mut Stream,
    ) -> Result<Option<Found>> {
        dispatch!(self.problem.level, simd => self.search_with(simd, bag, site, among, stream))
    }

    /// A feature's code for each of some rows, and the lowest and highest of those.
    pub fn read(&mut self, bag: &Bag, node: Range<usize>, feature: usize) -> Keys<'_> {
        let (codes, keys, len) = (self.problem.codes, &mut self.slots[0].keys, node.len());
        make_room(keys, len);
        let (low, high) = dispatch!(self.problem.level, simd => {
            let rows = bag.rows(simd, node);
            match codes.features[feature].list_for(len) {
                None => codes.gather(simd, feature, &rows, keys),
                Some(column) => {
                    self.sparse.forget();
                    self.sparse.collect(column, &rows, codes.rows, &mut self.entries);
                    sparse::fill_keys(column, &self.entries, &mut keys[..len])
                }
            }
        });
        Keys { keys: &keys[..len], low, high }
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        site: &Site,
        among: Among,
        stream: &mut Stream,
    ) -> Result<Option<Found>> {
        let Problem { schema, plan, codes, progress, .. } = self.problem;
        let rows = bag.rows(simd, site.rows.clone());
        if !matches!(among, Among::Only { ready: true, .. }) {
            let (values, start) = site.scores.map_or((bag, site.rows.start), |scores| (scores, 0));
            self.prepare(simd, values, start, site.totals);
            self.sparse.forget();
        }
        self.judge.open(site.limits);
        let (mut any_varies, mut order) = (false, 0);
        while !self.judge.is_settled_before(order) {
            let next = match among {
                Among::Drawn => self.draws.next(stream, any_varies),
                Among::Only { feature, .. } => (order == 0).then_some(feature),
            };
            let Some(feature) = next else { break };
            if !self.constants.has(feature, &site.rows) {
                let varies = self.examine(simd, feature, order, &rows, stream);
                any_varies |= varies;
                if !varies {
                    self.constants.note(feature, &site.rows);
                }
            }
            order += 2;
            progress.check()?;
        }
        self.settle();
        self.draws.restart();
        let Some(best) = self.judge.best else { return Ok(None) };
        let winner = &mut self.slots[best.slot];
        let coded = &codes.features[winner.feature];
        if plan.algorithm.is_multiway()
            && let Some(levels) = schema.features()[winner.feature].kind.levels()
        {
            return Ok(Some(list_branches(winner, coded, levels.len(), plan, (best, &self.judge))));
        }
        match &coded.sparse {
            _ if !winner.lacks_keys => {}
            None => self.nominal.turn_codes_into_positions(winner, rows.len()),
            Some(column) => {
                self.sparse.collect(column, &rows, codes.rows, &mut self.entries);
                (winner.low, winner.high) =
                    sparse::fill_keys(column, &self.entries, &mut winner.keys[..rows.len()]);
            }
        }
        Ok(Some(take_sides(
            simd,
            winner,
            self.problem,
            &rows,
            (best, &self.judge),
            &mut self.goes_left,
        )))
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, bag: &Bag, start: usize, totals: &Totals) {
        let judge = &mut self.judge;
        judge.node.prepare(simd, bag, start, totals, judge.formula.is_centred());
        if judge.formula == Formula::Absolute {
            judge.medians.prepare(bag, start, totals, &judge.node);
        }
        judge.begin(totals);
        self.strategy = match forced() {
            _ if !judge.formula.has_bounds() || self.problem.plan.algorithm == Algorithm::Extra => {
                Strategy::Sorted
            }
            Some((Strategy::Pairs, _)) if totals.rows > pairs::MOST_ROWS => Strategy::Buckets,
            Some((strategy, _)) => strategy,
            None if totals.rows <= pairs::most_worthwhile_rows::<S>() => Strategy::Pairs,
            None => Strategy::Buckets,
        };
        match self.strategy {
            Strategy::Pairs => self.pairs.prepare(simd, &judge.node),
            Strategy::Buckets => self.addends.prepare(simd, &judge.node),
            Strategy::Sorted => {}
        }
    }

    /// Reads a feature and starts on its cuts. Returns whether it varies in the node.
    #[inline(always)]
    fn examine<S: Simd>(
        &mut self,
        simd: S,
        feature: usize,
        order: usize,
        rows: &RowIds,
        stream: &mut Stream,
    ) -> bool {
        let Problem { schema, plan, codes, .. } = self.problem;
        let (coded, len) = (&codes.features[feature], rows.len());
        let slot = self.open_slot(feature, order, None);
        let candidate = &mut self.slots[slot];
        (candidate.low, candidate.high) = match coded.list_for(len) {
            None => codes.gather(simd, feature, rows, &mut candidate.keys),
            Some(column) => {
                self.sparse.collect(column, rows, codes.rows, &mut self.entries);
                let stored = self.entries.sorted().len();
                let can_skip_zeros = plan.algorithm != Algorithm::Extra
                    && self.judge.formula != Formula::Absolute
                    && !coded.has_gaps;
                if stored == 0 {
                    return false;
                } else if can_skip_zeros && sparse::are_few(stored, len) {
                    candidate.lacks_keys = true;
                    sparse::search(
                        column.common as i32,
                        &mut self.entries,
                        candidate.entrant,
                        &mut self.judge,
                    );
                    return true;
                }
                sparse::fill_keys(column, &self.entries, &mut candidate.keys[..len])
            }
        };
        if candidate.low == candidate.high {
            return false;
        }
        if plan.splits_levels(&schema.features()[feature].kind) {
            self.search_levels(slot, stream);
            return true;
        }
        let twin = (coded.has_gaps && candidate.low == GAP as i32)
            .then(|| self.open_slot(feature, order + 1, Some(slot)));
        if let Some(twin) = twin {
            let [candidate, twin] =
                self.slots.get_disjoint_mut([slot, twin]).expect("the slots differ");
            candidate.place_gaps(simd, len, twin);
        }
        if plan.algorithm == Algorithm::Extra {
            let candidate = &self.slots[slot];
            let drawn = random_cut::draw(candidate, coded, stream);
            let cut = drawn.map_or(candidate.low, |(_, cut)| cut);
            for slot in std::iter::once(slot).chain(twin.filter(|_| drawn.is_some())) {
                self.slots[slot].threshold = drawn.map(|(threshold, _)| threshold);
                self.judge.offer_cut(simd, &self.slots[slot], cut);
            }
            return true;
        }
        self.search_cuts(simd, slot);
        if let Some(twin) = twin {
            self.search_cuts(simd, twin);
        }
        true
    }

    /// Readies the first slot that is not in use, so that large nodes touch little memory.
    #[inline(always)]
    fn open_slot(&mut self, feature: usize, order: usize, taken: Option<usize>) -> usize {
        let in_use =
            self.pending.iter().copied().chain(taken).chain(self.judge.best.map(|best| best.slot));
        let slot = in_use.fold(0_u32, |used, slot| used | 1 << slot).trailing_ones() as usize;
        let candidate = &mut self.slots[slot];
        let direction = self.problem.plan.monotone.get(feature).copied().flatten();
        candidate.entrant = Entrant { slot, order, lowest_cut: 0, direction };
        (candidate.feature, candidate.gaps, candidate.lacks_keys, candidate.threshold) =
            (feature, Gaps::None, false, None);
        candidate.levels.clear();
        make_room(&mut candidate.keys, self.judge.node.len.max(pairs::MOST_ROWS));
        slot
    }

    #[inline(always)]
    fn search_cuts<S: Simd>(&mut self, simd: S, slot: usize) {
        let (candidate, judge) = (&self.slots[slot], &mut self.judge);
        let cuts = (candidate.high - candidate.low) as usize;
        let are_few = cuts <= MOST_SUMMED_CUTS
            && cuts * judge.node.channels().max(2) * ROWS_PER_SUM < judge.node.len;
        if are_few && forced().is_none() {
            for cut in candidate.low..candidate.high {
                judge.offer_cut(simd, candidate, cut);
            }
            return;
        }
        match self.strategy {
            Strategy::Sorted => {
                return sorted::search(&self.slots[slot], &mut self.entries, &mut self.judge);
            }
            Strategy::Pairs => self.pending.push(slot),
            Strategy::Buckets => self.bound_buckets(slot),
        }
        if self.pending.len() == pairs::BATCH {
            self.settle();
        }
    }

    /// Refining waits, since a later feature often beats every bound of this one.
    #[inline(never)]
    fn bound_buckets(&mut self, slot: usize) {
        let (candidate, judge) = (&mut self.slots[slot], &mut self.judge);
        let span = (candidate.high - candidate.low) as usize + 1;
        let most_buckets = forced()
            .map_or_else(|| buckets::buckets_for(&judge.node, span), |(_, buckets)| buckets);
        // A wide bucket that holds many rows would have to be opened and sorted.
        let (len, entries) = (judge.node.len, &mut self.entries);
        candidate.common = match candidate.gaps {
            _ if span <= most_buckets => None,
            Gaps::Left => Some(candidate.low),
            Gaps::Right => Some(candidate.high),
            Gaps::None => sparse::common_key(&candidate.keys[..len]),
        };
        if let Some(common) = candidate.common
            && dispatch!(self.problem.level, simd => sparse::collect_uncommon(simd, &candidate.keys, len, common, entries))
        {
            return sparse::search(common, entries, candidate.entrant, judge);
        }
        dispatch!(self.problem.level, simd => buckets::bound(simd, candidate, &self.addends, most_buckets, judge));
        self.pending.push(slot);
        self.pending.retain(|&slot| self.slots[slot].histogram.top_bound >= self.judge.floor);
    }

    /// Judges what is left of the pending candidates.
    #[inline(never)]
    fn settle(&mut self) {
        let Self { slots, pending, judge, pairs, refiner, entries, .. } = self;
        if self.strategy == Strategy::Pairs {
            dispatch!(self.problem.level, simd => pairs.search(simd, slots, pending, judge));
        } else {
            for &slot in pending.iter() {
                dispatch!(self.problem.level, simd => refiner.refine(simd, &slots[slot], entries, judge));
            }
        }
        pending.clear();
    }

    #[inline(never)]
    fn search_levels(&mut self, slot: usize, stream: &mut Stream) {
        let Self { nominal, judge, .. } = self;
        let candidate = &mut self.slots[slot];
        dispatch!(self.problem.level, simd => nominal.tabulate(simd, candidate, &judge.node));
        candidate.lacks_keys = true;
        let plan = self.problem.plan;
        if plan.algorithm.is_multiway() {
            nominal.branch(candidate, judge);
        } else if plan.algorithm == Algorithm::Conditional {
            nominal.search_by_contrast(candidate, judge);
        } else if plan.algorithm == Algorithm::Extra {
            let cut = nominal.order_at_random(candidate, stream);
            nominal.turn_codes_into_positions(candidate, judge.node.len);
            dispatch!(self.problem.level, simd => judge.offer_cut(simd, candidate, cut));
        } else if judge.formula == Formula::Absolute {
            nominal.order_by_means(candidate, &judge.node);
            nominal.turn_codes_into_positions(candidate, judge.node.len);
            sorted::search(candidate, &mut self.entries, judge);
        } else {
            nominal.search(candidate, judge, plan.most_levels_for_subsets());
        }
    }
}
