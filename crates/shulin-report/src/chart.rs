//! What all charts share.

use kuva::backend::svg::SvgBackend;
use kuva::render::figure::Figure;
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;

use crate::picture::{FONT, Picture};
use crate::text::abridge;

/// User text for a chart, where dollar signs would otherwise enclose a formula.
pub(crate) fn label(text: &str) -> String {
    abridge(text, 40).replace('$', "\\$")
}

/// Axes that fit the plots. The texts must be [`label`]s.
pub(crate) fn layout(plots: &[Plot], title: &str, [x, y]: [&str; 2]) -> Layout {
    let mut layout = Layout::auto_from_plots(plots);
    [layout.title, layout.x_label, layout.y_label] =
        [title, x, y].map(|own| (!own.is_empty()).then(|| own.into()));
    layout
        .with_font_family(format!("{FONT}, Verdana, sans-serif"))
        .with_title_size(15)
        .with_label_size(13)
        .with_tick_size(11)
}

pub(crate) fn picture(plots: Vec<Plot>, layout: Layout) -> Picture {
    Picture { svg: kuva::render_to_svg(plots, layout) }
}

pub(crate) fn panels(
    figure: Figure,
    title: &str,
    panels: impl Iterator<Item = (Vec<Plot>, Layout)>,
    has_legend: bool,
) -> Picture {
    let (plots, layouts) = panels.unzip();
    let figure =
        figure.with_title(title).with_title_size(16).with_plots(plots).with_layouts(layouts);
    let scene = if has_legend { figure.with_shared_legend() } else { figure }.render();
    Picture { svg: SvgBackend::default().render_scene(&scene) }
}
