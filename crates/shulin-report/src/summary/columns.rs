//! How each column was read, and what it is for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value, json};
use shulin::{Forest, Kind, NameIndex, Table};

use crate::text::{row, shorten, table};

const MOST_FEATURES_LISTED: usize = 60;

struct Column<'c> {
    name: Cow<'c, str>,
    role: &'static str,
    /// `None` if it was not used.
    kind: Option<&'c Kind>,
    /// Unknown for a saved model.
    missing: Option<usize>,
}

/// The columns of a model, or of a table as a model uses it.
pub struct Columns<'c>(Vec<Column<'c>>);

impl<'c> Columns<'c> {
    /// The features and targets.
    pub fn of_model(forest: &'c Forest) -> Self {
        let schema = forest.schema();
        let answers = if schema.event().is_some() { ["time", "event"] } else { ["target"; 2] };
        let roles = std::iter::repeat_n("feature", schema.features().len())
            .chain(answers.into_iter().cycle());
        let column = |(field, role): (&'c shulin::Field, _)| Column {
            name: field.name.as_str().into(),
            role,
            kind: Some(&field.kind),
            missing: None,
        };
        Self(schema.fields().zip(roles).map(column).collect())
    }

    /// Every column of a table, and then those of its file that were not read.
    pub fn of_table(forest: &'c Forest, table: &'c Table, unread: &'c [String]) -> Self {
        let ignored = |name| Column { name, role: "ignored", kind: None, missing: None };
        let mut columns: Vec<Column> = table.names().into_iter().map(ignored).collect();
        let (names, options) = (NameIndex::new(table.names()), forest.options());
        for (role, name) in [("weight", &options.weight), ("group", &options.group)] {
            if let Some(at) = name.as_ref().and_then(|name| names.find(name)) {
                columns[at] = Column {
                    role,
                    kind: Some(table.kind(at)),
                    missing: Some(table.missing(at)),
                    name: table.name(at),
                };
            }
        }
        for (position, own) in Self::of_model(forest).0.into_iter().enumerate() {
            // The columns of a bare matrix match by position.
            if let Some(at) = names.find(&own.name).or((own.role == "feature").then_some(position))
            {
                columns[at] = Column { missing: Some(table.missing(at)), ..own };
            }
        }
        columns.extend(unread.iter().map(|name| ignored(name.into())));
        Self(columns)
    }

    /// A heading and a line for each column, and a count of the features that are left out of that.
    pub(crate) fn lines(&self, most_levels_named: usize) -> (Vec<Vec<String>>, Option<String>) {
        let mut lines = vec![row(["column", "role", "read as", "missing", "levels"])];
        let (mut listed, mut unlisted) =
            (BTreeMap::<&str, usize>::new(), BTreeMap::<&str, usize>::new());
        for Column { name, role, kind, missing } in &self.0 {
            let count = listed.entry(role).or_default();
            *count += 1;
            match kind {
                _ if *count > MOST_FEATURES_LISTED => {
                    *unlisted.entry(kind.map_or(role, Kind::name)).or_default() += 1
                }
                None => lines.push(row([name, role, "", "", ""])),
                Some(kind) => {
                    let missing = missing.unwrap_or(0).to_string();
                    lines.push(row([
                        name,
                        role,
                        kind.name(),
                        &missing,
                        &levels(kind, most_levels_named),
                    ]));
                }
            }
        }
        if self.0.iter().all(|column| column.missing.is_none()) {
            lines.iter_mut().for_each(|line| _ = line.remove(3));
        }
        let rest = unlisted.iter().map(|(kind, count)| format!("{count} {kind}"));
        (lines, rest.reduce(|all, next| format!("{all}, {next}")))
    }

    /// A table of up to 60 features, and the other columns.
    pub fn text(&self) -> String {
        let (lines, rest) = self.lines(usize::MAX);
        let has_counts = lines[0].len() == 5;
        let rest = rest.map(|rest| format!("\n  and more features: {rest} (--json lists all)"));
        table(lines, |position| has_counts && position == 3) + &rest.unwrap_or_default()
    }

    /// A list of all.
    pub fn json(&self) -> Value {
        let column = |Column { name, role, kind, missing }: &Column| json!({ "name": name, "role": role, "kind": kind.map(Kind::name), "levels": kind.and_then(Kind::levels), "missing": missing });
        self.0.iter().map(column).collect()
    }
}

fn levels(kind: &Kind, most_named: usize) -> String {
    const SHOWN: usize = 5;
    const LONGEST: usize = 20;
    let Some(levels) = kind.levels() else { return String::new() };
    if levels.len() > most_named {
        return levels.len().to_string();
    }
    let shown = levels.iter().take(SHOWN).map(|level| shorten(level, LONGEST));
    let shown: Vec<_> = shown.chain((levels.len() > SHOWN).then(|| "…".into())).collect();
    format!(
        "{}: {}",
        levels.len(),
        shown.join(if matches!(kind, Kind::Ordered(_)) { " < " } else { ", " })
    )
}
