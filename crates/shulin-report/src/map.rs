//! The map of a forest's proximities, alone or in a scatter-plot matrix.

use kuva::plot::ScatterPlot;
use kuva::render::figure::Figure;
use kuva::render::plots::Plot;
use shulin::{Map, NameIndex, Scaling, Table};

use crate::chart;
use crate::picture::{Picture, PictureError, colour};
use crate::text::quoted;

/// Over all panels. More would only hide each other.
const MOST_POINTS: usize = 30_000;
const MOST_GROUPS: usize = 30;
const MOST_VARIABLES: usize = 10;

/// Plots the scaling's axes and the table's numeric `columns` against each other. `labels` is
/// empty, or has each row's group.
pub fn map_chart(
    scaling: &Scaling,
    table: &Table,
    columns: &[String],
    labels: &[&str],
) -> Result<Picture, PictureError> {
    let (rows, names) = (table.rows(), NameIndex::new(table.names()));
    let mut variables = Vec::new();
    for name in columns {
        let column = names.require(name).map_err(|error| PictureError {
            problem: error.problem,
            remedy: "name features of the model in `pairs`",
        })?;
        if table.kind(column).levels().is_some() {
            return Err(PictureError {
                problem: format!("{} is not numeric", quoted(name)),
                remedy: "leave it out of `pairs`",
            });
        }
        variables.push((
            chart::label(name),
            (0..rows).map(|row| table.value(row, column)).collect::<Vec<_>>(),
        ));
    }
    let dimensions = scaling.points.len() / rows;
    let axis = |at: usize| {
        (
            format!("Axis {}", at + 1),
            scaling.points[at..].iter().step_by(dimensions).copied().collect(),
        )
    };
    variables.extend((0..dimensions).map(axis));
    let count = variables.len();
    if !(2..=MOST_VARIABLES).contains(&count) {
        let problem =
            format!("a picture shows 2 to {MOST_VARIABLES} axes and columns, not {count}");
        return Err(PictureError { problem, remedy: "change `mds` or `pairs`" });
    }
    let most = MOST_POINTS / (count * (count - 1)).max(6);
    let groups = groups(labels, (0..rows.min(most)).map(|at| at * rows / rows.min(most)));
    let panel = |x: usize, y: usize, size: f64| {
        scatter(&groups, |row| (variables[x].1[row], variables[y].1[row]), size, !labels.is_empty())
    };
    let part = if rows > most { format!(" ({most} of {rows} rows)") } else { String::new() };
    let title = format!("Rows by their proximity in the forest{part}");
    if count == 2 {
        let plots = panel(0, 1, 3.0);
        let layout = chart::layout(&plots, &title, [&variables[0].0, &variables[1].0]);
        return Ok(chart::picture(plots, layout.with_legend_entry_limit(MOST_GROUPS + 1)));
    }
    let cell = |at: usize| {
        let (x, y) = (at % count, at / count);
        let plots = panel(x, y, 2.0);
        let names = [(y + 1 == count, x), (x == 0, y)]
            .map(|(is_edge, own)| if is_edge { &variables[own].0[..] } else { "" });
        let layout = chart::layout(&plots, "", names)
            .with_ticks(3)
            .with_force_margins(62.0, 6.0)
            .with_force_margins_y(6.0, 44.0);
        (plots, layout)
    };
    let figure = Figure::new(count, count).with_cell_size(210.0, 185.0).with_spacing(0.0);
    Ok(chart::panels(figure, &title, (0..count * count).map(cell), !labels.is_empty()))
}

/// `names` has the name of each of the map's groups.
pub(crate) fn card(Map { scaling, groups: of_row, .. }: &Map, names: &[&str]) -> Picture {
    let labels: Vec<&str> = of_row.iter().map(|own| own.map_or("", |at| names[at])).collect();
    let mut groups = groups(&labels, 0..labels.len());
    groups.sort_by_key(|(name, _)| names.iter().position(|own| own == name).unwrap_or(usize::MAX));
    let plots =
        scatter(&groups, |row| (scaling.points[2 * row], scaling.points[2 * row + 1]), 2.8, true);
    let layout = chart::layout(&plots, "Proximity map", ["axis 1", "axis 2"]);
    if groups.len() <= 3 {
        return chart::card((plots, layout));
    }
    let height = (100.0 + 18.0 * groups.len() as f64).max(400.0);
    chart::picture(
        plots,
        layout.with_legend_entry_limit(MOST_GROUPS + 1).with_width(680.0).with_height(height),
    )
}

fn scatter(
    groups: &[(&str, Vec<usize>)],
    point: impl Fn(usize) -> (f64, f64),
    size: f64,
    has_legend: bool,
) -> Vec<Plot> {
    let plot = |(at, (name, rows)): (usize, &(&str, Vec<usize>))| {
        let points =
            rows.iter().map(|&row| point(row)).filter(|(x, y)| x.is_finite() && y.is_finite());
        let plot = ScatterPlot::new()
            .with_data(points)
            .with_color(colour(at))
            .with_marker(chart::marker(at));
        let plot = plot.with_size(size).with_marker_opacity(0.7);
        Plot::Scatter(if has_legend {
            plot.with_legend(chart::label_within(name, 22))
        } else {
            plot
        })
    };
    groups.iter().enumerate().map(plot).collect()
}

/// The rows of each label, in order of their text; the rarest labels share one group.
fn groups<'l>(labels: &[&'l str], rows: impl Iterator<Item = usize>) -> Vec<(&'l str, Vec<usize>)> {
    let mut by_label = std::collections::BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        by_label
            .entry(labels.get(row).copied().filter(|own| !own.is_empty()).unwrap_or("(missing)"))
            .or_default()
            .push(row);
    }
    let mut groups: Vec<_> = by_label.into_iter().collect();
    if groups.len() > MOST_GROUPS {
        groups.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
        let others = groups.drain(MOST_GROUPS..).flat_map(|(_, rows)| rows).collect();
        groups.push(("(others)", others));
    }
    groups
}
