//! Out-of-bag scores.

use crate::data::{Codes, Features, Table};
use crate::error::{Result, Warning};
use crate::forest::{Calibration, Forest};
use crate::metrics::{Evaluation, MOST_BRIER_ROWS, Scored, Scores};
use crate::predict::{Predictions, Scope};

/// Out-of-bag results: an estimate of how the forest does on new rows, without holding any out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutOfBag {
    /// One per training row; NaN for a row that was in every tree's sample.
    pub predictions: Predictions,
    /// The scores of the other rows.
    pub evaluation: Evaluation,
    /// How many rows were in every tree's sample.
    pub never_out_of_bag: usize,
    /// [`Scores::error`] of the first target, using the first tree, the first two, and so on. For
    /// survival it is NaN except after 1, 2, 5, 10, 20, … trees and after the last.
    pub error_by_trees: Vec<f64>,
    calibration: Option<Calibration>,
}

impl OutOfBag {
    /// The scores for the first, and usually only, target.
    pub fn scores(&self) -> &Scores {
        self.evaluation.scores()
    }
}

impl Forest {
    /// Out-of-bag predictions and scores. `table` must be the training table, which is checked.
    pub fn out_of_bag(&self, table: &Table) -> Result<OutOfBag> {
        let (predictions, error_by_trees) = self.predict_out_of_bag(table)?;
        let never_out_of_bag =
            (0..table.rows()).filter(|&row| predictions.row(row)[0].is_nan()).count();
        let scored =
            Scored::new(self, table, (predictions, Scope::OutOfBag), None, MOST_BRIER_ROWS)?;
        let (evaluation, predictions) = (Evaluation::new(self, &scored), scored.predictions);
        let calibration = self.calibration_from(table, Some(&predictions))?;
        Ok(OutOfBag { predictions, evaluation, never_out_of_bag, error_by_trees, calibration })
    }

    /// The forest with what [intervals](Self::predict_intervals) and [class sets](Self::predict_sets)
    /// need of its own out-of-bag results. That is saved with it.
    #[must_use]
    pub fn calibrated(self, results: &OutOfBag) -> Self {
        self.with_calibration(results.calibration.clone())
    }

    /// A warning if these are the training rows, whose ordinary predictions flatter the forest.
    pub fn warn_of_training_rows(&self, table: &Table) -> Result<Option<Warning>> {
        if table.rows() != self.origin().table_rows() {
            return Ok(None);
        }
        let (features, workers) =
            (Features::bind(table, self.schema())?, self.start_workers(table.rows())?);
        Ok(self.warn_if_training(table.rows(), Codes::fingerprint_of(&features, &workers)?))
    }
}
