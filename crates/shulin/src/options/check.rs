//! Options that are out of range, or do not go together.

use super::{Algorithm, Criterion, Mtry, Options, Prune, Size, Vote};
use crate::data::{Schema, Task};
use crate::error::{Error, Result};

/// The most trees in a forest.
const MOST_TREES: usize = 1_000_000;

impl Options {
    /// Refuses options that no data could make valid.
    pub fn check(&self) -> Result<()> {
        let is_size = |size, fewest, largest_share| match size {
            None => true,
            Some(Size::Count(count)) => count >= fewest,
            Some(Size::Fraction(fraction)) => fraction > 0.0 && fraction <= largest_share,
        };
        let is_amount = |amount: f64| (0.0..f64::INFINITY).contains(&amount);
        let count_or_share = "use a count of 1 or more, or a fraction above 0 and at most 1";
        let mtry = match self.mtry {
            Some(Mtry::Count(count)) => Some(Size::Count(count)),
            Some(Mtry::Fraction(fraction)) => Some(Size::Fraction(fraction)),
            _ => None,
        };
        let ranges = [
            ("trees", (1..=MOST_TREES).contains(&self.trees), "use 1 to 1000000"),
            ("mtry", is_size(mtry, 1, 1.0), count_or_share),
            ("min_leaf", is_size(self.min_leaf, 1, 1.0), count_or_share),
            (
                "min_split",
                is_size(self.min_split, 2, 1.0),
                "use a count of 2 or more, or a fraction above 0 and at most 1",
            ),
            ("min_leaf_weight", (0.0..=0.5).contains(&self.min_leaf_weight), "use 0 to 0.5"),
            ("min_gain", is_amount(self.min_gain), "use 0 or more"),
            ("ccp_alpha", is_amount(self.ccp_alpha), "use 0 or more"),
            ("cp", self.cp.is_none_or(is_amount), "use 0 or more"),
            ("leaf_cost", self.leaf_cost.is_none_or(is_amount), "use 0 or more"),
            (
                "confidence",
                self.confidence > 0.0 && self.confidence <= 0.5,
                "use more than 0 and at most 0.5",
            ),
            ("folds", self.folds >= 2, "use 2 or more"),
            ("holdout", self.holdout > 0.0 && self.holdout < 1.0, "use a share between 0 and 1"),
            ("max_depth", self.max_depth != Some(0), "use 1 or more"),
            ("max_leaves", self.max_leaves.is_none_or(|leaves| leaves >= 2), "use 2 or more"),
            (
                "sample_size",
                is_size(self.sample_size, 1, if self.replace { 100.0 } else { 1.0 }),
                "draw more than 0 and at most all of the rows; with `replace`, up to 100 times as many",
            ),
        ];
        if let Some((name, _, remedy)) = ranges.into_iter().find(|(_, is_valid, _)| !is_valid) {
            return Err(Error::option(name, "it is out of range", remedy));
        }
        self.implied_task().map_or(Ok(()), |task| self.check_task(task))?;
        self.check_algorithm()
    }

    fn check_algorithm(&self) -> Result<()> {
        let (title, is_multiway) = (self.algorithm.title(), self.algorithm.is_multiway());
        let (name, problem, remedy) = match self.criterion {
            Some(criterion) if is_multiway && criterion != Criterion::Entropy => (
                "criterion",
                format!("{title} always splits by entropy"),
                "remove it, or set `algorithm` to cart",
            ),
            _ if self.fixed_prices().count() > 1 => (
                if self.cp.is_some() { "cp" } else { "leaf_cost" },
                "a leaf can have only one price".into(),
                "give one of `ccp_alpha`, `cp` and `leaf_cost`",
            ),
            _ if self.monotone.is_empty() => return Ok(()),
            _ if !matches!(self.algorithm, Algorithm::Cart | Algorithm::Extra) => (
                "monotone",
                format!("{title} takes no constraints"),
                "remove them, or set `algorithm` to cart or extra",
            ),
            _ if self.prune == Some(Prune::ErrorBased) => (
                "monotone",
                "error-based pruning would break the constraints".into(),
                "set `prune` to another rule",
            ),
            _ => return Ok(()),
        };
        Err(Error::option(name, problem, remedy))
    }

    pub(crate) fn check_task(&self, task: Task) -> Result<()> {
        let has_classes = task == Task::Classification;
        if !has_classes && self.algorithm.is_multiway() {
            return Err(Error::option(
                "algorithm",
                format!("{} predicts classes, but the task is {task}", self.algorithm.title()),
                "cart and extra take numbers; if these are codes of classes, set `task` to classification",
            ));
        }
        let misfit = match task {
            _ if self.criterion.is_some_and(|criterion| criterion.task() != task) => "criterion",
            _ if has_classes => return Ok(()),
            _ if self.class_weight.is_some() => "class_weight",
            _ if self.vote == Vote::Majority => "vote",
            _ if self.prune == Some(Prune::ErrorBased) => "prune",
            _ => return Ok(()),
        };
        Err(Error::option(
            misfit,
            format!("this value does not apply to {task}"),
            "remove it, or change `task`",
        ))
    }

    pub(super) fn check_schema(&self, schema: &Schema) -> Result<()> {
        self.check()?;
        self.check_task(schema.task())?;
        let remedy = "fit one model for each target";
        match schema.targets().len() {
            1 => Ok(()),
            _ if self.algorithm.is_multiway() => {
                let problem = format!("{} takes one target", self.algorithm.title());
                Err(Error::option("algorithm", problem, remedy))
            }
            _ if self.prune == Some(Prune::ErrorBased) => {
                Err(Error::option("prune", "error-based pruning takes one target", remedy))
            }
            _ => Ok(()),
        }
    }
}
