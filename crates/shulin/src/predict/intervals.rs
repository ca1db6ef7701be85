//! How sure a prediction is: quantiles, and intervals and class sets calibrated out of bag.

use super::Predictions;
use super::leaves::{Scope, SharedRows, Walk};
use crate::data::{Features, Table, Task};
use crate::error::{Error, Result, Warning};
use crate::forest::{Calibration, Forest};
use crate::memory::Memory;
use crate::vector::first_largest;

/// For each row, a range that should hold its target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Intervals {
    /// The predictions, which lie in the middle.
    pub predictions: Predictions,
    /// Each row's lower and upper end.
    pub ends: Vec<[f64; 2]>,
}

/// For each row, the classes among which its own should be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassSets {
    /// The probabilities.
    pub predictions: Predictions,
    /// Rows by classes, row after row. The most probable class is always in the set.
    pub is_member: Vec<bool>,
}

impl Forest {
    /// Rows by `levels`, row after row: the least training response at which the row's
    /// [neighbour weights](Self::neighbour_weights) add up to each level.
    pub fn predict_quantiles(
        &self,
        table: &Table,
        scope: Scope,
        levels: &[f64],
    ) -> Result<(Vec<f64>, Vec<Warning>)> {
        self.require_one_target(Task::Regression, "quantiles")?;
        if let Some(level) = levels.iter().find(|level| !(0.0..=1.0).contains(*level)) {
            return Err(Error::option(
                "quantiles",
                format!("one is {level}"),
                "use levels from 0 to 1",
            ));
        }
        if !self.plan().monotone.is_empty() {
            let problem = "they come from the training rows near a row, and so would break this model's monotone constraints";
            let remedy =
                "use its calibrated intervals, which keep them, or train without `monotone`";
            return Err(Error::option("quantiles", problem, remedy));
        }
        let values = &self.responses()?.values;
        let mut quantiles = Memory::Result.zeroed([table.rows(), levels.len()])?;
        let rows = SharedRows::new(&mut quantiles, levels.len())?;
        let (_, warnings) = self.fold_neighbours(table, scope, None, |(): &mut (), own| {
            let mut sorted: Vec<(f64, f64)> =
                own.weights.iter().map(|&(at, weight)| (values[at as usize], weight)).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let total = sorted.iter_mut().fold(0.0, |sum, cell| {
                cell.1 += sum;
                cell.1
            });
            let reaching =
                |level: &f64| sorted.partition_point(|cell| cell.1 < (level - 1e-12) * total);
            let quantile = |level| sorted.get(reaching(level)).map_or(f64::NAN, |cell| cell.0);
            rows.write(own.position, levels.iter().map(quantile));
            Ok(())
        })?;
        Ok((quantiles, warnings))
    }

    /// Intervals that hold the target of about this share of new rows: the prediction, give or take
    /// a multiple of the spread of its neighbours. The forest must be [calibrated](Self::calibrated).
    ///
    /// ```
    /// use shulin::{Forest, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/diabetes.csv")?;
    /// let forest = Forest::builder().fit(&table, Target::column("progression"))?;
    /// let forest = forest.clone().calibrated(&forest.out_of_bag(&table)?);
    /// let [lower, upper] = forest.predict_intervals(&table, 0.9)?.ends[0];
    /// assert!(lower < upper);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn predict_intervals(&self, table: &Table, level: f64) -> Result<Intervals> {
        self.require_one_target(Task::Regression, "intervals")?;
        let (multiple, calibration) = self.calibrated_score(level)?;
        let (predictions, features) = (self.predict(table)?, Features::bind(table, self.schema())?);
        let spreads =
            self.means_and_spreads(Walk { features: &features, rows: None, absent: &[] })?;
        let ends = |(centre, (_, spread)): (&f64, (f64, f64))| {
            [-1.0, 1.0].map(|side| centre + side * multiple * calibration.unit_of(spread))
        };
        Ok(Intervals {
            ends: predictions.values().iter().zip(spreads).map(ends).collect(),
            predictions,
        })
    }

    /// Sets that hold the class of at least about this share of new rows. The forest must be
    /// [calibrated](Self::calibrated).
    pub fn predict_sets(&self, table: &Table, level: f64) -> Result<ClassSets> {
        self.require_one_target(Task::Classification, "class sets")?;
        let ((doubt, _), predictions) = (self.calibrated_score(level)?, self.predict(table)?);
        Memory::Result.claim([predictions.values().len(), 2])?;
        let is_member = predictions.values().chunks(self.schema().width()).flat_map(|row| {
            let best = first_largest(row);
            row.iter()
                .enumerate()
                .map(move |(class, chance)| class == best || 1.0 - chance <= doubt)
        });
        Ok(ClassSets { is_member: is_member.collect(), predictions })
    }

    /// The score at a level, and the calibration that it is from.
    fn calibrated_score(&self, level: f64) -> Result<(f64, &Calibration)> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::option(
                "interval",
                format!("its level is {level}"),
                "use a share between 0 and 1, such as 0.9",
            ));
        }
        let Some(calibration) = self.origin().calibration.as_deref() else {
            let problem = "this model was not calibrated on out-of-bag results";
            return Err(Error::data(
                problem,
                "use a forest that leaves rows out of bag, and `calibrate` it on its training data",
            ));
        };
        let score = calibration.score_at(level).ok_or_else(|| {
            let rows = calibration.scores.len();
            let problem =
                format!("a level of {level} needs more than the {rows} rows that were out of bag");
            Error::option("interval", problem, "lower it")
        })?;
        Ok((score, calibration))
    }

    fn require_one_target(&self, task: Task, what: &str) -> Result<()> {
        if (self.schema().task(), self.schema().targets().len()) == (task, 1) {
            return Ok(());
        }
        let remedy = if self.schema().event().is_some() { "read its curves instead" } else { "" };
        Err(Error::data(
            format!("{what} are for {task} of one target, which this model is not"),
            remedy,
        ))
    }
}
