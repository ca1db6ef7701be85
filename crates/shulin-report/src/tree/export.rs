//! A tree for other programs: DOT and JSON.

use std::fmt::Write;

use serde_json::{Value, json};
use shulin::{Forest, Rule, Split, Test};

use super::TreeView;

impl TreeView<'_> {
    /// The tree in Graphviz's language.
    pub fn dot(&self) -> String {
        let mut text = String::from(
            "digraph tree {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica];\n",
        );
        for number in self.shown() {
            let (title, style) = match &self.nodes[number].split {
                Some(split) if !self.is_tip(number) => (
                    crate::text::printable(&self.forest.schema().features()[split.feature].name),
                    "",
                ),
                _ => (self.prediction(number), ", style=rounded"),
            };
            let lines = [title, self.counts(number)]
                .into_iter()
                .chain(self.hidden(number).or(self.test(number)));
            let label = lines.map(|line| in_dot(&line)).collect::<Vec<_>>().join("\\n");
            let _ = writeln!(text, "  {number} [label=\"{label}\"{style}];");
            if number > 0 {
                let (parent, label) = (self.places[number].parent, in_dot(&self.label(number)));
                let _ = writeln!(text, "  {parent} -> {number} [label=\"{label}\"];");
            }
        }
        text + "}\n"
    }

    /// The nodes as a flat list, in which children are named by number.
    pub fn json(&self) -> Value {
        let schema = self.forest.schema();
        let node = |number: usize| {
            let (node, place) = (&self.nodes[number], self.places[number]);
            let targets = schema.targets().iter().zip(self.classes(number)).zip(schema.spans());
            let predictions =
                targets.map(|((target, class), span)| match target.kind.levels().zip(class) {
                    Some((classes, class)) => json!(classes[class]),
                    None => json!(node.value[span.start]),
                });
            let mut predictions: Vec<Value> = predictions.collect();
            json!({
                "node": number,
                "parent": (number > 0).then_some(place.parent),
                "depth": place.depth,
                "condition": self.condition(number).map(|condition| condition.text()),
                "rows": node.rows,
                "weight": node.weight,
                "class_weights": node.class_weights,
                "value": node.value,
                "impurity": node.impurity,
                "prediction": if predictions.len() == 1 { predictions.remove(0) } else { predictions.into() },
                "median": self.curve(number).and_then(|curve| curve.median()),
                "test": node.test.map(test_json),
                "leaves": place.leaves,
                "split": node.split.as_ref().map(|split| split_json(self.forest, split)),
                "children": if self.is_tip(number) { &[][..] } else { &node.children },
            })
        };
        json!({
            "algorithm": self.forest.plan().algorithm,
            "targets": schema.targets().iter().map(|target| &target.name).collect::<Vec<_>>(),
            "classes": self.class_names(),
            "nodes": self.shown().map(node).collect::<Vec<_>>(),
        })
    }
}

pub(crate) fn test_json(test: Test) -> Value {
    json!({ "statistic": test.statistic, "df": test.df, "p_value": test.p_value(), "log_p": test.log_p })
}

/// `levels` has a list for each child, or null for the one that takes all other levels.
pub(crate) fn split_json(forest: &Forest, split: &Split) -> Value {
    let field = &forest.schema().features()[split.feature];
    let levels = field.kind.levels().unwrap_or_default();
    let named =
        |listed: &[u32]| json!(listed.iter().map(|&at| &levels[at as usize]).collect::<Vec<_>>());
    let of_child = |child: usize| match &split.rule {
        Rule::AtMost(_) => {
            let takes = |level: &u32| split.child_for(f64::from(*level)) == child;
            named(&(0..levels.len() as u32).filter(takes).collect::<Vec<_>>())
        }
        Rule::Levels(_) if child == split.missing => Value::Null,
        Rule::Levels(listed) => named(listed),
        Rule::EachLevel { listed, has_rest: true } if child == listed.len() => Value::Null,
        Rule::EachLevel { listed, .. } => named(listed.get(child..=child).unwrap_or_default()),
    };
    let threshold = match split.rule {
        // JSON has no infinity.
        Rule::AtMost(at) if levels.is_empty() && at.is_infinite() => json!(at.to_string()),
        Rule::AtMost(at) if levels.is_empty() => json!(at),
        _ => Value::Null,
    };
    json!({
        "feature": field.name,
        "threshold": threshold,
        "levels": (!levels.is_empty()).then(|| (0..split.children()).map(of_child).collect::<Vec<_>>()),
        "missing": if forest.trees()[0].shares_gaps() { json!("shared") } else { json!(split.missing) },
    })
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn in_dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
