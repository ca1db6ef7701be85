//! Survival curves, as a table and as a chart.

use kuva::plot::LinePlot;
use kuva::render::plots::Plot;
use serde_json::{Value, json};
use shulin::{Curve, Forest, Reading};

use crate::chart;
use crate::picture::{Picture, colour};
use crate::text::{exact, median, printable, row, share, table};

/// A chart of a curve with more steps leaves out those that no one could see.
const MOST_STEPS_DRAWN: usize = 1000;
const MOST_IN_LEGEND: usize = 16;

/// Named curves of a survival model, beside that of all its training rows.
pub struct CurvesView {
    curves: Vec<(String, Option<Curve>)>,
    overall: Curve,
    time_name: String,
    reading: Reading,
}

impl CurvesView {
    /// The curves that [`Forest::curves`] gave for some rows, which are named from 1.
    pub fn new(
        forest: &Forest,
        rows: &[usize],
        curves: Vec<Option<Curve>>,
        reading: Reading,
    ) -> Self {
        Self {
            curves: rows.iter().map(|row| format!("row {}", row + 1)).zip(curves).collect(),
            overall: forest.origin().responses.as_ref().map(|own| own.curve()).unwrap_or_default(),
            time_name: forest.schema().targets()[0].name.clone(),
            reading,
        }
    }

    /// About ten round times within the training data's.
    pub fn round_times(&self) -> Vec<f64> {
        round_times(self.overall.end, 12)
    }

    fn read(&self, curve: &Curve, time: f64) -> f64 {
        if self.reading == Reading::Survival {
            curve.survival_at(time)
        } else {
            curve.hazard_at(time)
        }
    }

    fn quantity(&self) -> &'static str {
        if self.reading == Reading::Survival { "Chance of no event" } else { "Cumulative hazard" }
    }

    fn with_overall(&self) -> impl Iterator<Item = (&str, Option<&Curve>)> + Clone {
        let own = self.curves.iter().map(|(name, curve)| (name.as_str(), curve.as_ref()));
        own.chain([("all training rows", Some(&self.overall))])
    }

    /// A line for each time, and then the medians.
    pub fn text(&self, times: &[f64]) -> String {
        let line = |first: String, cell: &dyn Fn(&Curve) -> String| {
            let cells = self.with_overall().map(|(_, curve)| curve.map_or("-".into(), cell));
            [first].into_iter().chain(cells).collect::<Vec<_>>()
        };
        let heading =
            row([&self.time_name]).into_iter().chain(self.with_overall().map(|own| own.0.into()));
        let readings = times
            .iter()
            .map(|&time| line(exact(time), &|curve| share(Some(self.read(curve, time)))));
        let lines =
            [heading.collect()].into_iter().chain(readings).chain([line("median".into(), &median)]);
        format!("{} by {}\n{}", self.quantity(), printable(&self.time_name), table(lines, |_| true))
    }

    /// Each whole curve, with its readings at `times`. A median that is not reached is null.
    pub fn json(&self, times: &[f64]) -> Value {
        let of = |name: &str, curve: Option<&Curve>| {
            let along = |value: fn(&shulin::CurveStep) -> f64| {
                curve.map(|own| own.steps.iter().map(value).collect::<Vec<_>>())
            };
            json!({
                "name": name,
                "median": curve.and_then(Curve::median),
                "at": curve.map(|curve| times.iter().map(|&time| self.read(curve, time)).collect::<Vec<_>>()),
                "time": along(|step| step.time),
                "survival": along(|step| step.survival),
                "hazard": along(|step| step.hazard),
            })
        };
        let mut curves: Vec<Value> =
            self.with_overall().map(|(name, curve)| of(name, curve)).collect();
        let overall = curves.pop();
        json!({ "times": times, "curves": curves, "training": overall })
    }

    /// Each curve runs as far as its rows were followed.
    pub fn chart(&self) -> Picture {
        let plot = |(at, (name, curve)): (usize, (&str, Option<&Curve>))| {
            let (curve, is_overall) = (curve?, at == self.curves.len());
            let line =
                LinePlot::new().with_data(steps(curve, |time| self.read(curve, time))).with_step();
            let line = if is_overall {
                line.with_color(chart::GREY).with_dashed()
            } else {
                line.with_color(colour(at))
            };
            let is_named = is_overall || self.curves.len() <= MOST_IN_LEGEND;
            Some(Plot::Line(if is_named { line.with_legend(chart::label(name)) } else { line }))
        };
        let plots: Vec<Plot> = self.with_overall().enumerate().filter_map(plot).collect();
        let axes = [&chart::label(&self.time_name), self.quantity()];
        let layout = chart::layout(&plots, "Survival curves", axes)
            .with_x_axis_min(0.0)
            .with_y_axis_min(0.0);
        chart::picture(
            plots,
            if self.reading == Reading::Survival { layout.with_y_axis_max(1.0) } else { layout },
        )
    }
}

/// At most `most` multiples of a round time, up to `end`.
pub(crate) fn round_times(end: f64, most: u32) -> Vec<f64> {
    let exponent = (end.max(f64::MIN_POSITIVE) / f64::from(most)).log10().floor();
    let multiple = |of: u32| format!("{of}e{exponent}").parse().unwrap_or(f64::MAX);
    let step = [1, 2, 5, 10].into_iter().find(|&step| multiple(most * step) >= end).unwrap_or(10);
    (1..=most).map(|at| multiple(at * step)).filter(|&time| time <= end).collect()
}

/// The corners of a curve, from time 0 to its end.
pub(crate) fn steps(curve: &Curve, read: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    let kept =
        curve.steps.iter().step_by(curve.steps.len() / MOST_STEPS_DRAWN + 1).map(|step| step.time);
    [(0.0, read(-1.0))]
        .into_iter()
        .chain(kept.chain([curve.end]).map(|time| (time, read(time))))
        .collect()
}
