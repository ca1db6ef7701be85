//! Out-of-bag scores that tuning does not flatter.

use super::Scored;
use crate::data::{Features, Table};
use crate::error::Result;
use crate::forest::{Forest, ForestBuilder};
use crate::predict::Scope;

pub(crate) const TUNING_FOLDS: usize = 5;

impl Forest {
    /// The fold of each row of the training table.
    pub(crate) fn tuning_folds(&self, table: &Table) -> Result<Vec<usize>> {
        let (features, workers) = (Features::bind(table, self.schema())?, self.start_workers(1)?);
        let training = self.recall_for_out_of_bag(table, &features, &workers)?;
        let (places, _) = training.sampler.deal(&training.truth.weights, None, self.options().seed);
        Ok(places.into_iter().map(|place| place as usize % TUNING_FOLDS).collect())
    }

    /// Scores the training rows. A tuned forest's settings were chosen to suit them, so each fold is
    /// predicted by a like forest with the settings that the other folds chose.
    pub(crate) fn score_out_of_bag(
        &self,
        table: &Table,
        times: Option<&[f64]>,
        most_brier_rows: usize,
    ) -> Result<Scored> {
        let Some(choices) = self.origin().tuning else {
            let predictions = (self.predict_in(table, Scope::OutOfBag)?, Scope::OutOfBag);
            return Scored::new(self, table, predictions, times, most_brier_rows);
        };
        let (folds, mut distinct) = (self.tuning_folds(table)?, choices.to_vec());
        distinct.sort_unstable();
        distinct.dedup();
        let like = |&(mtry, min_leaf): &(usize, usize)| {
            if (mtry, min_leaf) == (self.plan().mtry, self.plan().min_leaf) {
                return Ok(self.clone());
            }
            let builder = ForestBuilder::from(self.options().clone()).mtry(mtry).min_leaf(min_leaf);
            let forest = builder.runtime(self.runtime().clone()).fit_like(self, table)?;
            Ok(forest.with_runtime(self.runtime().clone()))
        };
        let part_of = |row: usize| distinct.partition_point(|&own| own < choices[folds[row]]);
        Scored::in_parts(
            table,
            (Scope::OutOfBag, times, most_brier_rows),
            distinct.iter().map(like),
            part_of,
        )
    }
}
