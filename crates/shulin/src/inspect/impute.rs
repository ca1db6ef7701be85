//! Fills each column's gaps with what a forest predicts from the other columns.

use crate::data::{Kind, Sheet, Table, Task, find_identifiers};
use crate::error::{Result, Warning, WarningKind};
use crate::forest::{ForestBuilder, Target};

/// The second round learns from the columns as the first filled them.
const ROUNDS: usize = 2;
const MOST_LEVELS: usize = 1000;

impl ForestBuilder {
    /// The table with its gaps filled. Each column with gaps gets forests with these options, grown
    /// on the rows that have it. Columns in `ignore`, and identifiers, neither help nor are filled.
    pub fn impute(&self, table: &Table) -> Result<(Table<'static>, Vec<Warning>)> {
        let (mut sheet, mut builder) = (Sheet::of_table(table)?, self.clone());
        builder.options.ignore.extend(find_identifiers(table).into_iter().map(|own| own.name));
        let names = crate::data::NameIndex::new(table.names());
        let ignored = builder
            .options
            .ignore
            .iter()
            .map(|name| names.require(name))
            .collect::<Result<Vec<_>>>()?;
        let (mut gaps, mut warnings) = (Vec::new(), Vec::new());
        for (at, column) in sheet.columns.iter().enumerate().filter(|(at, _)| !ignored.contains(at))
        {
            let rows: Vec<usize> = (0..table.rows()).filter(|&row| column[row].is_nan()).collect();
            let reason = match sheet.fields[at].width() {
                _ if rows.is_empty() => continue,
                _ if rows.len() == table.rows() => "it has no value at all",
                _ if column.iter().any(|value| value.is_infinite()) => "it has an infinite value",
                levels if levels > MOST_LEVELS => "it has over 1,000 levels",
                _ => {
                    gaps.push((at, rows));
                    continue;
                }
            };
            let message =
                format!("column {:?} keeps its gaps, since {reason}", sheet.fields[at].name);
            warnings.push(Warning::new(WarningKind::NotImputed, message, ""));
        }
        gaps.sort_by_key(|(_, rows)| rows.len());
        for (at, rows) in gaps.iter().cycle().take(gaps.len() * ROUNDS.min(gaps.len())) {
            let field = sheet.fields[*at].clone();
            let task =
                if field.kind.levels().is_some() { Task::Classification } else { Task::Regression };
            if field.kind == Kind::Time {
                sheet.fields[*at].kind = Kind::Numeric;
            }
            rows.iter().for_each(|&row| sheet.columns[*at][row] = f64::NAN);
            let builder = builder
                .clone()
                .task(task)
                .skip_missing_targets(true)
                .allow_one_class(true)
                .keep_responses(false);
            let predictions = {
                let table = sheet.table()?;
                builder
                    .fit(&table, Target::column(&field.name))?
                    .with_runtime(self.runtime.clone())
                    .predict(&table)?
            };
            for &row in rows {
                let class = predictions.class_positions(row).next().flatten();
                sheet.columns[*at][row] =
                    class.map_or(predictions.row(row)[0], |class| class as f64);
            }
            sheet.fields[*at] = field;
        }
        Ok((sheet.into_table()?, warnings))
    }
}
