//! How good a model is, judged on a table in the fairest way that the two allow.

use crate::data::{Table, Task};
use crate::error::{Result, Warning, WarningKind};
use crate::forest::{Forest, ForestBuilder};
use crate::metrics::{
    ClassDiagnostics, Diagnostics, Evaluation, MOST_BRIER_ROWS, NumberDiagnostics, Scored,
    SurvivalDiagnostics,
};
use crate::options::Size;
use crate::predict::Scope;

/// Up to this many cells, growing a tree for every fold takes no time worth saving.
const MOST_CELLS_IN_ALL_FOLDS: usize = 500_000;

/// What an [`Assessment`]'s predictions are. None is by a tree that saw the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The table is not the training table, so its rows are taken as new.
    NewRows,
    /// Each training row is predicted by the trees that did not see it.
    OutOfBag,
    /// Every tree saw every row. These are out of bag in a like forest whose trees saw 63.2%.
    LikeForest,
    /// A single tree's rows are predicted by trees grown without their fold.
    CrossValidation,
    /// As that, for only the first fold of a large table.
    OneFold,
}

/// Honest scores and diagnostics, and the start of a look inside the model.
pub struct Assessment<'a> {
    /// What was scored.
    pub basis: Basis,
    /// The scores. Its warnings include those of columns that give the target away.
    pub evaluation: Evaluation,
    /// As [`OutOfBag::error_by_trees`](crate::OutOfBag::error_by_trees); empty unless out of bag.
    pub error_by_trees: Vec<f64>,
    /// The first target in detail.
    pub diagnostics: Diagnostics,
    /// The forest whose predictions were scored, or the single tree.
    pub(super) forest: Forest,
    pub(super) table: &'a Table<'a>,
    pub(super) scored: Scored,
}

impl Forest {
    /// Assesses the model on its training table, or on new rows with their target. For survival,
    /// `times` are those at which calibration is checked.
    ///
    /// ```
    /// use shulin::{Basis, Forest, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/iris.csv")?;
    /// let tree = Forest::single_tree().fit(&table, Target::column("Species"))?;
    /// let assessment = tree.assess(&table, None)?;
    /// assert_eq!(assessment.basis, Basis::CrossValidation);
    /// assert!(assessment.evaluation.scores().error() > tree.evaluate(&table)?.scores().error());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn assess<'a>(
        &self,
        table: &'a Table<'a>,
        times: Option<&[f64]>,
    ) -> Result<Assessment<'a>> {
        self.check_supervised()?;
        let (basis, forest) = self.choose_basis(table)?;
        let mut error_by_trees = Vec::new();
        let mut score = |times| {
            let predictions = match basis {
                Basis::CrossValidation => {
                    return forest.score_across_folds(table, times, usize::MAX);
                }
                Basis::OneFold => return forest.score_across_folds(table, times, 1),
                Basis::NewRows => (forest.predict(table)?, Scope::AllTrees),
                Basis::OutOfBag | Basis::LikeForest => {
                    let predictions;
                    (predictions, error_by_trees) = forest.predict_out_of_bag(table)?;
                    if forest.origin().tuning.is_some() {
                        return forest.score_out_of_bag(table, times, MOST_BRIER_ROWS);
                    }
                    (predictions, Scope::OutOfBag)
                }
            };
            Scored::new(&forest, table, predictions, times, MOST_BRIER_ROWS)
        };
        let (at_times, scored) = (times.map(|_| score(times)).transpose()?, score(None)?);
        let mut evaluation = scored.evaluation_of_any(&forest)?;
        evaluation.warnings.extend(self.warn_of_leaks(table)?);
        if basis == Basis::NewRows && table.rows() == self.origin().table_rows() {
            let message = "these rows are taken as new, but there are just as many as in training";
            let remedy = "if they are the training rows, changed or in another order, every score is too good";
            evaluation.warnings.push(Warning::new(WarningKind::TrainingData, message, remedy));
        }
        let diagnostics = match self.schema().task() {
            Task::Classification => Diagnostics::Classes(ClassDiagnostics::new(
                &scored,
                self.schema().targets()[0].width(),
            )),
            Task::Survival => Diagnostics::Survival(SurvivalDiagnostics::new(
                at_times.as_ref().unwrap_or(&scored),
                times.is_some(),
            )),
            Task::Regression => {
                let has_intervals = self.trees().len() > 1 && self.schema().targets().len() == 1;
                let coverage = has_intervals.then(|| forest.coverage(table, basis.scope()));
                Diagnostics::Numbers(NumberDiagnostics::new(
                    &scored,
                    coverage.transpose()?.unwrap_or_default(),
                ))
            }
        };
        Ok(Assessment { basis, evaluation, error_by_trees, diagnostics, forest, table, scored })
    }

    fn choose_basis(&self, table: &Table) -> Result<(Basis, Self)> {
        let is_small = table.rows() * self.schema().features().len() <= MOST_CELLS_IN_ALL_FOLDS;
        let basis = match self.trees().len() {
            _ if self.warn_of_training_rows(table)?.is_none() => Basis::NewRows,
            _ if !self
                .sampler(Some(table), &self.start_workers(table.rows())?)?
                .takes_everything() =>
            {
                Basis::OutOfBag
            }
            1 if is_small => Basis::CrossValidation,
            1 => Basis::OneFold,
            _ => {
                let mut options = self.options().clone();
                (options.replace, options.in_bag) = (Some(false), None);
                options.sample_size = Some(Size::Fraction(0.632));
                let builder = ForestBuilder::from(options).runtime(self.runtime().clone());
                return Ok((Basis::LikeForest, builder.fit_like(self, table)?));
            }
        };
        Ok((basis, self.clone()))
    }
}

impl Basis {
    pub(super) fn scope(self) -> Scope {
        if matches!(self, Self::OutOfBag | Self::LikeForest) {
            Scope::OutOfBag
        } else {
            Scope::AllTrees
        }
    }
}

impl Assessment<'_> {
    /// Each row's prediction on the assessment's basis; NaN where it has none.
    pub fn predictions(&self) -> &crate::Predictions {
        &self.scored.predictions
    }

    /// The rows whose first target was predicted worst, the very worst first. For survival these are
    /// the earliest events for their risk.
    pub fn worst_rows(&self, count: usize) -> Vec<usize> {
        let Scored { predictions, truth, .. } = &self.scored;
        let badness = |row: usize| match (
            self.forest.schema().task(),
            truth.targets[0][row],
            predictions.row(row),
        ) {
            (Task::Classification, class, _) if class.is_nan() => 0.0,
            (Task::Classification, class, chances) => -chances[class as usize],
            (Task::Survival, time, risk) if truth.events[row] => -time * risk[0],
            (Task::Survival, ..) => f64::NEG_INFINITY,
            (Task::Regression, actual, predicted) => (actual - predicted[0]).abs(),
        };
        let mut rows = if count == 0 { Vec::new() } else { self.scored.rows() };
        rows.sort_by(|&a, &b| badness(b).total_cmp(&badness(a)));
        rows.truncate(count);
        rows
    }
}
