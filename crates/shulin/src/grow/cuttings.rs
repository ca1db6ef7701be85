//! One tree on several threads: the large nodes are grown here, and each subtree below them is
//! grown elsewhere, on a copy of its rows, and grafted back. The tree is the same either way.

use std::cmp::Reverse;

use super::{Bud, Grower};
use crate::data::Bag;
use crate::error::Result;
use crate::memory::Memory;
use crate::runtime::Workers;

/// More cuttings share out more evenly, but leave more nodes to be grown by one thread.
const CUTTINGS_PER_THREAD: usize = 3;
/// A smaller tree is grown before a thread would wake.
pub(super) const FEWEST_ROWS: usize = 4096;

struct Cutting {
    /// Its position among the cuttings and the nodes above them, in pre-order.
    place: usize,
    /// Where its rows start in the tree's bag.
    start: usize,
    bud: Bud,
    bag: Bag,
}

impl Grower<'_> {
    pub(super) fn grow_from_cuttings(&mut self, root: Bud, workers: &Workers) -> Result<()> {
        let (sample, most_rows) = (root.top, root.top / (CUTTINGS_PER_THREAD * workers.count()));
        let (mut buds, mut stem, mut cuttings) = (vec![root], Vec::new(), Vec::new());
        while let Some(mut bud) = buds.pop() {
            self.bag.len = bud.top;
            self.take_share(&mut bud);
            if bud.rows.len() > most_rows || bud.legacy.is_some() {
                let found = self.develop(bud, &mut buds)?;
                stem.push(Some((self.summary.clone(), found)));
                continue;
            }
            Memory::Trees.claim([bud.rows.len(), 28 + 8 * self.bag.numbers.len()])?;
            let (start, bag) = (bud.rows.start, self.bag.copy_of(bud.rows.clone()));
            let bud = Bud { rows: 0..bag.len, top: bag.len, ..bud };
            cuttings.push(Cutting { place: stem.len(), start, bud, bag });
            stem.push(None);
        }

        cuttings.sort_by_key(|cutting| Reverse(cutting.bag.len));
        let Self { problem, tree_weight, min_gain, .. } = *self;
        let helper = || Self { tree_weight, min_gain, ..Self::new(problem) };
        let mut grown = workers.map_reusing(cuttings, helper, |helper, mut cutting| {
            helper.bag = cutting.bag;
            helper.searcher.begin_tree(&helper.bag);
            helper.grow_depth_first(cutting.bud.clone())?;
            cutting.bag = std::mem::take(&mut helper.bag);
            Ok((cutting, helper.output.finish()?))
        })?;

        grown.sort_by_key(|(cutting, _)| Reverse(cutting.place));
        for node in stem {
            if let Some((mut summary, found)) = node {
                self.output.push(&mut summary, found)?;
            } else if let Some((Cutting { start, bud, bag, .. }, subtree)) = grown.pop() {
                self.output.graft(&subtree)?;
                // Rows beyond the sample were copies already.
                if start < sample {
                    self.bag.overwrite(start, &bag, bud.rows);
                }
            }
        }
        Ok(())
    }
}
