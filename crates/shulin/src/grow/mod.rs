//! Grows one tree from a bag of rows. Nothing here recurses, so depth is no limit.

mod best_first;
mod cuttings;
mod output;
mod steps;
mod tracing;

use std::ops::Range;
use std::sync::Arc;

use output::{Output, Summary};
pub use steps::{Candidate, Group, Information, Step, Stop, Verdict};
pub(crate) use tracing::Tracing;

use crate::data::{Bag, Portion};
use crate::error::Result;
use crate::options::{Algorithm, Criterion, Direction};
use crate::random::Stream;
use crate::runtime::Workers;
use crate::split::{
    Among, Finding, Found, Limits, LogRankScores, Problem, SLACK, Searcher, Site, Surveyor,
};
use crate::tree::{Divider, Tree};

/// A node that has rows but has not been looked at. What grows from it depends on nothing else,
/// so the order in which nodes are taken changes no split.
#[derive(Clone)]
struct Bud {
    rows: Range<usize>,
    legacy: Option<Arc<Legacy>>,
    /// The length of the bag when it was made. Copies above that belong to its elder siblings.
    top: usize,
    depth: usize,
    seed: u64,
    /// The range that monotone constraints leave for its value.
    lowest: f64,
    highest: f64,
}

/// What a bud has from its parent, besides rows of its own.
enum Legacy {
    Share(Portion),
    /// It has no rows, and predicts as this does.
    Prediction(Summary),
}

/// One thread's buffers, used for tree after tree.
pub(crate) struct Grower<'p> {
    problem: &'p Problem<'p>,
    pub bag: Bag,
    searcher: Searcher<'p>,
    surveyor: Surveyor,
    log_rank: LogRankScores,
    pub divider: Divider<'p>,
    /// Of the node that was last looked at.
    summary: Summary,
    output: Output<'p>,
    /// The weight of the root, and the least gain of a split in the bag's units.
    tree_weight: f64,
    min_gain: f64,
    tracing: Option<Tracing>,
}

impl<'p> Grower<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        Self {
            problem,
            bag: Bag::default(),
            searcher: Searcher::new(problem),
            surveyor: Surveyor::new(problem),
            log_rank: LogRankScores::default(),
            divider: Divider::new(
                problem.features,
                problem.codes,
                problem.plan.algorithm.shares_gaps(),
            ),
            summary: Summary::default(),
            output: Output::new(problem),
            tree_weight: 0.0,
            min_gain: 0.0,
            tracing: None,
        }
    }

    /// Grows a tree on the rows in `bag`, which it leaves there in another order.
    pub fn grow(&mut self, seed: u64, helpers: Option<&Workers>) -> Result<Tree> {
        let top = self.bag.len;
        let (lowest, highest) = (f64::NEG_INFINITY, f64::INFINITY);
        let root = Bud { rows: 0..top, legacy: None, top, depth: 0, seed, lowest, highest };
        self.searcher.begin_tree(&self.bag);
        let helpers = helpers.filter(|own| own.count() > 1 && top >= cuttings::FEWEST_ROWS);
        match (self.problem.plan.max_leaves, helpers) {
            (Some(max_leaves), _) => self.grow_best_first(root, max_leaves)?,
            (None, Some(workers)) => self.grow_from_cuttings(root, workers)?,
            (None, None) => self.grow_depth_first(root)?,
        }
        self.bag.len = top;
        self.output.finish()
    }

    /// From now on, records the arithmetic of the nodes. That changes no tree.
    pub fn trace(&mut self, tracing: Tracing) {
        (self.tracing, self.surveyor.shows_all) = (Some(tracing), true);
    }

    pub fn into_steps(self) -> Vec<Step> {
        self.output.steps
    }

    fn grow_depth_first(&mut self, root: Bud) -> Result<()> {
        let mut buds = vec![root];
        while let Some(bud) = buds.pop() {
            self.bag.len = bud.top;
            let found = self.develop(bud, &mut buds)?;
            self.output.push(&mut self.summary, found)?;
        }
        Ok(())
    }

    /// Summarises a node and, if it has an allowed split, adds its children to `buds`, last first.
    #[inline]
    fn develop(&mut self, mut bud: Bud, buds: &mut Vec<Bud>) -> Result<Option<Found>> {
        self.take_share(&mut bud);
        if let Some(Legacy::Prediction(parent)) = bud.legacy.as_deref() {
            self.summary = Summary { is_empty: true, ..parent.clone() };
            self.record_step(&bud, &Err(Stop::Empty))?;
            return Ok(None);
        }
        self.summary.measure(self.problem, &self.bag, &bud);
        if bud.depth == 0 {
            self.tree_weight = self.summary.totals.weight;
            self.min_gain =
                self.problem.plan.min_gain * self.tree_weight / impurity_unit(self.problem);
        }
        let choice = match self.reason_to_stop(&bud) {
            Some(stop) => Err(stop),
            None => self.choose(&bud)?,
        };
        if self.tracing.is_some() {
            self.record_step(&bud, &choice)?;
        }
        Ok(choice.ok().inspect(|found| self.divide(&bud, found, buds)))
    }

    #[inline]
    fn take_share(&mut self, bud: &mut Bud) {
        if let Some(Legacy::Share(portion)) = bud.legacy.as_deref() {
            bud.rows = self.bag.assemble(portion);
            bud.legacy = None;
        }
    }

    #[inline]
    fn reason_to_stop(&self, bud: &Bud) -> Option<Stop> {
        let (plan, totals) = (self.problem.plan, &self.summary.totals);
        let is_too_small = match plan.algorithm.counts_weight() {
            true => totals.weight < plan.min_split as f64 - SLACK,
            false => totals.rows < plan.min_split,
        };
        if totals.is_pure() && !self.bag.has_times {
            Some(Stop::Pure)
        } else if is_too_small || totals.weight < 2.0 * self.limits(bud).min_weight {
            Some(Stop::TooFewRows)
        } else {
            (plan.max_depth == Some(bud.depth)).then_some(Stop::MaxDepth)
        }
    }

    #[inline]
    fn limits(&self, &Bud { lowest, highest, .. }: &Bud) -> Limits {
        let plan = self.problem.plan;
        let min_weight = plan.min_leaf_weight * self.tree_weight;
        Limits { min_rows: plan.min_leaf, min_weight, lowest, highest }
    }

    #[inline]
    fn choose(&mut self, bud: &Bud) -> Result<std::result::Result<Found, Stop>> {
        let (algorithm, limits, (_, mut stream)) =
            (self.problem.plan.algorithm, self.limits(bud), bud.streams());
        let has_times = self.bag.has_times;
        if has_times && !self.log_rank.measure(self.problem.level, &self.bag, bud.rows.clone()) {
            return Ok(Err(Stop::NoEvents));
        }
        let site = site_of(bud, limits, &self.summary, has_times.then_some(&self.log_rank));
        let (searcher, surveyor, bag) = (&mut self.searcher, &mut self.surveyor, &mut self.bag);
        let totals = site.totals;
        let found = match algorithm {
            _ if totals.is_pure() => Err(Stop::Pure),
            Algorithm::C45 => {
                surveyor.survey(searcher, bag, &site, &mut stream)?;
                let is_allowed = surveyor.proposals.iter().any(|proposal| proposal.is_allowed());
                let found = surveyor.choose_by_ratio(self.problem, self.tree_weight);
                found.ok_or(if is_allowed { Stop::NoGain } else { Stop::NoSplit })
            }
            Algorithm::Conditional => {
                match surveyor.choose_by_test(searcher, bag, &site, &mut stream)? {
                    Finding::Split(found, test) => {
                        self.summary.test = self.problem.plan.single_tree.then_some(test);
                        return Ok(Ok(found));
                    }
                    Finding::NotSignificant => Err(Stop::NotSignificant),
                    Finding::NoCut => Err(Stop::NoSplit),
                }
            }
            _ => searcher.search(bag, &site, Among::Drawn, &mut stream)?.ok_or(Stop::NoSplit),
        };
        Ok(match found {
            Ok(found) if algorithm == Algorithm::Id3 && found.gain < SLACK * totals.weight => {
                Err(Stop::NoGain)
            }
            Ok(found) if has_times && found.gain == 0.0 => Err(Stop::NoGain),
            // The slack lets a gain that equals the limit pass, whichever way it was rounded.
            Ok(found) if found.gain < self.min_gain * (1.0 - 1e-9) => Err(Stop::MinGain),
            other => other,
        })
    }

    #[inline]
    fn divide(&mut self, bud: &Bud, found: &Found, buds: &mut Vec<Bud>) {
        let Problem { plan, level, .. } = *self.problem;
        let Some(left_rows) = found.left_rows else { return self.divide_by_rule(bud, found, buds) };
        self.bag.partition(level, bud.rows.clone(), &self.searcher.goes_left);
        let (middle, (seeds, _)) = (bud.rows.start + left_rows, bud.streams());
        let mut left = bud.child(bud.rows.start..middle, seeds[0], self.bag.len);
        let mut right = bud.child(middle..bud.rows.end, seeds[1], self.bag.len);
        if let Some([left_value, right_value]) = found.values {
            let (low, high) = match plan.monotone[found.feature] {
                Some(Direction::Decreasing) => (&mut right, &mut left),
                _ => (&mut left, &mut right),
            };
            let between = left_value.midpoint(right_value);
            (low.highest, high.lowest) = (between, between);
        }
        buds.extend([right, left]);
    }

    /// For a split whose rows the searcher has not just marked as left or right.
    #[inline(never)]
    fn divide_by_rule(&mut self, bud: &Bud, found: &Found, buds: &mut Vec<Bud>) {
        let split = found.clone().into_split(self.problem);
        let portions = self.divider.divide(&split, &mut self.bag, bud.rows.clone());
        let (mut seeds, mut prediction) = (Stream::new(bud.streams().0[0]), None);
        for portion in portions.into_iter().rev() {
            let mut child = bud.child(portion.own.clone(), seeds.next_seed(), self.bag.len);
            if portion.own.is_empty() {
                let own = || Arc::new(Legacy::Prediction(self.summary.clone()));
                child.legacy = Some(prediction.get_or_insert_with(own).clone());
            } else if !portion.shared.is_empty() {
                child.legacy = Some(Arc::new(Legacy::Share(portion)));
            }
            buds.push(child);
        }
    }
}

impl Bud {
    /// Seeds for two children, and the stream for its own draws.
    #[inline]
    fn streams(&self) -> ([u64; 2], Stream) {
        let mut stream = Stream::new(self.seed);
        ([stream.next_seed(), stream.next_seed()], stream)
    }

    #[inline]
    fn child(&self, rows: Range<usize>, seed: u64, top: usize) -> Self {
        let Self { depth, lowest, highest, .. } = *self;
        Self { rows, legacy: None, top, depth: depth + 1, seed, lowest, highest }
    }
}

#[inline]
fn site_of<'s>(
    bud: &Bud,
    limits: Limits,
    summary: &'s Summary,
    log_rank: Option<&'s LogRankScores>,
) -> Site<'s> {
    let totals = log_rank.map_or(&summary.totals, |own| &own.totals);
    Site { rows: bud.rows.clone(), totals, limits, scores: log_rank.map(|own| &own.scores) }
}

/// Turns an impurity summed over the bag's numbers into the mean over the real targets.
fn impurity_unit(problem: &Problem) -> f64 {
    let unit = match (problem.response.unit, problem.plan.criterion) {
        (unit, Criterion::SquaredError) => (unit * unit).clamp(f64::MIN_POSITIVE, f64::MAX),
        (unit, _) => unit,
    };
    unit / problem.schema.targets().len() as f64
}
