//! Importance, effects and the map, from few enough trees and rows to cost less than the fit.
//! The budgets count work and not time, so that a report is the same on every machine.

use super::{Assessment, Effect, EffectOptions, Importance, ImportanceOptions, Scaling};
use crate::data::{Features, Sheet, Task, spread_evenly};
use crate::error::Result;
use crate::forest::Forest;
use crate::predict::Scope;

/// Rows times trees that are permuted in about half a second.
const PERMUTED_WALKS: usize = 2_000_000;
const MOST_TREES: usize = 200;
const SAMPLED_CELLS: usize = 4_000_000;
const MOST_MAPPED_ROWS: usize = 1000;

/// A result, and how much of the model and the table it is from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sketch<T> {
    /// The result.
    pub found: T,
    /// How many trees took part: the first ones.
    pub trees: usize,
    /// How many rows did, taken evenly.
    pub rows: usize,
}

/// A proximity map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// Two axes.
    pub scaling: Scaling,
    /// For each point, the position of its class; or which third of the points it is in, from 0,
    /// by its number or its risk. `None` if that is not known.
    pub groups: Vec<Option<usize>>,
}

impl Assessment<'_> {
    fn first_trees(&self, most: usize) -> Forest {
        self.forest.select(0..most.clamp(1, self.forest.trees().len()))
    }

    /// Permutation importance, out of bag if the assessment is, and else on all rows.
    pub fn importance(&self) -> Result<Sketch<Importance>> {
        let (schema, rows) = (self.forest.schema(), self.table.rows());
        // Concordance is counted anew for each feature of a tree.
        let effort = if schema.task() == Task::Survival {
            schema.features().len().min(rows / 30) + 1
        } else {
            1
        };
        let effort = effort * if self.basis.scope() == Scope::AllTrees { 3 } else { 1 };
        let rounds = PERMUTED_WALKS / (rows * effort);
        let forest = self.first_trees(rounds.max(self.forest.trees().len() / (5 * effort)).max(5));
        let trees = forest.trees().len();
        let repeats = Some(rounds.clamp(2, 30).div_ceil(trees));
        let options = ImportanceOptions {
            scope: self.basis.scope(),
            repeats,
            ..ImportanceOptions::default()
        };
        Ok(Sketch { found: forest.importance(self.table, &options)?, trees, rows })
    }

    /// The effects of those of some features, by position, that have a value in the table.
    pub fn effects(&self, features: &[usize]) -> Result<Sketch<Vec<Effect>>> {
        let (forest, bound) =
            (self.first_trees(MOST_TREES), Features::bind(self.table, self.forest.schema())?);
        let cells = bound.columns.len().max(forest.schema().width());
        let options =
            EffectOptions { points: Some(14), rows: (SAMPLED_CELLS / 20 / cells).clamp(20, 200) };
        let found = forest.effects_of(&bound, features.iter().copied(), options)?;
        Ok(Sketch { found, trees: forest.trees().len(), rows: options.rows.min(bound.rows) })
    }

    /// `None` for one tree, or fewer than three rows.
    pub fn map(&self) -> Result<Option<Sketch<Map>>> {
        let (forest, schema) = (self.first_trees(MOST_TREES), self.forest.schema());
        let most = (SAMPLED_CELLS / schema.features().len()).clamp(50, MOST_MAPPED_ROWS);
        let rows = spread_evenly(self.scored.rows(), most);
        if forest.trees().len() == 1 || rows.len() < 3 {
            return Ok(None);
        }
        let sheet = Sheet::of_rows(&Features::bind(self.table, schema)?, schema.features(), &rows)?;
        let scaling = forest.proximity(&sheet.table()?, Scope::AllTrees)?.scaling(2)?;
        let value = |&row: &usize| match schema.task() {
            Task::Survival => self.scored.predictions.row(row)[0],
            _ => self.scored.truth.targets[0][row],
        };
        let values: Vec<f64> = rows.iter().map(value).collect();
        let group = |&value: &f64| match schema.task() {
            Task::Classification => (!value.is_nan()).then_some(value as usize),
            _ => Some(3 * values.iter().filter(|&&own| own < value).count() / values.len()),
        };
        let found = Map { scaling, groups: values.iter().map(group).collect() };
        Ok(Some(Sketch { found, trees: forest.trees().len(), rows: rows.len() }))
    }
}
