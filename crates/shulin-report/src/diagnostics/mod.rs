//! Charts of how good predictions are.

pub(crate) mod classes;
pub(crate) mod numbers;
pub(crate) mod survival;

use kuva::plot::ScatterPlot;
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;
use shulin::Bin;

use crate::chart::{self, card, layout, line, reference};
use crate::picture::{Picture, colour};

/// The error after each tree, beside the baseline's. Unknown errors are NaN.
pub(crate) fn error_by_trees(errors: &[f64], baseline: f64, name: &str) -> Picture {
    let step = errors.len() / 400 + 1;
    let known = (1..).zip(errors).filter(|(_, error)| error.is_finite());
    let is_shown =
        |trees: usize| trees <= 20 || trees.is_multiple_of(step) || trees == errors.len();
    let points = known.filter(|own| is_shown(own.0)).map(|(trees, &error)| (trees as f64, error));
    let plots = vec![
        reference([(0.0, baseline), (errors.len() as f64, baseline)], "no model"),
        Plot::Line(line(points, colour(0)).with_legend("forest")),
    ];
    let layout = layout(&plots, "Out-of-bag error", ["trees", name]);
    card((plots, layout.with_x_axis_min(0.0).with_y_axis_min(0.0)))
}

/// Both axes run from 0 to 1, with room for marks at the ends.
fn of_shares(layout: Layout) -> Layout {
    let layout = layout.with_x_axis_min(-0.03).with_x_axis_max(1.03).with_x_tick_step(0.2);
    layout.with_y_axis_min(-0.03).with_y_axis_max(1.03).with_y_tick_step(0.2)
}

/// Named series of bins with their intervals, against the diagonal.
fn calibration<'b>(series: impl Iterator<Item = (String, &'b [Bin])>, axes: [&str; 2]) -> Picture {
    let mut plots = vec![reference([(0.0, 0.0), (1.0, 1.0)], "perfect")];
    for (at, (name, bins)) in series.enumerate() {
        let points = bins.iter().map(|bin| (bin.predicted, bin.observed));
        let whiskers =
            bins.iter().map(|bin| (bin.observed - bin.interval[0], bin.interval[1] - bin.observed));
        let marks = ScatterPlot::new().with_data(points.clone()).with_y_err_asymmetric(whiskers);
        plots.push(Plot::Line(line(points, colour(at)).with_stroke_width(1.2)));
        plots.push(Plot::Scatter(
            marks
                .with_color(colour(at))
                .with_marker(chart::marker(at))
                .with_size(4.0)
                .with_legend(name),
        ));
    }
    let layout = of_shares(layout(&plots, "Calibration", axes));
    card((plots, layout))
}
