//! What pruning compared, and the path that it chose from.

use kuva::plot::ScatterPlot;
use kuva::render::plots::Plot;
use serde_json::{Value, json};
use shulin::{Comparison, Cost, Forest, Measure, Outcome, Subtree, Task};

use crate::chart;
use crate::picture::{Picture, colour};
use crate::text::{number, row, table};
use crate::tree::TreeView;

const MOST_NODES_NAMED: usize = 4;

/// The pruning of a single tree. Node numbers are those of the tree as it grew.
pub struct PruningView<'f> {
    forest: &'f Forest,
    grown: Forest,
    cost: Cost,
    subtrees: Vec<Subtree>,
    chosen: Option<usize>,
}

impl<'f> PruningView<'f> {
    /// The path is the one that pruning chose from, or else that of the unpruned tree.
    pub fn new(forest: &'f Forest) -> Self {
        let grown = forest.unpruned();
        match forest.pruning().filter(|pruning| !pruning.subtrees.is_empty()) {
            Some(own) => Self {
                forest,
                grown,
                cost: own.cost,
                subtrees: own.subtrees.clone(),
                chosen: Some(own.chosen),
            },
            None => {
                let cost = forest.options().cost;
                let subtrees = Subtree::along(&grown.pruning_path(0, cost));
                Self { forest, grown, cost, subtrees, chosen: None }
            }
        }
    }

    fn comparisons(&self) -> &[Comparison] {
        self.forest.pruning().map_or(&[], |pruning| &pruning.comparisons)
    }

    /// A line for each tree of the cost-complexity path, with the subtrees that go at that step.
    pub fn path_text(&self) -> String {
        let (tree, has_classes) =
            (TreeView::new(&self.grown, 0), self.grown.schema().task() == Task::Classification);
        let entropy = format!("C(T) = Σ N·H, in {}", self.forest.options().log_base.unit());
        let [title, alpha, cost] = match self.cost {
            Cost::Impurity => ["impurity", "ccp alpha", "impurity"],
            Cost::Errors => ["errors, relative to the root's", "cp", "rel. error"],
            _ if has_classes => [&entropy, "leaf cost", "C(T)"],
            _ => ["C(T) = Σ N·impurity", "leaf cost", "C(T)"],
        };
        let has_cv = self.subtrees[0].cv_error.is_some();
        let line = |first: Vec<String>, cv: [&str; 2], rest: [&str; 2]| {
            [first, if has_cv { row(cv) } else { Vec::new() }, row(rest)].concat()
        };
        let lines = self.subtrees.iter().enumerate().map(|(at, own)| {
            let named = own
                .nodes
                .iter()
                .take(MOST_NODES_NAMED)
                .map(|&node| format!("[{node}] {}", tree.label(node)));
            let more = own
                .nodes
                .len()
                .checked_sub(MOST_NODES_NAMED + 1)
                .map(|more| format!("{} more", more + 1));
            line(
                row([&own.leaves.to_string(), &significant(own.alpha), &significant(own.cost)]),
                [&number(own.cv_error), &number(own.cv_standard_error)],
                [
                    if self.chosen == Some(at) { "← chosen" } else { "" },
                    &named.chain(more).collect::<Vec<_>>().join("; "),
                ],
            )
        });
        let heading =
            line(row(["leaves", alpha, cost]), ["CV error", "its s.e."], ["", "made a leaf"]);
        let numbers = if has_cv { 5 } else { 3 };
        let lines = table([heading].into_iter().chain(lines), |position| position < numbers);
        format!("Pruning path by {title} (nodes as numbered before pruning)\n{lines}")
    }

    /// Each subtree's cost as a share of the root's, and any cross-validated error, by its leaves.
    pub fn chart(&self) -> Picture {
        let root = &self.subtrees[self.subtrees.len() - 1];
        let mut shown: Vec<&Subtree> = self.subtrees.iter().collect();
        shown.dedup_by_key(|own| (f64::ln(own.leaves as f64) * 60.0) as usize);
        let curve = |of: fn(&Subtree) -> Option<f64>| {
            shown
                .iter()
                .filter_map(|own| Some((own.leaves as f64, of(own)? / of(root)?)))
                .collect::<Vec<_>>()
        };
        let series = [
            ("training", curve(|own| Some(own.cost))),
            ("cross-validated", curve(|own| own.cv_error)),
        ];
        let mut plots = Vec::new();
        for (at, (name, points)) in
            series.into_iter().enumerate().filter(|(_, own)| !own.1.is_empty())
        {
            let marks =
                points.iter().copied().filter(|own| points.len() <= 30 && own.1.is_finite());
            plots.push(Plot::Scatter(ScatterPlot::new().with_data(marks).with_color(colour(at))));
            plots.push(Plot::Line(chart::line(points, colour(at)).with_legend(name)));
        }
        let leaves = self.forest.trees()[0].leaf_count() as f64;
        plots.push(chart::reference([(leaves, 0.0), (leaves, 1.0)], "this tree"));
        let layout =
            chart::layout(&plots, "Pruning path", ["leaves", "cost, as a share of the root's"])
                .with_y_axis_min(0.0);
        let layout = match self.subtrees[0].leaves {
            ..=10 => layout.with_x_tick_step(1.0),
            11..=100 => layout,
            _ => layout.with_log_x(),
        };
        chart::card((plots, layout))
    }

    /// A table for each kind of comparison that was made of subtrees and leaves.
    pub fn comparisons_text(&self) -> Vec<String> {
        let tree = TreeView::new(&self.grown, 0);
        let line = |own: &Comparison| {
            let outcome = match (own.outcome, own.as_branch) {
                (Outcome::Raised, Some((child, _))) => format!("replaced by its branch [{child}]"),
                (Outcome::MadeLeaf, _) => "made a leaf".into(),
                _ => "kept".into(),
            };
            let branch = own.as_branch.map_or(String::new(), |(_, estimate)| number(estimate));
            let node = format!("[{}] {}", own.node, tree.label(own.node));
            row([&node, &number(own.as_leaf), &number(own.as_subtree), &branch, &outcome])
        };
        let section = |own: &[Comparison]| {
            let (title, branch) = match own[0].measure {
                Measure::TrainingErrors => {
                    ("Collapsing: subtrees that fix no training errors".into(), "")
                }
                Measure::EstimatedErrors => (
                    format!(
                        "Error-based pruning: estimated errors at confidence {}; the simpler tree wins within 0.1",
                        self.forest.options().confidence
                    ),
                    if self.forest.options().raising { "as largest branch" } else { "" },
                ),
                _ => ("Reduced-error pruning: errors on the held-out rows".into(), ""),
            };
            let lines = [row(["node", "as leaf", "as subtree", branch, ""])]
                .into_iter()
                .chain(own.iter().map(line));
            format!("{title}\n{}", table(lines, |position| (1..4).contains(&position)))
        };
        self.comparisons().chunk_by(|a, b| a.measure == b.measure).map(section).collect()
    }

    /// The path, the position of the tree chosen from it, and the comparisons.
    pub fn json(&self) -> Value {
        json!({
            "grown_leaves": self.grown.trees()[0].leaf_count(),
            "cost": self.cost,
            "path": self.subtrees,
            "chosen": self.chosen,
            "comparisons": self.comparisons(),
        })
    }
}

/// Six digits: neighbouring α are often close.
fn significant(value: f64) -> String {
    crate::text::exact(format!("{value:.5e}").parse().unwrap_or(value))
}
