//! Importance, as a table with bars and as a chart.

use kuva::plot::BarPlot;
use kuva::render::plots::Plot;
use shulin::{Forest, Importance, ImportanceLoss, ImportanceOptions, Scope, Task};

use crate::chart;
use crate::picture::{Picture, colour};
use crate::text::{number, printable, row, share, table};

const MOST_BARS: usize = 30;
const BAR_WIDTH: f64 = 24.0;

/// Features from the most important to the least.
pub struct ImportanceView {
    title: &'static str,
    quantity: &'static str,
    found: Importance,
    order: Vec<usize>,
    classes: Vec<String>,
}

impl ImportanceView {
    /// What [`Forest::importance`] found with these options.
    pub fn permutation(forest: &Forest, found: Importance, options: &ImportanceOptions) -> Self {
        let title = match (options.conditional, options.scope) {
            (false, Scope::OutOfBag) => "Permutation importance, out of bag",
            (false, Scope::AllTrees) => "Permutation importance on rows taken as held out",
            (true, Scope::OutOfBag) => "Conditional permutation importance, out of bag",
            (true, Scope::AllTrees) => {
                "Conditional permutation importance on rows taken as held out"
            }
        };
        let quantity = match forest.schema().task() {
            _ if options.loss == ImportanceLoss::Brier => "Rise in a tree's Brier score",
            Task::Classification => "Rise in a tree's error rate",
            Task::Survival => "Fall in a tree's concordance",
            _ => "Rise in a tree's mean squared error",
        };
        Self::new(forest, title, quantity, found)
    }

    /// What [`Forest::impurity_importance`] found.
    pub fn impurity(forest: &Forest, shares: Vec<f64>) -> Self {
        let mut found = Importance::default();
        found.names = forest.schema().features().iter().map(|field| field.name.clone()).collect();
        found.means = shares;
        let title = "Impurity importance, biased toward features with many values";
        Self::new(forest, title, "Share of the decrease in impurity", found)
    }

    fn new(
        forest: &Forest,
        title: &'static str,
        quantity: &'static str,
        found: Importance,
    ) -> Self {
        let mut order: Vec<usize> = (0..found.names.len()).collect();
        order.sort_by(|&a, &b| found.means[b].total_cmp(&found.means[a]));
        let classes = forest.schema().targets()[0].kind.levels().unwrap_or_default().to_vec();
        Self { title, quantity, found, order, classes }
    }

    /// The numbers in the order of the columns, and what they measure.
    pub fn json(&self) -> serde_json::Value {
        let mut result = serde_json::json!(self.found);
        result["method"] = self.title.into();
        result["quantity"] = self.quantity.into();
        result["classes"] = self.classes.clone().into();
        result
    }

    /// The table, and then any strongly correlated pairs.
    pub fn text(&self, by_class: bool) -> String {
        let found = &self.found;
        let mut columns =
            vec![("importance", found.means.iter().copied().map(number).collect::<Vec<_>>())];
        columns
            .push(("standard error", found.standard_errors.iter().copied().map(number).collect()));
        columns.push(("p-value", found.p_values.iter().map(|&own| share(Some(own))).collect()));
        for (class, name) in self.classes.iter().enumerate().filter(|_| by_class) {
            columns.push((name, found.by_class.iter().map(|own| number(own[class])).collect()));
        }
        columns.retain(|(_, cells)| !cells.is_empty());
        let largest = found.means.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let line = |&at: &usize| {
            let bar = "█".repeat((found.means[at] / largest * BAR_WIDTH).round() as usize);
            let cells = columns.iter().map(|(_, cells)| cells[at].clone());
            [found.names[at].clone()].into_iter().chain(cells).chain([bar]).collect()
        };
        let heading = row(["feature"]).into_iter().chain(columns.iter().map(|own| own.0.into()));
        let lines = [heading.collect()].into_iter().chain(self.order.iter().map(line));
        let mut text = format!(
            "{}\n{}\n{}",
            self.title,
            self.quantity,
            table(lines, |at| (1..=columns.len()).contains(&at))
        );
        if !found.correlations.is_empty() {
            text += "\n\nThese features are strongly correlated, so each gets credit for what the other explains.\nConditional importance tells them apart.";
        }
        for pair in &found.correlations {
            let [first, second] = pair.features.each_ref().map(|name| printable(name));
            text += &format!("\n  {:.2}  {first} and {second}", pair.strength);
        }
        text
    }

    /// Bars for the first 30, with whiskers of two standard errors.
    pub fn chart(&self) -> Picture {
        let has_errors = !self.found.standard_errors.is_empty();
        let axis =
            format!("{}{}", self.quantity, if has_errors { ", ± 2 standard errors" } else { "" });
        self.bars(MOST_BARS, 820.0, self.title, &axis)
    }

    pub(crate) fn card(&self) -> Picture {
        self.bars(
            16,
            chart::CARD[0],
            "Permutation importance",
            &self.quantity.replace("a tree's ", "").to_lowercase(),
        )
    }

    /// The positions of the first features, if they matter at all.
    pub(crate) fn first(&self, count: usize) -> Vec<usize> {
        self.order.iter().copied().take(count).filter(|&at| self.found.means[at] > 0.0).collect()
    }

    fn bars(&self, most: usize, width: f64, title: &str, axis: &str) -> Picture {
        let (found, shown) = (&self.found, self.order.iter().copied().take(most).rev());
        let name = |at: usize| chart::label_within(&found.names[at], width as usize / 19);
        let bars = shown.clone().map(|at| (name(at), found.means[at], colour(0)));
        let mut plot = BarPlot::new().with_colored_bars(bars).with_horizontal(true);
        if !found.standard_errors.is_empty() {
            plot =
                plot.with_error(shown.clone().map(|at| (2.0 * found.standard_errors[at]).max(0.0)));
        }
        let plots = vec![Plot::Bar(plot)];
        let mut layout = chart::layout(&plots, title, [axis, ""]).with_ticks(width as usize / 140);
        let reach = |at: usize| 2.0 * found.standard_errors.get(at).map_or(0.0, |own| own.max(0.0));
        let low = shown.clone().fold(0.0, |low, at| (found.means[at] - reach(at)).min(low));
        let high = shown.clone().fold(0.0, |high, at| (found.means[at] + reach(at)).max(high));
        if (high - low).is_normal() {
            layout = layout.with_x_axis_min(1.1 * low).with_x_axis_max(high + 0.08 * (high - low));
        }
        if most < self.order.len() {
            layout = layout.with_subtitle(format!("the first {most} of {}", self.order.len()));
        }
        chart::picture(
            plots,
            layout.with_width(width).with_height(150.0 + 20.0 * shown.len() as f64),
        )
    }
}
