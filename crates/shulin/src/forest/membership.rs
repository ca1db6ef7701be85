//! Gives a grown tree its members, and a survival tree its risks.

use crate::data::{Bag, Labels, Response, Responses};
use crate::stats::cumulative_hazards;
use crate::tree::{Members, Tree};

pub(super) struct Membership<'m> {
    responses: &'m Responses,
    /// Each row's position among the responses. Empty if that is its number, and its weight is one.
    positions: Vec<u32>,
    /// For survival, by position: the label of its time, and how many times of events are no earlier.
    times: Vec<(u32, f64)>,
}

impl<'m> Membership<'m> {
    pub fn new(responses: &'m Responses, response: &Response, table_rows: usize) -> Self {
        let is_plain = responses.rows.iter().zip(0..).all(|(&row, position)| row == position)
            && responses.weights.iter().all(|&weight| weight == 1.0);
        let mut positions = vec![0; if is_plain { 0 } else { table_rows }];
        if !is_plain {
            responses.rows.iter().zip(0..).for_each(|(&row, at)| positions[row as usize] = at);
        }
        let mut times = Vec::new();
        if let Labels::Times(labels) = &response.labels {
            times.extend(responses.rows.iter().map(|&row| (labels[row as usize], 0.0)));
            let mut later = 0.0;
            for tied in times.chunk_by_mut(|a, b| a.0 >> 1 == b.0 >> 1).rev() {
                later += f64::from(tied[tied.len() - 1].0 & 1);
                tied.iter_mut().for_each(|time| time.1 = later);
            }
        }
        Self { responses, positions, times }
    }

    /// Growing leaves the bag's rows in the order of the leaves.
    pub fn enrol(&self, tree: &mut Tree, bag: &Bag) {
        let (mut members, mut start) = (Members::with_capacity(bag.len, tree.leaf_count()), 0);
        for &rows in &tree.leaves.rows {
            let leaf = start..start + rows as usize;
            let rows = bag.row_ids(leaf.clone()).iter().zip(&bag.weights[leaf.clone()]);
            members.push_leaf(rows.map(|(&row, &weight)| match self.positions.get(row as usize) {
                None => (row, weight as u32),
                Some(&at) => (at, (weight / self.responses.weights[at as usize] + 0.5) as u32),
            }));
            start = leaf.end;
        }
        tree.members = members.shrink();
        if !self.times.is_empty() {
            self.set_risks(tree);
        }
    }

    /// A leaf's risk is its cumulative hazard, summed over the times of all training events.
    fn set_risks(&self, tree: &mut Tree) {
        let (mut labels, mut weights, mut hazards) = (Vec::new(), Vec::new(), Vec::new());
        for (leaf, risk) in tree.leaves.values.iter_mut().enumerate() {
            let members =
                tree.members.of(leaf..leaf + 1).map(|(at, count)| (at as usize, f64::from(count)));
            labels.clear();
            labels.extend(members.clone().map(|(at, _)| self.times[at].0));
            weights.clear();
            weights.extend(members.clone().map(|(at, count)| count * self.responses.weights[at]));
            hazards.resize(labels.len(), 0.0);
            cumulative_hazards(&labels, &weights, &mut hazards);
            let mut before = 0.0;
            let term = |((at, _), &hazard): ((usize, f64), &f64)| {
                (hazard - std::mem::replace(&mut before, hazard)) * self.times[at].1
            };
            *risk = members.zip(&hazards).map(term).sum();
        }
    }
}
