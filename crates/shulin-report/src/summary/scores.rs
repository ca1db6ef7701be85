//! Scores, confusion tables and the error curve.

use serde_json::{Map, Value, json};
use shulin::{
    ClassScores, Evaluation, Forest, OutOfBag, Scores, SurvivalScores, Task, Tuned, count_of,
};

use crate::text::{number, printable, row, share, table, weight};

const MOST_CLASSES_IN_CONFUSION: usize = 30;
const MOST_CLASSES_LISTED: usize = 100;

/// One target's scores, or an object with each target's by name.
pub fn scores_json(forest: &Forest, scores: &[Scores]) -> Value {
    match scores {
        [scores] => json!(scores),
        _ => forest
            .schema()
            .targets()
            .iter()
            .zip(scores)
            .map(|(target, scores)| (target.name.clone(), json!(scores)))
            .collect::<Map<_, _>>()
            .into(),
    }
}

/// What tuning tried.
pub fn trials(tuned: &Tuned) -> String {
    let loss = match tuned.forest.schema().task() {
        Task::Classification => "sharpened Brier score",
        Task::Survival => "1 − concordance",
        _ => "mean squared error",
    };
    let line = |own: &shulin::Trial| {
        vec![own.mtry.to_string(), own.min_leaf.to_string(), number(own.loss)]
    };
    let lines = [row(["mtry", "min leaf", loss])].into_iter().chain(tuned.trials.iter().map(line));
    format!(
        "Tried with {} trees each, the best first\n{}\nIn the scores below, each fifth of the rows has the settings that the other rows chose.",
        tuned.trial_trees,
        table(lines, |_| true)
    )
}

pub(crate) fn error_name(forest: &Forest) -> &'static str {
    match forest.schema().task() {
        Task::Classification => "error rate",
        Task::Survival => "1 − concordance",
        _ => "RMSE",
    }
}

/// A heading, and a line for each overall score.
pub(crate) fn headline(forest: &Forest, own: &Scores, baseline: &Scores) -> Vec<Vec<String>> {
    let pairs = own.headline().into_iter().zip(baseline.headline());
    let lines =
        pairs.map(|((name, own), (_, base))| row([name, &score(name, own), &score(name, base)]));
    let model = if forest.trees().len() > 1 { "forest" } else { "tree" };
    [row(["", model, "baseline"])].into_iter().chain(lines).collect()
}

/// The scores, and the error by number of trees.
pub fn out_of_bag(forest: &Forest, results: &OutOfBag) -> String {
    let trees = results.error_by_trees.len();
    let round_counts = (0..7).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    let counts: Vec<usize> = round_counts
        .filter(|&count| count < trees && count * 100 >= trees)
        .chain([trees])
        .collect();
    let label = error_name(forest);
    let heading = ["trees".into()].into_iter().chain(counts.iter().map(usize::to_string)).collect();
    let errors = [label.into()]
        .into_iter()
        .chain(counts.iter().map(|count| score(label, Some(results.error_by_trees[count - 1]))))
        .collect();
    let curve = table([heading, errors], |position| position > 0);
    format!(
        "{}\n\nOut-of-bag error by number of trees\n{curve}",
        evaluation("Out-of-bag scores", forest, &results.evaluation)
    )
}

/// Each target's scores beside the baseline's, and a confusion table or Brier scores.
pub fn evaluation(title: &str, forest: &Forest, evaluation: &Evaluation) -> String {
    let mut sections = Vec::new();
    for ((target, scores), baseline) in
        forest.schema().targets().iter().zip(&evaluation.forest).zip(&evaluation.baseline)
    {
        let rows = table(headline(forest, scores, baseline), |position| position > 0);
        let guess = match scores {
            Scores::Classes(_) => "class shares",
            Scores::Survival(_) => "Kaplan-Meier curve",
            _ => "mean",
        };
        let (name, count) = (printable(&target.name), count_of(evaluation.rows, "row"));
        sections.push(format!("{title} for {name} on {count} (the baseline always predicts the training {guess})\n{rows}"));
        match (scores, baseline) {
            (Scores::Classes(scores), _) => sections.push(classes(scores)),
            (Scores::Survival(own), Scores::Survival(baseline)) if !own.times.is_empty() => {
                sections.push(brier_by_time(own, baseline, evaluation.rows));
            }
            _ => {}
        }
    }
    sections.join("\n\n")
}

/// Single trees side by side, each with its scores on its training rows and, perhaps, across folds.
pub fn tree_scores(trees: &[(&Forest, &Evaluation, Option<&Evaluation>)]) -> String {
    let (first, training, validation) = trees[0];
    let section = |(at, target): (usize, &shulin::Field)| {
        let line = |name: String, cell: &dyn Fn(usize) -> String, baseline: String| {
            [name]
                .into_iter()
                .chain((0..trees.len()).map(cell))
                .chain([baseline])
                .collect::<Vec<_>>()
        };
        let tree = |tree: usize| &trees[tree].0.trees()[0];
        let mut lines = vec![
            line(
                String::new(),
                &|own| trees[own].0.plan().algorithm.title().into(),
                "baseline".into(),
            ),
            line("leaves".into(), &|own| tree(own).leaf_count().to_string(), "1".into()),
            line("depth".into(), &|own| tree(own).depth().to_string(), "0".into()),
        ];
        for (position, (name, baseline)) in training.baseline[at].headline().into_iter().enumerate()
        {
            let of = |own: &Evaluation| score(name, own.forest[at].headline()[position].1);
            if position == 0 {
                lines.push(line(
                    format!("training {name}"),
                    &|own| of(trees[own].1),
                    score(name, baseline),
                ));
            }
            if validation.is_some() && !matches!(name, "log loss" | "Gini coefficient") {
                let cell = |own: usize| trees[own].2.map_or(String::new(), of);
                lines.push(line(format!("cross-validated {name}"), &cell, score(name, baseline)));
            }
        }
        let folds = validation
            .map_or(String::new(), |_| format!(", in up to {} folds", first.options().folds));
        let (name, rows) = (printable(&target.name), count_of(training.rows, "row"));
        format!("Scores for {name} on {rows}{folds}\n{}", table(lines, |position| position > 0))
    };
    first.schema().targets().iter().enumerate().map(section).collect::<Vec<_>>().join("\n\n")
}

fn brier_by_time(own: &SurvivalScores, baseline: &SurvivalScores, rows: usize) -> String {
    const MOST_TIMES: usize = 9;
    let step = own.times.len().div_ceil(MOST_TIMES);
    let line = |name: &str, values: &[f64], format: fn(f64) -> String| {
        let shown = values.iter().skip(step - 1).step_by(step).map(|&value| format(value));
        row([name]).into_iter().chain(shown).collect()
    };
    let score = |value| share(Some(value));
    let lines = [
        line("time", &own.times, weight),
        line("model", &own.brier, score),
        line("baseline", &baseline.brier, score),
    ];
    let sample = if own.brier_rows < rows {
        format!(", on {} of the rows", own.brier_rows)
    } else {
        String::new()
    };
    let more = if step > 1 { " (--json has every time)" } else { "" };
    format!("Brier score by time{sample}{more}\n{}", table(lines, |position| position > 0))
}

fn score(name: &str, value: Option<f64>) -> String {
    if matches!(name, "RMSE" | "MAE") { number(value) } else { share(value) }
}

fn classes(scores: &ClassScores) -> String {
    let classes = &scores.classes;
    if classes.len() > MOST_CLASSES_IN_CONFUSION {
        let rows = classes.iter().map(|class| {
            row([
                &class.class,
                &weight(class.support),
                &share(class.recall),
                &share(class.precision),
            ])
        });
        let rows = [row(["class", "rows", "recall", "precision"])]
            .into_iter()
            .chain(rows.take(MOST_CLASSES_LISTED));
        return format!(
            "Scores by class (--json has every class, and the confusion table)\n{}",
            table(rows, |position| position > 0)
        );
    }
    let line =
        |first: &str, cells: Vec<String>, last: &str| [row([first]), cells, row([last])].concat();
    let mut rows =
        vec![line("", classes.iter().map(|class| class.class.clone()).collect(), "recall")];
    for (class, counts) in classes.iter().zip(&scores.confusion) {
        rows.push(line(
            &class.class,
            counts.iter().map(|&count| weight(count)).collect(),
            &share(class.recall),
        ));
    }
    rows.push(line("precision", classes.iter().map(|class| share(class.precision)).collect(), ""));
    format!(
        "Confusion table (rows are true classes, columns are predicted)\n{}",
        table(rows, |position| position > 0)
    )
}
