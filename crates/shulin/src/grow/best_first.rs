//! Growth under a limit on leaves: always make the split with the largest gain next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::output::Summary;
use super::{Bud, Grower};
use crate::error::Result;
use crate::split::Found;

struct Draft {
    summary: Summary,
    split: Option<(Found, [Bud; 2])>,
    /// The first of its two children's drafts, once the split is made.
    first_child: Option<usize>,
}

impl Grower<'_> {
    pub(super) fn grow_best_first(&mut self, root: Bud, max_leaves: usize) -> Result<()> {
        let mut drafts: Vec<Draft> = Vec::new();
        // Gains are never negative, so their bits sort as they do. The older node wins a tie.
        let mut by_gain = BinaryHeap::new();
        let mut buds = vec![root];
        for leaves in 1.. {
            for bud in buds.drain(..) {
                let split = self.develop(bud)?;
                by_gain.extend(
                    split.as_ref().map(|(found, _)| (found.gain.to_bits(), Reverse(drafts.len()))),
                );
                drafts.push(Draft { summary: self.summary.clone(), split, first_child: None });
            }
            let Some((_, Reverse(best))) = by_gain.pop().filter(|_| leaves < max_leaves) else {
                break;
            };
            drafts[best].first_child = Some(drafts.len());
            buds.extend(drafts[best].split.iter().flat_map(|(_, children)| children.clone()));
        }
        let mut pending = vec![0];
        while let Some(next) = pending.pop() {
            let Draft { summary, split, first_child } = &mut drafts[next];
            self.output.push(summary, first_child.and(split.take()).map(|(found, _)| found));
            pending.extend(first_child.iter().flat_map(|&first| [first + 1, first]));
        }
        Ok(())
    }
}
