//! Grows one tree from a bag of rows. Nothing here recurses, so depth is no limit.

mod best_first;
mod output;

use std::ops::Range;

use output::{Output, Summary};

use crate::data::{Bag, Features, Response};
use crate::error::Result;
use crate::options::{Criterion, Direction};
use crate::random::Stream;
use crate::split::{Found, Limits, Problem, Searcher};
use crate::tree::Tree;

/// A node that has rows but has not been looked at. What grows from it depends on nothing else,
/// so the order in which nodes are taken changes no split.
#[derive(Clone)]
struct Bud {
    rows: Range<usize>,
    depth: usize,
    seed: u64,
    /// The range that monotone constraints leave for its value.
    lowest: f64,
    highest: f64,
}

/// One thread's buffers, used for tree after tree.
pub(crate) struct Grower<'p> {
    problem: &'p Problem<'p>,
    pub bag: Bag,
    searcher: Searcher<'p>,
    /// Of the node that was last looked at.
    summary: Summary,
    output: Output<'p>,
    /// The least weight of a leaf and gain of a split, in the bag's units; known after the root.
    min_weight: f64,
    min_gain: f64,
}

impl<'p> Grower<'p> {
    pub fn new(problem: &'p Problem<'p>, features: &'p Features<'p>) -> Self {
        let (searcher, output) = (Searcher::new(problem), Output::new(problem, features));
        Self {
            problem,
            bag: Bag::default(),
            searcher,
            summary: Summary::default(),
            output,
            min_weight: 0.0,
            min_gain: 0.0,
        }
    }

    /// Grows a tree on the rows in `bag`.
    pub fn grow(&mut self, seed: u64) -> Result<Tree> {
        let root = Bud {
            rows: 0..self.bag.len,
            depth: 0,
            seed,
            lowest: f64::NEG_INFINITY,
            highest: f64::INFINITY,
        };
        match self.problem.plan.max_leaves {
            None => self.grow_depth_first(root)?,
            Some(max_leaves) => self.grow_best_first(root, max_leaves)?,
        }
        self.output.finish()
    }

    fn grow_depth_first(&mut self, root: Bud) -> Result<()> {
        let mut buds = vec![root];
        while let Some(bud) = buds.pop() {
            match self.develop(bud)? {
                Some((found, [left, right])) => {
                    self.output.push(&self.summary, Some(found));
                    buds.extend([right, left]);
                }
                None => self.output.push(&self.summary, None),
            }
        }
        Ok(())
    }

    /// Summarises a node and, if it has an allowed split, divides its rows.
    #[inline]
    fn develop(&mut self, bud: Bud) -> Result<Option<(Found, [Bud; 2])>> {
        let Problem { plan, level, .. } = *self.problem;
        self.summary.measure(self.problem, &self.bag, &bud);
        let totals = &self.summary.totals;
        if bud.depth == 0 {
            self.min_weight = plan.min_leaf_weight * totals.weight;
            self.min_gain = plan.min_gain * totals.weight / impurity_unit(self.problem);
        }
        let is_too_small = bud.rows.len() < plan.min_split || totals.weight < 2.0 * self.min_weight;
        if totals.is_pure() || is_too_small || plan.max_depth == Some(bud.depth) {
            return Ok(None);
        }
        let mut stream = Stream::new(bud.seed);
        let seeds = [stream.next_seed(), stream.next_seed()];
        let limits = Limits {
            min_rows: plan.min_leaf,
            min_weight: self.min_weight,
            lowest: bud.lowest,
            highest: bud.highest,
        };
        let found =
            self.searcher.search(&self.bag, bud.rows.clone(), totals, limits, &mut stream)?;
        // The slack lets a gain that equals the limit pass, whichever way it was rounded.
        let Some(found) = found.filter(|found| found.gain >= self.min_gain * (1.0 - 1e-9)) else {
            return Ok(None);
        };
        self.bag.partition(level, bud.rows.clone(), &self.searcher.goes_left);

        let middle = bud.rows.start + found.left_rows;
        let child = |rows, seed| Bud { rows, seed, depth: bud.depth + 1, ..bud };
        let (mut left, mut right) =
            (child(bud.rows.start..middle, seeds[0]), child(middle..bud.rows.end, seeds[1]));
        if let Some([left_value, right_value]) = found.values {
            let (low, high) = match plan.monotone[found.feature] {
                Some(Direction::Decreasing) => (&mut right, &mut left),
                _ => (&mut left, &mut right),
            };
            let between = left_value.midpoint(right_value);
            (low.highest, high.lowest) = (between, between);
        }
        Ok(Some((found, [left, right])))
    }
}

/// Turns an impurity summed over the bag's numbers into the mean over the real targets.
fn impurity_unit(problem: &Problem) -> f64 {
    let unit = match (problem.response, problem.plan.criterion) {
        (Response::Numbers { unit, .. }, Criterion::SquaredError) => {
            (unit * unit).clamp(f64::MIN_POSITIVE, f64::MAX)
        }
        (Response::Numbers { unit, .. }, _) => *unit,
        (Response::Classes(_), _) => 1.0,
    };
    unit / problem.schema.targets().len() as f64
}
