//! A fitted forest. Arrays come back flat, and Python gives them their shape.

use std::ops::Range;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::{Map, Value, json};
use shulin::{Field, ForestBuilder, Kind, NameIndex, Options, Runtime, Scope, Table, Target, Task};
use shulin_io::{Conventions, Model};

use crate::data::Data;
use crate::errors::{from_engine, from_file, listed, raise, warn_of};
use crate::job;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// SciPy's `data`, `indices` and `indptr`.
pub type Csr<'py> = (Array<'py, f64>, Array<'py, u32>, Array<'py, usize>);

pub fn csr(py: Python<'_>, matrix: shulin::SparseRows) -> Csr<'_> {
    (
        matrix.values.into_pyarray(py),
        matrix.columns.into_pyarray(py),
        matrix.starts.into_pyarray(py),
    )
}

pub fn scope(oob: bool) -> Scope {
    if oob { Scope::OutOfBag } else { Scope::AllTrees }
}

#[pyclass(frozen, module = "shulin._native")]
pub struct Forest {
    pub forest: shulin::Forest,
    /// How its training data was read.
    pub conventions: Conventions,
}

/// The number of the first tree to grow, or the forest to add trees to.
#[derive(FromPyObject)]
enum Start<'py> {
    At(usize),
    After(PyRef<'py, Forest>),
}

impl Forest {
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        data: Data,
        threads: usize,
        work: impl FnOnce(&shulin::Forest, &Table) -> shulin::Result<R> + Send,
    ) -> PyResult<R> {
        self.run_sized(py, data, threads, 1, work)
    }

    /// For work that takes about `effort` times as long as predicting.
    pub fn run_sized<R: Send>(
        &self,
        py: Python<'_>,
        mut data: Data,
        threads: usize,
        effort: usize,
        work: impl FnOnce(&shulin::Forest, &Table) -> shulin::Result<R> + Send,
    ) -> PyResult<R> {
        let (table, forest) = (data.table()?, self.with_threads(threads));
        let size = (table.rows() * forest.trees().len()).saturating_mul(effort);
        job::run(py, forest.runtime(), size, None, || work(&forest, &table))
    }

    /// Another forest, for files that are written as this one's were.
    pub fn with_forest(&self, forest: shulin::Forest) -> Self {
        Self { forest, conventions: self.conventions.clone() }
    }

    fn with_threads(&self, threads: usize) -> shulin::Forest {
        self.forest.clone().with_runtime(Runtime::with_threads(threads))
    }

    pub fn model(&self, threads: usize, notes: Map<String, Value>) -> Model {
        Model { forest: self.with_threads(threads), conventions: self.conventions.clone(), notes }
    }

    /// For work on the trees alone.
    fn run_alone<R: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        work: impl FnOnce(shulin::Forest) -> shulin::Result<R> + Send,
    ) -> PyResult<R> {
        let forest = self.with_threads(threads);
        let size = forest.origin().rows.saturating_mul(forest.trees().len());
        job::run(py, &forest.runtime().clone(), size, None, || work(forest))
    }

    fn check_tree(&self, tree: usize) -> PyResult<usize> {
        (tree < self.forest.trees().len())
            .then_some(tree)
            .ok_or_else(|| PyIndexError::new_err("there is no such tree"))
    }
}

#[pymethods]
impl Forest {
    /// From the bytes of a model file, as when unpickling.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let runtime = Runtime::with_threads(1);
        let load = || Ok(Model::from_bytes(bytes, runtime.clone()));
        let Model { forest, conventions, .. } =
            job::run(py, &runtime, bytes.len() / 16, None, load)?.map_err(from_file)?;
        Ok(Self { forest, conventions })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let threads = self.forest.runtime().threads.map_or(0, usize::from);
        let pack = |forest| Ok(Model { forest, ..self.model(threads, Map::new()) }.to_bytes());
        let bytes = self.run_alone(py, threads, pack)?.map_err(from_file)?;
        Ok((PyBytes::new_with(py, bytes.len(), |copy| {
            copy.copy_from_slice(&bytes);
            Ok(())
        })?,))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        mut data: Data<'_>,
        targets: Vec<String>,
        options: &str,
        start: Start<'_>,
        threads: usize,
        on_progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let conventions = match &start {
            Start::At(_) => data.conventions(),
            Start::After(earlier) => earlier.conventions.clone(),
        };
        let (table, options, runtime) =
            (data.table()?, parse_options(options)?, Runtime::with_threads(threads));
        let size = (table.rows() * table.width()).saturating_mul(options.trees);
        let target = target_of(&options, targets);
        let builder = ForestBuilder::from(options).runtime(runtime.clone());
        let (first_tree, earlier) = match &start {
            Start::At(first_tree) => (*first_tree, None),
            Start::After(earlier) => (0, Some(&earlier.forest)),
        };
        let forest = job::run(py, &runtime, size, on_progress.as_ref(), || match earlier {
            None => builder.first_tree(first_tree).fit(&table, target),
            Some(earlier) => builder.extend(earlier, &table),
        })?;
        Ok(Self { forest, conventions })
    }

    #[staticmethod]
    fn merge(parts: Vec<PyRef<'_, Self>>) -> PyResult<Self> {
        let forests: Vec<_> = parts.iter().map(|part| part.forest.clone()).collect();
        let forest = shulin::Forest::merge(&forests).map_err(from_engine)?;
        Ok(parts[0].with_forest(forest))
    }

    /// The forest, and its notes as JSON.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Self, String)> {
        let runtime = Runtime::default();
        let load = || Ok(Model::load_with(path, runtime.clone()));
        let Model { forest, conventions, notes } =
            job::run(py, &runtime, usize::MAX, None, load)?.map_err(from_file)?;
        Ok((Self { forest, conventions }, Value::from(notes).to_string()))
    }

    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        notes: &str,
        responses: bool,
        threads: usize,
    ) -> PyResult<()> {
        let notes =
            serde_json::from_str(notes).map_err(|cause| raise("ModelError", cause.to_string()))?;
        let save = |forest: shulin::Forest| {
            let forest = if responses { forest } else { forest.without_responses()? };
            Ok(Model { forest, ..self.model(threads, notes) }.save(path))
        };
        self.run_alone(py, threads, save)?.map_err(from_file)
    }

    fn save_onnx(
        &self,
        py: Python<'_>,
        path: PathBuf,
        classes: Option<Vec<usize>>,
    ) -> PyResult<()> {
        let export = |_| Ok(self.model(1, Map::new()).to_onnx_showing(classes.as_deref()));
        let bytes = self.run_alone(py, 1, export)?.map_err(from_file)?;
        py.detach(|| shulin_io::write_atomically(path, &bytes)).map_err(from_file)
    }

    /// The schema, options and settings, as JSON.
    fn describe(&self) -> String {
        let (forest, schema) = (&self.forest, self.forest.schema());
        let fields = |fields: &[Field]| -> Vec<Value> {
            fields
                .iter()
                .map(|field| json!({ "name": field.name, "kind": field.kind.name(), "levels": field.kind.levels() }))
                .collect()
        };
        let (features, targets) = (fields(schema.features()), fields(schema.targets()));
        json!({ "task": schema.task(), "features": features, "targets": targets, "named": schema.is_named(), "options": forest.options(), "plan": forest.plan() }).to_string()
    }

    #[getter]
    fn trees(&self) -> usize {
        self.forest.trees().len()
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.forest.options().seed
    }

    #[getter]
    fn mtry(&self) -> usize {
        self.forest.plan().mtry
    }

    #[getter]
    fn feature_names(&self) -> Vec<&str> {
        self.forest.schema().features().iter().map(|field| field.name.as_str()).collect()
    }

    #[getter]
    fn target_names(&self) -> Vec<&str> {
        let schema = self.forest.schema();
        schema.targets().iter().chain(schema.event()).map(|field| field.name.as_str()).collect()
    }

    /// How the command's training file wrote a censored row and an event, unless as 0 and 1.
    #[getter]
    fn event_levels(&self) -> Option<[&str; 2]> {
        let codes = self.forest.schema().event_codes()?;
        let censored = codes.censored.iter().flatten().next();
        Some([censored.map_or("not the event", String::as_str), &codes.event])
    }

    #[getter]
    fn weight_name(&self) -> Option<&str> {
        self.forest.options().weight.as_deref()
    }

    /// For each target, the positions of the ordered classes that were declared and that no row had.
    #[getter]
    fn absent_classes(&self) -> Vec<Vec<usize>> {
        let (schema, shares) = (self.forest.schema(), &self.forest.origin().baseline);
        let absent = |(target, span): (&Field, Range<usize>)| {
            let is_ordered = matches!(target.kind, Kind::Ordered(_));
            (0..span.len())
                .filter(|class| is_ordered && shares[span.start + class] == 0.0)
                .collect()
        };
        schema.targets().iter().zip(schema.spans()).map(absent).collect()
    }

    /// Whether its samples can be drawn again, and leave some rows out.
    #[getter]
    fn has_out_of_bag(&self) -> bool {
        self.forest.has_out_of_bag()
    }

    /// The numbers that marked missing values in the file that the command trained on.
    #[getter]
    fn missing_numbers(&self) -> Vec<f64> {
        self.conventions.na.iter().filter_map(|text| text.parse().ok()).collect()
    }

    #[getter]
    fn has_units(&self) -> bool {
        !self.conventions.units.is_empty()
    }

    /// What fitting noticed.
    #[getter]
    fn warnings(&self) -> Vec<(String, String)> {
        listed(self.forest.warnings())
    }

    /// Where each feature is among these column names.
    fn find_features(&self, names: Vec<String>) -> PyResult<Vec<usize>> {
        NameIndex::check_distinct(&names).map_err(from_engine)?;
        NameIndex::new(names.into_iter().map(Into::into).collect())
            .require_all(self.feature_names().into_iter())
            .map_err(from_engine)
    }

    fn select(&self, tree: usize) -> PyResult<Self> {
        Ok(self.with_forest(self.forest.select(self.check_tree(tree)?..tree + 1)))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: usize,
    ) -> PyResult<Array<'py, f64>> {
        let predictions = self.run(py, data, threads, shulin::Forest::predict)?;
        warn_of(py, predictions.warnings())?;
        Ok(predictions.into_values().into_pyarray(py))
    }

    /// The position of the most probable class, for each row and target.
    fn predict_classes<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: usize,
    ) -> PyResult<Array<'py, isize>> {
        let predictions = self.run(py, data, threads, shulin::Forest::predict)?;
        warn_of(py, predictions.warnings())?;
        let positions = predictions
            .all_class_positions()
            .map_err(from_engine)?
            .into_iter()
            .map(|own| own as isize);
        Ok(positions.collect::<Vec<_>>().into_pyarray(py))
    }

    /// The predictions, and the error by number of trees.
    fn out_of_bag<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: usize,
    ) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
        let (predictions, errors) =
            self.run(py, data, threads, shulin::Forest::predict_out_of_bag)?;
        warn_of(py, predictions.warnings())?;
        Ok((predictions.into_values().into_pyarray(py), errors.into_pyarray(py)))
    }

    /// The arrays of a CSR matrix, and its number of columns.
    fn neighbour_weights<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        oob: bool,
        threads: usize,
    ) -> PyResult<(Csr<'py>, usize)> {
        let weights = self
            .run(py, data, threads, |forest, table| forest.neighbour_weights(table, scope(oob)))?;
        let origin = self.forest.origin();
        Ok((csr(py, weights), origin.rows + origin.unused_rows.len()))
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: usize,
    ) -> PyResult<Array<'py, u32>> {
        Ok(self.run(py, data, threads, shulin::Forest::apply)?.into_pyarray(py))
    }

    fn paths<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: usize,
    ) -> PyResult<(Array<'py, usize>, Array<'py, usize>)> {
        let (starts, nodes) = self.run_sized(py, data, threads, 10, shulin::Forest::paths)?;
        Ok((starts.into_pyarray(py), nodes.into_pyarray(py)))
    }

    fn samples<'py>(&self, py: Python<'py>) -> PyResult<Vec<Array<'py, u32>>> {
        let samples = self.run_alone(py, 0, |forest| forest.samples(None))?;
        Ok(samples.into_iter().map(|counts| counts.into_pyarray(py)).collect())
    }

    fn impurity_importance<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
    ) -> PyResult<Array<'py, f64>> {
        Ok(self.run_alone(py, threads, |forest| forest.impurity_importance())?.into_pyarray(py))
    }

    /// Each tree's nodes, leaves and depth.
    fn sizes(&self) -> Vec<(usize, usize, usize)> {
        self.forest
            .trees()
            .iter()
            .map(|tree| (tree.node_count(), tree.leaf_count(), tree.depth()))
            .collect()
    }

    fn node_arrays<'py>(&self, py: Python<'py>, tree: usize) -> PyResult<Bound<'py, PyDict>> {
        crate::nodes::node_arrays(py, &self.forest, self.check_tree(tree)?)
    }
}

pub fn target_of(options: &Options, targets: Vec<String>) -> Target {
    match (options.task, &targets[..]) {
        (Some(Task::Survival), [time, event]) => Target::survival(time, event),
        _ => Target::columns(targets),
    }
}

pub fn parse_options(text: &str) -> PyResult<Options> {
    serde_json::from_str(text).map_err(|cause| {
        // Trying the options one at a time finds the one to blame.
        let options: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
        let blame = |(name, value): (&String, &Value)| {
            let cause = serde_json::from_value::<Options>(json!({ name: value })).err()?;
            let expected = cause
                .to_string()
                .split_once(", expected ")
                .map_or(String::new(), |(_, expected)| format!("; expected {expected}"));
            Some(format!("`{name}`: it cannot be {value}{expected}"))
        };
        raise("OptionError", options.iter().find_map(blame).unwrap_or_else(|| cause.to_string()))
    })
}
