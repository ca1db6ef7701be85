//! Predictions beside the truth: what scores and diagnostics are both worked out from.

use super::{BrierGrid, Evaluation};
use crate::data::{Table, Truth};
use crate::error::{Error, Result};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::predict::{Predictions, Reading, Scope};

/// A row's curve costs far more than its risk, and so many rows give Brier scores to about 1%.
pub(crate) const MOST_BRIER_ROWS: usize = 5000;

pub(crate) struct Scored {
    pub predictions: Predictions,
    pub truth: Truth,
    /// For survival: a grid, and the chances of survival on it.
    pub curves: Option<(BrierGrid, Vec<f64>)>,
}

impl Scored {
    /// Curves are read at `times`, or at percentiles, for at most `most_curves` rows.
    pub fn new(
        forest: &Forest,
        table: &Table,
        (predictions, scope): (Predictions, Scope),
        times: Option<&[f64]>,
        most_curves: usize,
    ) -> Result<Self> {
        if times.is_some() && forest.schema().event().is_none() {
            return Err(Error::option("times", "only survival is scored at times", "remove it"));
        }
        let truth = forest.bind_truth(table)?;
        let curves = forest.schema().event().map(|_| {
            let grid = BrierGrid::new(forest.responses()?, &truth, times, most_curves)?;
            let own = forest.predict_survival_of(
                table,
                scope,
                Some(&grid.rows),
                &grid.times,
                Reading::Survival,
            )?;
            Ok((grid, own.readings))
        });
        Ok(Self { predictions, curves: curves.transpose()?, truth })
    }

    /// Each row is predicted by the one of some like forests that `part_of` names, if there is such.
    pub fn in_parts(
        table: &Table,
        (scope, times, most_brier_rows): (Scope, Option<&[f64]>, usize),
        parts: impl Iterator<Item = Result<Forest>>,
        part_of: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let (mut values, mut whole) = (Vec::new(), None::<Self>);
        for (part, forest) in parts.enumerate() {
            let (forest, is_own) = (forest?, |row: usize| part_of(row) == part);
            let predictions = forest.predict_in(table, scope)?;
            let width = forest.schema().width();
            if values.is_empty() {
                values = Memory::Result.zeroed([table.rows(), width])?;
                values.fill(f64::NAN);
            }
            for row in (0..table.rows()).filter(|&row| is_own(row)) {
                values[row * width..][..width].copy_from_slice(predictions.row(row));
            }
            let own = Self::new(&forest, table, (predictions, scope), times, most_brier_rows)?;
            let earlier = whole.as_mut().and_then(|whole| whole.curves.as_mut());
            if let Some(((grid, all), (_, own))) = earlier.zip(own.curves.as_ref()) {
                let cells = (0..all.len()).filter(|at| is_own(grid.rows[at / grid.times.len()]));
                cells.for_each(|at| all[at] = own[at]);
            }
            whole = whole.or(Some(own));
        }
        let whole = whole.expect("there is a part");
        Ok(Self { predictions: whole.predictions.with_values(values), ..whole })
    }

    /// Those with a prediction and a positive weight.
    pub fn rows(&self) -> Vec<usize> {
        let is_scored =
            |&row: &usize| self.truth.weights[row] > 0.0 && !self.predictions.row(row)[0].is_nan();
        (0..self.predictions.rows()).filter(is_scored).collect()
    }

    /// The scores, which must be of some row.
    pub fn evaluation_of_any(&self, forest: &Forest) -> Result<Evaluation> {
        let mut evaluation = Evaluation::new(forest, self);
        if evaluation.rows == 0 {
            return Err(Error::data(
                "there is no row with a target to score",
                "add rows, or fill in the target",
            ));
        }
        evaluation.warnings.extend(self.truth.warnings());
        Ok(evaluation)
    }
}
