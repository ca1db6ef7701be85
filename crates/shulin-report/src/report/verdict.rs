//! How good the model is, in plain words.

use serde::Serialize;
use shulin::{Assessment, Basis, Forest, Scores, WarningKind, count_of};

use crate::text::{number, percent, quoted};

const FEW_ROWS: usize = 100;

#[derive(Serialize)]
pub(super) struct Verdict {
    pub headline: String,
    pub detail: String,
    is_good: bool,
}

impl Verdict {
    pub fn new(forest: &Forest, Assessment { basis, evaluation, .. }: &Assessment) -> Self {
        let rows = match basis {
            Basis::NewRows => count_of(evaluation.rows, "new row"),
            _ => format!(
                "{}, each predicted by trees that had not seen it,",
                count_of(evaluation.rows, "row")
            ),
        };
        let (skill, scores) = compare(&evaluation.forest[0], &evaluation.baseline[0]);
        let has = |kind| evaluation.warnings.iter().any(|warning| warning.kind == kind);
        let is_suspect = has(WarningKind::Leak) || has(WarningKind::TrainingData);
        let degree = match skill {
            _ if skill.is_nan() => "These rows cannot tell whether it is better",
            ..=0.0 => "No better",
            ..0.1 => "Barely better",
            ..0.5 => "Better",
            _ => "Much better",
        };
        let doubt =
            if is_suspect && skill > 0.0 { ", but perhaps too good to be true" } else { "" };
        let is_only_by_chances =
            skill > 0.0 && evaluation.forest[0].error() >= evaluation.baseline[0].error();
        let doubt = if is_only_by_chances { ", but only in its probabilities" } else { doubt };
        let which = match forest.schema().targets() {
            [first, _, ..] => format!(" This is for {}, the first target.", quoted(&first.name)),
            _ => String::new(),
        };
        let caution = if evaluation.rows < FEW_ROWS {
            " With so few rows, these figures are rough."
        } else {
            ""
        };
        Self {
            headline: format!("{degree} than using no model{doubt}."),
            detail: format!("On {rows} {scores}.{which}{caution}"),
            is_good: skill >= 0.1 && !is_suspect,
        }
    }
}

/// The share of the baseline's error that the model removes, and the two in words.
fn compare(own: &Scores, baseline: &Scores) -> (f64, String) {
    let removed = 1.0 - own.error() / baseline.error();
    match (own, baseline) {
        (Scores::Classes(own), Scores::Classes(baseline)) => {
            let (right, guessed) = (percent(own.accuracy), percent(baseline.accuracy));
            let mut words = format!(
                "it is right for {right}; always guessing the commonest class is right for {guessed}"
            );
            // With a rare class, a model can rank rows well and yet seldom predict it.
            let of_chances = 1.0 - own.brier / baseline.brier;
            if removed < 0.1 && of_chances > removed.max(0.01) {
                words += &format!(
                    ". Its probabilities have {} less squared error than the classes' shares",
                    percent(of_chances)
                );
            }
            (removed.max(of_chances), words)
        }
        (Scores::Numbers(own), Scores::Numbers(baseline)) => {
            let (off, guessed) = (number(own.rmse), number(baseline.rmse));
            (
                removed,
                format!(
                    "it is typically off by {off} (RMSE); always guessing the mean is off by {guessed}"
                ),
            )
        }
        _ => (
            removed,
            format!(
                "it ranks {} of the comparable pairs in the order of their events; a coin would rank 50%",
                percent(1.0 - own.error())
            ),
        ),
    }
}
