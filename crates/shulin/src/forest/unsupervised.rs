//! A target for a table that has none.

use super::{Forest, Target};
use crate::data::{Field, Kind, Sheet, Table};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::random::Stream;

const TARGET: &str = "real or shuffled";

impl Forest {
    /// Refuses a forest that was grown [without a target](beside_shuffled), for work that needs its training table.
    pub fn check_supervised(&self) -> Result<()> {
        let problem = "this model was grown without a target, on rows beside a shuffled copy that is not kept";
        match self.schema().targets()[0].name == TARGET {
            true => Err(Error::data(
                problem,
                "it has proximities of all trees and `impurity` importance, and nothing out of bag",
            )),
            false => Ok(()),
        }
    }
}

/// The table, and below it a copy in which each column is shuffled by itself, with a target that
/// tells the two apart. A forest that does so has learnt how the columns go together: its
/// [proximities](crate::Forest::proximity) of the real rows show their clusters.
pub fn beside_shuffled(table: &Table, seed: u64) -> Result<(Table<'static>, Target)> {
    Memory::Table.claim([2 * table.rows(), table.width() + 1, 12])?;
    let (mut sheet, mut stream, rows) = (Sheet::of_table(table)?, Stream::new(seed), table.rows());
    for column in &mut sheet.columns {
        column.extend_from_within(..);
        stream.shuffle(&mut column[rows..]);
    }

    sheet.fields.push(Field {
        name: TARGET.into(),
        kind: Kind::Nominal(vec!["real".into(), "shuffled".into()]),
    });
    sheet.columns.push((0..2 * rows).map(|row| f64::from(row >= rows)).collect());
    Ok((sheet.into_table()?, Target::column(TARGET)))
}
