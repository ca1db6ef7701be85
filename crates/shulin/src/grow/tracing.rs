//! Records a node's [`Step`] while it grows.

use std::ops::Range;

use super::steps::{Candidate, Group, Information, Step, Stop, Verdict};
use super::{Bud, Grower, impurity_unit, site_of};
use crate::error::Result;
use crate::memory::Memory;
use crate::options::{Algorithm, Criterion, LogBase};
use crate::split::{AVERAGE_SLACK, Found, Proposal, SLACK};
use crate::stats::Test;

/// What to record.
#[derive(Clone, Copy)]
pub(crate) struct Tracing {
    pub base: LogBase,
    pub max_depth: usize,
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
        if matches!(
            stop,
            None | Some(Stop::NoSplit | Stop::NoGain | Stop::MinGain | Stop::NotSignificant)
        ) {
            if !matches!(self.problem.plan.algorithm, Algorithm::C45 | Algorithm::Conditional) {
                // The survey marks rows too, and the winner's marks are yet to be used.
                let marks = self.searcher.goes_left.clone();
                let log_rank = self.bag.has_times.then_some(&self.log_rank);
                let site = site_of(bud, self.limits(bud), &self.summary, log_rank);
                let mut stream = bud.streams().1;
                self.surveyor.survey(&mut self.searcher, &mut self.bag, &site, &mut stream)?;
                self.searcher.goes_left = marks;
            }
            // Each feature's children, each with a weight for every class.
            let children =
                |proposal: &Proposal| self.problem.schema.features()[proposal.feature].width() + 3;
            let children = self.surveyor.proposals.iter().map(children).sum();
            Memory::Result.claim([children, 256 + 8 * self.problem.schema.width()])?;
            let proposals = self.surveyor.proposals.clone();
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
        let (feature, verdict, test) =
            (proposal.feature, self.verdict(proposal, winner), proposal.test);
        let corrected_test = test.map(|test| self.surveyor.corrected(&self.searcher, test));
        let (split, children, shared, decrease, information) = Default::default();
        let bare = Candidate {
            feature,
            split,
            children,
            shared,
            decrease,
            test,
            corrected_test,
            information,
            verdict,
        };
        let Some(found) = &proposal.found else { return bare };
        let split = found.clone().into_split(self.problem);
        let branches = self.divider.branches(&split, self.bag.row_ids(bud.rows.clone())).to_vec();
        let mut children = self.groups(bud.rows.clone(), &branches, split.children() + 1, base);
        let shared = children.pop().map_or(0.0, |gaps| gaps.weight);
        let cuts = proposal.ratio.and_then(|ratio| ratio.cuts);
        let information = self
            .problem
            .response
            .classes()
            .map(|_| Information::of_groups(&children, shared, cuts, base));
        let decrease = match self.problem.plan.criterion {
            _ if test.is_some() => proposal.cut_statistic,
            Criterion::LogRank => found.gain * self.problem.effective_rows,
            criterion => {
                let unit = if criterion == Criterion::Entropy { base.bit() } else { 1.0 };
                found.gain / self.summary.totals.weight * impurity_unit(self.problem) * unit
            }
        };
        Candidate { split: Some(split), children, shared, decrease, information, ..bare }
    }

    fn verdict(&self, proposal: &Proposal, winner: Option<&Proposal>) -> Verdict {
        if let Some(alpha) = self.problem.plan.alpha {
            let p_value = |test| self.surveyor.corrected(&self.searcher, test).p_value();
            return match proposal.test {
                None => Verdict::NotTested,
                Some(Test { df: 0, .. }) => Verdict::Constant,
                _ if winner.is_some_and(|winner| winner.feature == proposal.feature) => {
                    Verdict::Winner
                }
                Some(test) if test.statistic == 0.0 || (alpha < 1.0 && p_value(test) >= alpha) => {
                    Verdict::NotSignificant
                }
                _ if proposal.found.is_none() => Verdict::TooSmall,
                _ => Verdict::Lost,
            };
        }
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
        let rows = || {
            node.clone().zip(branches).map(|(at, &to)| {
                (at, to as usize, self.bag.weights[at] * self.problem.shown_weight)
            })
        };
        let (unit, events) = (self.problem.response.unit, &self.problem.truth.events);
        if !events.is_empty() {
            let mut groups = vec![Group { events: Some(0.0), ..Group::default() }; count];
            for ((_, to, weight), &row) in rows().zip(self.bag.row_ids(node.clone())) {
                groups[to].weight += weight;
                *groups[to].events.get_or_insert(0.0) += weight * f64::from(events[row as usize]);
            }
            return groups;
        } else if self.problem.response.classes().is_some() {
            let mut weights = vec![vec![0.0; self.problem.schema.width()]; count];
            rows()
                .for_each(|(at, to, weight)| weights[to][self.bag.classes[at] as usize] += weight);
            return weights.into_iter().map(|weights| Group::of_classes(weights, base)).collect();
        }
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
