//! C4.5's choice among the features' best splits.

use super::cut_count::CutCounter;
use super::judge::Limits;
use super::problem::Problem;
use super::search::Searcher;
use super::survey::Proposal;

/// Weights and ratios that differ by less than this count as equal.
pub(crate) const SLACK: f64 = 1e-6;
/// A gain this far below the average still counts as reaching it.
pub(crate) const AVERAGE_SLACK: f64 = 1e-3;
/// A feature with this many levels per training row is left out of the average gain.
const MANY_LEVELS: f64 = 0.3;

/// C4.5's figures for a split, in bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ratio {
    /// Less the cost of choosing a threshold.
    pub gain: f64,
    /// For a threshold, how many were allowed. Choosing among them costs log₂ of that, per weight.
    pub cuts: Option<usize>,
    pub split_information: f64,
}

impl Ratio {
    /// Of the split that `searcher` has just found among the rows with a value. `weight` is that of
    /// the whole node, and `gaps` that of its other rows.
    pub(super) fn measure(
        searcher: &Searcher,
        counter: &mut CutCounter,
        gain: f64,
        [weight, gaps]: [f64; 2],
    ) -> Self {
        let (judge, node) = (&searcher.judge, &searcher.judge.node);
        let best = judge.best.expect("a split was found");
        let winner = &searcher.slots[best.slot];
        let (weight_of, gaps) = (|mass| node.weight(mass), gaps.max(0.0) / node.weight_unit);
        let (cuts, split_information) = if winner.levels.is_empty() {
            let sides = [best.left_mass, node.whole.mass - best.left_mass].map(weight_of);
            let cuts =
                counter.count(winner, &searcher.problem.codes.features[winner.feature], judge);
            (Some(cuts), judge.entropy_of(sides.into_iter().chain([gaps])))
        } else {
            (None, judge.entropy_of(searcher.nominal.masses().map(weight_of).chain([gaps])))
        };
        let correction = cuts.map_or(0.0, |cuts| libm::log2(cuts as f64));
        Self { gain: (gain - correction) / weight, cuts, split_information }
    }

    pub fn value(self) -> f64 {
        if self.split_information > 0.0 { self.gain / self.split_information } else { 0.0 }
    }

    pub fn is_usable(self) -> bool {
        self.cuts.is_none() || self.gain >= SLACK
    }
}

/// The limits on a child, given the weight of the rows that have the feature.
pub(super) fn limits_for(problem: &Problem, feature: usize, known: f64, limits: Limits) -> Limits {
    let least = problem.plan.min_leaf as f64;
    let least = match problem.schema.features()[feature].kind.levels() {
        Some(_) => least,
        None => (0.1 * known / problem.schema.width() as f64).min(25.0).max(least),
    };
    Limits { min_rows: 1, min_weight: limits.min_weight.max(least - SLACK), ..limits }
}

/// The mean gain of the usable splits, and the winner among those that reach it.
pub(super) fn choose(
    problem: &Problem,
    proposals: &[Proposal],
    tree_weight: f64,
) -> Option<(f64, Option<usize>)> {
    let fields = problem.schema.features();
    let has_many = |feature: usize| {
        let levels = fields[feature].kind.levels();
        levels.is_some_and(|levels| levels.len() as f64 >= MANY_LEVELS * tree_weight - SLACK)
    };
    let usable = || {
        let numbered = proposals.iter().enumerate().filter(|(_, proposal)| proposal.is_usable());
        numbered.filter_map(|(at, proposal)| Some((at, proposal.feature, proposal.ratio?)))
    };
    let all_have_many = (0..fields.len()).all(has_many);
    let averaged = usable().filter(|&(_, feature, _)| all_have_many || !has_many(feature));
    let (sum, count) =
        averaged.fold((0.0, 0), |(sum, count), (.., own)| (sum + own.gain, count + 1));
    let average = (count > 0).then(|| sum / f64::from(count))?;
    let (mut winner, mut highest) = (None, 0.0);
    for (at, _, ratio) in usable() {
        if ratio.gain >= average - AVERAGE_SLACK && ratio.value() > highest + SLACK {
            (winner, highest) = (Some(at), ratio.value());
        }
    }
    Some((average, winner))
}
