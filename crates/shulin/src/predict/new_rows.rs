//! Reads the rows to predict, and notices a column that has lost all of its values.

use crate::data::{Features, Storage, Table};
use crate::error::{Result, Warning, WarningKind, count_of, quote_some};
use crate::forest::Forest;

impl Forest {
    /// The table's features in the model's terms, with the warnings about them.
    pub(crate) fn bind<'t>(&self, table: &'t Table) -> Result<Features<'t>> {
        let mut features = Features::bind(table, self.schema())?;
        if features.rows > 0 && may_miss_in_first_row(&features) {
            let is_blank = |feature: usize| features.columns[feature].is_blank(features.rows);
            let warning = self.warn_of_blank_features(features.rows, is_blank);
            features.warnings.extend(warning);
        }
        Ok(features)
    }

    /// A failed join or a renamed field leaves a whole column blank. If training never saw it
    /// missing, the trees have learnt nothing about such rows, and yet they answer.
    pub(super) fn warn_of_blank_features(
        &self,
        rows: usize,
        is_blank: impl Fn(usize) -> bool,
    ) -> Option<Warning> {
        let fields = self.schema().features();
        let never_missing = self.origin().gapless.iter().map(|&feature| feature as usize);
        let blank = never_missing.filter(|&feature| feature < fields.len() && is_blank(feature));
        let names: Vec<&str> = blank.map(|feature| fields[feature].name.as_str()).collect();
        (rows > 0 && !names.is_empty()).then(|| {
            let (columns, rows) = (count_of(names.len(), "column"), count_of(rows, "row"));
            let message = format!(
                "{columns} without a missing value in training, but without any value in the {rows} given: {}",
                quote_some(names)
            );
            let remedy = "check how the data was made; each split now guesses its larger side";
            Warning::new(WarningKind::BlankFeatures, message, remedy)
        })
    }
}

/// A quick look at a matrix, since predicting one wide row should not visit each feature by itself.
fn may_miss_in_first_row(features: &Features) -> bool {
    match features.matrix.map(|matrix| &matrix.0) {
        Some(Storage::F64(cells)) => cells.row(0).fold(false, |any, cell| any | cell.is_nan()),
        Some(Storage::F32(cells)) => cells.row(0).fold(false, |any, cell| any | cell.is_nan()),
        Some(Storage::Integers(_)) => false,
        Some(Storage::Sparse(sparse)) => {
            let mut any = false;
            sparse.for_each_stored(0..1, |_, value| any |= value.is_nan());
            any
        }
        None => true,
    }
}
