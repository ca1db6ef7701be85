//! Options that are out of range, or do not go together.

use super::{Algorithm, ClassWeight, Mtry, Options, Prune, Size, Vote};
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
            (
                "alpha",
                self.alpha.is_none_or(|alpha| alpha > 0.0 && alpha <= 1.0),
                "use more than 0 and at most 1",
            ),
            ("min_share", (0.0..0.5).contains(&self.min_share), "use 0 or more, and less than 0.5"),
            ("folds", self.folds >= 2, "use 2 or more"),
            ("holdout", self.holdout > 0.0 && self.holdout < 1.0, "use a share between 0 and 1"),
            ("max_depth", self.max_depth != Some(0), "use 1 or more"),
            ("max_leaves", self.max_leaves.is_none_or(|leaves| leaves >= 2), "use 2 or more"),
            (
                "sample_size",
                is_size(self.sample_size, 1, if self.replaces() { 100.0 } else { 1.0 }),
                "draw more than 0 and at most all of the rows; with `replace`, up to 100 times as many",
            ),
        ];
        if let Some((name, _, remedy)) = ranges.into_iter().find(|(_, is_valid, _)| !is_valid) {
            return Err(Error::option(name, "it is out of range", remedy));
        }
        self.implied_task().map_or(Ok(()), |task| self.check_task(task))?;
        self.check_algorithm()?;
        self.check_all_apply()
    }

    fn check_algorithm(&self) -> Result<()> {
        let title = self.algorithm.title();
        let is_tested = self.algorithm == Algorithm::Conditional;
        let misfits = [
            ("min_gain", is_tested && self.min_gain > 0.0),
            ("prune", is_tested && self.prune == Some(Prune::ErrorBased)),
            ("keep_responses", self.algorithm.shares_gaps() && self.keep_responses == Some(true)),
        ];
        if let Some((name, _)) = misfits.into_iter().find(|misfit| misfit.1) {
            let problem = format!("this does not apply to the algorithm {}", self.algorithm);
            return Err(Error::option(name, problem, "remove it, or change `algorithm`"));
        }
        let refuse = |name, problem: &str, remedy| Err(Error::option(name, problem, remedy));
        if self.keep_responses == Some(true) && !self.can_keep_responses() {
            refuse(
                "keep_responses",
                "error-based pruning and class weights per tree leave no neighbour weights",
                "do without one or the other",
            )
        } else if self.fixed_prices().count() > 1 {
            refuse(
                if self.cp.is_some() { "cp" } else { "leaf_cost" },
                "a leaf can have only one price",
                "give one of `ccp_alpha`, `cp` and `leaf_cost`",
            )
        } else if self.monotone.is_empty() {
            Ok(())
        } else if !matches!(self.algorithm, Algorithm::Cart | Algorithm::Extra) {
            refuse(
                "monotone",
                &format!("{title} takes no constraints"),
                "remove them, or set `algorithm` to cart or extra",
            )
        } else if self.prune == Some(Prune::ErrorBased) {
            refuse(
                "monotone",
                "error-based pruning would break the constraints",
                "set `prune` to another rule",
            )
        } else {
            Ok(())
        }
    }

    pub(crate) fn check_task(&self, task: Task) -> Result<()> {
        let has_classes = task == Task::Classification;
        if !has_classes && self.algorithm.is_multiway() {
            return Err(Error::option(
                "algorithm",
                format!("{} predicts classes, but the task is {task}", self.algorithm.title()),
                match task {
                    Task::Survival => "cart, extra and conditional take survival times",
                    _ => {
                        "cart, extra and conditional take numbers; if these are codes of classes, set `task` to classification"
                    }
                },
            ));
        }
        let misfit = match task {
            _ if self.criterion.is_some_and(|criterion| criterion.task() != task) => "criterion",
            Task::Classification | Task::Regression if self.event_value.is_some() => "event_value",
            Task::Classification | Task::Regression if !self.censored.is_empty() => "censored",
            _ if has_classes => return Ok(()),
            _ if self.class_weight.is_some() => "class_weight",
            _ if self.vote == Vote::Majority => "vote",
            _ if self.prune == Some(Prune::ErrorBased) => "prune",
            Task::Regression => return Ok(()),
            _ if self.prune.is_some_and(|rule| rule != Prune::None) => "prune",
            _ if self.ccp_alpha > 0.0 => "ccp_alpha",
            _ if self.cp.is_some() => "cp",
            _ if self.leaf_cost.is_some() => "leaf_cost",
            _ if self.min_gain > 0.0 => "min_gain",
            _ if self.min_leaf_weight > 0.0 => "min_leaf_weight",
            _ if !self.monotone.is_empty() => "monotone",
            _ if self.keep_responses == Some(false) => "keep_responses",
            _ => return Ok(()),
        };
        Err(Error::option(
            misfit,
            format!("this value does not apply to {task}"),
            if task == Task::Survival { "remove it" } else { "remove it, or change `task`" },
        ))
    }

    /// Whether each leaf's rows, with the weights that they were drawn with, add up to the leaf.
    pub(super) fn can_keep_responses(&self) -> bool {
        self.prune != Some(Prune::ErrorBased)
            && self.class_weight != Some(ClassWeight::BalancedPerTree)
    }

    pub(crate) fn check_given_trees(&self, first_tree: usize) -> Result<()> {
        match self.in_bag.as_ref().map(|counts| counts.len()) {
            Some(given) if given < first_tree + self.trees => {
                let problem =
                    format!("it has {given} samples, but {} are needed", first_tree + self.trees);
                Err(Error::option("in_bag", problem, "give one for each tree, or lower `trees`"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_schema(&self, schema: &Schema) -> Result<()> {
        Self { task: Some(schema.task()), ..self.clone() }.check()?;
        let remedy = "fit one model for each target";
        match schema.targets().len() {
            1 => Ok(()),
            _ if self.algorithm.is_multiway() || self.algorithm == Algorithm::Conditional => {
                let problem = format!("{} takes one target", self.algorithm);
                Err(Error::option("algorithm", problem, remedy))
            }
            _ if self.prune == Some(Prune::ErrorBased) => {
                Err(Error::option("prune", "error-based pruning takes one target", remedy))
            }
            _ => Ok(()),
        }
    }
}
