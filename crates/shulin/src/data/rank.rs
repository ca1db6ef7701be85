//! Turns a column into dense ranks, so that growing compares small integers and never sorts values.

use super::codes::GAP;

/// Whole numbers that span less than this, or less than the row count, are ranked by table.
const TABLE_SPAN: usize = 4096;

/// What ranking found out about a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Ranking {
    /// If so, [`GAP`] is the code of missing values and the ranks start after it.
    pub has_gaps: bool,
    /// One more than the highest code.
    pub codes: u32,
}

/// Ranks one column after another in the same buffers.
#[derive(Default)]
pub(super) struct Ranker {
    /// The code of each row of the last column.
    pub codes: Vec<u32>,
    /// If the last column was ranked by table: each offset's code, and the value at offset 0.
    table: Vec<u32>,
    origin: Option<f64>,
    entries: Vec<u64>,
    spare: Vec<u64>,
}

impl Ranker {
    /// `values` must hold no negative zero and only positive NaNs.
    #[inline(always)]
    pub fn rank(&mut self, values: &[f64]) -> Ranking {
        // Adding and removing this rounds a small enough number to a whole one.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let (mut low, mut high, mut gaps, mut fractions) = (i64::MAX, i64::MIN, 0_u64, 0_u64);
        for &value in values {
            let key = sort_key(value);
            low = low.min(key);
            high = high.max(if value.is_nan() { i64::MIN } else { key });
            gaps |= u64::from(value.is_nan());
            fractions |= u64::from(((value + ROUNDER) - ROUNDER - value).abs() > 0.0);
        }
        let has_gaps = gaps != 0;
        self.codes.resize(values.len(), GAP);
        self.origin = None;
        if low > high {
            self.codes.fill(GAP);
            return Ranking { has_gaps, codes: u32::from(has_gaps) };
        }
        let (lowest, highest) = (value_of(low), value_of(high));
        let is_small = lowest.abs().max(highest.abs()) < (1u64 << 50) as f64;
        let codes =
            if fractions == 0 && is_small && highest - lowest < TABLE_SPAN.max(values.len()) as f64
            {
                let span = (highest - lowest) as usize + 1;
                for (code, &value) in self.codes.iter_mut().zip(values) {
                    let offset = if value.is_nan() { 0.0 } else { value - lowest + 1.0 };
                    *code = (offset + ROUNDER).to_bits() as u32;
                }
                self.origin = Some(lowest - 1.0);
                self.rank_offsets(span + 1)
            } else {
                self.rank_by_sorting(values, low, high, has_gaps)
            };
        Ranking { has_gaps, codes }
    }

    /// The value of each of the `count` codes of the last column, except that of [`GAP`].
    pub fn distinct_values(&self, values: &[f64], count: u32) -> Box<[f64]> {
        let mut distinct = vec![0.0; count as usize];
        match self.origin {
            // An unused offset has the code of the next used one, which then overwrites it.
            Some(origin) => {
                self.table.iter().zip(0..).for_each(|(&code, offset)| {
                    distinct[code as usize] = origin + f64::from(offset)
                })
            }
            None => self
                .codes
                .iter()
                .zip(values)
                .for_each(|(&code, &value)| distinct[code as usize] = value),
        }
        distinct.into()
    }

    /// Replaces codes below `limit` by their ranks.
    #[inline(always)]
    fn rank_offsets(&mut self, limit: usize) -> u32 {
        self.table.clear();
        self.table.resize(limit, 0);
        let table = self.table.as_mut_slice();
        self.codes.iter().for_each(|&offset| table[offset as usize] = 1);
        let mut next = 0;
        for entry in table.iter_mut() {
            next += std::mem::replace(entry, next);
        }
        self.codes.iter_mut().for_each(|code| *code = table[*code as usize]);
        next
    }

    /// Radix-sorts rows on the leading bits of their values, then settles the rare runs of
    /// different values that share them.
    #[inline(always)]
    fn rank_by_sorting(&mut self, values: &[f64], low: i64, high: i64, has_gaps: bool) -> u32 {
        let row_bits = usize::BITS - values.len().leading_zeros();
        let (digit_bits, passes) = if values.len() < 8192 { (8, 3) } else { (11, 3) };
        let kept_bits = (digit_bits * passes).min(64 - row_bits);
        let dropped_bits = (64 - high.abs_diff(low).leading_zeros()).saturating_sub(kept_bits);

        self.entries.clear();
        let entry = |(row, &value): (usize, &f64)| {
            (sort_key(value).abs_diff(low) >> dropped_bits) << row_bits | row as u64
        };
        if has_gaps {
            self.codes.fill(GAP);
            self.entries
                .extend(values.iter().enumerate().filter(|(_, value)| !value.is_nan()).map(entry));
        } else {
            self.entries.extend(values.iter().enumerate().map(entry));
        }
        match digit_bits {
            8 => radix_sort::<256>(&mut self.entries, &mut self.spare, row_bits),
            _ => radix_sort::<2048>(&mut self.entries, &mut self.spare, row_bits),
        }

        let row_of = |entry: u64| (entry & ((1 << row_bits) - 1)) as usize;
        let mut next = u32::from(has_gaps);
        for run in self.entries.chunk_by_mut(|a, b| (a ^ b) >> row_bits == 0) {
            if let [entry] = run {
                self.codes[row_of(*entry)] = next;
            } else {
                run.sort_unstable_by_key(|&entry| sort_key(values[row_of(entry)]));
                let mut last = values[row_of(run[0])];
                for &entry in run.iter() {
                    let value = values[row_of(entry)];
                    next += u32::from(std::mem::replace(&mut last, value) != value);
                    self.codes[row_of(entry)] = next;
                }
            }
            next += 1;
        }
        next
    }
}

/// Sorts on the three digits, of `RADIX` values each, that start at `first_bit`.
#[inline(always)]
fn radix_sort<const RADIX: usize>(entries: &mut Vec<u64>, spare: &mut Vec<u64>, first_bit: u32) {
    let digit = |entry: u64, pass: usize| {
        (entry >> (first_bit + pass as u32 * RADIX.ilog2())) as usize % RADIX
    };
    let mut places = [[0_u32; RADIX]; 3];
    for &entry in entries.iter() {
        (0..3).for_each(|pass| places[pass][digit(entry, pass)] += 1);
    }
    spare.resize(entries.len(), 0);
    for (pass, places) in places.iter_mut().enumerate() {
        let mut next = 0;
        for place in places.iter_mut() {
            next += std::mem::replace(place, next);
        }
        let sorted = spare.as_mut_slice();
        for &entry in entries.iter() {
            let place = &mut places[digit(entry, pass)];
            sorted[*place as usize] = entry;
            *place += 1;
        }
        std::mem::swap(entries, spare);
    }
}

/// An integer that sorts as the value does, with a positive NaN after infinity.
#[inline(always)]
pub(crate) fn sort_key(value: f64) -> i64 {
    flip_negative(value.to_bits() as i64)
}

fn value_of(key: i64) -> f64 {
    f64::from_bits(flip_negative(key) as u64)
}

#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}
