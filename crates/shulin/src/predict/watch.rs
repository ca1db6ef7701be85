//! What is noticed about a table that comes in batches.

use std::collections::BTreeSet;
use std::hash::Hasher;

use twox_hash::XxHash3_64;

use crate::data::{BoundColumn, NameIndex, Table, Unseen, canonical_bytes, combine_hashes};
use crate::error::{Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;

/// More texts are counted as cells, and not told apart.
const MOST_TEXTS: usize = 1000;

/// Gathers, over all batches, the warnings that each batch's predictions give of it alone: levels
/// that training did not have, and blank features. It also knows the training table again. Its memory does not grow.
pub struct Watch<'f> {
    forest: &'f Forest,
    rows: usize,
    hashes: Vec<XxHash3_64>,
    unseen: Vec<(usize, BTreeSet<String>)>,
    is_blank: Vec<bool>,
}

impl Forest {
    /// Starts to watch the batches of one table, whose columns have names.
    pub fn watch(&self) -> Watch<'_> {
        let features = self.schema().features().len();
        Watch {
            forest: self,
            rows: 0,
            hashes: vec![XxHash3_64::new(); features],
            unseen: vec![Default::default(); features],
            is_blank: vec![true; features],
        }
    }
}

impl Watch<'_> {
    /// Takes in the next batch.
    pub fn see(&mut self, batch: &Table) -> Result<()> {
        let fields = self.forest.schema().features();
        let positions = NameIndex::new(batch.names())
            .require_all(fields.iter().map(|field| field.name.as_str()))?;
        Memory::Table.claim([batch.rows(), 8])?;
        self.rows += batch.rows();
        for (at, (position, field)) in positions.into_iter().zip(fields).enumerate() {
            let (column, unseen) = BoundColumn::bind(batch, position, field)?;
            self.is_blank[at] = self.is_blank[at] && column.is_blank(batch.rows());
            let (cells, texts) = &mut self.unseen[at];
            *cells += unseen.cells;
            texts.extend(unseen.texts.into_iter().take(MOST_TEXTS.saturating_sub(texts.len())));
            if self.rows <= self.forest.origin().table_rows() {
                self.hashes[at].write(canonical_bytes(&mut column.to_vec(batch.rows())));
            }
        }
        Ok(())
    }

    /// The warnings about all batches together.
    pub fn warnings(self) -> Vec<Warning> {
        let found = combine_hashes(self.hashes.iter().map(Hasher::finish));
        let of_blanks = self.forest.warn_of_blank_features(self.rows, |at| self.is_blank[at]);
        let of_levels = self.forest.schema().features().iter().zip(self.unseen).filter_map(
            |(field, (cells, texts))| {
                Unseen { cells, texts: texts.into_iter().collect() }.warning(&field.name)
            },
        );
        of_levels.chain(of_blanks).chain(self.forest.warn_if_training(self.rows, found)).collect()
    }
}
