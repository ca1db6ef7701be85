//! The last touches to a C4.5 tree, which need all of its rows. Neither moves any of them.

use super::Tree;
use crate::data::Features;

impl Tree {
    /// Lowers each threshold to the largest value of these rows that is not above it.
    pub(crate) fn lower_thresholds(&mut self, features: &Features, rows: &[u32]) {
        let numbered = self.nodes.iter().enumerate();
        let mut cuts: Vec<(usize, f64, usize)> = numbered
            .filter_map(|(index, node)| Some((node.feature(), node.threshold()?, index)))
            .collect();
        cuts.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for cuts in cuts.chunk_by(|a, b| a.0 == b.0) {
            // The largest value above each threshold's predecessor; NaN changes none of them.
            let mut largest = vec![f64::NEG_INFINITY; cuts.len() + 1];
            for value in rows.iter().map(|&row| features.value(row as usize, cuts[0].0)) {
                let place = &mut largest[cuts.partition_point(|cut| cut.1 < value)];
                *place = place.max(value);
            }
            let mut lowered = f64::NEG_INFINITY;
            for (&(.., index), value) in cuts.iter().zip(largest) {
                lowered = lowered.max(value);
                self.nodes[index].set_threshold(lowered + 0.0);
            }
        }
    }

    /// Counts each row once, in the leaf that it reaches by always taking the largest share.
    pub(crate) fn recount_rows(&mut self, features: &Features, rows: &[u32]) {
        self.leaves.rows.fill(0);
        for &row in rows {
            let leaf = self.route(|feature| features.value(row as usize, feature));
            self.leaves.rows[leaf.leaf_index()] += 1;
        }
    }
}
