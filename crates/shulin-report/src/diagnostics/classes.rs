//! How well a class is found.

use kuva::render::plots::Plot;
use shulin::ClassDiagnostics;

use super::of_shares;
use crate::chart::{card, label_within, layout, line, reference};
use crate::picture::{Picture, colour};

pub(crate) fn roc(found: &ClassDiagnostics, class: &str) -> Picture {
    let points = found.curve.iter().map(|cut| (cut.false_alarms, cut.recall));
    let name = format!("model, area {:.3}", found.auc.unwrap_or(f64::NAN));
    let plots = vec![
        reference([(0.0, 0.0), (1.0, 1.0)], "chance"),
        Plot::Line(line(points, colour(0)).with_legend(name)),
    ];
    let title = format!("ROC curve for {}", label_within(class, 24));
    let layout = layout(&plots, &title, ["share of other rows flagged", "share of its rows found"]);
    card((plots, of_shares(layout)))
}

pub(crate) fn precision_recall(found: &ClassDiagnostics, class: &str) -> Picture {
    // A threshold's precision holds from the recall before it.
    let steps = found
        .curve
        .windows(2)
        .flat_map(|own| [own[0].recall, own[1].recall].map(|recall| (recall, own[1].precision)));
    let name = format!("model, average {:.3}", found.average_precision);
    let plots = vec![
        reference([(0.0, found.prevalence), (1.0, found.prevalence)], "chance"),
        Plot::Line(line(steps, colour(0)).with_legend(name)),
    ];
    let title = format!("Precision and recall for {}", label_within(class, 16));
    let layout = layout(
        &plots,
        &title,
        ["recall: share of its rows found", "precision: share of flags right"],
    );
    card((plots, of_shares(layout)))
}

/// Of a class's probability, or else of that of whichever is predicted.
pub(crate) fn calibration(found: &ClassDiagnostics, class: Option<&str>) -> Picture {
    let predicted = match class {
        Some(class) => format!("predicted chance of {}", label_within(class, 20)),
        None => "chance given to the predicted class".into(),
    };
    let series = ("model".into(), &found.calibration[..]);
    super::calibration([series].into_iter(), [&predicted, "share that came true"])
}
