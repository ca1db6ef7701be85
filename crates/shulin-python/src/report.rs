//! The report, and writing pages and pictures.

use std::path::PathBuf;

use pyo3::prelude::*;
use shulin_report::{Picture, ReportOptions};

use crate::data::Data;
use crate::errors::{from_file, listed, raise};
use crate::forest::Forest;

#[pyclass(frozen, module = "shulin._native")]
pub struct Report(shulin_report::Report);

#[pymethods]
impl Report {
    #[new]
    fn new(
        py: Python<'_>,
        forest: PyRef<'_, Forest>,
        data: Data<'_>,
        threads: usize,
        call: String,
        times: Option<Vec<f64>>,
        worst: usize,
    ) -> PyResult<Self> {
        let mut options = ReportOptions::default();
        (options.command, options.times, options.worst) = (Some(call), times, worst);
        let report =
            |forest: &_, table: &shulin::Table| shulin_report::Report::new(forest, table, &options);
        forest.run_sized(py, data, threads, 1000, report).map(Self)
    }

    #[getter]
    fn verdict(&self) -> String {
        self.0.verdict()
    }

    #[getter]
    fn warnings(&self) -> Vec<(String, String)> {
        listed(self.0.warnings())
    }

    #[getter]
    fn charts(&self) -> Vec<&'static str> {
        self.0.charts()
    }

    fn html(&self, warnings: Vec<String>) -> String {
        self.0.html(&warnings)
    }

    fn chart(&self, name: Option<&str>) -> PyResult<String> {
        Ok(self.0.chart(name).map_err(|error| raise("OptionError", error.to_string()))?.svg)
    }
}

#[pyfunction]
pub fn notebook_summary(
    forest: PyRef<'_, Forest>,
    name: &str,
    facts: Vec<(String, String)>,
) -> String {
    shulin_report::notebook_summary(&forest.forest, name, &facts)
}

#[pyfunction]
pub fn write_page(py: Python<'_>, html: &str, path: PathBuf) -> PyResult<()> {
    py.detach(|| shulin_io::write_atomically(path, html.as_bytes())).map_err(from_file)
}

/// Writes a picture as SVG or PNG, and returns any warning.
#[pyfunction]
pub fn write_svg(py: Python<'_>, svg: String, path: PathBuf) -> PyResult<Option<String>> {
    py.detach(|| {
        let rendered = Picture { svg }.for_file(&path);
        let rendered = rendered.map_err(|error| raise("OptionError", error.to_string()))?;
        shulin_io::write_atomically(path, &rendered.bytes).map_err(from_file)?;
        Ok(rendered.warning)
    })
}
