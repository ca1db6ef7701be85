//! Growth under a limit on leaves: always make the split with the largest gain next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::output::Summary;
use super::{Bud, Grower};
use crate::error::Result;
use crate::memory::Memory;
use crate::split::Found;

struct Draft {
    summary: Summary,
    found: Option<Found>,
    /// Last first.
    buds: Vec<Bud>,
    /// The drafts of its children, once the split is made.
    children: Range<usize>,
}

impl Grower<'_> {
    pub(super) fn grow_best_first(&mut self, root: Bud, max_leaves: usize) -> Result<()> {
        let mut drafts: Vec<Draft> = Vec::new();
        // Gains are never negative, so their bits sort as they do. The older node wins a tie.
        let mut by_gain = BinaryHeap::new();
        let (mut next, mut leaves) = (vec![root], 1);
        while !next.is_empty() {
            while let Some(bud) = next.pop() {
                let mut buds = Vec::new();
                let found = self.develop(bud, &mut buds)?;
                by_gain
                    .extend(found.as_ref().map(|own| (own.gain.to_bits(), Reverse(drafts.len()))));
                Memory::Trees.claim([512
                    + 32 * self.summary.totals.classes.len()
                    + 40 * self.bag.numbers.len()])?;
                Memory::Trees.reserve(&mut drafts, 1)?;
                drafts.push(Draft { summary: self.summary.clone(), found, buds, children: 0..0 });
            }
            let fits = |best: &usize| leaves + drafts[*best].buds.len() - 1 <= max_leaves;
            if let Some(best) = std::iter::from_fn(|| Some(by_gain.pop()?.1.0)).find(fits) {
                next = std::mem::take(&mut drafts[best].buds);
                drafts[best].children = drafts.len()..drafts.len() + next.len();
                leaves += next.len() - 1;
            }
        }
        let mut pending = vec![0];
        while let Some(next) = pending.pop() {
            let Draft { summary, found, children, .. } = &mut drafts[next];
            self.output.push(summary, found.take().filter(|_| !Range::is_empty(children)))?;
            pending.extend(children.clone().rev());
        }
        Ok(())
    }
}
