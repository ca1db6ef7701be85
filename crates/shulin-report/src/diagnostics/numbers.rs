//! How near numbers are predicted.

use kuva::plot::ScatterPlot;
use kuva::render::plots::Plot;
use shulin::{Coverage, NumberDiagnostics};

use crate::chart::{card, label_within, layout, reference};
use crate::picture::{Picture, colour};

fn cloud(points: impl ExactSizeIterator<Item = (f64, f64)>) -> Plot {
    let (size, opacity) = if points.len() > 300 { (2.0, 0.4) } else { (3.0, 0.6) };
    let plot = ScatterPlot::new().with_data(points.filter(|(x, y)| x.is_finite() && y.is_finite()));
    Plot::Scatter(
        plot.with_color(colour(0))
            .with_size(size)
            .with_marker_opacity(opacity)
            .with_legend("a row"),
    )
}

fn ends(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    [values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max)]
}

pub(crate) fn predicted(found: &NumberDiagnostics, target: &str) -> Picture {
    let diagonal = ends(found.points.as_flattened().iter().copied()).map(|end| (end, end));
    let plots = vec![
        cloud(found.points.iter().map(|own| (own[0], own[1]))),
        reference(diagonal, "perfect"),
    ];
    let axes = ["predicted", "actual"].map(|which| format!("{which} {}", label_within(target, 20)));
    let layout = layout(&plots, "Predicted against actual", [&axes[0], &axes[1]]);
    card((plots, layout))
}

pub(crate) fn residuals(found: &NumberDiagnostics, target: &str) -> Picture {
    let zero = ends(found.points.iter().map(|own| own[0])).map(|end| (end, 0.0));
    let plots = vec![
        cloud(found.points.iter().map(|own| (own[0], own[1] - own[0]))),
        reference(zero, "perfect"),
    ];
    let layout = layout(
        &plots,
        "Residuals",
        [&format!("predicted {}", label_within(target, 20)), "actual − predicted"],
    );
    card((plots, layout))
}

pub(crate) fn coverage(levels: &[Coverage]) -> Picture {
    let marks = ScatterPlot::new().with_data(levels.iter().map(|own| (own.level, own.covered)));
    let plots = vec![
        reference([(0.0, 0.0), (1.0, 1.0)], "as promised"),
        Plot::Scatter(marks.with_color(colour(0)).with_size(5.0).with_legend("intervals")),
    ];
    let layout =
        layout(&plots, "Interval coverage", ["share of targets promised", "share of targets held"]);
    card((plots, super::of_shares(layout)))
}
