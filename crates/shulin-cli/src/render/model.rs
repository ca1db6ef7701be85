//! A forest's columns and settings.

use std::borrow::Cow;

use serde_json::{Value, json};
use shulin::{Cost, Forest, Kind, Prune, Size, Task, Vote, count_of};
use shulin_report::text::{exact, number, printable, row, shorten, table};

const MOST_FEATURES_LISTED: usize = 60;

pub struct ColumnReport<'c> {
    pub name: Cow<'c, str>,
    pub role: &'static str,
    pub kind: &'c Kind,
    /// Unknown for a saved model.
    pub missing: Option<usize>,
}

/// The role of each of a model's [fields](shulin::Schema::fields).
pub fn roles(forest: &Forest) -> impl Iterator<Item = &'static str> {
    let schema = forest.schema();
    let answers = if schema.event().is_some() { ["time", "event"] } else { ["target"; 2] };
    std::iter::repeat_n("feature", schema.features().len()).chain(answers.into_iter().cycle())
}

pub fn shape(rows: usize, columns: usize) -> String {
    format!("{} and {}", count_of(rows, "row"), count_of(columns, "column"))
}

pub fn columns(columns: &[ColumnReport]) -> String {
    let has_counts = columns.iter().any(|column| column.missing.is_some());
    let mut rows = vec![row(["column", "role", "read as", "missing", "levels"])];
    let (mut features, mut unlisted) = (0, std::collections::BTreeMap::<&str, usize>::new());
    for ColumnReport { name, role, kind, missing } in columns {
        features += usize::from(*role == "feature");
        if *role == "feature" && features > MOST_FEATURES_LISTED {
            *unlisted.entry(kind.name()).or_default() += 1;
        } else if *role == "ignored" {
            rows.push(row([name, role, "", "", ""]));
        } else {
            rows.push(row([
                name,
                role,
                kind.name(),
                &missing.unwrap_or(0).to_string(),
                &levels(kind),
            ]));
        }
    }
    if !has_counts {
        rows.iter_mut().for_each(|row| _ = row.remove(3));
    }
    let listed = table(rows, |position| has_counts && position == 3);
    let rest: Vec<String> =
        unlisted.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    if rest.is_empty() {
        listed
    } else {
        format!("{listed}\n  and more features: {} (--json lists all)", rest.join(", "))
    }
}

fn levels(kind: &Kind) -> String {
    const SHOWN: usize = 5;
    const LONGEST: usize = 20;
    let Some(levels) = kind.levels() else { return String::new() };
    let shown = levels
        .iter()
        .take(SHOWN)
        .map(|level| shorten(level, LONGEST))
        .chain((levels.len() > SHOWN).then(|| "…".into()));
    format!(
        "{}: {}",
        levels.len(),
        shown.collect::<Vec<_>>().join(if matches!(kind, Kind::Ordered(_)) { " < " } else { ", " })
    )
}

fn mean_size(forest: &Forest) -> (f64, f64) {
    let trees = forest.trees();
    let (leaves, depth) = trees
        .iter()
        .fold((0, 0), |(leaves, depth), tree| (leaves + tree.leaf_count(), depth + tree.depth()));
    (leaves as f64 / trees.len() as f64, depth as f64 / trees.len() as f64)
}

pub fn forest(forest: &Forest) -> String {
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
        "Splits:  best of {} of {}, leaves of at least {}",
        plan.mtry,
        count_of(schema.features().len(), "feature"),
        count_of(plan.min_leaf, "row")
    );
    let mut lines =
        vec![format!("Task:    {} of {}", schema.task(), targets.collect::<Vec<_>>().join(", "))];
    if options.single_tree && forest.trees().len() == 1 {
        let grown = forest.unpruned().trees()[0].leaf_count();
        let before =
            if grown as f64 > leaves { format!(" (grown to {grown})") } else { String::new() };
        let (noun, base) = (if leaves == 1.0 { "leaf" } else { "leaves" }, options.log_base);
        let unit = if schema.task() == Task::Classification { base.unit() } else { "" };
        let cost = format!("Cost:    C(T) = {} {unit}", number(forest.tree_cost(0, base)));
        lines.push(format!(
            "Tree:    {} ({criterion}), {leaves} {noun}{before}, depth {depth}",
            plan.algorithm.title()
        ));
        lines.push(splits);
        lines.extend(schema.event().is_none().then(|| cost.trim_end().into()));
    } else {
        let trees = count_of(forest.trees().len(), "tree");
        lines.extend([
            format!(
                "Forest:  {trees} ({}, {criterion}{vote}), seed {}",
                plan.algorithm, options.seed
            ),
            format!("Sample:  {sample}"),
            splits,
            format!("Trees:   {leaves:.1} leaves and depth {depth:.1} on average"),
        ]);
    }
    lines.extend(pruning(forest).map(|rules| format!("Pruning: {rules}")));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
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

pub fn forest_json(forest: &Forest, columns: &[ColumnReport]) -> Value {
    let column = |ColumnReport { name, role, kind, missing }: &ColumnReport| json!({ "name": name, "role": role, "kind": (*role != "ignored").then(|| kind.name()), "levels": kind.levels(), "missing": missing });
    let ((leaves, depth), mut options) = (mean_size(forest), forest.options().clone());
    options.in_bag = None;
    json!({
        "task": forest.schema().task(),
        "rows": forest.origin().rows,
        "columns": columns.iter().map(column).collect::<Vec<_>>(),
        "trees": forest.trees().len(),
        "mean_leaves": leaves,
        "mean_depth": depth,
        "options": options,
        "settings": forest.plan(),
    })
}
