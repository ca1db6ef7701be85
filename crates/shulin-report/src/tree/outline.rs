//! A tree as indented text, and as if-then rules.

use std::fmt::Write;

use super::{Condition, Place, TreeView};

/// Deeper nodes state their depth, or the text of a long chain would be mostly indentation.
const DEEPEST_INDENTED: usize = 40;

impl TreeView<'_> {
    /// A line for each node: its number, its condition, what it predicts, and its rows.
    pub fn text(&self) -> String {
        let (mut text, mut rails) = (String::new(), Vec::new());
        for number in self.shown() {
            let Place { parent, depth, .. } = self.places[number];
            if depth > DEEPEST_INDENTED {
                let _ = write!(text, "{}(depth {depth}) ", rails.concat());
            } else if depth > 0 {
                let is_last = self.nodes[parent].children.last() == Some(&number);
                rails.truncate(depth - 1);
                text.extend(rails.iter().copied().chain([if is_last {
                    "└─ "
                } else {
                    "├─ "
                }]));
                rails.push(if is_last { "   " } else { "│  " });
            }
            let _ = write!(text, "[{number}] {}", self.label(number));
            if self.is_tip(number) {
                let _ = write!(text, " → {}", self.prediction(number));
            }
            let remark = self
                .hidden(number)
                .or(self.test(number))
                .map_or(String::new(), |own| format!("; {own}"));
            let _ = writeln!(text, "  ({}{remark})", self.counts(number));
        }
        text
    }

    /// A line for each leaf, with the conditions on each feature joined into one.
    pub fn rules(&self) -> String {
        let (mut text, targets) = (String::new(), self.target_names());
        // The conditions in force, and for each depth the one that it changed and what that was.
        let mut conditions: Vec<Condition> = Vec::new();
        let mut changes: Vec<Option<(usize, Condition)>> = Vec::new();
        for number in self.shown() {
            if let Some(own) = self.condition(number) {
                for change in changes.drain(self.places[number].depth - 1..).rev() {
                    match change {
                        Some((at, earlier)) => conditions[at] = earlier,
                        None => _ = conditions.pop(),
                    }
                }
                let at = conditions.iter().position(|earlier| earlier.feature == own.feature);
                changes.push(at.map(|at| (at, conditions[at].clone())));
                match at {
                    Some(at) => conditions[at] = conditions[at].and(&own),
                    None => conditions.push(own),
                }
            }
            if !self.is_tip(number) {
                continue;
            }
            let word = |own: &Condition| match own.has_alternatives() && conditions.len() > 1 {
                true => format!("({})", own.text()),
                false => own.text(),
            };
            let premise = match conditions.iter().map(word).collect::<Vec<_>>().join(" AND ") {
                none if none.is_empty() => "ALWAYS".into(),
                all => format!("IF {all} THEN"),
            };
            let verb = if self.forest.schema().event().is_some() { "has" } else { "=" };
            let answers = targets.iter().zip(self.predictions(number));
            let answers: Vec<String> =
                answers.map(|(name, own)| format!("{name} {verb} {own}")).collect();
            let hidden = self.hidden(number).map_or(String::new(), |hidden| format!("; {hidden}"));
            let _ = writeln!(
                text,
                "{premise} {}  ({}{hidden})",
                answers.join(", "),
                self.counts(number)
            );
        }
        text
    }
}
