//! `shulin show` and `shulin export`: what a saved model holds.

use serde_json::json;
use shulin::{Field, count_of};

use crate::args::{Export, Show};
use crate::failure::Outcome;
use crate::render::{self, ColumnReport};
use crate::session::{Session, check_output};

pub fn show(Show { model }: &Show, session: &Session) -> Outcome {
    let forest = session.load(model)?.forest;
    let schema = forest.schema();
    let fields = schema
        .features()
        .iter()
        .map(|field| (field, "feature"))
        .chain(schema.targets().iter().map(|field| (field, "target")));
    let columns: Vec<_> = fields
        .map(|(Field { name, kind }, role)| ColumnReport {
            name: name.into(),
            role,
            kind,
            missing: None,
        })
        .collect();
    session.print(
        || render::forest_json(&forest, &columns),
        || {
            render::page(&[
                format!("Trained on {}", count_of(forest.origin().rows, "row")),
                render::columns(&columns),
                render::forest(&forest),
            ])
        },
    )
}

pub fn export(Export { model, output }: &Export, session: &Session) -> Outcome {
    check_output(output, &[model])?;
    let bytes =
        shulin_io::to_onnx(&session.load(model)?.forest).map_err(|error| error.in_file(model))?;
    session.write(Some(output), &bytes)?;
    let name = output.to_string_lossy();
    session.print(
        || json!({ "output": name, "bytes": bytes.len() }),
        || format!("Wrote {} to {}\n", count_of(bytes.len(), "byte"), render::printable(&name)),
    )
}
