//! What the training rows in each leaf add up to.

/// The training rows that reached a leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf<'t> {
    /// How many distinct rows there were. A shared row counts where most of it went.
    pub rows: u32,
    /// Their total weight, repeats in the sample included. It is zero for an empty branch, whose
    /// `values` are its parent's class shares.
    pub weight: f64,
    /// The classes present, ascending, as positions in a prediction. Empty for numbers.
    pub classes: &'t [u32],
    /// The weight of each of those classes, or the prediction for each numeric target.
    pub values: &'t [f64],
    /// The root of the mean squared deviation, over all numeric targets. Zero for classes, and
    /// unused in a tree with [records](super::Tree::records).
    pub spread: f64,
}

impl Leaf<'_> {
    /// Adds `share` times its class shares, or its numbers.
    #[inline]
    pub(crate) fn add_to(&self, sums: &mut [f64], share: f64) {
        for (entry, value) in self.values.iter().enumerate() {
            match self.classes.get(entry) {
                Some(&class) => sums[class as usize] += share * (value / self.total()),
                None => sums[entry] += share * value,
            }
        }
    }

    /// What a class's value is divided by to give its share.
    #[inline]
    pub(crate) fn total(&self) -> f64 {
        if self.weight == 0.0 { 1.0 } else { self.weight }
    }
}

/// Marks a head that is a position in `ends`.
const MIXED: u32 = 1 << 31;

/// Leaves by column, so that prediction reads no more than it needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leaves {
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
    /// For classes, the one that has all of a leaf's weight, or else a [`MIXED`] position.
    heads: Vec<u32>,
    /// Where each mixed leaf's entries end in `classes` and `values`.
    ends: Vec<u32>,
    classes: Vec<u32>,
    pub values: Vec<f64>,
    /// Only for numbers.
    spreads: Vec<f64>,
}

impl Leaves {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        let Self { rows, weights, heads, ends, classes, values, spreads } = self;
        4 * (rows.len() + heads.len() + ends.len() + classes.len())
            + 8 * (weights.len() + values.len() + spreads.len())
    }

    pub fn has_empty(&self) -> bool {
        self.weights.contains(&0.0)
    }

    #[inline]
    pub fn push(&mut self, leaf: Leaf) {
        self.rows.push(leaf.rows);
        self.weights.push(leaf.weight);
        match *leaf.classes {
            [class] if leaf.values == [leaf.weight] => return self.heads.push(class),
            [] => self.spreads.push(leaf.spread),
            _ => {
                self.heads.push(MIXED | self.ends.len() as u32);
                // For so few entries, a loop beats a call to `memcpy`.
                leaf.classes.iter().for_each(|&class| self.classes.push(class));
                self.ends.push(self.classes.len() as u32);
            }
        }
        leaf.values.iter().for_each(|&value| self.values.push(value));
    }

    #[inline]
    pub fn get(&self, leaf: usize) -> Leaf<'_> {
        let (classes, values, spread) = match self.heads.get(leaf) {
            None => {
                let width = self.values.len() / self.len();
                (&[][..], &self.values[leaf * width..][..width], self.spreads[leaf])
            }
            Some(..MIXED) => (&self.heads[leaf..=leaf], &self.weights[leaf..=leaf], 0.0),
            Some(head) => {
                let mixed = (head - MIXED) as usize;
                let start = mixed.checked_sub(1).map_or(0, |before| self.ends[before]);
                let entries = start as usize..self.ends[mixed] as usize;
                (&self.classes[entries.clone()], &self.values[entries], 0.0)
            }
        };
        Leaf { rows: self.rows[leaf], weight: self.weights[leaf], classes, values, spread }
    }

    /// For a tree of one numeric target.
    #[inline]
    pub fn mean_and_spread(&self, leaf: usize) -> (f64, f64) {
        (self.values[leaf], self.spreads[leaf])
    }

    pub fn clear(&mut self) {
        let Self { rows, weights, heads, ends, classes, values, spreads } = self;
        [rows, heads, ends, classes].into_iter().for_each(Vec::clear);
        [weights, values, spreads].into_iter().for_each(Vec::clear);
    }
}
