//! A forest's settings.

use serde_json::{Value, json};
use shulin::{Cost, Forest, Kind, Prune, Size, Task, Vote, count_of};

use super::Columns;
use crate::text::{exact, number, printable};

fn mean_size(forest: &Forest) -> (f64, f64) {
    let trees = forest.trees();
    let (leaves, depth) = trees
        .iter()
        .fold((0, 0), |(leaves, depth), tree| (leaves + tree.leaf_count(), depth + tree.depth()));
    (leaves as f64 / trees.len() as f64, depth as f64 / trees.len() as f64)
}

/// A line for each of its task, size, sample, splits and pruning.
pub fn forest(forest: &Forest) -> String {
    let line =
        |(name, fact): (&str, String)| format!("{:9}{}", format!("{name}:"), printable(&fact));
    settings(forest).into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn settings(forest: &Forest) -> Vec<(&'static str, String)> {
    let (schema, options, plan) = (forest.schema(), forest.options(), forest.plan());
    let targets = schema.targets().iter().map(|target| match target.kind.levels() {
        Some(classes)
            if plan.alpha.is_some()
                && classes.len() > 2
                && matches!(target.kind, Kind::Ordered(_)) =>
        {
            format!("{} ({} ordered classes)", target.name, classes.len())
        }
        Some(classes) => format!("{} ({} classes)", target.name, classes.len()),
        None => target.name.clone(),
    });
    let units = options.group.as_ref().map_or("rows".into(), |group| format!("groups by {group}"));
    let size = match plan.sample_size {
        Size::Count(count) => format!("{count} {units}"),
        Size::Fraction(fraction) => format!("{}% of the {units}", (fraction * 1e4).round() / 100.0),
    };
    let strata =
        options.strata.as_ref().map_or(String::new(), |strata| format!(", within {strata}"));
    let vote = if schema.task() == Task::Classification && options.vote == Vote::Majority {
        ", majority vote"
    } else {
        ""
    };
    let (leaves, depth) = mean_size(forest);
    let criterion = match plan.alpha {
        Some(alpha) if plan.correction => format!("corrected p-values below {alpha}"),
        Some(alpha) if alpha < 1.0 => format!("p-values below {alpha}"),
        Some(_) => "smallest p-value".into(),
        None => plan.criterion.to_string().replace('_', " "),
    };
    let replacement = if plan.replace { "with" } else { "without" };
    let sample = match options.in_bag {
        Some(_) => "as given".into(),
        None => format!("{size} {replacement} replacement{strata}"),
    };
    let splits = format!(
        "best of {} of {}, leaves of at least {}",
        plan.mtry,
        count_of(schema.features().len(), "feature"),
        count_of(plan.min_leaf, "row")
    );
    let mut lines =
        vec![("Task", format!("{} of {}", schema.task(), targets.collect::<Vec<_>>().join(", ")))];
    if options.single_tree && forest.trees().len() == 1 {
        let grown = forest.unpruned().trees()[0].leaf_count();
        let before =
            if grown as f64 > leaves { format!(" (grown to {grown})") } else { String::new() };
        let (noun, base) = (if leaves == 1.0 { "leaf" } else { "leaves" }, options.log_base);
        let unit = if schema.task() == Task::Classification { base.unit() } else { "" };
        let cost = format!("C(T) = {} {unit}", number(forest.tree_cost(0, base)));
        let algorithm = plan.algorithm.title();
        lines.push((
            "Tree",
            format!("{algorithm} ({criterion}), {leaves} {noun}{before}, depth {depth}"),
        ));
        lines.push(("Splits", splits));
        lines.extend(schema.event().is_none().then(|| ("Cost", cost.trim_end().into())));
    } else {
        let trees = count_of(forest.trees().len(), "tree");
        lines.extend([
            (
                "Forest",
                format!("{trees} ({}, {criterion}{vote}), seed {}", plan.algorithm, options.seed),
            ),
            ("Sample", sample),
            ("Splits", splits),
            ("Trees", format!("{leaves:.1} leaves and depth {depth:.1} on average")),
        ]);
    }
    if options.has_weights() && options.counts_weight() {
        let reading = match options.frequency_weights {
            true => "counts of rows",
            false => "only their ratios matter, and sizes are in effective rows",
        };
        lines.push(("Weights", reading.into()));
    }
    lines.extend(pruning(forest).map(|rules| ("Pruning", rules)));
    lines
}

fn pruning(forest: &Forest) -> Option<String> {
    let options = forest.options();
    let price = options.fixed_price().map(|(cost, alpha)| match cost {
        Cost::Impurity => format!("ccp alpha {}", exact(alpha)),
        Cost::Errors => format!("cp {}", exact(alpha)),
        _ => format!("least C(T) + {} · leaves", exact(alpha)),
    });
    let rule = match forest.plan().prune {
        Prune::ErrorBased => Some(format!("error-based, confidence {}", options.confidence)),
        Prune::Cv => Some("least cross-validated error".into()),
        Prune::OneSe => Some(
            "smallest tree within one standard error of the least cross-validated error".into(),
        ),
        Prune::ReducedError => {
            Some(format!("reduced-error, on {:.0}% of the rows held out", 100.0 * options.holdout))
        }
        _ => None,
    };
    price.into_iter().chain(rule).reduce(|price, rule| format!("{price}; {rule}"))
}

/// Its task, columns, size, options and settings.
pub fn forest_json(forest: &Forest, columns: &Columns) -> Value {
    let ((leaves, depth), mut options) = (mean_size(forest), forest.options().clone());
    options.in_bag = None;
    json!({
        "task": forest.schema().task(),
        "rows": forest.origin().rows,
        "columns": columns.json(),
        "trees": forest.trees().len(),
        "mean_leaves": leaves,
        "mean_depth": depth,
        "options": options,
        "settings": forest.plan(),
    })
}
