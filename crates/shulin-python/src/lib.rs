//! `shulin._native`: arrays to tables, results to arrays. `python/shulin/_native.pyi` has its types.

mod data;
mod errors;
mod forest;
mod inspect;
mod job;
mod learning;
mod meanings;
mod nodes;
mod report;
mod survival;
mod tables;
mod trees;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: shulin_cli::Allocator = shulin_cli::Allocator;

/// Runs the `shulin` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| shulin_cli::run(arguments))
}

/// The vector instructions in use.
#[pyfunction]
fn instruction_set() -> PyResult<&'static str> {
    Ok(shulin::Runtime::default().instruction_set().map_err(errors::from_engine)?.name())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // The first array loads NumPy's C interface, and a Ctrl-C during that is a panic.
    numpy::PyArray1::<f64>::zeros(module.py(), 0, false);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<forest::Forest>()?;
    module.add_class::<survival::Survival>()?;
    module.add_function(wrap_pyfunction!(survival::read_events, module)?)?;
    module.add_function(wrap_pyfunction!(survival::concordance, module)?)?;
    module.add_function(wrap_pyfunction!(survival::kaplan_meier, module)?)?;
    module.add_function(wrap_pyfunction!(survival::log_rank, module)?)?;
    module.add_class::<trees::Tree>()?;
    module.add_class::<inspect::Inspector>()?;
    module.add_function(wrap_pyfunction!(learning::tune, module)?)?;
    module.add_function(wrap_pyfunction!(learning::fit_unsupervised, module)?)?;
    module.add_function(wrap_pyfunction!(learning::impute, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_table, module)?)?;
    module.add_function(wrap_pyfunction!(meanings::learn_meanings, module)?)?;
    module.add_function(wrap_pyfunction!(meanings::read_meanings, module)?)?;
    module.add_function(wrap_pyfunction!(meanings::doubt_sentinels, module)?)?;
    module.add_class::<report::Report>()?;
    module.add_function(wrap_pyfunction!(report::notebook_summary, module)?)?;
    module.add_function(wrap_pyfunction!(report::write_page, module)?)?;
    module.add_function(wrap_pyfunction!(report::write_svg, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(instruction_set, module)?)
}
