//! `shulin proximity`.

use std::path::Path;

use serde_json::json;
use shulin::{Scaling, Table};
use shulin_io::{Error, OutputTable, Targets};
use shulin_report::map_chart;
use shulin_report::text::number;

use super::input::Input;
use crate::args::Proximity;
use crate::failure::{Failure, Outcome, tell};
use crate::session::Session;

/// About 300 MB of text.
const MOST_CELLS: usize = 25_000_000;

pub fn proximity(args: Proximity, session: &Session) -> Outcome {
    let (output, plot) = (args.output.as_deref(), args.plot.as_deref());
    args.input
        .files()
        .reading(&args.new)
        .writing(output)
        .drawing(&args.plot)
        .printing(output.is_none())
        .check()?;
    let input = args.input.read(args.colour.into_iter().collect(), Targets::IfPresent, session)?;
    let new = args.new.map(|path| input.read_other(&path)).transpose()?;
    let (new, table) = (new.as_ref().map(|file| &file.table), &input.file.table);
    let proximity =
        input.run("walking trees", |_, _| input.model.forest.proximity(table, input.scope))?;
    session.warn_of(&proximity.warnings);

    let dimensions = args.mds.or(plot.map(|_| 2));
    if args.neighbours.is_some() || args.least.is_some() {
        let pairs = input.run("comparing rows", |_, _| match args.neighbours {
            Some(count) => proximity.nearest(new, count),
            None => proximity.sparse(new, args.least.unwrap_or(0.0)),
        })?;
        return session.write_table(
            output,
            "pairs",
            &OutputTable::of_pairs(&pairs, "other_row", "proximity"),
        );
    } else if dimensions.is_none() && !args.outliers {
        let rows = new.map_or(table.rows(), Table::rows);
        if rows.saturating_mul(table.rows()) > MOST_CELLS {
            let problem = format!("{rows} × {} proximities are too many to write", table.rows());
            return Err(Failure::Usage(Error::new(problem, "use `neighbours`, `least` or `mds`")));
        }
        let cells = input.run("comparing rows", |_, _| proximity.dense(new))?;
        let mut matrix = OutputTable::numbered(rows);
        matrix.add_numbers((0..table.rows()).map(|row| (row + 1).to_string()), &cells);
        return session.write_table(output, "rows", &matrix);
    }
    let scaling =
        input.run("scaling", |_, _| dimensions.map(|own| proximity.scaling(own)).transpose())?;
    let outliers = input.run("comparing rows", |_, _| {
        args.outliers.then(|| proximity.outliers(table)).transpose()
    })?;
    let mut rows = OutputTable::numbered(table.rows());
    if let Some((scaling, dimensions)) = scaling.as_ref().zip(dimensions) {
        plot.map_or(Ok(()), |path| draw(&input, scaling, &args.pairs, path, session))?;
        rows.add_numbers((0..dimensions).map(|axis| format!("axis_{}", axis + 1)), &scaling.points);
        let eigenvalues: Vec<String> =
            scaling.eigenvalues[..dimensions].iter().copied().map(number).collect();
        let landmarks = scaling
            .landmarks
            .map(|rows| format!(", estimated from {rows} rows among which the others are placed"));
        tell("eigenvalues", &(eigenvalues.join(", ") + &landmarks.unwrap_or_default()), "");
    }
    outliers.iter().for_each(|scores| rows.add_number("outlier", |row| scores[row]));
    session.write_table_beside(output, "rows", &rows, json!({ "scaling": scaling }))
}

fn draw(
    input: &Input,
    scaling: &Scaling,
    pairs: &[String],
    path: &Path,
    session: &Session,
) -> Outcome {
    let (forest, table) = (&input.model.forest, &input.file.table);
    let classes = forest.schema().targets()[0].kind.levels().unwrap_or_default();
    let labels: Vec<&str> = match input.file.kept.first() {
        Some(column) => (0..table.rows()).map(|row| column.text(row)).collect(),
        None => forest
            .classes_in(table)?
            .iter()
            .flatten()
            .map(|class| class.map_or("", |own| &classes[own]))
            .collect(),
    };
    let drawn = map_chart(scaling, table, pairs, &labels);
    session.write_picture(path, &drawn.map_err(|error| Failure::of_picture(error, path))?)
}
