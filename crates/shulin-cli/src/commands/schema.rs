//! `shulin schema`.

use serde_json::json;
use shulin_io::Declared;

use crate::args::Schema;
use crate::failure::Outcome;
use crate::output::Files;
use crate::session::Session;

pub fn schema(Schema { data, output, columns, reading }: Schema, session: &Session) -> Outcome {
    Files::default().reading([&data]).reading(columns.schema()).writing(&output).check()?;
    let mut reader = reading.into_reader(&session.runtime);
    let ignored = columns.declare(&mut reader)?;
    reader.declared.extend(ignored.into_iter().map(|name| (name, Declared::Ignored)));
    let schema = reader.infer_schema(&data)?;
    let text = match session.json {
        true => format!("{:#}\n", json!({ "schema": schema })),
        false => schema,
    };
    session.write(output.as_deref(), text.as_bytes())
}
