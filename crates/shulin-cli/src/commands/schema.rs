//! `shulin schema`.

use serde_json::json;
use shulin_io::Declared;
use shulin_report::text::printable;

use crate::args::Schema;
use crate::failure::Outcome;
use crate::output::{Files, pretty_json};
use crate::session::Session;

pub fn schema(Schema { data, output, columns, reading }: Schema, session: &Session) -> Outcome {
    Files::default().reading([&data]).reading(columns.schema()).writing_text(&output).check()?;
    let mut reader = reading.into_reader(&session.runtime);
    let ignored = columns.declare(&mut reader)?;
    reader.declared.extend(ignored.into_iter().map(|name| (name, Declared::Ignored)));
    // A comment may name a column, and is for people. The other lines are data, and stay exact.
    let line =
        |line: &str| if line.starts_with('#') { printable(line) } else { line.into() } + "\n";
    let schema: String = reader.infer_schema(&data)?.lines().map(line).collect();
    let text = match session.json {
        true => pretty_json(&json!({ "schema": schema })),
        false => schema,
    };
    session.write(output.as_deref(), text.as_bytes())
}
