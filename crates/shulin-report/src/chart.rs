//! What all charts share.

use kuva::render::layout::Layout;
use kuva::render::plots::Plot;

use crate::picture::{FONT, Picture};
use crate::text::{printable, shorten};

/// User text for a chart, where dollar signs would otherwise enclose a formula.
pub(crate) fn label(text: &str) -> String {
    shorten(&printable(text), 40).replace('$', "\\$")
}

/// Axes that fit the plots. The texts must be [`label`]s.
pub(crate) fn layout(plots: &[Plot], title: &str, [x, y]: [&str; 2]) -> Layout {
    Layout::auto_from_plots(plots)
        .with_title(title)
        .with_x_label(x)
        .with_y_label(y)
        .with_font_family(format!("{FONT}, Verdana, sans-serif"))
        .with_title_size(15)
        .with_label_size(13)
        .with_tick_size(11)
}

pub(crate) fn picture(plots: Vec<Plot>, layout: Layout) -> Picture {
    Picture { svg: kuva::render_to_svg(plots, layout) }
}
