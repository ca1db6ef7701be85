//! What all charts share.

use std::sync::Arc;

use kuva::backend::svg::SvgBackend;
use kuva::plot::LinePlot;
use kuva::plot::legend::LegendPosition;
use kuva::plot::scatter::MarkerShape;
use kuva::render::figure::Figure;
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot;
use kuva::render::theme::Theme;

use crate::picture::{FONT, Picture};
use crate::text::{abridge, exact};

pub(crate) const GREY: &str = "#777777";
/// Narrow enough for a phone.
pub(crate) const CARD: [f64; 2] = [420.0, 350.0];

pub(crate) type Panel = (Vec<Plot>, Layout);

/// User text for a chart, where dollar signs would otherwise enclose a formula.
pub(crate) fn label(text: &str) -> String {
    label_within(text, 36)
}

pub(crate) fn label_within(text: &str, columns: usize) -> String {
    abridge(text, columns).replace('$', "\\$")
}

/// Axes that fit the plots. The texts must be [`label`]s.
pub(crate) fn layout(plots: &[Plot], title: &str, [x, y]: [&str; 2]) -> Layout {
    let mut layout = Layout::auto_from_plots(plots);
    [layout.title, layout.x_label, layout.y_label] =
        [title, x, y].map(|own| (!own.is_empty()).then(|| own.into()));
    layout
        .with_theme(Theme { grid_color: "#e8e8e8".into(), ..Theme::light() })
        .with_font_family(format!("{FONT}, Verdana, sans-serif"))
        .with_title_size(15)
        .with_label_size(13)
        .with_tick_size(12)
        .with_tick_format(TickFormat::Custom(Arc::new(tick)))
}

/// Short, and as exact as a round number needs.
pub(crate) fn tick(value: f64) -> String {
    let rounded: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    match rounded.abs() {
        size if size >= 1e6 && format!("{rounded:e}").len() < exact(rounded).len() => {
            format!("{rounded:e}")
        }
        _ => exact(rounded + 0.0),
    }
}

pub(crate) fn line(points: impl IntoIterator<Item = (f64, f64)>, colour: &str) -> LinePlot {
    let finite = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
    LinePlot::new().with_data(finite).with_color(colour).with_stroke_width(2.2)
}

/// What there is to beat, or to match.
pub(crate) fn reference(points: impl IntoIterator<Item = (f64, f64)>, name: &str) -> Plot {
    Plot::Line(line(points, GREY).with_stroke_width(1.3).with_dashed().with_legend(name))
}

pub(crate) fn picture(plots: Vec<Plot>, layout: Layout) -> Picture {
    Picture { svg: kuva::render_to_svg(plots, layout) }
}

/// A small picture with its legend below.
pub(crate) fn card((plots, layout): Panel) -> Picture {
    let layout =
        layout.with_legend_position(LegendPosition::OutsideBottomColumns).with_legend_box(false);
    let height = CARD[1] + if layout.x_tick_rotate.is_some() { 60.0 } else { 0.0 };
    picture(plots, layout.with_ticks(4).with_width(CARD[0]).with_height(height))
}

pub(crate) fn panels(
    figure: Figure,
    title: &str,
    panels: impl Iterator<Item = Panel>,
    has_legend: bool,
) -> Picture {
    let (plots, layouts) = panels.unzip();
    let figure =
        figure.with_title(title).with_title_size(16).with_plots(plots).with_layouts(layouts);
    let scene = if has_legend { figure.with_shared_legend() } else { figure }.render();
    Picture { svg: SvgBackend::default().render_scene(&scene) }
}

/// With its colour, it tells apart 80 groups.
pub(crate) fn marker(position: usize) -> MarkerShape {
    const MARKERS: [MarkerShape; 5] = [
        MarkerShape::Circle,
        MarkerShape::Triangle,
        MarkerShape::Square,
        MarkerShape::Diamond,
        MarkerShape::TriangleDown,
    ];

    MARKERS[position % MARKERS.len()]
}
