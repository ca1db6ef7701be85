//! Setters for [`Options`], in the order of its fields.

use crate::data::Task;
use crate::options::{
    Algorithm, ClassWeight, Cost, Criterion, Direction, LogBase, Mtry, Options, Prune, Size, Vote,
};
use crate::runtime::Runtime;

/// Collects options, then [fits](Self::fit) a forest.
///
/// ```
/// use shulin::{Criterion, Forest, Mtry};
///
/// let bagging = Forest::builder().trees(200).mtry(Mtry::All).criterion(Criterion::Entropy);
/// let subsampled = Forest::builder().replace(false).sample_size(0.5).min_leaf(10).threads(2);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ForestBuilder {
    pub(crate) options: Options,
    pub(crate) runtime: Runtime,
    pub(super) first_tree: usize,
}

impl From<Options> for ForestBuilder {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}

macro_rules! setters {
    ($($name:ident: $type:ty => $value:expr;)*) => {$(
        #[doc = concat!("Sets [`Options::", stringify!($name), "`].")]
        pub fn $name(mut self, $name: $type) -> Self {
            self.options.$name = $value;
            self
        }
    )*};
}

impl ForestBuilder {
    setters! {
        algorithm: Algorithm => algorithm;
        task: Task => Some(task);
        criterion: Criterion => Some(criterion);
        trees: usize => trees;
        seed: u64 => seed;
        mtry: impl Into<Mtry> => Some(mtry.into());
        min_leaf: impl Into<Size> => Some(min_leaf.into());
        min_split: impl Into<Size> => Some(min_split.into());
        min_leaf_weight: f64 => min_leaf_weight;
        min_gain: f64 => min_gain;
        alpha: f64 => Some(alpha);
        correction: bool => Some(correction);
        min_share: f64 => min_share;
        max_depth: usize => Some(max_depth);
        max_leaves: usize => Some(max_leaves);
        ccp_alpha: f64 => ccp_alpha;
        cp: f64 => Some(cp);
        leaf_cost: f64 => Some(leaf_cost);
        prune: Prune => Some(prune);
        cost: Cost => cost;
        confidence: f64 => confidence;
        raising: bool => raising;
        folds: usize => folds;
        holdout: f64 => holdout;
        log_base: LogBase => log_base;
        replace: bool => Some(replace);
        sample_size: impl Into<Size> => Some(sample_size.into());
        vote: Vote => vote;
        weight: impl Into<String> => Some(weight.into());
        frequency_weights: bool => frequency_weights;
        class_weight: ClassWeight => Some(class_weight);
        strata: impl Into<String> => Some(strata.into());
        group: impl Into<String> => Some(group.into());
        event_value: impl Into<String> => Some(event_value.into());
        censored: impl IntoIterator<Item: Into<String>> => censored.into_iter().map(Into::into).collect();
        keep_responses: bool => Some(keep_responses);
        skip_missing_targets: bool => skip_missing_targets;
        allow_one_class: bool => allow_one_class;
    }

    /// Sets [`Options::in_bag`], and with it the number of trees.
    pub fn in_bag(mut self, counts: Vec<Vec<u32>>) -> Self {
        (self.options.trees, self.options.in_bag) = (counts.len(), Some(counts.into()));
        self
    }

    /// Adds to [`Options::monotone`].
    pub fn monotone(mut self, feature: impl Into<String>, direction: Direction) -> Self {
        self.options.monotone.push((feature.into(), direction));
        self
    }

    /// Adds to [`Options::ignore`].
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.options.ignore.push(column.into());
        self
    }

    /// Numbers the trees from `first_tree` on. A tree depends only on the data, the options and
    /// its number, so [merged](crate::Forest::merge) ranges equal the forest grown at once.
    pub fn first_tree(self, first_tree: usize) -> Self {
        Self { first_tree, ..self }
    }

    /// Uses at most this many threads; 0 means one per core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.runtime.threads = std::num::NonZeroUsize::new(threads);
        self
    }

    /// Sets threads, instructions and the progress handle at once.
    pub fn runtime(self, runtime: Runtime) -> Self {
        Self { runtime, ..self }
    }
}
