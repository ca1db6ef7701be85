//! The values that options take, and their spelling as text.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::Task;

/// How splits are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Algorithm {
    /// The best two-way split of the drawn features.
    Cart,
    /// Extremely randomised trees: the best of one random split per drawn feature.
    Extra,
    /// The largest information gain, with a child for each level of a feature that has levels.
    Id3,
    /// C4.5: as ID3, but by gain ratio, and rows without a value are shared among the children.
    #[serde(alias = "c4.5")]
    C45,
    /// Conditional inference: the feature by a permutation test, and only then its cut.
    Conditional,
}

impl Algorithm {
    /// Its name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::Cart => "CART",
            Self::Extra => "extra trees",
            Self::Id3 => "ID3",
            Self::C45 => "C4.5",
            Self::Conditional => "conditional",
        }
    }

    /// Whether it takes only one target, of classes, and gives each level a child.
    pub fn is_multiway(self) -> bool {
        matches!(self, Self::Id3 | Self::C45)
    }

    /// Whether its limits and tests take a weight of 2 for two rows.
    pub(crate) fn counts_weight(self) -> bool {
        matches!(self, Self::C45 | Self::Conditional)
    }

    pub(crate) fn shares_gaps(self) -> bool {
        self == Self::C45
    }
}

/// A way of cutting a grown tree back that finds the size by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Prune {
    /// Leave the tree as it grew.
    None,
    /// C4.5's rule: compare pessimistic estimates of the errors on new rows.
    ErrorBased,
    /// The tree of the cost-complexity path with the least cross-validated error.
    Cv,
    /// The smallest tree of the path within one standard error of that.
    #[serde(rename = "1se")]
    OneSe,
    /// Hold rows out of growing, and remove the splits that do not help them.
    ReducedError,
}

/// What cost-complexity pruning charges for a leaf's rows, and so the unit of α.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cost {
    /// The impurity times the leaf's share of the weight; α is `ccp_alpha`, as in scikit-learn.
    Impurity,
    /// The wrong classes, or for numbers the summed impurity, over the root's; α is `cp`, as in rpart.
    Errors,
    /// N·H: the weight times the entropy, or for numbers times the impurity; α is `leaf_cost`.
    Entropy,
}

/// The base of the logarithms in entropies that are shown or given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogBase {
    /// Bits.
    #[serde(rename = "2")]
    Two,
    /// Nats.
    #[serde(rename = "e")]
    E,
}

impl LogBase {
    /// One bit, in this unit.
    pub fn bit(self) -> f64 {
        if self == Self::Two { 1.0 } else { std::f64::consts::LN_2 }
    }

    /// `bits` or `nats`.
    pub fn unit(self) -> &'static str {
        if self == Self::Two { "bits" } else { "nats" }
    }
}

/// The impurity that splits reduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// 1 − Σ p².
    Gini,
    /// −Σ p log₂ p.
    Entropy,
    /// The mean squared distance from the mean.
    SquaredError,
    /// The mean distance from the median, which leaves then predict.
    AbsoluteError,
    /// Half the mean Poisson deviance, for counts and other targets that are never negative.
    Poisson,
    /// The log-rank statistic, for survival.
    LogRank,
}

impl Criterion {
    /// The task that it applies to.
    pub fn task(self) -> Task {
        match self {
            Self::Gini | Self::Entropy => Task::Classification,
            Self::SquaredError | Self::AbsoluteError | Self::Poisson => Task::Regression,
            Self::LogRank => Task::Survival,
        }
    }
}

/// How the trees' answers about classes are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vote {
    /// Average the class shares of the leaves.
    Probability,
    /// Count each tree's most likely class.
    Majority,
}

/// The way that predictions may move as a feature rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Never down.
    Increasing,
    /// Never up.
    Decreasing,
}

/// Weights for classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    /// Gives every class the same total weight.
    Balanced,
    /// Gives every class the same total weight within each tree's sample.
    BalancedPerTree,
    /// For each target, weights by class name. A class that is not named has weight 1.
    Given(Vec<Vec<(String, f64)>>),
}

/// A number of rows: as such, or as a share of the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Size {
    /// This many.
    Count(usize),
    /// This share.
    Fraction(f64),
}

/// How many of the p features are drawn at each split. It is never less than one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mtry {
    /// ⌊√p⌋.
    Sqrt,
    /// ⌊log₂ p⌋.
    Log2,
    /// All of them: plain bagging.
    All,
    /// This many.
    #[serde(untagged)]
    Count(usize),
    /// This share of them, rounded down.
    #[serde(untagged)]
    Fraction(f64),
}

macro_rules! counts_and_fractions {
    ($($choice:ty),*) => {$(
        impl From<usize> for $choice {
            fn from(count: usize) -> Self {
                Self::Count(count)
            }
        }

        impl From<f64> for $choice {
            fn from(fraction: f64) -> Self {
                Self::Fraction(fraction)
            }
        }
    )*};
}

counts_and_fractions!(Size, Mtry);

/// Reads and writes a choice by its serde name, with `-` accepted for `_`.
macro_rules! spelled_by_name {
    ($($choice:ty),*) => {$(
        impl std::str::FromStr for $choice {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                let name = text.to_lowercase().replace('-', "_");
                Self::deserialize(serde::de::value::StrDeserializer::new(&name))
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

pub(crate) use spelled_by_name;

spelled_by_name!(Algorithm, Criterion, Vote, Direction, Task, Prune, Cost, LogBase);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text.parse().map(Self::Count);
        count
            .or_else(|_| text.parse().map(Self::Fraction))
            .map_err(|_| "expected a count, or a fraction such as 0.01")
    }
}

impl FromStr for Mtry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("sqrt", _) => Ok(Self::Sqrt),
            ("log2", _) => Ok(Self::Log2),
            ("all", _) => Ok(Self::All),
            (_, Ok(Size::Count(count))) => Ok(Self::Count(count)),
            (_, Ok(Size::Fraction(fraction))) => Ok(Self::Fraction(fraction)),
            _ => Err("expected a count, a fraction such as 0.5, or one of sqrt, log2 and all"),
        }
    }
}

impl FromStr for ClassWeight {
    type Err = &'static str;

    /// `balanced`, `balanced-per-tree`, or `CLASS=WEIGHT` pairs between commas.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = |pair: &str| {
            let (class, weight) = pair.rsplit_once('=')?;
            Some((class.trim().to_owned(), weight.trim().parse().ok()?))
        };
        match text.replace('-', "_").as_str() {
            "balanced" => Ok(Self::Balanced),
            "balanced_per_tree" => Ok(Self::BalancedPerTree),
            _ => match text.split(',').map(pair).collect() {
                Some(pairs) => Ok(Self::Given(vec![pairs])),
                None => Err("expected balanced, balanced-per-tree, or weights such as yes=3,no=1"),
            },
        }
    }
}
