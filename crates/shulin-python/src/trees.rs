//! The first tree of a forest: shown, explained and pruned.

use std::str::FromStr;

use pyo3::prelude::*;
use serde_json::json;
use shulin::Subtree;
use shulin_report::{PruningView, StepsView, TreeView};

use crate::data::Data;
use crate::errors::{from_engine, raise};
use crate::forest::Forest;

#[pyclass(frozen, module = "shulin._native")]
pub struct Tree(Py<Forest>);

#[pymethods]
impl Tree {
    #[new]
    fn new(forest: Py<Forest>) -> Self {
        Self(forest)
    }

    fn text(&self, depth: Option<usize>) -> PyResult<String> {
        Ok(self.view(depth)?.text())
    }

    fn rules(&self, depth: Option<usize>) -> PyResult<String> {
        Ok(self.view(depth)?.rules())
    }

    fn dot(&self, depth: Option<usize>) -> PyResult<String> {
        Ok(self.view(depth)?.dot())
    }

    fn json(&self, depth: Option<usize>) -> PyResult<String> {
        Ok(shulin_report::text::printable_json(&self.view(depth)?.json().to_string()))
    }

    fn svg(&self, depth: Option<usize>, most_tips: Option<usize>) -> PyResult<String> {
        let view = self.view(depth)?;
        Ok(if let Some(most) = most_tips { view.cut_to_fit(most) } else { view }.diagram().svg)
    }

    /// As text and as JSON.
    fn steps(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        base: &str,
        depth: Option<usize>,
    ) -> PyResult<(String, String)> {
        let base = parse("log_base", base)?;
        self.0.get().run_sized(py, data, 1, 1000, |forest, table| {
            let steps = forest.steps(0, table, base, depth)?;
            steps.grown.trees()[0].claim_description(8 * forest.schema().features().len())?;
            let (view, pruning) =
                (StepsView::new(&steps), PruningView::new(forest).comparisons_text());
            let text =
                [view.text()].into_iter().chain(pruning.into_iter().map(|section| section + "\n"));
            Ok((text.collect::<Vec<_>>().join("\n"), view.json().to_string()))
        })
    }

    /// What pruning did, as JSON, if it did anything.
    fn pruning(&self) -> PyResult<Option<String>> {
        let forest = self.forest();
        let json = |_| {
            forest.unpruned().trees()[0].claim_description(4).map_err(from_engine)?;
            Ok(PruningView::new(forest).json().to_string())
        };
        forest.pruning().map(json).transpose()
    }

    /// The α and cost after each single collapse.
    fn collapses(&self) -> PyResult<(Vec<f64>, Vec<f64>)> {
        self.claim(2)?;
        let path = self.forest().pruning_path(0, shulin::Cost::Impurity);
        Ok(path.iter().map(|step| (step.alpha, step.cost)).unzip())
    }

    /// As JSON.
    fn subtrees(&self, cost: &str) -> PyResult<String> {
        self.claim(4)?;
        Ok(json!(Subtree::along(&self.forest().pruning_path(0, parse("cost", cost)?))).to_string())
    }

    fn cost(&self, base: &str) -> PyResult<f64> {
        self.claim(1)?;
        Ok(self.forest().tree_cost(0, parse("log_base", base)?))
    }

    fn prune_on(&self, py: Python<'_>, data: Data<'_>) -> PyResult<Forest> {
        let own = self.0.get();
        Ok(own.with_forest(own.run(py, data, 1, shulin::Forest::prune_on)?))
    }
}

impl Tree {
    fn forest(&self) -> &shulin::Forest {
        &self.0.get().forest
    }

    fn view(&self, depth: Option<usize>) -> PyResult<TreeView<'_>> {
        self.claim(if depth.is_some_and(|depth| depth < 12) { 2 } else { 8 })?;
        Ok(TreeView::new(self.forest(), 0).cut_at(depth))
    }

    fn claim(&self, copies: usize) -> PyResult<()> {
        self.forest().trees()[0].claim_description(copies).map_err(from_engine)
    }
}

pub fn parse<T: FromStr<Err: std::fmt::Display>>(name: &str, text: &str) -> PyResult<T> {
    text.parse().map_err(|cause| raise("OptionError", format!("`{name}`: {cause}")))
}
