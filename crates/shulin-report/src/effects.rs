//! Partial dependence, as curves, bars or heat maps.

use kuva::plot::{BarPlot, Heatmap, LinePlot};
use kuva::render::figure::Figure;
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;
use shulin::{Effect, Field, Kind, Schema};

use crate::chart;
use crate::picture::{Picture, colour};
use crate::text::{number, value};

const MOST_PANELS: usize = 12;
const MOST_ROWS_DRAWN: usize = 60;
const MOST_OUTPUTS: usize = 8;

type Panel = (Vec<Plot>, Layout);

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
    // Each value keeps its colour in every panel.
    let outputs = effects.first().map_or(Vec::new(), |first| first.outputs.clone());
    effects.iter_mut().for_each(|own| own.outputs.clone_from(&outputs));
    let mut panels: Vec<Panel> = effects.iter().take(MOST_PANELS).flat_map(Drawn::panels).collect();
    // On one scale, a weak effect looks weak.
    let widen = |(low, high): (f64, f64), own: (f64, f64)| (low.min(own.0), high.max(own.1));
    if let Some(range) = panels.iter().map(|(_, layout)| layout.y_range).reduce(widen) {
        for (_, layout) in &mut panels {
            (layout.y_range, layout.data_y_range) = (range, None);
        }
    }
    let across = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let figure = Figure::new(panels.len().div_ceil(across), across).with_cell_size(480.0, 360.0);
    chart::panels(figure, &format!("Partial dependence{part}"), panels.into_iter(), has_legend)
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
        self.effect.grids[which].iter().map(|own| chart::label(&text(own))).collect()
    }

    fn average(&self, output: usize) -> impl Iterator<Item = f64> {
        self.effect.average[output..].iter().step_by(self.schema.width()).copied()
    }

    fn panels(&self) -> Vec<Panel> {
        let names: Vec<String> =
            self.schema.value_names().iter().map(|name| chart::label(name)).collect();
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
                    &names[output],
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
        let quantity = if let [only] = self.outputs[..] { &names[only] } else { "prediction" };
        let is_curve = self.field(0).kind == Kind::Numeric && self.effect.grids[0].len() > 1;
        let plots = if is_curve { self.curves(&names) } else { vec![self.bars(&names)] };
        let layout = chart::layout(&plots, "", [&feature, quantity]);
        vec![(plots, if is_curve { layout } else { layout.with_x_tick_rotate(-45.0) })]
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

    fn bars(&self, names: &[String]) -> Plot {
        let group = |plot: BarPlot, (point, tick): (usize, String)| {
            let values = &self.effect.average[point * self.schema.width()..];
            plot.with_group(
                tick,
                self.outputs.iter().enumerate().map(|(at, &output)| (values[output], colour(at))),
            )
        };
        let plot = self.ticks(0).into_iter().enumerate().fold(BarPlot::new(), group);
        let legend: Vec<&str> = self.outputs.iter().map(|&output| &names[output][..]).collect();
        Plot::Bar(if legend.len() > 1 { plot.with_legend(legend) } else { plot })
    }
}
