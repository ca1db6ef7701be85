//! How well survival is predicted.

use std::sync::Arc;

use kuva::plot::annotations::TextAnnotation;
use kuva::render::layout::TickFormat;
use kuva::render::plots::Plot;
use shulin::{RiskGroup, SurvivalDiagnostics, SurvivalScores};

use crate::chart::{self, card, label, label_within, layout, line, reference};
use crate::curves::{round_times, steps};
use crate::picture::{Picture, colour};
use crate::text::weight;

pub(crate) fn brier(own: &SurvivalScores, baseline: &SurvivalScores, time: &str) -> Picture {
    let points = |scores: &SurvivalScores| own.times.iter().copied().zip(scores.brier.clone());
    let plots = vec![
        reference(points(baseline), "Kaplan-Meier"),
        Plot::Line(line(points(own), colour(0)).with_legend("model")),
    ];
    let layout =
        layout(&plots, "Brier score by time", [&label(time), "Brier score (lower is better)"]);
    card((plots, layout.with_y_axis_min(0.0)))
}

pub(crate) fn calibration(found: &SurvivalDiagnostics, time: &str) -> Picture {
    let series = found
        .calibration
        .iter()
        .map(|(at, bins)| (format!("{} {}", label_within(time, 12), weight(*at)), &bins[..]));
    super::calibration(series, ["predicted chance of no event", "observed, by Kaplan-Meier"])
}

/// The numbers at risk stand below the curves, at the ticks.
pub(crate) fn risk_groups(groups: &[RiskGroup], time: &str) -> Picture {
    const LINE: f64 = 0.09;
    let names: &[&str] = match groups.len() {
        1 => &["all rows"],
        2 => &["lower risk", "higher risk"],
        _ => &["low risk", "middle", "high risk"],
    };
    let curve = |(at, (group, name)): (usize, (&RiskGroup, &&str))| {
        let points = steps(&group.curve, |time| group.curve.survival_at(time));
        Plot::Line(line(points, colour(at)).with_step().with_legend(*name))
    };
    let plots: Vec<Plot> = groups.iter().zip(names).enumerate().map(curve).collect();
    let end = groups.iter().fold(f64::MIN_POSITIVE, |end, group| group.curve.end.max(end));
    let times = round_times(end, 6);
    let unless_negative = TickFormat::Custom(Arc::new(|share| {
        if share < -1e-9 { String::new() } else { chart::tick(share) }
    }));
    let mut layout =
        layout(&plots, "Survival by predicted risk", [&label(time), "chance of no event"])
            .with_x_axis_min(-0.3 * end)
            .with_x_axis_max(1.07 * end)
            .with_x_tick_step(times.first().copied().unwrap_or(end))
            .with_y_axis_min(-LINE * (groups.len() as f64 + 1.6))
            .with_y_axis_max(1.03)
            .with_y_tick_step(0.5)
            .with_tick_format(unless_negative)
            .with_show_grid(false)
            .with_annotation(
                TextAnnotation::new("rows at risk", 0.5 * end, -1.5 * LINE).with_font_size(11),
            );
    for (at, group) in groups.iter().enumerate() {
        let counts =
            [0.0].iter().chain(&times).map(|&time| (group.at_risk(time).to_string(), time));
        for (text, time) in
            counts.chain([(names[at].trim_end_matches(" risk").into(), -0.19 * end)])
        {
            let entry = TextAnnotation::new(text, time, -LINE * (at as f64 + 2.5));
            layout = layout.with_annotation(entry.with_font_size(11));
        }
    }
    card((plots, layout))
}
