//! Every option, its default and its check. Unchecked [`Options`] become a checked [`Plan`].

mod applicable;
mod check;
mod choices;
mod plan;

use std::sync::Arc;

pub(crate) use choices::spelled_by_name;
pub use choices::{
    Algorithm, ClassWeight, Cost, Criterion, Direction, LogBase, Mtry, Prune, Size, Vote,
};
pub use plan::Plan;
use serde::{Deserialize, Serialize};

use crate::data::Task;

/// How to grow a forest. `None` asks for the default, which may depend on the data.
///
/// [`ForestBuilder`](crate::ForestBuilder) has a setter for each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// How splits are chosen.
    pub algorithm: Algorithm,
    /// The defaults of a tree that stands alone; see [`Forest::single_tree`](crate::Forest::single_tree).
    pub single_tree: bool,
    /// By default it follows from the criterion, the class weights or the target column.
    pub task: Option<Task>,
    /// By default Gini impurity for classes, squared error for numbers, and log-rank for survival.
    pub criterion: Option<Criterion>,
    /// How many trees to grow; 500 by default.
    pub trees: usize,
    /// Fixes every random choice; 0 by default.
    pub seed: u64,
    /// Features drawn at each split; by default ⌊√p⌋ for classes, ⌊p/3⌋ for numbers and ⌈√p⌉
    /// for survival. Conditional forests draw ⌊√p⌋, but at least 5.
    pub mtry: Option<Mtry>,
    /// The fewest distinct rows in a leaf; by default 1 for classes, 5 for numbers and 15 for
    /// survival. For C4.5 (2) and conditional trees (7) it is in effective rows, repeats included.
    /// A split into levels needs two children of this size.
    pub min_leaf: Option<Size>,
    /// The fewest distinct rows in a node that is split; 2 by default, and for conditional trees 20
    /// effective rows.
    pub min_split: Option<Size>,
    /// The least share of a tree's total weight in a leaf, from 0 (the default) to 0.5.
    pub min_leaf_weight: f64,
    /// The least decrease in impurity for a split, times the node's share of the tree's weight.
    pub min_gain: f64,
    /// A conditional node is split only if a p-value is below this; by default 0.05 in a single
    /// tree, and 1 in a forest.
    pub alpha: Option<f64>,
    /// Whether that p-value is corrected for the number of tests; by default only in a single tree.
    pub correction: Option<bool>,
    /// A conditional node's children weigh at least this share of it, plus one; 0.01 by default.
    pub min_share: f64,
    /// The most splits on a path from the root.
    pub max_depth: Option<usize>,
    /// The most leaves in a tree. The splits with the largest gain are then made first.
    pub max_leaves: Option<usize>,
    /// Prunes each tree to the least sum of impurity, weighted by each leaf's share of the weight,
    /// plus this much per leaf. The default of 0 prunes nothing.
    pub ccp_alpha: f64,
    /// Keeps a subtree only if it removes more than this share of the root's errors per added leaf.
    pub cp: Option<f64>,
    /// Prunes each tree to the least C(T) plus this much per leaf, where C(T) sums N·H over leaves.
    pub leaf_cost: Option<f64>,
    /// By default error-based for a single C4.5 tree, and otherwise none.
    pub prune: Option<Prune>,
    /// The path among whose trees cross-validation chooses; errors by default.
    pub cost: Cost,
    /// For error-based pruning: the smaller, the more is pruned; 0.25 by default.
    pub confidence: f64,
    /// Whether error-based pruning may put a node's largest branch in its place, as by default.
    pub raising: bool,
    /// The parts into which cross-validation divides the rows; 10 by default.
    pub folds: usize,
    /// The share of the rows held out for reduced-error pruning; a third by default.
    pub holdout: f64,
    /// The unit of `leaf_cost`, and of the entropies in costs and steps; bits by default.
    pub log_base: LogBase,
    /// Whether a tree's rows are drawn with replacement (a bootstrap), as they are by default in
    /// any but a conditional forest.
    pub replace: Option<bool>,
    /// For each tree, how often each row is in its sample, in place of a draw.
    pub in_bag: Option<Arc<Vec<Vec<u32>>>>,
    /// Rows, or groups, drawn per tree; by default as many as there are with replacement, and
    /// 63.2% of them without.
    pub sample_size: Option<Size>,
    /// How the trees' answers are combined.
    pub vote: Vote,
    /// The column of row weights.
    pub weight: Option<String>,
    /// Whether a weight of 2 is two rows, as in party and Weka. By default only the ratios of
    /// weights matter, and limits and tests that count rows use the effective sample size.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub frequency_weights: bool,
    /// Multiplies each row's weight by a weight for its class.
    pub class_weight: Option<ClassWeight>,
    /// The column within whose values rows are drawn, in proportion.
    pub strata: Option<String>,
    /// The column whose values name groups of rows that are drawn whole.
    pub group: Option<String>,
    /// Features in which predictions may only rise or only fall. With two classes this is the
    /// probability of the second.
    pub monotone: Vec<(String, Direction)>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// The value of the event column that means an event. If the column has just one other value,
    /// that means censored.
    pub event_value: Option<String>,
    /// The values of the event column that mean censored. If the column has just one other value,
    /// that means the event.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub censored: Vec<String>,
    /// Whether the model keeps the training responses and each leaf's rows, as neighbour weights
    /// need. By default it does for survival, one numeric target, and conditional trees.
    pub keep_responses: Option<bool>,
    /// Leave out rows with a missing target, instead of refusing them.
    pub skip_missing_targets: bool,
    /// Accept a target with a single class, instead of refusing it.
    pub allow_one_class: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::Cart,
            single_tree: false,
            task: None,
            criterion: None,
            trees: 500,
            seed: 0,
            mtry: None,
            min_leaf: None,
            min_split: None,
            min_leaf_weight: 0.0,
            min_gain: 0.0,
            alpha: None,
            correction: None,
            min_share: 0.01,
            max_depth: None,
            max_leaves: None,
            ccp_alpha: 0.0,
            cp: None,
            leaf_cost: None,
            prune: None,
            cost: Cost::Errors,
            confidence: 0.25,
            raising: true,
            folds: 10,
            holdout: 1.0 / 3.0,
            log_base: LogBase::Two,
            replace: None,
            in_bag: None,
            sample_size: None,
            vote: Vote::Probability,
            weight: None,
            frequency_weights: false,
            class_weight: None,
            strata: None,
            group: None,
            monotone: Vec::new(),
            ignore: Vec::new(),
            event_value: None,
            censored: Vec::new(),
            keep_responses: None,
            skip_missing_targets: false,
            allow_one_class: false,
        }
    }
}

impl Options {
    /// The options of [`Forest::single_tree`](crate::Forest::single_tree).
    pub fn single_tree() -> Self {
        let sample_size = Some(Size::Fraction(1.0));
        Self { single_tree: true, trees: 1, replace: Some(false), sample_size, ..Self::default() }
    }

    /// The rule of pruning, with its default filled in.
    pub(crate) fn pruning_rule(&self) -> Prune {
        let is_c45_tree = self.algorithm == Algorithm::C45 && self.single_tree;
        let is_pruned = is_c45_tree && self.fixed_price().is_none();
        self.prune.unwrap_or(if is_pruned { Prune::ErrorBased } else { Prune::None })
    }

    /// Whether rows or classes have weights.
    pub fn has_weights(&self) -> bool {
        self.weight.is_some() || self.class_weight.is_some()
    }

    /// Whether growing or pruning has limits or tests that read a node's weight as its rows.
    pub fn counts_weight(&self) -> bool {
        self.algorithm.counts_weight() || self.prune == Some(Prune::ErrorBased)
    }

    pub(crate) fn replaces(&self) -> bool {
        self.replace.unwrap_or(self.algorithm != Algorithm::Conditional)
    }

    /// The prices of a leaf that were given, each with the cost that it is in the units of.
    fn fixed_prices(&self) -> impl Iterator<Item = (Cost, f64)> + use<> {
        let ccp_alpha = Some(self.ccp_alpha).filter(|&alpha| alpha > 0.0);
        [(Cost::Impurity, ccp_alpha), (Cost::Errors, self.cp), (Cost::Entropy, self.leaf_cost)]
            .into_iter()
            .filter_map(|(cost, price)| Some((cost, price?)))
    }

    /// Whichever of `ccp_alpha`, `cp` and `leaf_cost` is set, with its cost.
    pub fn fixed_price(&self) -> Option<(Cost, f64)> {
        self.fixed_prices().next()
    }

    /// The task, if the options settle it without a look at the target.
    pub fn implied_task(&self) -> Option<Task> {
        let is_about_classes = self.class_weight.is_some() || self.vote == Vote::Majority;
        self.task
            .or(self.criterion.map(Criterion::task))
            .or(is_about_classes.then_some(Task::Classification))
    }
}
