//! The section on how good the predictions are.

use shulin::{
    Assessment, Basis, ClassDiagnostics, ClassScores, Diagnostics, Forest, NumberDiagnostics,
    Scores, count_of,
};

use super::page::{Block, Grid};
use crate::diagnostics::{self, classes, numbers, survival};
use crate::summary::{error_name, headline};
use crate::text::{abridge, exact, number, percent, row, weight};

const MOST_CLASSES_IN_CONFUSION: usize = 30;
const MOST_TARGETS: usize = 12;

pub(super) fn basis(forest: &Forest, basis: Basis) -> String {
    match basis {
        Basis::NewRows => "These rows are not the training table, and are taken as new to the model.".into(),
        Basis::OutOfBag => "Scores are out of bag: each training row is predicted by the trees that did not see it.".into(),
        Basis::LikeForest => "Every tree saw every row, so scores are out of bag in a like forest whose trees each saw 63% of them. The model itself is probably a little better.".into(),
        Basis::CrossValidation => format!("Scores are cross-validated in up to {} folds: each row is predicted by a tree grown in the same way without it.", forest.options().folds),
        Basis::OneFold => format!("Scores are of one row in {}, predicted by a tree grown in the same way on the others.", forest.options().folds),
    }
}

pub(super) fn blocks(forest: &Forest, assessment: &Assessment) -> Vec<Block> {
    let (evaluation, targets) = (&assessment.evaluation, forest.schema().targets());
    let mut blocks = vec![Block::text(basis(forest, assessment.basis))];
    for ((target, own), baseline) in
        targets.iter().zip(&evaluation.forest).zip(&evaluation.baseline).take(MOST_TARGETS)
    {
        let note = match own {
            Scores::Classes(_) => {
                "The baseline always predicts the training class shares. Lower is better for log loss and the Brier score."
            }
            Scores::Survival(_) => {
                "The baseline gives every row the training Kaplan-Meier curve. Lower is better for the Brier score."
            }
            _ => {
                "The baseline always predicts the training mean. Lower is better for RMSE and MAE."
            }
        };
        let title = format!("Scores for {}", abridge(&target.name, 60));
        blocks.push(Grid::new(title, headline(forest, own, baseline), |at| at > 0).noting(note));
    }
    let (own, baseline, target) = (&evaluation.forest[0], &evaluation.baseline[0], &targets[0]);
    match (&assessment.diagnostics, own, baseline) {
        (Diagnostics::Classes(found), Scores::Classes(own), _) => {
            blocks.extend(of_classes(found, own))
        }
        (Diagnostics::Numbers(found), ..) => {
            blocks.extend(of_numbers(found, &target.name, evaluation.rows))
        }
        (Diagnostics::Survival(found), Scores::Survival(own), Scores::Survival(baseline)) => {
            let sample = if own.brier_rows < evaluation.rows {
                format!(" Of {} rows, taken evenly.", own.brier_rows)
            } else {
                String::new()
            };
            let note = "Kaplan-Meier curves of the rows in each third of predicted risk. The further apart, the better.";
            blocks.push(Block::chart(
                "risk-groups",
                survival::risk_groups(&found.groups, &target.name),
                note,
            ));
            if own.times.len() > 1 {
                let note = format!(
                    "The squared error of the chance of no event, against one curve for all.{sample}"
                );
                blocks.push(Block::chart(
                    "brier",
                    survival::brier(own, baseline, &target.name),
                    note,
                ));
            }
            let note = format!(
                "Fifths of the rows by their predicted chance at each time, with rough 95% intervals.{sample}"
            );
            blocks.push(Block::chart(
                "calibration",
                survival::calibration(found, &target.name),
                note,
            ));
        }
        _ => {}
    }
    if assessment.error_by_trees.iter().filter(|own| own.is_finite()).count() > 1 {
        let chart = diagnostics::error_by_trees(
            &assessment.error_by_trees,
            baseline.error(),
            error_name(forest),
        );
        blocks.push(Block::chart(
            "trees",
            chart,
            "Where the curve is flat, more trees would not help.",
        ));
    }
    blocks
}

fn of_classes(found: &ClassDiagnostics, scores: &ClassScores) -> Vec<Block> {
    let (class, is_binary) = (&scores.classes[found.class].class, scores.classes.len() == 2);
    let mut blocks = vec![confusion(scores)];
    if !found.curve.is_empty() {
        let (name, share) = (abridge(class, 60), percent(found.prevalence));
        let note = format!(
            "The rarest class is \"{name}\", with {share} of the rows. The nearer the top left, the better."
        );
        blocks.push(Block::chart("roc", classes::roc(found, class), note));
        let note =
            "As the threshold falls, more of its rows are found, and fewer of the flags are right.";
        blocks.push(Block::chart(
            "precision-recall",
            classes::precision_recall(found, class),
            note,
        ));
        let line = |cut: &shulin::Cut| {
            [exact(cut.threshold)]
                .into_iter()
                .chain([cut.flagged, cut.recall, cut.precision, cut.false_alarms].map(percent))
                .collect()
        };
        let heading = row(["threshold", "flagged", "recall", "precision", "false alarms"]);
        let lines = [heading].into_iter().chain(found.thresholds.iter().map(line)).collect();
        let note = "Rows are flagged if their probability is at least the threshold. False alarms are a share of the other classes' rows.";
        blocks.push(Grid::new(format!("Thresholds for {name}"), lines, |at| at > 0).noting(note));
    }
    let note = "On the diagonal, the probabilities can be taken at their word. Whiskers are 95% intervals.";
    blocks.push(Block::chart(
        "calibration",
        classes::calibration(found, is_binary.then_some(class)),
        note,
    ));
    blocks
}

fn confusion(ClassScores { classes, confusion, .. }: &ClassScores) -> Block {
    let share = |own: Option<f64>| percent(own.unwrap_or(f64::NAN));
    if classes.len() > MOST_CLASSES_IN_CONFUSION {
        let mut worst: Vec<_> = classes.iter().filter(|own| own.support > 0.0).collect();
        worst.sort_by(|a, b| a.recall.unwrap_or(0.0).total_cmp(&b.recall.unwrap_or(0.0)));
        let line = |own: &&shulin::PerClass| {
            row([&own.class, &weight(own.support), &share(own.recall), &share(own.precision)])
        };
        let lines = [row(["class", "rows", "recall", "precision"])]
            .into_iter()
            .chain(worst.iter().take(12).map(line));
        let note = format!("{} classes are too many for a confusion table.", classes.len());
        return Grid::new("The classes found least", lines.collect(), |at| at > 0).noting(note);
    }
    let names: Vec<String> = classes.iter().map(|own| abridge(&own.class, 24)).collect();
    // Many long names would not fit above their columns, so numbers stand for them.
    let is_numbered = classes.len() > 6 && names.iter().map(String::len).sum::<usize>() > 90;
    let (mut lines, mut shades) = (vec![row(["true class"])], Vec::new());
    for (at, ((class, counts), name)) in classes.iter().zip(confusion).zip(names).enumerate() {
        lines[0].push(if is_numbered { (at + 1).to_string() } else { name.clone() });
        let name = if is_numbered { format!("{}\u{a0}{name}", at + 1) } else { name };
        let cells =
            counts.iter().map(|&count| if count == 0.0 { "·".into() } else { weight(count) });
        lines.push([name].into_iter().chain(cells).chain([share(class.recall)]).collect());
        let shade = |(other, count): (usize, &f64)| match (count / class.support).sqrt() {
            depth if depth > 0.0 => format!(
                "#{}{:02x}",
                if other == at { "56b4e9" } else { "e69f00" },
                (160.0 * depth) as u8
            ),
            _ => String::new(),
        };
        shades.push(counts.iter().enumerate().map(shade).collect());
    }
    lines[0].push("recall".into());
    let note = "Columns are the predicted classes. Recall is the share of a class's rows that were predicted as it.";
    Grid { shades, ..Grid::new("Confusion table", lines, |at| at > 0) }.noting(note)
}

fn of_numbers(found: &NumberDiagnostics, target: &str, rows: usize) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some(first) = found.coverage.first() {
        let line = |own: &shulin::Coverage| {
            row([&percent(own.level), &percent(own.covered), &number(own.width)])
        };
        let lines = [row(["promised", "held", "mean width"])]
            .into_iter()
            .chain(found.coverage.iter().map(line));
        let note = format!(
            "Checked on {} that took no part in setting the widths.",
            count_of(first.rows, "row")
        );
        blocks.push(Grid::new("Prediction intervals", lines.collect(), |at| at > 0).noting(note));
    }
    let sample = if found.points.len() < rows {
        format!(" {} of the rows, taken evenly.", found.points.len())
    } else {
        String::new()
    };
    blocks.push(Block::chart(
        "predicted",
        numbers::predicted(found, target),
        format!("The nearer the line, the better.{sample}"),
    ));
    let note = "A bend shows a bias, and a funnel shows where the model is less sure.";
    blocks.push(Block::chart("residuals", numbers::residuals(found, target), note));
    if !found.coverage.is_empty() {
        blocks.push(Block::chart(
            "coverage",
            numbers::coverage(&found.coverage),
            "Below the diagonal, intervals are too narrow.",
        ));
    }
    blocks
}
