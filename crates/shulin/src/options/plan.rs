//! Options checked against the data, with every default filled in.

use serde::Serialize;

use super::{Algorithm, Criterion, Direction, Mtry, Options, Prune, Size};
use crate::data::{Kind, NameIndex, Schema, Task};
use crate::error::{Error, Result, count_of};

/// The settings that a forest was really grown with: its [`Options`], resolved for its data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// How splits are chosen.
    pub algorithm: Algorithm,
    /// The impurity that splits reduce.
    pub criterion: Criterion,
    /// Features drawn at each split.
    pub mtry: usize,
    /// The fewest distinct rows in a leaf.
    pub min_leaf: usize,
    /// The fewest distinct rows in a node that is split.
    pub min_split: usize,
    /// The least share of a tree's weight in a leaf.
    pub min_leaf_weight: f64,
    /// The least weighted decrease in impurity for a split.
    pub min_gain: f64,
    /// For conditional trees, the p-value below which a node is split.
    pub alpha: Option<f64>,
    /// Whether that is corrected for the number of tests.
    pub correction: bool,
    #[serde(skip)]
    pub(crate) min_share: f64,
    /// Whether the training responses are kept.
    pub keep_responses: bool,
    /// The most splits on a path.
    pub max_depth: Option<usize>,
    /// The most leaves in a tree.
    pub max_leaves: Option<usize>,
    /// The cost of a leaf in pruning.
    pub ccp_alpha: f64,
    /// How the size of each tree is chosen.
    pub prune: Prune,
    /// Whether rows are drawn with replacement.
    pub replace: bool,
    /// Rows or groups drawn per tree.
    pub sample_size: Size,
    /// Each feature's constraint; empty if there is none at all.
    #[serde(skip)]
    pub(crate) monotone: Vec<Option<Direction>>,
    /// As in [`Options`]. Such a tree is there to be read, which is worth a little time.
    #[serde(skip)]
    pub(crate) single_tree: bool,
}

impl Plan {
    pub(crate) fn new(options: &Options, schema: &Schema, rows: usize) -> Result<Self> {
        options.check_schema(schema)?;
        let (task, features) = (schema.task(), schema.features().len());
        let Options { algorithm, single_tree, .. } = *options;
        let is_tested = algorithm == Algorithm::Conditional;
        let (criterion, mtry, min_leaf) = match task {
            _ if algorithm.is_multiway() => (Criterion::Entropy, features.isqrt(), 1),
            Task::Classification => (Criterion::Gini, features.isqrt(), 1),
            Task::Regression => {
                (Criterion::SquaredError, features / 3, if single_tree { 1 } else { 5 })
            }
            Task::Survival => (Criterion::LogRank, (features - 1).isqrt() + 1, 15),
        };
        let (mtry, min_leaf, min_split) = match algorithm {
            Algorithm::C45 => (mtry, 2, 2),
            Algorithm::Conditional => (features.isqrt().max(5).min(features), 7, 20),
            _ => (mtry, min_leaf, 2),
        };
        let mtry = if single_tree { Mtry::All } else { Mtry::Count(mtry) };

        let has_use_for_responses =
            (is_tested || task != Task::Classification) && schema.targets().len() == 1;
        let mtry = match options.mtry.unwrap_or(mtry) {
            Mtry::Sqrt => features.isqrt(),
            Mtry::Log2 => features.ilog2() as usize,
            Mtry::All => features,
            Mtry::Count(count) => count,
            Mtry::Fraction(fraction) => (fraction * features as f64) as usize,
        };
        if mtry > features {
            let problem =
                format!("it is {mtry}, but the data has {}", count_of(features, "feature"));
            return Err(Error::option("mtry", problem, "lower it, or set it to all"));
        }
        let rows_of = |size| match size {
            Size::Count(count) => count,
            Size::Fraction(fraction) => (fraction * rows as f64).ceil() as usize,
        };
        let min_leaf = options.min_leaf.map_or(min_leaf, rows_of).max(1);
        Ok(Self {
            algorithm,
            single_tree,
            prune: options.pruning_rule(),
            criterion: options.criterion.unwrap_or(criterion),
            mtry: mtry.max(1),
            min_leaf,
            min_split: options.min_split.map_or(min_split, rows_of).max(min_leaf.saturating_mul(2)),
            min_leaf_weight: options.min_leaf_weight,
            min_gain: options.min_gain,
            alpha: is_tested.then(|| options.alpha.unwrap_or(if single_tree { 0.05 } else { 1.0 })),
            correction: is_tested && options.correction.unwrap_or(single_tree),
            min_share: options.min_share,
            keep_responses: options
                .keep_responses
                .unwrap_or(has_use_for_responses && options.can_keep_responses()),
            max_depth: options.max_depth,
            max_leaves: options.max_leaves,
            ccp_alpha: options.ccp_alpha,
            replace: options.replaces(),
            sample_size: options.sample_size.unwrap_or(Size::Fraction(if options.replaces() {
                1.0
            } else {
                0.632
            })),
            monotone: monotone_features(options, schema)?,
        })
    }

    /// Up to this many levels in a node, every subset is tried where an order would not be exact.
    pub(crate) fn most_levels_for_subsets(&self) -> usize {
        if self.single_tree { 12 } else { 8 }
    }

    /// Up to this many levels, a split may name those that its node has no rows of. With more, they
    /// are lumped together, so that a tree is never far larger than its data.
    pub(crate) fn most_levels_all_named(&self) -> usize {
        if self.single_tree { 256 } else { 64 }
    }

    /// Whether a midpoint such as 4.949999999999999 becomes the 4.95 that a reader expects, and
    /// that C4.5 must find among the values.
    #[inline]
    pub(crate) fn tidies_thresholds(&self) -> bool {
        self.single_tree || self.algorithm == Algorithm::C45
    }

    /// Whether a feature of this kind is split by its levels, and not by a threshold.
    #[inline]
    pub(crate) fn splits_levels(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Nominal(_) => true,
            Kind::Ordered(_) => self.algorithm.is_multiway(),
            Kind::Numeric | Kind::Time => false,
        }
    }

    /// Whether a tree's node values or impurities cannot be worked out from its leaves.
    pub(crate) fn records_nodes(&self) -> bool {
        !self.monotone.is_empty()
            || matches!(self.criterion, Criterion::AbsoluteError | Criterion::Poisson)
    }
}

fn monotone_features(options: &Options, schema: &Schema) -> Result<Vec<Option<Direction>>> {
    if options.monotone.is_empty() {
        return Ok(Vec::new());
    }
    let refuse = |problem: String, remedy| Err(Error::option("monotone", problem, remedy));
    if schema.targets().len() > 1 || schema.width() > 2 {
        return refuse(
            "it needs one target, of numbers or of two classes".into(),
            "remove the constraints",
        );
    }
    let names =
        NameIndex::new(schema.features().iter().map(|field| field.name.as_str().into()).collect());
    let mut directions = vec![None; schema.features().len()];
    for (name, direction) in &options.monotone {
        let feature = names.require(name)?;
        if let Kind::Nominal(_) = schema.features()[feature].kind {
            return refuse(
                format!("column {name:?} is nominal"),
                "give its levels an order, or remove the constraint",
            );
        }
        if directions[feature].replace(*direction).is_some() {
            return refuse(format!("column {name:?} is constrained twice"), "name it once");
        }
    }
    Ok(directions)
}
