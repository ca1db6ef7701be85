//! The arithmetic of each node, as a student would work it out from the counts.

use std::ops::Range;

use serde::Serialize;

use super::{Bud, Grower, impurity_unit};
use crate::data::Response;
use crate::error::Result;
use crate::options::{Algorithm, Criterion, LogBase};
use crate::split::{AVERAGE_SLACK, Found, Proposal, SLACK, Site};
use crate::tree::{Split, class_impurity, entropy_of};

/// What to record.
#[derive(Clone, Copy)]
pub(crate) struct Tracing {
    pub base: LogBase,
    pub max_depth: usize,
}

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
    /// The decrease in the criterion's impurity.
    pub decrease: f64,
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
    /// No split on the feature leaves large enough children. The best of the others is shown.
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
    /// No allowed split gains information.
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

    fn of_groups(children: &[Group], shared: f64, cuts: Option<usize>, base: LogBase) -> Self {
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
    fn of_classes(class_weights: Vec<f64>, base: LogBase) -> Self {
        let weight: f64 = class_weights.iter().sum();
        let shares: Vec<f64> = class_weights.iter().map(|own| own / weight).collect();
        let measure = |criterion| (weight > 0.0).then(|| class_impurity(criterion, &shares));
        let entropy = measure(Criterion::Entropy).map(|bits| bits * base.bit());
        Self { weight, class_weights, entropy, gini: measure(Criterion::Gini), ..Self::default() }
    }
}

impl Grower<'_> {
    #[cold]
    pub(super) fn record_step(
        &mut self,
        bud: &Bud,
        choice: &std::result::Result<Found, Stop>,
    ) -> Result<()> {
        self.summary.step = None;
        let Some(Tracing { base, .. }) = self.tracing.filter(|own| bud.depth <= own.max_depth)
        else {
            return Ok(());
        };
        let group = self.groups(bud.rows.clone(), &vec![0; bud.rows.len()], 1, base).remove(0);
        let (depth, stop) = (bud.depth, choice.as_ref().err().copied());
        let mut step =
            Step { node: 0, depth, group, candidates: Vec::new(), average_gain: None, stop };
        if matches!(stop, None | Some(Stop::NoSplit | Stop::NoGain | Stop::MinGain)) {
            if self.problem.plan.algorithm != Algorithm::C45 {
                // The survey marks rows too, and the winner's marks are yet to be used.
                let marks = self.searcher.goes_left.clone();
                let totals = &self.summary.totals;
                let site = Site { rows: bud.rows.clone(), totals, limits: self.limits(bud) };
                let mut stream = bud.streams().1;
                self.surveyor.survey(&mut self.searcher, &mut self.bag, &site, &mut stream)?;
                self.searcher.goes_left = marks;
            }
            let proposals = std::mem::take(&mut self.surveyor.proposals);
            let winner = choice.as_ref().ok();
            let winner =
                proposals.iter().find(|own| winner.is_some_and(|w| w.feature == own.feature));
            step.average_gain = self.surveyor.average_gain.map(|gain| gain * base.bit());
            step.candidates =
                proposals.iter().map(|own| self.candidate(bud, own, winner, base)).collect();
        }
        self.summary.step = Some(Box::new(step));
        Ok(())
    }

    fn candidate(
        &mut self,
        bud: &Bud,
        proposal: &Proposal,
        winner: Option<&Proposal>,
        base: LogBase,
    ) -> Candidate {
        let (feature, verdict) = (proposal.feature, self.verdict(proposal, winner));
        let Some(found) = &proposal.found else {
            let (split, children, shared, decrease, information) = Default::default();
            return Candidate { feature, split, children, shared, decrease, information, verdict };
        };
        let split = found.clone().into_split(self.problem);
        let branches = self.divider.branches(&split, self.bag.row_ids(bud.rows.clone())).to_vec();
        let mut children = self.groups(bud.rows.clone(), &branches, split.children() + 1, base);
        let shared = children.pop().map_or(0.0, |gaps| gaps.weight);
        let cuts = proposal.ratio.and_then(|ratio| ratio.cuts);
        let information = matches!(self.problem.response, Response::Classes(_))
            .then(|| Information::of_groups(&children, shared, cuts, base));
        let unit = if self.problem.plan.criterion == Criterion::Entropy { base.bit() } else { 1.0 };
        let decrease = found.gain / self.summary.totals.weight * impurity_unit(self.problem) * unit;
        Candidate { feature, split: Some(split), children, shared, decrease, information, verdict }
    }

    fn verdict(&self, proposal: &Proposal, winner: Option<&Proposal>) -> Verdict {
        let Some(found) = &proposal.found else { return Verdict::Constant };
        let is_tied = |winner: &Proposal| match (proposal.ratio, winner.ratio) {
            (Some(own), Some(best)) => own.value() >= best.value() - SLACK,
            _ => winner.found.as_ref().is_some_and(|best| best.gain == found.gain),
        };
        match (proposal.ratio, self.surveyor.average_gain) {
            _ if proposal.is_too_small => Verdict::TooSmall,
            _ if !proposal.is_usable() => Verdict::NoGain,
            (Some(own), Some(average)) if own.gain < average - AVERAGE_SLACK => {
                Verdict::BelowAverage
            }
            _ if winner.is_some_and(|winner| winner.feature == proposal.feature) => Verdict::Winner,
            _ if winner.is_some_and(is_tied) => Verdict::Tied,
            _ => Verdict::Lost,
        }
    }

    fn groups(
        &self,
        node: Range<usize>,
        branches: &[u32],
        count: usize,
        base: LogBase,
    ) -> Vec<Group> {
        let rows =
            || node.clone().zip(branches).map(|(at, &to)| (at, to as usize, self.bag.weights[at]));
        let Response::Numbers { unit, .. } = self.problem.response else {
            let mut weights = vec![vec![0.0; self.problem.schema.width()]; count];
            rows()
                .for_each(|(at, to, weight)| weights[to][self.bag.classes[at] as usize] += weight);
            return weights.into_iter().map(|weights| Group::of_classes(weights, base)).collect();
        };
        // Each branch's weight, mean and squared deviations, updated row by row.
        let mut moments = vec![(0.0, 0.0, 0.0); count];
        for (at, to, weight) in rows() {
            let ((total, mean, squares), value) = (&mut moments[to], self.bag.numbers[0][at]);
            let distance = value - *mean;
            *total += weight;
            *mean += distance * (weight / *total);
            *squares += weight * distance * (value - *mean);
        }
        let group = |(weight, mean, squares): (f64, f64, f64)| Group {
            weight,
            mean: Some(mean * unit),
            variance: Some(squares / weight * unit * unit),
            ..Group::default()
        };
        moments.into_iter().map(group).collect()
    }
}
