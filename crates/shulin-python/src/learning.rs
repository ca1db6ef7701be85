//! Ways of learning other than a plain fit.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use serde_json::json;
use shulin::{ForestBuilder, Memory, Runtime, Table, beside_shuffled};

use crate::data::Data;
use crate::errors::warn_of;
use crate::forest::{Array, Forest, parse_options, target_of};
use crate::job;

fn run<R: Send>(
    py: Python<'_>,
    mut data: Data,
    options: shulin::Options,
    threads: usize,
    work: impl FnOnce(&ForestBuilder, &Table) -> shulin::Result<R> + Send,
) -> PyResult<R> {
    let (table, runtime) = (data.table()?, Runtime::with_threads(threads));
    let builder = ForestBuilder::from(options).runtime(runtime.clone());
    job::run(py, &runtime, usize::MAX, None, || work(&builder, &table))
}

/// The best forest, and as JSON the trials and the honest scores.
#[pyfunction]
pub fn tune(
    py: Python<'_>,
    data: Data<'_>,
    targets: Vec<String>,
    options: &str,
    threads: usize,
) -> PyResult<(Forest, String)> {
    let options = parse_options(options)?;
    let (target, conventions) = (target_of(&options, targets), data.conventions());
    let tuned = run(py, data, options, threads, |builder, table| builder.tune(table, target))?;
    let record = json!({ "trials": tuned.trials, "scores": tuned.evaluation.scores() });
    Ok((Forest { forest: tuned.forest, conventions }, record.to_string()))
}

#[pyfunction]
pub fn fit_unsupervised(
    py: Python<'_>,
    data: Data<'_>,
    options: &str,
    threads: usize,
) -> PyResult<Forest> {
    let options = parse_options(options)?;
    let (seed, conventions) = (options.seed, data.conventions());
    let fit = |builder: &ForestBuilder, table: &Table| {
        let (both, target) = beside_shuffled(table, seed)?;
        builder.fit(&both, target)
    };
    Ok(Forest { forest: run(py, data, options, threads, fit)?, conventions })
}

/// For each column that was filled: its position, and its numbers or level codes before and after.
#[pyfunction]
pub fn impute<'py>(
    py: Python<'py>,
    data: Data<'_>,
    options: &str,
    fill: &str,
    threads: usize,
) -> PyResult<Vec<(usize, [Array<'py, f64>; 2])>> {
    let fill = crate::trees::parse("fill", fill)?;
    let (columns, warnings) = run(py, data, parse_options(options)?, threads, |builder, table| {
        let (filled, warnings) = builder.impute_with(table, fill)?;
        let gappy = (0..table.width()).filter(|&at| table.missing(at) > 0).count();
        Memory::Result.claim([gappy, table.rows(), 16])?;
        let values =
            |own: &Table, at| (0..own.rows()).map(|row| own.value(row, at)).collect::<Vec<_>>();
        let changed = (0..table.width()).filter(|&at| filled.missing(at) < table.missing(at));
        Ok((
            changed.map(|at| (at, [values(table, at), values(&filled, at)])).collect::<Vec<_>>(),
            warnings,
        ))
    })?;
    warn_of(py, &warnings)?;
    Ok(columns.into_iter().map(|(at, both)| (at, both.map(|own| own.into_pyarray(py)))).collect())
}
