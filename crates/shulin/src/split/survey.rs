//! The best split of each drawn feature, one feature at a time. C4.5 chooses among these, and
//! they are what a tree's steps show.

use super::association::Association;
use super::cut_count::CutCounter;
use super::draws::Draws;
use super::gain_ratio::{self, Ratio};
use super::judge::Limits;
use super::problem::{Problem, Site};
use super::search::{Among, Keys, Searcher};
use super::sides::Found;
use super::totals::Totals;
use crate::data::{Bag, GAP};
use crate::error::Result;
use crate::options::Algorithm;
use crate::random::Stream;
use crate::stats::Test;

#[derive(Clone)]
pub(crate) struct Proposal {
    pub feature: usize,
    pub found: Option<Found>,
    /// Whether the split was only found by lifting the limits on its children's size.
    pub is_too_small: bool,
    pub ratio: Option<Ratio>,
    pub test: Option<Test>,
    /// The square of the conditional cut's statistic, if all is shown.
    pub cut_statistic: f64,
}

impl Proposal {
    pub(super) fn new(feature: usize) -> Self {
        Self {
            feature,
            found: None,
            is_too_small: false,
            ratio: None,
            test: None,
            cut_statistic: 0.0,
        }
    }

    pub fn is_allowed(&self) -> bool {
        self.found.is_some() && !self.is_too_small
    }

    pub fn is_usable(&self) -> bool {
        self.is_allowed() && self.ratio.is_none_or(Ratio::is_usable)
    }
}

pub(crate) struct Surveyor {
    pub(super) draws: Draws,
    pub(super) known: KnownRows,
    pub(super) association: Association,
    counter: CutCounter,
    /// Whether the searcher holds the sums of the node being surveyed.
    is_ready: bool,
    /// Also find the splits that the limits rule out, in order to show them.
    pub shows_all: bool,
    pub proposals: Vec<Proposal>,
    pub average_gain: Option<f64>,
}

impl Surveyor {
    pub fn new(problem: &Problem) -> Self {
        Self {
            draws: Draws::new(problem.codes.features.len(), problem.plan),
            known: KnownRows::default(),
            association: Association::default(),
            counter: CutCounter::default(),
            is_ready: false,
            shows_all: false,
            proposals: Vec::new(),
            average_gain: None,
        }
    }

    pub(super) fn begin(&mut self) {
        self.proposals.clear();
        (self.is_ready, self.average_gain) = (false, None);
    }

    /// Draws the features that [`Searcher::search`] would, and more while none is usable.
    pub fn survey(
        &mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        site: &Site,
        stream: &mut Stream,
    ) -> Result<()> {
        self.begin();
        let mut suffices = false;
        while let Some(feature) = self.draws.next(stream, suffices) {
            let top = bag.len;
            let proposal = self.propose(searcher, bag, site, feature, stream)?;
            bag.len = top;
            suffices |= match searcher.problem.plan.algorithm {
                Algorithm::C45 => proposal.is_usable(),
                _ => proposal.found.is_some(),
            };
            self.proposals.push(proposal);
        }
        self.draws.restart();
        Ok(())
    }

    /// C4.5's choice among the last survey's proposals.
    pub fn choose_by_ratio(&mut self, problem: &Problem, tree_weight: f64) -> Option<Found> {
        let (average, winner) = gain_ratio::choose(problem, &self.proposals, tree_weight)?;
        self.average_gain = Some(average);
        Some(Found { left_rows: None, ..self.proposals[winner?].found.clone()? })
    }

    fn propose(
        &mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        node: &Site,
        feature: usize,
        stream: &mut Stream,
    ) -> Result<Proposal> {
        let (problem, mut proposal) = (searcher.problem, Proposal::new(feature));
        let by_ratio = problem.plan.algorithm == Algorithm::C45;
        let site = if by_ratio {
            self.known.site(searcher, bag, node, feature)
        } else {
            Some(node.clone())
        };
        let Some(mut site) = site else { return Ok(proposal) };
        if by_ratio {
            site.limits = gain_ratio::limits_for(problem, feature, site.totals.weight, site.limits);
        }
        let is_whole = site.rows == node.rows;
        let ready = std::mem::replace(&mut self.is_ready, is_whole) && is_whole;
        let mut replay = stream.clone();
        proposal.found = searcher.search(bag, &site, Among::Only { feature, ready }, stream)?;
        if proposal.found.is_none() && self.shows_all {
            site.limits = Limits { min_rows: 1, min_weight: 0.0, ..site.limits };
            let among = Among::Only { feature, ready: true };
            proposal.found = searcher.search(bag, &site, among, &mut replay)?;
            proposal.is_too_small = true;
        }
        if let Some(found) = proposal.found.as_ref().filter(|_| by_ratio) {
            let (weight, known) = (node.totals.weight, site.totals.weight);
            let weights = [weight, weight - known];
            proposal.ratio = Some(Ratio::measure(searcher, &mut self.counter, found.gain, weights));
        }
        Ok(proposal)
    }
}

/// The rows of a node that have a value of some feature.
#[derive(Default)]
pub(super) struct KnownRows(Totals);

impl KnownRows {
    /// The node itself if all have, and otherwise a copy of them that is stacked on the bag.
    #[inline]
    pub fn site<'s>(
        &'s mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        node: &Site<'s>,
        feature: usize,
    ) -> Option<Site<'s>> {
        let problem = searcher.problem;
        let has_gaps = problem.codes.features[feature].has_gaps;
        let keys = has_gaps.then(|| searcher.read(bag, node.rows.clone(), feature));
        let Some(Keys { keys, high, .. }) = keys.filter(|keys| keys.low == GAP as i32) else {
            return Some(node.clone());
        };
        (high != GAP as i32).then(|| {
            let rows = bag.stack(node.rows.clone(), keys.iter().map(|&key| key != GAP as i32));
            self.0.measure(problem.level, bag, rows.clone());
            Site { rows, totals: &self.0, ..node.clone() }
        })
    }
}
