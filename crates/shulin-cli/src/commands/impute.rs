//! `shulin impute`.

use shulin::{ForestBuilder, Options};
use shulin_io::{Declared, Rewritten};

use crate::args::Impute;
use crate::failure::{Failure, Outcome};
use crate::output::Files;
use crate::session::Session;

pub fn impute(
    Impute { data, output, target, fill, trees, seed, columns, reading }: Impute,
    session: &Session,
) -> Outcome {
    Files::default().reading([&data]).reading(columns.schema()).writing(&output).check()?;
    let (mut reader, mut options) = (reading.into_reader(&session.runtime), Options::default());
    (options.trees, options.seed, options.ignore) = (trees, seed, columns.declare(&mut reader)?);
    let unread = options.ignore.clone();
    reader.defaults.extend(unread.iter().map(|name| (name.clone(), Declared::Nominal)));
    options.ignore.extend_from_slice(&target);
    reader.keep_all = true;
    options.check()?;
    let file = reader.read(&data)?;
    file.check_targets(&target)?;
    session.tell_of(&file);
    let builder = ForestBuilder::from(options).runtime(session.runtime.clone());
    let result = session.watch("growing trees", || builder.impute_with(&file.table, fill));
    let (filled, warnings) = &result.map_err(|error| Failure::about(&file, error))?;
    session.warn_of(warnings);

    session.write_table(output.as_deref(), "rows", &Rewritten::new(&file, filled, &unread).table())
}
