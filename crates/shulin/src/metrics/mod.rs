//! Scores of predictions, beside those of predicting without a model.

mod auc;
mod classes;
mod diagnostics;
mod numbers;
mod out_of_bag;
mod scored;
mod survival;

use std::fmt;

pub use auc::roc_auc;
pub use classes::{ClassScores, PerClass};
pub use diagnostics::{
    Bin, ClassDiagnostics, Cut, Diagnostics, NumberDiagnostics, RiskGroup, SurvivalDiagnostics,
};
pub use numbers::NumberScores;
pub(crate) use out_of_bag::TUNING_FOLDS;
pub(crate) use scored::{MOST_BRIER_ROWS, Scored};
use serde::Serialize;
pub(crate) use survival::BrierGrid;
pub use survival::SurvivalScores;

use crate::data::{Field, Table};
use crate::error::{Result, Warning, WarningKind};
use crate::forest::Forest;
use crate::predict::Scope;

/// How well one target was predicted. Rows count by their row weight, not by their class weight.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Scores {
    /// For classes.
    Classes(ClassScores),
    /// For numbers.
    Numbers(NumberScores),
    /// For survival.
    Survival(SurvivalScores),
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

    /// The share of wrong classes, the RMSE, or one less the concordance.
    pub fn error(&self) -> f64 {
        match self {
            Self::Classes(scores) => 1.0 - scores.accuracy,
            Self::Numbers(scores) => scores.rmse,
            Self::Survival(scores) => 1.0 - scores.concordance.unwrap_or(f64::NAN),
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
            Self::Survival(scores) => {
                vec![
                    ("concordance", scores.concordance),
                    ("integrated Brier score", scores.integrated_brier),
                ]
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
    /// The scores of always predicting the training data's class shares, mean or Kaplan-Meier curve.
    pub baseline: Vec<Scores>,
    /// What was noticed on the way.
    pub warnings: Vec<Warning>,
}

impl Evaluation {
    pub(crate) fn new(forest: &Forest, scored: &Scored) -> Self {
        let (rows, Scored { predictions, truth, curves }) = (scored.rows(), scored);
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
            let [scores, baseline] = match curves {
                Some((grid, survival)) => {
                    grid.scores(truth, predictions.values(), survival).map(Scores::Survival)
                }
                None => [
                    Scores::new(target, rows.iter().map(case)),
                    Scores::new(target, rows.iter().map(|row| Case { prediction, ..case(row) })),
                ],
            };
            if !rows.is_empty() && !scores.error().is_nan() && !scores.beats(&baseline) {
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
        self.evaluate_at(table, Scope::AllTrees, None)
    }

    /// As [`evaluate`](Self::evaluate) or [`out_of_bag`](Self::out_of_bag). For survival, the Brier
    /// scores are of every row, and at `times` if those are given.
    pub fn evaluate_at(
        &self,
        table: &Table,
        scope: Scope,
        times: Option<&[f64]>,
    ) -> Result<Evaluation> {
        let scored = match scope {
            Scope::OutOfBag => self.score_out_of_bag(table, times, usize::MAX)?,
            _ => Scored::new(self, table, (self.predict(table)?, scope), times, usize::MAX)?,
        };
        scored.evaluation_of_any(self)
    }
}
