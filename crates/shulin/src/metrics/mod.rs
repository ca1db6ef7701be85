//! Scores of predictions, beside those of predicting without a model.

mod auc;
mod classes;
mod numbers;

use std::fmt;

pub use auc::roc_auc;
pub use classes::{ClassScores, PerClass};
pub use numbers::NumberScores;
use serde::Serialize;

use crate::data::{Field, Table, Truth};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::forest::Forest;
use crate::predict::Predictions;

/// How well one target was predicted. Rows count by their row weight, not by their class weight.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Scores {
    /// For classes.
    Classes(ClassScores),
    /// For numbers.
    Numbers(NumberScores),
}

/// A row that is scored.
#[derive(Clone, Copy)]
struct Case<'p> {
    /// The number, or the class's position; NaN for a class that the model does not have.
    truth: f64,
    weight: f64,
    prediction: &'p [f64],
}

impl Scores {
    fn new<'p>(target: &Field, cases: impl Iterator<Item = Case<'p>> + Clone) -> Self {
        match target.kind.levels() {
            Some(classes) => Self::Classes(ClassScores::new(classes, cases)),
            None => Self::Numbers(NumberScores::new(cases)),
        }
    }

    /// The share of wrong classes, or the RMSE.
    pub fn error(&self) -> f64 {
        match self {
            Self::Classes(scores) => 1.0 - scores.accuracy,
            Self::Numbers(scores) => scores.rmse,
        }
    }

    /// The overall scores by name. One that is not defined for these rows is `None`.
    pub fn headline(&self) -> Vec<(&'static str, Option<f64>)> {
        match self {
            Self::Classes(scores) => vec![
                ("accuracy", Some(scores.accuracy)),
                ("log loss", Some(scores.log_loss)),
                ("Brier score", Some(scores.brier)),
                ("ROC AUC", scores.auc),
                ("Gini coefficient", scores.gini),
            ],
            Self::Numbers(scores) => {
                vec![("RMSE", Some(scores.rmse)), ("MAE", Some(scores.mae)), ("R²", scores.r2)]
            }
        }
    }

    fn beats(&self, baseline: &Self) -> bool {
        // With a rare class, a useful forest may still never predict it.
        let ranks_well = matches!((self, baseline), (Self::Classes(own), Self::Classes(other)) if own.brier < other.brier);
        self.error() < baseline.error() || ranks_well
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scores = self
            .headline()
            .into_iter()
            .filter_map(|(name, score)| Some(format!("{name} {:.4}", score?)));
        write!(f, "{}", scores.collect::<Vec<_>>().join(", "))
    }
}

/// A forest's scores on a table, and the baseline's on the same rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many rows were scored.
    pub rows: usize,
    /// The forest's scores, per target.
    pub forest: Vec<Scores>,
    /// The scores of always predicting the training data's class shares or mean.
    pub baseline: Vec<Scores>,
    /// What was noticed on the way.
    pub warnings: Vec<Warning>,
}

impl Evaluation {
    /// Scores the rows that have a prediction and a positive weight.
    pub(crate) fn new(forest: &Forest, predictions: &Predictions, truth: &Truth) -> Self {
        let rows: Vec<usize> = (0..predictions.rows())
            .filter(|&row| truth.weights[row] > 0.0 && !predictions.row(row)[0].is_nan())
            .collect();
        let mut evaluation = Self {
            rows: rows.len(),
            forest: Vec::new(),
            baseline: Vec::new(),
            warnings: predictions.warnings.clone(),
        };
        let schema = forest.schema();
        for ((target, span), truths) in
            schema.targets().iter().zip(schema.spans()).zip(&truth.targets)
        {
            let case = |&row: &usize| Case {
                truth: truths[row],
                weight: truth.weights[row],
                prediction: &predictions.row(row)[span.clone()],
            };
            let prediction = &forest.origin().baseline[span.clone()];
            let scores = Scores::new(target, rows.iter().map(case));
            let baseline =
                Scores::new(target, rows.iter().map(|row| Case { prediction, ..case(row) }));
            if !rows.is_empty() && !scores.beats(&baseline) {
                let message = format!(
                    "the model predicts {:?} no better than ignoring every feature",
                    target.name
                );
                evaluation.warnings.push(Warning::new(
                    WarningKind::NoBetterThanBaseline,
                    message,
                    "",
                ));
            }
            evaluation.forest.push(scores);
            evaluation.baseline.push(baseline);
        }
        evaluation
    }

    /// The forest's scores for its first, and usually only, target.
    pub fn scores(&self) -> &Scores {
        &self.forest[0]
    }
}

impl Forest {
    /// Scores predictions for a table that has the target. Rows are weighted if it also has the
    /// weight column of training. For the training table, use [`out_of_bag`](Self::out_of_bag).
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let truth = self.bind_truth(table)?;
        let mut evaluation = Evaluation::new(self, &self.predict(table)?, &truth);
        if evaluation.rows == 0 {
            return Err(Error::data(
                "there is no row with a target to score",
                "add rows, or fill in the target",
            ));
        }
        evaluation.warnings.extend(truth.warnings());
        Ok(evaluation)
    }
}
