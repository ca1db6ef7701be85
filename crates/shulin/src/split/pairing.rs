//! The test of conditional trees, between two columns of a sheet.

use fearless_simd::Level;

use super::association::Association;
use super::search::Keys;
use super::totals::Totals;
use crate::data::{Bag, Kind, Sheet};
use crate::stats::Test;
use crate::vector::{make_room, scale_to_bits};

#[derive(Default)]
pub(crate) struct Pairing {
    association: Association,
    bag: Bag,
    totals: Totals,
    rows: Vec<usize>,
    keys: Vec<i32>,
}

pub(crate) struct Strength {
    pub test: Test,
    /// |r|, the correlation ratio or Cramér's V, less what chance alone would give.
    pub correlation: f64,
}

impl Pairing {
    /// On the rows in which both are finite.
    pub fn measure(
        &mut self,
        level: Level,
        sheet: &Sheet,
        first: usize,
        second: usize,
    ) -> Strength {
        let is_nominal = |at: usize| matches!(sheet.fields[at].kind, Kind::Nominal(_));
        // Only a nominal response needs a sort, so it is one only if both are.
        let (feature, response) =
            if is_nominal(second) { (second, first) } else { (first, second) };
        let (Self { association, bag, totals, rows, keys }, x, y) =
            (self, &sheet.columns[feature], &sheet.columns[response]);
        rows.clear();
        rows.extend((0..x.len()).filter(|&row| x[row].is_finite() && y[row].is_finite()));
        if rows.len() < 3 {
            return Strength { test: Test::new(0.0, 0), correlation: 0.0 };
        }
        bag.weights = vec![1.0; rows.len()];
        (bag.classes, bag.numbers, *totals) = Default::default();
        if is_nominal(response) {
            rows.sort_by_key(|&row| y[row] as u32);
            bag.classes.extend(rows.iter().map(|&row| y[row] as u32));
            make_room(&mut bag.classes, rows.len());
        } else {
            let scale =
                scale_to_bits(rows.iter().fold(0.0, |largest, &row| y[row].abs().max(largest)), 0);
            bag.numbers.push(rows.iter().map(|&row| y[row] * scale).collect());
            make_room(&mut bag.numbers[0], rows.len());
        }
        make_room(&mut bag.weights, rows.len());
        totals.measure(level, bag, 0..rows.len());

        // A level is its own key. A number's key is its row, whose value is then looked up.
        let key_of = |row: usize| if is_nominal(feature) { x[row] as i32 } else { row as i32 };
        let end = |beats: fn(&f64, &f64) -> bool| {
            rows.iter().fold(rows[0], |end, &row| if beats(&x[row], &x[end]) { row } else { end })
        };
        keys.clear();
        keys.extend(rows.iter().map(|&row| key_of(row)));
        let keys = Keys { keys, low: key_of(end(f64::lt)), high: key_of(end(f64::gt)) };
        let positions: Vec<f64> =
            (0..=keys.high).filter(|_| is_nominal(feature)).map(f64::from).collect();
        let values = if is_nominal(feature) { (&positions[..], true) } else { (&x[..], false) };
        let (statistic, df) =
            association.measure(level, &keys, values, bag, 0, (totals, totals.weight));
        let classes = totals.classes.len().max(2) - 1;
        let most = (rows.len() - 1) * classes.min(df / classes).max(1);
        let correlation =
            ((statistic - df as f64).max(0.0) / (most as f64 - df as f64).max(1.0)).min(1.0).sqrt();
        Strength { test: Test::new(statistic, df), correlation }
    }
}
