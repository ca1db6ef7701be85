//! The flags for growing, sampling and pruning, and their translation into options.

use std::path::PathBuf;

use clap::Args;
use shulin::{
    ClassWeight, Cost, Criterion, Direction, LogBase, Mtry, Options, Prune, Size, Task, Vote,
};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Growing {
    /// classification or regression [default: inferred from the target]
    #[arg(long, value_name = "NAME")]
    task: Option<Task>,
    /// gini or entropy; squared-error, absolute-error or poisson [default: gini, squared-error]
    #[arg(long, value_name = "NAME")]
    criterion: Option<Criterion>,
    /// Features drawn per split: a count, a fraction, sqrt, log2 or all [default: sqrt, but a third for numbers and at least 5 for conditional; all in a single tree]
    #[arg(long, value_name = "N|all")]
    mtry: Option<Mtry>,
    /// The fewest distinct rows in a leaf, or a fraction of all [default: 1; 5 in a forest for numbers; 15 for survival; 2 for c45; 7 for conditional]
    #[arg(long, value_name = "N")]
    min_leaf: Option<Size>,
    /// The fewest distinct rows in a node that is split, or a fraction of all [default: 2; 20 for conditional]
    #[arg(long, value_name = "N")]
    min_split: Option<Size>,
    /// The least share of a tree's weight in a leaf
    #[arg(long, value_name = "SHARE", default_value_t = Options::default().min_leaf_weight)]
    min_leaf_weight: f64,
    /// The least decrease in impurity for a split, weighted by the node's share of the rows
    #[arg(long, value_name = "GAIN", default_value_t = Options::default().min_gain)]
    min_gain: f64,
    /// A conditional node is split only if a p-value is below this [default: 0.05; 1 in a forest]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,
    /// Whether that p-value is corrected for the number of tests [default: true; false in a forest]
    #[arg(long, value_name = "true|false")]
    correction: Option<bool>,
    /// A conditional node's children have at least this share of its rows, plus one [default: 0.01]
    #[arg(long, value_name = "SHARE")]
    min_share: Option<f64>,
    /// Whether the model holds the training responses, as neighbour weights need [default: true for survival, numbers and conditional trees]
    #[arg(long, value_name = "true|false")]
    keep_responses: Option<bool>,
    /// The most splits on a path from the root
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most leaves in a tree; the best splits are made first
    #[arg(long, value_name = "N")]
    max_leaves: Option<usize>,
    /// A column of row weights; only their ratios matter
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// The weights are counts: a weight of 2 is two rows in limits and tests, as in party and Weka
    #[arg(long)]
    frequency_weights: bool,
    /// balanced, balanced-per-tree, or weights such as yes=3,no=1
    #[arg(long, value_name = "WEIGHTS")]
    class_weight: Option<ClassWeight>,
    /// Keep rows that share a value of this column together, in samples and in folds
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// Keep predictions monotone in a feature: COL=increasing or COL=decreasing; may be repeated
    #[arg(long, value_name = "COL=WAY", value_parser = parse_constraint)]
    monotone: Vec<(String, Direction)>,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
}

#[derive(Args)]
pub struct Sampling {
    /// How many trees to grow
    #[arg(long, value_name = "N", default_value_t = Options::default().trees)]
    trees: usize,
    /// The share of rows drawn for each tree [default: 1, or 0.632 with --no-replace]
    #[arg(long, value_name = "SHARE")]
    sample_fraction: Option<f64>,
    /// Draw rows with replacement: a bootstrap [default, except for conditional]
    #[arg(long, overrides_with = "no_replace")]
    replace: bool,
    /// Draw rows without replacement
    #[arg(long)]
    no_replace: bool,
    /// A CSV file with a header line and a column for each tree, giving how often each row is in its sample
    #[arg(long, value_name = "FILE", conflicts_with_all = ["trees", "sample_fraction", "replace", "no_replace"])]
    pub in_bag: Option<PathBuf>,
    /// probability to average the leaves' class shares, or majority to count the trees' votes
    #[arg(long, value_name = "RULE", default_value_t = Options::default().vote)]
    vote: Vote,
    /// Draw rows within each value of this column, in proportion; it may be the target
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
}

#[derive(Args)]
pub struct Pruning {
    /// none; error-based; cv for the least cross-validated error; 1se for the smallest tree within one standard error of that; or reduced-error [default: error-based for a single c45 tree without a price per leaf, else none]
    #[arg(long, value_name = "RULE")]
    pub prune: Option<Prune>,
    /// Charge this much impurity per leaf, as scikit-learn does
    #[arg(long, value_name = "ALPHA", default_value_t = Options::default().ccp_alpha)]
    ccp_alpha: f64,
    /// Charge this share of the root's errors per leaf, as rpart does
    #[arg(long, value_name = "SHARE")]
    cp: Option<f64>,
    /// Prune to the least C(T) + ALPHA * leaves, where C(T) sums rows * entropy over the leaves
    #[arg(long, value_name = "ALPHA")]
    leaf_cost: Option<f64>,
    /// The path that cv and 1se choose from, or that is shown: errors, impurity or entropy [default: errors]
    #[arg(long, value_name = "COST")]
    pub cost: Option<Cost>,
    /// For error-based pruning; the smaller, the more is pruned [default: 0.25]
    #[arg(long, value_name = "CF")]
    confidence: Option<f64>,
    /// In error-based pruning, never put a node's largest branch in its place
    #[arg(id = "raising", long = "no-raising")]
    no_raising: bool,
    /// The folds of cross-validation [default: 10]
    #[arg(long, value_name = "N")]
    folds: Option<usize>,
    /// The share of the rows that reduced-error pruning holds out [default: a third]
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,
    /// Entropies in bits or in nats [default: 2]
    #[arg(long, value_name = "2|e")]
    log_base: Option<LogBase>,
}

/// Copies the flags that were given over their options' defaults, and notes their names.
macro_rules! copy_given {
    ($flags:ident => $options:ident, $given:ident: $($field:ident),*) => {$(
        if let Some(value) = $flags.$field {
            $options.$field = value.into();
            $given.push(stringify!($field));
        }
    )*};
}

impl Growing {
    /// Adds to `given` the names of the options that were given and that not every model reads.
    pub fn apply(self, options: &mut Options, given: &mut Vec<&'static str>) {
        copy!(self => options: task, mtry, min_leaf, min_split, min_leaf_weight, min_gain);
        copy!(self => options: max_depth, max_leaves, weight, class_weight, group, monotone, seed);
        copy!(self => options: keep_responses, frequency_weights);
        copy_given!(self => options, given: criterion, alpha, correction, min_share);
        given.extend(self.frequency_weights.then_some("frequency_weights"));
        options.skip_missing_targets = true;
    }
}

impl Sampling {
    pub fn apply(self, options: &mut Options) {
        copy!(self => options: trees, vote, strata);
        options.sample_size = self.sample_fraction.map(Size::Fraction);
        options.replace = (self.replace || self.no_replace).then_some(self.replace);
    }
}

impl Pruning {
    /// As [`Growing::apply`].
    pub fn apply(self, options: &mut Options, given: &mut Vec<&'static str>) {
        copy!(self => options: prune, ccp_alpha, cp, leaf_cost);
        copy_given!(self => options, given: cost, confidence, folds, holdout, log_base);
        options.raising = !self.no_raising;
        given.extend(self.no_raising.then_some("raising"));
    }
}

fn parse_constraint(text: &str) -> Result<(String, Direction), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, direction)| Some((name.into(), direction.parse().ok()?)));
    parsed.ok_or("expected COL=increasing or COL=decreasing")
}
