//! The error for a text among numbers or dates, with only such advice as would work.

use shulin::count_of;

use super::TextColumn;
use crate::error::{Error, shell_word};

/// More distinct strays than this are not a few ways of saying "missing".
const MOST_MARKERS: usize = 5;

impl TextColumn<'_> {
    /// Refuses the first text without a value. `other_way` is more advice, ending in a comma.
    pub(super) fn refuse_stray(
        &self,
        values: &[Option<f64>],
        expected: &str,
        other_way: &str,
    ) -> Error {
        let strays: Vec<usize> = (0..values.len()).filter(|&at| values[at].is_none()).collect();
        let is_read = |&&code: &&u32| values[code as usize].is_some_and(|value| !value.is_nan());
        let read = self.codes.iter().filter(is_read).count();
        let problem = match read {
            0 => format!("is not {expected}"),
            1 => format!("is not {expected}, but another value is"),
            _ => format!("is not {expected}, but {} are", count_of(read, "other value")),
        };
        let has_digits = |at: usize| self.distinct[at].contains(char::is_numeric);
        let flag = |&at: &usize| Some(format!(" `na` {}", shell_word(&self.distinct[at])?));
        let could_be_markers = strays.len() <= MOST_MARKERS && (read > 0 || !has_digits(strays[0]));
        let flags = could_be_markers.then(|| strays.iter().map(flag).collect::<Option<String>>());
        let mut remedy = format!("{other_way}fix the cell");
        if let Some(flags) = flags.flatten() {
            remedy += &format!(", or treat it as missing with{flags}");
        }
        remedy += &self.or_as_categories();
        let row = self.first_row(strays[0]);
        if self.distinct[strays[0]].starts_with(char::is_numeric) {
            // A heading or a note does not start with a digit, but a mistyped value does.
        } else if row == 0 && self.context.may_have_heading {
            remedy += "; if the row holds units, pass over it with `skip_first` 1, and if it holds the column names, over the lines above with `skip` N";
        } else if row + 1 == self.codes.len() && self.context.may_have_footer {
            remedy += "; if the row holds totals or a note, pass over it with `skip_last` 1";
        }
        self.refuse(strays[0], &problem, &remedy)
    }

    /// The end of a remedy. It is empty if the column's kind is settled already.
    pub(super) fn or_as_categories(&self) -> String {
        match shell_word(&self.wanted.name) {
            _ if self.wanted.declared.is_some() => String::new(),
            Some(name) => format!(", or read the column as categories with `nominal` {name}"),
            None => ", or declare the column `nominal`".into(),
        }
    }
}
