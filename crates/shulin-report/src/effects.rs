//! Partial dependence, as curves, dots or heat maps.

use std::sync::Arc;

use kuva::plot::{Heatmap, LinePlot, ScatterPlot};
use kuva::render::figure::Figure;
use kuva::render::layout::TickFormat;
use kuva::render::plots::Plot;
use shulin::{Effect, Field, Kind, Schema, Task};
use unicode_width::UnicodeWidthStr;

use crate::chart::{self, Panel};
use crate::picture::{Picture, colour};
use crate::text::{number, value};

const DAY: f64 = 86_400.0;
const MOST_PANELS: usize = 12;
const MOST_ROWS_DRAWN: usize = 40;
const MOST_OUTPUTS: usize = 6;

/// A panel for each effect, the strongest first; for a pair, one for each class or target.
pub fn effects_chart(schema: &Schema, effects: &[Effect]) -> Picture {
    let mut effects: Vec<_> = effects.iter().map(|effect| Drawn::new(schema, effect)).collect();
    effects.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let has_legend =
        effects.iter().any(|own| own.effect.features.len() == 1 && own.outputs.len() > 1);
    let part = match effects.len() {
        all if all > MOST_PANELS => format!(": the strongest {MOST_PANELS} of {all} features"),
        _ => String::new(),
    };
    effects.truncate(MOST_PANELS);
    let panels = alike(effects);
    let across = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let figure = Figure::new(panels.len().div_ceil(across), across).with_cell_size(480.0, 360.0);
    chart::panels(figure, &format!("Partial dependence{part}"), panels.into_iter(), has_legend)
}

/// A picture for each effect of one feature.
pub(crate) fn cards(schema: &Schema, effects: &[Effect]) -> Vec<Picture> {
    let panels = alike(effects.iter().map(|effect| Drawn::new(schema, effect)).collect());
    let card = |((plots, layout), effect): (Panel, &Effect)| {
        let name = chart::label_within(&schema.features()[effect.features[0]].name, 28);
        chart::card((plots, layout.with_title(format!("Effect of {name}"))))
    };
    panels.into_iter().zip(effects).map(card).collect()
}

/// Each value keeps its colour in every panel; and on one scale, a weak effect looks weak.
fn alike(mut effects: Vec<Drawn>) -> Vec<Panel> {
    let outputs = effects.first().map_or(Vec::new(), |first| first.outputs.clone());
    effects.iter_mut().for_each(|own| own.outputs.clone_from(&outputs));
    let mut panels: Vec<Panel> = effects.iter().flat_map(Drawn::panels).collect();
    let widen = |(low, high): (f64, f64), own: (f64, f64)| (low.min(own.0), high.max(own.1));
    if let Some(range) = panels.iter().map(|(_, layout)| layout.y_range).reduce(widen) {
        for (_, layout) in &mut panels {
            (layout.y_range, layout.data_y_range) = (range, None);
        }
    }
    if effects.first().is_some_and(|own| {
        own.schema.task() == Task::Classification && own.effect.features.len() == 1
    }) {
        let certain = panels.iter_mut().filter(|(_, layout)| layout.y_range.1 > 0.9);
        certain.for_each(|(_, layout)| {
            (layout.y_axis_min, layout.y_axis_max) = (Some(0.0), Some(1.02))
        });
    }
    panels
}

struct Drawn<'e> {
    schema: &'e Schema,
    effect: &'e Effect,
    /// The values of a prediction that are shown: those that change most.
    outputs: Vec<usize>,
    strength: f64,
}

impl<'e> Drawn<'e> {
    fn new(schema: &'e Schema, effect: &'e Effect) -> Self {
        let range = |output: usize| {
            let own = effect.average[output..].iter().step_by(schema.width()).copied();
            own.clone().fold(f64::MIN, f64::max) - own.fold(f64::MAX, f64::min)
        };
        // Of two classes, the first only mirrors the second.
        let mut outputs: Vec<usize> = schema
            .spans()
            .flat_map(|span| span.clone().skip(usize::from(span.len() == 2)))
            .collect();
        outputs.sort_by(|&a, &b| range(b).total_cmp(&range(a)));
        let strength = range(outputs[0]);
        outputs.truncate(MOST_OUTPUTS);
        outputs.sort_unstable();
        Self { schema, effect, outputs, strength }
    }

    fn field(&self, which: usize) -> &Field {
        &self.schema.features()[self.effect.features[which]]
    }

    fn ticks(&self, which: usize) -> Vec<String> {
        let kind = &self.field(which).kind;
        let rounded = |own: f64| number(own).parse().ok().filter(|_| *kind == Kind::Numeric);
        let text = |&own: &f64| value(kind, rounded(own).unwrap_or(own));
        self.effect.grids[which].iter().map(|own| chart::label_within(&text(own), 20)).collect()
    }

    fn average(&self, output: usize) -> impl Iterator<Item = f64> {
        self.effect.average[output..].iter().step_by(self.schema.width()).copied()
    }

    fn panels(&self) -> Vec<Panel> {
        let name_values = |target: &Field| match target.kind.levels() {
            Some(classes) if self.schema.targets().len() == 1 => classes.to_vec(),
            Some(classes) => {
                classes.iter().map(|class| format!("{} {class}", target.name)).collect()
            }
            None if self.schema.event().is_some() => vec!["risk".into()],
            None => vec![target.name.clone()],
        };
        let names: Vec<String> = self
            .schema
            .targets()
            .iter()
            .flat_map(name_values)
            .map(|name| chart::label_within(&name, 20))
            .collect();
        let quantity =
            |output: Option<usize>| match (self.schema.task() == Task::Classification, output) {
                (true, Some(output)) => format!("chance of {}", names[output]),
                (false, Some(output)) => format!("predicted {}", names[output]),
                (true, None) if self.outputs.len() < self.schema.width() => {
                    "chance (most changed classes)".into()
                }
                (true, None) => "chance of each class".into(),
                (false, None) => "prediction".into(),
            };
        let feature = chart::label(&self.field(0).name);
        if self.effect.features.len() == 2 {
            let heat_map = |&output: &usize| {
                let (values, inner): (Vec<f64>, _) =
                    (self.average(output).collect(), self.effect.grids[1].len());
                let lines =
                    (0..inner).map(|second| values[second..].iter().step_by(inner).copied());
                let plots = vec![Plot::Heatmap(
                    Heatmap::new().with_data(lines).with_labels(self.ticks(1), self.ticks(0)),
                )];
                let layout = chart::layout(
                    &plots,
                    &quantity(Some(output)),
                    [&feature, &chart::label(&self.field(1).name)],
                );
                (
                    plots,
                    layout
                        .with_x_categories(self.ticks(0))
                        .with_y_categories(self.ticks(1))
                        .with_x_tick_rotate(-45.0),
                )
            };
            return self.outputs.iter().map(heat_map).collect();
        }
        let quantity = &quantity(Some(self.outputs[0]).filter(|_| self.outputs.len() == 1));
        let is_curve = self.field(0).kind.levels().is_none() && self.effect.grids[0].len() > 1;
        let plots = if is_curve { self.curves(&names) } else { self.dots(&names) };
        let layout = chart::layout(&plots, "", [&feature, quantity]);
        let letters: usize = self.ticks(0).iter().map(|own| own.width()).max().unwrap_or(0)
            * self.effect.grids[0].len();
        let layout = match self.field(0).kind {
            Kind::Time if is_curve => {
                let dates = TickFormat::Custom(Arc::new(|seconds| value(&Kind::Time, seconds)));
                let grid = &self.effect.grids[0];
                let unit = if grid[grid.len() - 1] - grid[0] >= 4.0 * DAY { DAY } else { 60.0 };
                let step = ((grid[grid.len() - 1] - grid[0]) / 4.0 / unit).ceil() * unit;
                layout.with_x_tick_format(dates).with_x_tick_step(step).with_x_tick_rotate(-30.0)
            }
            _ if is_curve => layout,
            _ => {
                let end = self.effect.grids[0].len() as f64 + 0.5;
                let layout = layout
                    .with_x_categories(self.ticks(0))
                    .with_x_axis_min(0.5)
                    .with_x_axis_max(end);
                if letters <= 36 { layout } else { layout.with_x_tick_rotate(-45.0) }
            }
        };
        vec![(plots, layout)]
    }

    /// One value's mean lies over some rows' own curves.
    fn curves(&self, names: &[String]) -> Vec<Plot> {
        let (grid, rows, width) =
            (self.effect.grids[0].iter().copied(), self.effect.rows.len(), self.schema.width());
        let own = (0..rows)
            .step_by(rows.div_ceil(MOST_ROWS_DRAWN))
            .filter(|_| self.outputs.len() == 1)
            .map(|row| {
                let values = self.effect.individual[row * width + self.outputs[0]..]
                    .iter()
                    .step_by(rows * width);
                LinePlot::new()
                    .with_data(grid.clone().zip(values.copied()))
                    .with_color("#cccccc")
                    .with_stroke_width(0.6)
            });
        let means = self.outputs.iter().enumerate().map(|(at, &output)| {
            let line = LinePlot::new()
                .with_data(grid.clone().zip(self.average(output)))
                .with_color(colour(at))
                .with_stroke_width(2.5);
            if self.outputs.len() > 1 { line.with_legend(&names[output]) } else { line }
        });
        own.chain(means).map(Plot::Line).collect()
    }

    /// Bars would have to start at zero, which hides small differences.
    fn dots(&self, names: &[String]) -> Vec<Plot> {
        let count = self.outputs.len();
        let plot = |(at, &output): (usize, &usize)| {
            let shift = 0.6 * ((at as f64 + 0.5) / count as f64 - 0.5);
            let points = (1..).map(|place| f64::from(place) + shift).zip(self.average(output));
            let plot = ScatterPlot::new()
                .with_data(points)
                .with_color(colour(at))
                .with_marker(chart::marker(at));
            Plot::Scatter(if count > 1 {
                plot.with_size(4.0).with_legend(&names[output])
            } else {
                plot.with_size(5.5)
            })
        };
        self.outputs.iter().enumerate().map(plot).collect()
    }
}
