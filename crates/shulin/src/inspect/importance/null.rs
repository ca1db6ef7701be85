//! P-values of importances, from forests grown on permuted targets.

use super::{Importance, ImportanceOptions};
use crate::data::{NameIndex, Sheet, Table};
use crate::error::Result;
use crate::forest::{Forest, ForestBuilder};
use crate::random::Stream;

impl Forest {
    /// If the target has nothing to do with the features, this forest is one more such, and so each
    /// p-value is exactly valid.
    pub(super) fn p_values(
        &self,
        table: &Table,
        options: &ImportanceOptions,
        observed: &[f64],
        measure: impl Fn(&Self, &Table, &ImportanceOptions) -> Result<Importance>,
    ) -> Result<Vec<f64>> {
        let (mut sheet, schema) = (Sheet::of_table(table)?, self.schema());
        if table.is_positional() {
            sheet
                .fields
                .iter_mut()
                .zip(schema.features())
                .for_each(|(own, field)| own.name.clone_from(&field.name));
        }
        let names = NameIndex::new(table.names());
        let answers =
            schema.targets().iter().chain(schema.event()).map(|field| names.require(&field.name));
        let answers = answers.collect::<Result<Vec<usize>>>()?;
        let weights = self.bind_truth(table)?.weights;
        let rows: Vec<usize> = (0..table.rows()).filter(|&row| weights[row] > 0.0).collect();
        let (mut stream, mut reached) = (Stream::new(options.seed), vec![1.0; observed.len()]);
        let options = ImportanceOptions { by_row: false, ..options.clone() };
        for _ in 0..options.refits {
            let shuffle = Stream::new(stream.next_seed());
            for &answer in &answers {
                let mut values: Vec<f64> =
                    rows.iter().map(|&row| sheet.columns[answer][row]).collect();
                shuffle.clone().shuffle(&mut values);
                rows.iter()
                    .zip(values)
                    .for_each(|(&row, value)| sheet.columns[answer][row] = value);
            }
            let builder =
                ForestBuilder::from(self.options().clone()).runtime(self.runtime().clone());
            let (builder, table) = (
                builder.first_tree(self.origin().first_tree).seed(stream.next_seed()),
                sheet.table()?,
            );
            let null = measure(&builder.fit_like(self, &table)?, &table, &options)?.means;
            reached
                .iter_mut()
                .zip(null.iter().zip(observed))
                .for_each(|(count, (null, own))| *count += f64::from(null >= own));
        }
        Ok(reached.iter().map(|count| count / (options.refits + 1) as f64).collect())
    }
}
