//! A target for a table that has none.

use super::Target;
use crate::data::{Field, Kind, Sheet, Table};
use crate::error::Result;
use crate::random::Stream;

/// The table, and below it a copy in which each column is shuffled by itself, with a target that
/// tells the two apart. A forest that does so has learnt how the columns go together: its
/// [proximities](crate::Forest::proximity) of the real rows show their clusters.
pub fn beside_shuffled(table: &Table, seed: u64) -> Result<(Table<'static>, Target)> {
    let (mut sheet, mut stream, rows) = (Sheet::of_table(table)?, Stream::new(seed), table.rows());
    for column in &mut sheet.columns {
        column.extend_from_within(..);
        stream.shuffle(&mut column[rows..]);
    }
    let name = "real or shuffled";
    sheet.fields.push(Field {
        name: name.into(),
        kind: Kind::Nominal(vec!["real".into(), "shuffled".into()]),
    });
    sheet.columns.push((0..2 * rows).map(|row| f64::from(row >= rows)).collect());
    Ok((sheet.into_table()?, Target::column(name)))
}
