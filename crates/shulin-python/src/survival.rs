//! What only survival models do, and statistics that need no model.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use serde_json::json;
use shulin::{Memory, Observation, Reading};
use shulin_report::CurvesView;

use crate::data::{Data, List, NamedColumn, from_tuple};
use crate::errors::{from_engine, warn_of};
use crate::forest::{Array, Forest, scope};

#[pyclass(frozen, module = "shulin._native")]
pub struct Survival {
    forest: Py<Forest>,
    oob: bool,
    threads: usize,
}

fn reading(hazard: bool) -> Reading {
    if hazard { Reading::Hazard } else { Reading::Survival }
}

#[pymethods]
impl Survival {
    #[new]
    fn new(forest: Py<Forest>, oob: bool, threads: usize) -> Self {
        Self { forest, oob, threads }
    }

    fn event_times(&self) -> Vec<f64> {
        let responses = self.forest.get().forest.origin().responses.iter();
        responses.flat_map(|own| own.curve().steps).map(|step| step.time).collect()
    }

    /// The risks, the medians, and the readings at the times.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        times: List<f64>,
        hazard: bool,
    ) -> PyResult<[Array<'py, f64>; 3]> {
        let found = self.forest.get().run_sized(
            py,
            data,
            self.threads,
            10 + times.0.len() / 10,
            |forest, table| {
                forest.predict_survival(table, scope(self.oob), &times.0, reading(hazard))
            },
        )?;
        warn_of(py, &found.warnings)?;
        Ok([found.risks, found.medians, found.readings].map(|values| values.into_pyarray(py)))
    }

    /// The model's scores and the baseline's, as JSON.
    fn scores(&self, py: Python<'_>, data: Data<'_>, times: Option<List<f64>>) -> PyResult<String> {
        let found = self.forest.get().run_sized(py, data, self.threads, 100, |forest, table| {
            forest.evaluate_at(table, scope(self.oob), times.as_ref().map(|own| &own.0[..]))
        })?;
        Ok(json!([found.forest[0], found.baseline[0]]).to_string())
    }

    /// As SVG.
    fn chart(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        rows: Vec<usize>,
        hazard: bool,
    ) -> PyResult<String> {
        let own = self.forest.get();
        let (curves, warnings) = own.run(py, data, self.threads, |forest, table| {
            forest.curves(table, scope(self.oob), &rows)
        })?;
        warn_of(py, &warnings)?;
        Ok(CurvesView::new(&own.forest, &rows, curves, reading(hazard)).chart().svg)
    }
}

/// Whether each row had the event.
#[pyfunction]
pub fn read_events<'py>(
    py: Python<'py>,
    column: NamedColumn<'py>,
    event_value: Option<&str>,
    censored: Vec<String>,
) -> PyResult<Array<'py, bool>> {
    let events = shulin::read_events(column.column()?, event_value, &censored);
    Ok(events.map_err(from_engine)?.into_pyarray(py))
}

/// Times, events and weights.
pub struct Observations(List<f64>, List<bool>, List<f64>);

from_tuple!(Observations: times, events, weights);

impl Observations {
    /// The rows, once there is room for what a statistic keeps of each.
    fn iter(&self) -> PyResult<impl Iterator<Item = Observation> + Send> {
        Memory::Result.claim([self.0.0.len(), 128]).map_err(from_engine)?;
        let rows = self.0.0.iter().zip(&self.1.0).zip(&self.2.0);
        Ok(rows.map(|((&time, &event), &weight)| Observation { time, event, weight }))
    }
}

#[pyfunction]
pub fn concordance(py: Python<'_>, rows: Observations, risks: List<f64>) -> PyResult<Option<f64>> {
    let rows = rows.iter()?.zip(risks.0);
    Ok(py.detach(|| shulin::concordance(rows)))
}

/// The curve and its median, as JSON.
#[pyfunction]
pub fn kaplan_meier(rows: Observations) -> PyResult<String> {
    let curve = shulin::Curve::new(rows.iter()?);
    Memory::Result.claim([curve.steps.len(), 512]).map_err(from_engine)?;
    Ok(serde_json::to_string(&(&curve.steps, curve.median()))
        .expect("a curve has no keys but names"))
}

/// As JSON.
#[pyfunction]
pub fn log_rank(rows: Observations, groups: List<usize>) -> PyResult<String> {
    let test = shulin::log_rank(rows.iter()?.zip(groups.0));
    Ok(json!(test.map_err(from_engine)?).to_string())
}
