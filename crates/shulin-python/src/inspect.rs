//! Looking inside a forest. Pictures come back as SVG.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use serde_json::json;
use shulin::{EffectOptions, ImportanceOptions, Proximity, Table};
use shulin_report::{ImportanceView, effects_chart, map_chart};

use crate::data::{Data, List};
use crate::errors::{raise, warn_of};
use crate::forest::{Array, Csr, Forest, csr, scope};

#[pyclass(frozen, module = "shulin._native")]
pub struct Inspector {
    forest: Py<Forest>,
    threads: usize,
}

/// `shulin._inspect.ImportanceSettings`.
#[derive(FromPyObject)]
struct ImportanceSettings {
    oob: bool,
    conditional: bool,
    threshold: f64,
    loss: String,
    groups: Vec<(String, Vec<String>)>,
    by_row: bool,
    repeats: Option<usize>,
    refits: usize,
    seed: u64,
}

impl Inspector {
    fn run<R: Send>(
        &self,
        py: Python<'_>,
        data: Data,
        work: impl FnOnce(&shulin::Forest, &Table) -> shulin::Result<R> + Send,
    ) -> PyResult<R> {
        self.forest.get().run_sized(py, data, self.threads, 1000, work)
    }

    fn with_proximity<R: Send>(
        &self,
        py: Python<'_>,
        data: Data,
        oob: bool,
        work: impl FnOnce(&Proximity, &Table) -> shulin::Result<R> + Send,
    ) -> PyResult<R> {
        let (result, warnings) = self.run(py, data, |forest, table| {
            let proximity = forest.proximity(table, scope(oob))?;
            Ok((work(&proximity, table)?, proximity.warnings))
        })?;
        warn_of(py, &warnings).map(|()| result)
    }
}

fn effect_options(points: Option<usize>, rows: usize) -> EffectOptions {
    let mut options = EffectOptions::default();
    (options.points, options.rows) = (points, rows);
    options
}

#[pymethods]
impl Inspector {
    #[new]
    fn new(forest: Py<Forest>, threads: usize) -> Self {
        Self { forest, threads }
    }

    /// JSON, text, the chart, and the rows' importances.
    fn importance<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        given: ImportanceSettings,
    ) -> PyResult<([String; 3], Array<'py, f64>)> {
        let mut options = ImportanceOptions::default();
        (options.scope, options.loss) =
            (scope(given.oob), crate::trees::parse("loss", &given.loss)?);
        (options.conditional, options.threshold) = (given.conditional, given.threshold);
        (options.groups, options.by_row, options.seed) = (given.groups, given.by_row, given.seed);
        (options.repeats, options.refits) = (given.repeats, given.refits);
        let mut found = self.run(py, data, |forest, table| forest.importance(table, &options))?;
        warn_of(py, &found.warnings)?;
        let by_row = std::mem::take(&mut found.by_row).into_pyarray(py);
        let view = ImportanceView::permutation(&self.forest.get().forest, found, &options);
        Ok(([view.json().to_string(), view.text(false), view.chart().svg], by_row))
    }

    fn proximity<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
        mut new: Option<Data<'_>>,
    ) -> PyResult<Array<'py, f64>> {
        let new = new.as_mut().map(Data::table).transpose()?;
        Ok(self.with_proximity(py, data, oob, |own, _| own.dense(new.as_ref()))?.into_pyarray(py))
    }

    fn pairs<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
        mut new: Option<Data<'_>>,
        nearest: Option<usize>,
        least: f64,
    ) -> PyResult<Csr<'py>> {
        let new = new.as_mut().map(Data::table).transpose()?;
        let pairs = self.with_proximity(py, data, oob, |own, _| match nearest {
            Some(count) => own.nearest(new.as_ref(), count),
            None => own.sparse(new.as_ref(), least),
        })?;
        Ok(csr(py, pairs))
    }

    /// The points, and the eigenvalues.
    fn scaling<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
        dimensions: usize,
    ) -> PyResult<[Array<'py, f64>; 2]> {
        let found = self.with_proximity(py, data, oob, |own, _| own.scaling(dimensions))?;
        Ok([found.points, found.eigenvalues].map(|values| values.into_pyarray(py)))
    }

    fn map(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        oob: bool,
        dimensions: usize,
        columns: Vec<String>,
        labels: Vec<String>,
    ) -> PyResult<String> {
        let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
        let drawn = self.with_proximity(py, data, oob, |own, table| {
            Ok(map_chart(&own.scaling(dimensions)?, table, &columns, &labels))
        })?;
        Ok(drawn.map_err(|error| raise("OptionError", error.to_string()))?.svg)
    }

    fn outliers<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
    ) -> PyResult<Array<'py, f64>> {
        Ok(self.with_proximity(py, data, oob, |own, table| own.outliers(table))?.into_pyarray(py))
    }

    /// The SHAP values, and what they are added to.
    fn explain<'py>(&self, py: Python<'py>, data: Data<'_>) -> PyResult<[Array<'py, f64>; 2]> {
        let found = self.run(py, data, |forest, table| forest.explain(table, None))?;
        warn_of(py, &found.warnings)?;
        Ok([found.values, found.base].map(|values| values.into_pyarray(py)))
    }

    /// The grids and the rows as JSON, the means, and each row's curve.
    fn effect<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        names: Vec<String>,
        points: Option<usize>,
        rows: usize,
    ) -> PyResult<(String, [Array<'py, f64>; 2])> {
        let found = self.run(py, data, |forest, table| {
            forest.effect(table, &names, effect_options(points, rows))
        })?;
        warn_of(py, &found.warnings)?;
        let grid = |(&feature, grid): (&usize, &Vec<f64>)| match self
            .forest
            .get()
            .forest
            .schema()
            .features()[feature]
            .kind
            .levels()
        {
            Some(levels) => grid.iter().map(|&level| json!(levels[level as usize])).collect(),
            None => json!(grid),
        };
        let grids: Vec<_> = found.features.iter().zip(&found.grids).map(grid).collect();
        Ok((
            json!([grids, found.rows]).to_string(),
            [found.average, found.individual].map(|values| values.into_pyarray(py)),
        ))
    }

    fn effects_chart(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        names: Vec<String>,
        points: Option<usize>,
        rows: usize,
    ) -> PyResult<String> {
        let options = effect_options(points, rows);
        self.run(py, data, |forest, table| {
            let effects = if names.is_empty() {
                forest.effects(table, options)?
            } else {
                vec![forest.effect(table, &names, options)?]
            };
            Ok(effects_chart(forest.schema(), &effects).svg)
        })
    }

    fn quantiles<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
        levels: List<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let (values, warnings) = self.run(py, data, |forest, table| {
            forest.predict_quantiles(table, scope(oob), &levels.0)
        })?;
        warn_of(py, &warnings).map(|()| values.into_pyarray(py))
    }

    fn calibrated(&self, py: Python<'_>, data: Data<'_>) -> PyResult<Forest> {
        let calibrate = |forest: &shulin::Forest, table: &Table| forest.clone().calibrate(table);
        let forest = self.forest.get();
        Ok(forest.with_forest(forest.run_sized(py, data, self.threads, 2, calibrate)?))
    }

    fn intervals<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        level: f64,
    ) -> PyResult<Array<'py, f64>> {
        let found = self.run(py, data, |forest, table| forest.predict_intervals(table, level))?;
        warn_of(py, found.predictions.warnings())
            .map(|()| found.ends.into_flattened().into_pyarray(py))
    }

    fn sets<'py>(&self, py: Python<'py>, data: Data<'_>, level: f64) -> PyResult<Array<'py, bool>> {
        let found = self.run(py, data, |forest, table| forest.predict_sets(table, level))?;
        warn_of(py, found.predictions.warnings()).map(|()| found.is_member.into_pyarray(py))
    }
}
