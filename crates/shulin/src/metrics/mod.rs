//! Scores of predictions, beside those of predicting without a model.

mod auc;
mod classes;
mod numbers;
mod survival;

use std::fmt;

pub use auc::roc_auc;
pub use classes::{ClassScores, PerClass};
pub use numbers::NumberScores;
use serde::Serialize;
pub(crate) use survival::BrierGrid;
pub use survival::SurvivalScores;

use crate::data::{Field, Table, Truth};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::forest::Forest;
use crate::predict::{Predictions, Reading, Scope};

/// A row's curve costs far more than its risk, and so many rows give Brier scores to about 1%.
pub(crate) const MOST_BRIER_ROWS: usize = 5000;

/// A grid, and the chances of survival on it.
pub(crate) type GridCurves = (BrierGrid, Vec<f64>);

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
    /// Scores the rows that have a prediction and a positive weight. For survival, `curves` has
    /// the chances of survival on a grid.
    pub(crate) fn new(
        forest: &Forest,
        predictions: &Predictions,
        truth: &Truth,
        curves: Option<GridCurves>,
    ) -> Self {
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
            let [scores, baseline] = match &curves {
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
        if times.is_some() && self.schema().event().is_none() {
            return Err(Error::option("times", "only survival is scored at times", "remove it"));
        }
        let predictions = self.predict_in(table, scope)?;
        let truth = self.bind_truth(table)?;
        let curves = self.curves_on_grid(table, &truth, scope, times, usize::MAX)?;
        let mut evaluation = Evaluation::new(self, &predictions, &truth, curves);
        if evaluation.rows == 0 {
            return Err(Error::data(
                "there is no row with a target to score",
                "add rows, or fill in the target",
            ));
        }
        evaluation.warnings.extend(truth.warnings());
        Ok(evaluation)
    }

    /// Scores each row by the one of some forests, which are like this one, that `part_of` names.
    pub(crate) fn evaluate_in_parts(
        &self,
        table: &Table,
        scope: Scope,
        parts: impl Iterator<Item = Result<Self>>,
        part_of: impl Fn(usize) -> usize,
    ) -> Result<Evaluation> {
        let (truth, width) = (self.bind_truth(table)?, self.schema().width());
        let (mut values, mut curves) = (vec![f64::NAN; table.rows() * width], None::<GridCurves>);
        for (part, forest) in parts.enumerate() {
            let forest = forest?;
            let predictions = forest.predict_in(table, scope)?;
            for row in (0..table.rows()).filter(|&row| part_of(row) == part) {
                values[row * width..][..width].copy_from_slice(predictions.row(row));
            }
            let own = forest.curves_on_grid(table, &truth, scope, None, MOST_BRIER_ROWS)?;
            if let Some(((grid, all), (_, own))) = curves.as_mut().zip(own.as_ref()) {
                let is_own = |at: &usize| part_of(grid.rows[at / grid.times.len()]) == part;
                (0..all.len()).filter(is_own).for_each(|at| all[at] = own[at]);
            }
            curves = curves.or(own);
        }
        Ok(Evaluation::new(
            self,
            &Predictions::new(self.schema.clone(), values, Vec::new()),
            &truth,
            curves,
        ))
    }

    /// `None` unless the task is survival.
    pub(crate) fn curves_on_grid(
        &self,
        table: &Table,
        truth: &Truth,
        scope: Scope,
        times: Option<&[f64]>,
        most_rows: usize,
    ) -> Result<Option<GridCurves>> {
        let curves = self.schema().event().map(|_| {
            let grid = BrierGrid::new(self.responses()?, truth, times, most_rows)?;
            let own = self.predict_survival_of(
                table,
                scope,
                Some(&grid.rows),
                &grid.times,
                Reading::Survival,
            )?;
            Ok((grid, own.readings))
        });
        curves.transpose()
    }
}
