//! Conditional inference: a test chooses the feature, and only that one is searched for a cut.

use super::judge::{Judge, Limits};
use super::problem::Site;
use super::search::{Among, Searcher};
use super::sides::Found;
use super::survey::{Proposal, Surveyor};
use crate::data::{Bag, Kind};
use crate::error::Result;
use crate::random::Stream;
use crate::split::SLACK;
use crate::stats::Test;

/// If the best feature has no allowed cut, the second best is tried, and no third.
const TRIES: usize = 2;
/// Statistics and log p-values this close, as a share, are equal, whatever the features' units.
const ROUNDING: f64 = 1e-10;

pub(crate) enum Finding {
    /// With the feature's test, corrected if the plan says so.
    Split(Found, Test),
    NotSignificant,
    NoCut,
}

impl Proposal {
    fn has_evidence(&self) -> bool {
        self.test.is_some_and(|test| test.statistic > 0.0)
    }
}

fn beats(own: Test, best: Test) -> bool {
    match own.df == best.df {
        true => own.statistic > best.statistic * (1.0 + ROUNDING),
        false => own.log_p < best.log_p * (1.0 + ROUNDING),
    }
}

impl Surveyor {
    pub fn choose_by_test(
        &mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        node: &Site,
        stream: &mut Stream,
    ) -> Result<Finding> {
        let plan = searcher.problem.plan;
        self.begin();
        let node_size = searcher.problem.sample_size(bag, node);
        while let Some(feature) = self.draws.next(stream, true) {
            let top = bag.len;
            let test = self.test(searcher, bag, (node, node_size), feature);
            bag.len = top;
            self.proposals.push(Proposal { test, ..Proposal::new(feature) });
            searcher.problem.progress.check()?;
        }
        self.draws.restart();
        // A p-value takes longer than a small node's test, and equal degrees of freedom need none.
        let alpha = plan.alpha.unwrap_or(1.0);
        let mut dfs = self
            .proposals
            .iter()
            .filter(|own| own.has_evidence())
            .filter_map(|own| Some(own.test?.df));
        let are_alike = dfs.next().is_none_or(|first| dfs.all(|df| df == first));
        if !are_alike || alpha < 1.0 || plan.single_tree || self.shows_all {
            let tests = self.proposals.iter_mut().filter_map(|own| own.test.as_mut());
            tests.for_each(|test| *test = Test::new(test.statistic, test.df));
        }
        if self.shows_all {
            for at in 0..self.proposals.len() {
                self.proposals[at].found =
                    self.cut(searcher, bag, node, self.proposals[at].feature, stream)?;
                let rows_per_weight = node_size / node.totals.weight;
                let Judge { node, best, impurity, .. } = &searcher.judge;
                let size = node.weight(node.whole.mass) * node.weight_unit * rows_per_weight;
                self.proposals[at].cut_statistic =
                    best.map_or(0.0, |best| (size - 1.0) * best.gain / impurity);
            }
        }

        let mut tried = None;
        for _ in 0..TRIES {
            let open = self
                .proposals
                .iter()
                .filter(|own| own.has_evidence() && Some(own.feature) != tried);
            let open = open.filter_map(|own| Some((own.feature, own.test?)));
            let best = open.reduce(|best, own| if beats(own.1, best.1) { own } else { best });
            let best = best.map(|(feature, test)| (feature, self.corrected(searcher, test)));
            let Some((feature, test)) =
                best.filter(|(_, test)| alpha == 1.0 || test.p_value() < alpha)
            else {
                return Ok(if tried.is_some() { Finding::NoCut } else { Finding::NotSignificant });
            };
            if let Some(found) = self.cut(searcher, bag, node, feature, stream)? {
                return Ok(Finding::Split(found, test));
            }
            tried = Some(feature);
        }
        Ok(Finding::NoCut)
    }

    /// One of the last node's tests, as it is held against alpha.
    pub fn corrected(&self, searcher: &Searcher, test: Test) -> Test {
        let tests = || self.proposals.iter().filter(|own| own.test.is_some()).count();
        if searcher.problem.plan.correction { test.corrected_for(tests()) } else { test }
    }

    /// Without its p-value. `None` if too few rows have the feature.
    fn test(
        &mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        (node, node_size): (&Site, f64),
        feature: usize,
    ) -> Option<Test> {
        let problem = searcher.problem;
        let site = self.known.site(searcher, bag, node, feature)?;
        if site.totals.weight < problem.plan.min_split as f64 - SLACK {
            return None;
        }
        let is_nominal = matches!(problem.schema.features()[feature].kind, Kind::Nominal(_));
        let values = (&*problem.codes.features[feature].values, is_nominal);
        let size = if site.rows == node.rows { node_size } else { problem.sample_size(bag, &site) };
        let keys = searcher.read(bag, site.rows.clone(), feature);
        let (statistic, df) = self.association.measure(
            problem.level,
            &keys,
            values,
            bag,
            site.rows.start,
            (site.totals, size),
        );
        Some(Test { statistic, df, log_p: 0.0 })
    }

    fn cut(
        &mut self,
        searcher: &mut Searcher,
        bag: &mut Bag,
        node: &Site,
        feature: usize,
        stream: &mut Stream,
    ) -> Result<Option<Found>> {
        let (plan, top) = (searcher.problem.plan, bag.len);
        let site =
            self.known.site(searcher, bag, node, feature).filter(|site| !site.totals.is_pure());
        let found = site.map(|mut site| {
            let least =
                (plan.min_share * site.totals.weight + 1.0).max(plan.min_leaf as f64) - SLACK;
            site.limits = Limits {
                min_rows: 1,
                min_weight: site.limits.min_weight.max(least),
                ..site.limits
            };
            let found =
                searcher.search(bag, &site, Among::Only { feature, ready: false }, stream)?;
            let is_whole = site.rows == node.rows;
            Ok(found
                .map(|found| Found { left_rows: found.left_rows.filter(|_| is_whole), ..found }))
        });
        bag.len = top;
        Ok(found.transpose()?.flatten().filter(|found| found.gain > 0.0))
    }
}
