//! Survival curves: the Kaplan-Meier curve of the training rows under a row's neighbour weights.

use std::ops::Range;

use super::leaves::{Scope, SharedRows};
use super::neighbours::Neighbours;
use crate::data::Table;
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::stats::Curve;

/// What is read off a curve at chosen times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The chance of no event yet.
    Survival,
    /// The cumulative hazard.
    Hazard,
}

/// For each row of a table. A row without a prediction, which happens only out of bag, is all NaN.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SurvivalPredictions {
    /// As [`Forest::predict`] gives it: the higher, the sooner the event.
    pub risks: Vec<f64>,
    /// Infinite where the curve does not reach a half.
    pub medians: Vec<f64>,
    /// The times that were asked for.
    pub times: Vec<f64>,
    /// Rows by times, row after row.
    pub readings: Vec<f64>,
    /// What was noticed on the way.
    pub warnings: Vec<Warning>,
}

impl Forest {
    /// Each row's risk and median, and its curve at some times.
    ///
    /// ```
    /// use shulin::{Forest, Reading, Scope, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/GBSG2.csv")?;
    /// let forest = Forest::builder().trees(50).fit(&table, Target::survival("time", "cens"))?;
    /// let five_years = forest.predict_survival(&table, Scope::OutOfBag, &[1825.0], Reading::Survival)?;
    /// assert!(five_years.readings.iter().all(|chance| (0.0..=1.0).contains(chance)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn predict_survival(
        &self,
        table: &Table,
        scope: Scope,
        times: &[f64],
        reading: Reading,
    ) -> Result<SurvivalPredictions> {
        self.predict_survival_of(table, scope, None, times, reading)
    }

    pub(crate) fn predict_survival_of(
        &self,
        table: &Table,
        scope: Scope,
        rows: Option<&[usize]>,
        times: &[f64],
        reading: Reading,
    ) -> Result<SurvivalPredictions> {
        if let Some(time) = times.iter().find(|time| time.is_nan() || **time < 0.0) {
            return Err(Error::option(
                "times",
                format!("a time cannot be {time}"),
                "use times of 0 or more",
            ));
        }
        let read = if reading == Reading::Survival { Curve::survival_at } else { Curve::hazard_at };
        let count = rows.map_or(table.rows(), <[usize]>::len);
        let mut readings = Memory::Result.zeroed([count, times.len()])?;
        let shared = SharedRows::new(&mut readings, times.len())?;
        Memory::Result.claim([count, 64])?;
        let (parts, mut warnings) = self.fold_curves(
            table,
            scope,
            rows,
            |part: &mut Vec<(f64, f64)>, neighbours, curve| {
                let median =
                    curve.map_or(f64::NAN, |curve| curve.median().unwrap_or(f64::INFINITY));
                part.push((neighbours.mean, median));
                let at = |&time: &f64| curve.map_or(f64::NAN, |curve| read(curve, time));
                shared.write(neighbours.position, times.iter().map(at));
                Ok(())
            },
        )?;
        let (risks, medians): (Vec<f64>, Vec<f64>) = parts.into_iter().flatten().unzip();
        warnings.extend(Warning::of_rows_never_out_of_bag(
            risks.iter().filter(|risk| risk.is_nan()).count(),
        ));
        Ok(SurvivalPredictions { risks, medians, times: times.to_vec(), readings, warnings })
    }

    /// The whole curves of some rows, counted from 0. `None` for a row that every tree saw, if only
    /// out-of-bag trees may speak.
    pub fn curves(
        &self,
        table: &Table,
        scope: Scope,
        rows: &[usize],
    ) -> Result<(Vec<Option<Curve>>, Vec<Warning>)> {
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        table.check_rows(rows)?;
        let keep = |part: &mut Vec<_>, _: &Neighbours, curve: Option<&Curve>| {
            Memory::Result.claim([curve.map_or(0, |curve| size_of_val(&curve.steps[..]))])?;
            part.push(curve.cloned());
            Ok(())
        };
        let (parts, mut warnings) = self.fold_curves(table, scope, Some(&sorted), keep)?;
        let curves: Vec<Option<Curve>> = parts.into_iter().flatten().collect();
        warnings.extend(Warning::of_rows_never_out_of_bag(
            curves.iter().filter(|own| own.is_none()).count(),
        ));
        let steps = curves.iter().flatten().map(|curve| size_of_val(&curve.steps[..])).max();
        Memory::Result.claim([rows.len(), steps.unwrap_or(0)])?;
        Ok((
            rows.iter()
                .map(|row| curves[sorted.partition_point(|own| own < row)].clone())
                .collect(),
            warnings,
        ))
    }

    /// The Kaplan-Meier curve of a node of a survival tree, given as its
    /// [`leaves`](crate::NodeReport::leaves). `None` for other tasks.
    ///
    /// # Panics
    /// If there is no such tree or leaf.
    pub fn node_curve(&self, tree: usize, leaves: Range<usize>) -> Option<Curve> {
        let responses =
            self.origin().responses.as_ref().filter(|_| self.schema().event().is_some())?;
        let members = self.trees()[tree]
            .members
            .of(leaves)
            .map(|(at, count)| (at as usize, f64::from(count) * self.origin().weight_scale.shown));
        Some(Curve::new(
            members.map(|(at, count)| responses.observation(at, count * responses.weights[at])),
        ))
    }

    fn fold_curves<A: Default + Send>(
        &self,
        table: &Table,
        scope: Scope,
        rows: Option<&[usize]>,
        visit: impl Fn(&mut A, &Neighbours, Option<&Curve>) -> Result<()> + Sync,
    ) -> Result<(Vec<A>, Vec<Warning>)> {
        if self.schema().event().is_none() {
            let problem =
                format!("this model is for {}, so it has no survival curves", self.schema().task());
            return Err(Error::data(problem, "train one on a time and an event"));
        }
        let responses = self.responses()?;
        self.fold_neighbours(table, scope, rows, |part: &mut A, own| {
            let mut curve = Curve::default();
            curve.refill(
                own.weights.iter().map(|&(at, weight)| responses.observation(at as usize, weight)),
            );
            visit(part, &own, Some(&curve).filter(|_| !own.weights.is_empty()))
        })
    }
}
