//! Options checked against the data, with every default filled in.

use serde::Serialize;

use super::{Algorithm, Criterion, Direction, Mtry, Options, Size, Vote};
use crate::data::{Kind, NameIndex, Schema, Task};
use crate::error::{Error, Result, count_of};

/// The most trees in a forest.
const MOST_TREES: usize = 1_000_000;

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
    /// The most splits on a path.
    pub max_depth: Option<usize>,
    /// The most leaves in a tree.
    pub max_leaves: Option<usize>,
    /// The cost of a leaf in pruning.
    pub ccp_alpha: f64,
    /// Whether rows are drawn with replacement.
    pub replace: bool,
    /// Rows or groups drawn per tree.
    pub sample_size: Size,
    /// Each feature's constraint; empty if there is none at all.
    #[serde(skip)]
    pub(crate) monotone: Vec<Option<Direction>>,
}

impl Plan {
    pub(crate) fn new(options: &Options, schema: &Schema, rows: usize) -> Result<Self> {
        options.check()?;
        let (task, features) = (schema.task(), schema.features().len());
        let (criterion, mtry, min_leaf) = match task {
            Task::Classification => (Criterion::Gini, Mtry::Sqrt, 1),
            Task::Regression => (Criterion::SquaredError, Mtry::Count((features / 3).max(1)), 5),
        };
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
            algorithm: options.algorithm,
            criterion: options.criterion.unwrap_or(criterion),
            mtry: mtry.max(1),
            min_leaf,
            min_split: options.min_split.map_or(2, rows_of).max(min_leaf.saturating_mul(2)),
            min_leaf_weight: options.min_leaf_weight,
            min_gain: options.min_gain,
            max_depth: options.max_depth,
            max_leaves: options.max_leaves,
            ccp_alpha: options.ccp_alpha,
            replace: options.replace,
            sample_size: options.sample_size.unwrap_or(Size::Fraction(if options.replace {
                1.0
            } else {
                0.632
            })),
            monotone: monotone_features(options, schema)?,
        })
    }

    /// Whether a tree's node values or impurities cannot be worked out from its leaves.
    pub(crate) fn records_nodes(&self) -> bool {
        !self.monotone.is_empty()
            || matches!(self.criterion, Criterion::AbsoluteError | Criterion::Poisson)
    }
}

impl Options {
    /// Refuses options that no data could make valid.
    pub fn check(&self) -> Result<()> {
        let require = |is_valid: bool, name, problem: &str, remedy| match is_valid {
            true => Ok(()),
            false => Err(Error::option(name, problem, remedy)),
        };
        let is_size = |size, fewest, largest_share| match size {
            None => true,
            Some(Size::Count(count)) => count >= fewest,
            Some(Size::Fraction(fraction)) => fraction > 0.0 && fraction <= largest_share,
        };
        let out_of_range = "it is out of range";
        let count_or_share = "use a count of 1 or more, or a fraction above 0 and at most 1";
        let mtry = match self.mtry {
            Some(Mtry::Count(count)) => Some(Size::Count(count)),
            Some(Mtry::Fraction(fraction)) => Some(Size::Fraction(fraction)),
            _ => None,
        };
        require((1..=MOST_TREES).contains(&self.trees), "trees", out_of_range, "use 1 to 1000000")?;
        require(is_size(mtry, 1, 1.0), "mtry", out_of_range, count_or_share)?;
        require(is_size(self.min_leaf, 1, 1.0), "min_leaf", out_of_range, count_or_share)?;
        let remedy = "use a count of 2 or more, or a fraction above 0 and at most 1";
        require(is_size(self.min_split, 2, 1.0), "min_split", out_of_range, remedy)?;
        require(
            (0.0..=0.5).contains(&self.min_leaf_weight),
            "min_leaf_weight",
            out_of_range,
            "use 0 to 0.5",
        )?;
        require(
            (0.0..f64::INFINITY).contains(&self.min_gain),
            "min_gain",
            out_of_range,
            "use 0 or more",
        )?;
        require(
            (0.0..f64::INFINITY).contains(&self.ccp_alpha),
            "ccp_alpha",
            out_of_range,
            "use 0 or more",
        )?;
        require(self.max_depth != Some(0), "max_depth", out_of_range, "use 1 or more")?;
        require(
            self.max_leaves.is_none_or(|leaves| leaves >= 2),
            "max_leaves",
            out_of_range,
            "use 2 or more",
        )?;
        let remedy =
            "draw more than 0 and at most all of the rows; with `replace`, up to 100 times as many";
        require(
            is_size(self.sample_size, 1, if self.replace { 100.0 } else { 1.0 }),
            "sample_size",
            out_of_range,
            remedy,
        )?;
        self.implied_task().map_or(Ok(()), |task| self.check_task(task))
    }

    pub(crate) fn check_task(&self, task: Task) -> Result<()> {
        let misfit = match task {
            _ if self.criterion.is_some_and(|criterion| criterion.task() != task) => "criterion",
            Task::Regression if self.class_weight.is_some() => "class_weight",
            Task::Regression if self.vote == Vote::Majority => "vote",
            _ => return Ok(()),
        };
        Err(Error::option(
            misfit,
            format!("this value does not apply to {task}"),
            "remove it, or change `task`",
        ))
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
