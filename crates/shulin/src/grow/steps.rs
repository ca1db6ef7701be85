//! The arithmetic of each node, as a student would work it out from the counts.

use serde::Serialize;

use crate::options::{Criterion, LogBase};
use crate::stats::Test;
use crate::tree::{Split, class_impurity, entropy_of};

/// One node of a tree as it grew.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Its number in pre-order, before any pruning.
    pub node: usize,
    /// The number of splits above it.
    pub depth: usize,
    /// Its rows.
    pub group: Group,
    /// The features that were looked at, in that order. Empty if growth stopped before that.
    pub candidates: Vec<Candidate>,
    /// For C4.5, the mean gain that a winner must reach.
    pub average_gain: Option<f64>,
    /// Why it is a leaf, if it is one.
    pub stop: Option<Stop>,
}

/// Some training rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// How many there are, or their weight.
    pub weight: f64,
    /// The same for each class. Empty for numbers.
    pub class_weights: Vec<f64>,
    /// For classes, −Σ p log p.
    pub entropy: Option<f64>,
    /// For classes, 1 − Σ p².
    pub gini: Option<f64>,
    /// For numbers.
    pub mean: Option<f64>,
    /// For numbers, the mean squared distance from the mean.
    pub variance: Option<f64>,
    /// For survival, the weight of the rows with an event.
    pub events: Option<f64>,
}

/// A feature's best split of a node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The feature's position in the schema.
    pub feature: usize,
    /// `None` if it has none. C4.5 lowers the winner's threshold to an observed value afterwards.
    pub split: Option<Split<'static>>,
    /// The rows that each child would get, apart from those that they would share.
    pub children: Vec<Group>,
    /// For C4.5, the weight of the rows without a value.
    pub shared: f64,
    /// The decrease in the criterion's impurity. For a log-rank split it is the statistic, and for
    /// a conditional one the square of the cut's.
    pub decrease: f64,
    /// In a conditional tree, the feature's test, unless too few rows have a value.
    pub test: Option<Test>,
    /// The same with any correction, as it is held against alpha.
    pub corrected_test: Option<Test>,
    /// For a split of classes.
    pub information: Option<Information>,
    /// What came of it.
    pub verdict: Verdict,
}

/// The measures by which ID3, C4.5 and CART judge a split of classes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Information {
    /// The children's mean entropy, by weight.
    pub entropy_after: f64,
    /// The children's mean Gini impurity, by weight.
    pub gini_after: f64,
    /// The decrease in entropy. C4.5 multiplies it by the share of the rows that have a value, and
    /// subtracts `correction`.
    pub gain: f64,
    /// For a threshold in C4.5, how many were allowed.
    pub cuts: Option<usize>,
    /// log(`cuts`) over the node's weight.
    pub correction: f64,
    /// The entropy of the children's sizes. Shared rows count as one more child.
    pub split_information: f64,
    /// `gain` over `split_information`.
    pub gain_ratio: f64,
}

/// What came of a [`Candidate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The node is split by it.
    Winner,
    /// It equals the winner, which came first.
    Tied,
    /// It was allowed, but did not win.
    Lost,
    /// Its gain is below C4.5's average, so its gain ratio does not count.
    BelowAverage,
    /// C4.5's correction leaves it no gain.
    NoGain,
    /// Its p-value is not below alpha.
    NotSignificant,
    /// Too few rows have a value for a test.
    NotTested,
    /// No split on the feature leaves large enough children. The best of the others is shown,
    /// except in a conditional tree.
    TooSmall,
    /// The feature has one value in the node, or no split that its constraint allows.
    Constant,
}

/// Why a node is a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// All its rows have the same target.
    Pure,
    /// No row reaches it, so it predicts as its parent.
    Empty,
    /// It is below `min_split`, or too small for two children.
    TooFewRows,
    /// It is at `max_depth`.
    MaxDepth,
    /// No feature has an allowed split.
    NoSplit,
    /// None of its rows has an event.
    NoEvents,
    /// No feature's p-value is below alpha.
    NotSignificant,
    /// No allowed split gains anything.
    NoGain,
    /// The best split gains less than `min_gain`.
    MinGain,
    /// Better splits have used up `max_leaves`.
    MaxLeaves,
}

impl Step {
    /// The candidate that the node is split by.
    pub fn winner(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.verdict == Verdict::Winner)
    }

    pub(super) fn placed(mut self, node: usize, is_split: bool) -> Self {
        if !is_split && self.stop.is_none() {
            self.stop = Some(Stop::MaxLeaves);
            let verdicts = self.candidates.iter_mut().map(|candidate| &mut candidate.verdict);
            verdicts
                .filter(|verdict| matches!(verdict, Verdict::Winner | Verdict::Tied))
                .for_each(|verdict| *verdict = Verdict::Lost);
        }
        Self { node, ..self }
    }
}

impl Information {
    /// The measures of a split into children with these weights of each class, in bits or nats.
    ///
    /// ```
    /// use shulin::{Information, LogBase};
    ///
    /// let split = Information::of(&[[3.0, 6.0], [6.0, 0.0]], LogBase::E);
    /// assert_eq!(format!("{:.4} {:.4}", split.gain, split.gain_ratio), "0.2911 0.4325");
    /// ```
    pub fn of(children: &[impl AsRef<[f64]>], base: LogBase) -> Self {
        let groups = children.iter().map(|own| Group::of_classes(own.as_ref().to_vec(), base));
        Self::of_groups(&groups.collect::<Vec<_>>(), 0.0, None, base)
    }

    pub(super) fn of_groups(
        children: &[Group],
        shared: f64,
        cuts: Option<usize>,
        base: LogBase,
    ) -> Self {
        let weights = children.iter().map(|child| child.weight);
        let known: f64 = weights.clone().sum();
        let mean = |measure: fn(&Group) -> Option<f64>| {
            children.iter().map(|child| child.weight / known * measure(child).unwrap_or(0.0)).sum()
        };
        let classes = children.iter().map(|child| child.class_weights.len()).max().unwrap_or(0);
        let class_weight =
            |class| children.iter().filter_map(move |own| own.class_weights.get(class));
        let before = entropy_of((0..classes).map(|class| class_weight(class).sum())) * base.bit();
        let (entropy_after, weight): (f64, f64) = (mean(|child| child.entropy), known + shared);
        let correction = cuts.map_or(0.0, |cuts| libm::log2(cuts as f64) * base.bit() / weight);
        let gain = known / weight * (before - entropy_after).max(0.0) - correction;
        let split_information = entropy_of(weights.chain([shared])) * base.bit();
        let gain_ratio = if split_information > 0.0 { gain / split_information } else { 0.0 };
        let gini_after = mean(|child| child.gini);
        Self { entropy_after, gini_after, gain, cuts, correction, split_information, gain_ratio }
    }
}

impl Group {
    pub(super) fn of_classes(class_weights: Vec<f64>, base: LogBase) -> Self {
        let weight: f64 = class_weights.iter().sum();
        let shares: Vec<f64> = class_weights.iter().map(|own| own / weight).collect();
        let measure = |criterion| (weight > 0.0).then(|| class_impurity(criterion, &shares));
        let entropy = measure(Criterion::Entropy).map(|bits| bits * base.bit());
        Self { weight, class_weights, entropy, gini: measure(Criterion::Gini), ..Self::default() }
    }
}
