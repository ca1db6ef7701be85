//! One tree of a forest, ready to be shown. Nothing here recurses, so depth is no limit.

mod condition;
mod diagram;
mod export;
mod layout;
mod outline;

use std::cell::OnceCell;

pub(crate) use condition::Condition;
pub(crate) use export::{split_json, test_json};
use shulin::{Curve, Forest, NodeReport, Rule, Task};

use crate::text::{median, number, p_value, printable, weight};

/// A node's classes are counted up to this many; the largest are kept.
const MOST_CLASSES_COUNTED: usize = 6;

/// A tree with its real names and levels. Nodes have their numbers in pre-order, from 0.
pub struct TreeView<'f> {
    pub(crate) forest: &'f Forest,
    tree: usize,
    pub(crate) nodes: Vec<NodeReport<'f>>,
    places: Vec<Place>,
    max_depth: Option<usize>,
    /// Only limited where no more than the root's children are shown.
    most_branches: usize,
    /// Of the first target's number, over the shown nodes.
    value_range: OnceCell<(f64, f64)>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    parent: usize,
    /// Which of its parent's children it is.
    branch: usize,
    depth: usize,
    leaves: usize,
}

impl<'f> TreeView<'f> {
    /// A view of the whole of one tree, counted from 0.
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn new(forest: &'f Forest, tree: usize) -> Self {
        let nodes = forest.describe_tree(tree);
        let mut places = vec![Place::default(); nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for (branch, &child) in node.children.iter().enumerate() {
                places[child] =
                    Place { parent, branch, depth: places[parent].depth + 1, leaves: 0 };
            }
        }
        for (number, node) in nodes.iter().enumerate().rev() {
            let below = node.children.iter().map(|&child| places[child].leaves);
            places[number].leaves = below.sum::<usize>().max(1);
        }
        Self {
            forest,
            tree,
            nodes,
            places,
            max_depth: None,
            most_branches: usize::MAX,
            value_range: OnceCell::new(),
        }
    }

    /// Shows no node more than `max_depth` splits below the root, and says what is left out.
    #[must_use]
    pub fn cut_at(self, max_depth: Option<usize>) -> Self {
        Self { max_depth, ..self }
    }

    /// Unless it is cut already, cuts it where it has at most this many tips, or else at depth 1.
    #[must_use]
    pub fn cut_to_fit(self, most_tips: usize) -> Self {
        let max_depth = self.max_depth.or_else(|| self.depth_that_fits(most_tips));
        self.cut_at(max_depth)
    }

    /// The depth at which it is cut.
    pub fn max_depth(&self) -> Option<usize> {
        self.max_depth
    }

    fn depth_that_fits(&self, most_tips: usize) -> Option<usize> {
        let mut added = vec![0; self.nodes.len()];
        for (node, place) in self.nodes.iter().zip(&self.places) {
            added[place.depth] += node.children.len().saturating_sub(1);
        }
        let mut tips = 1;
        let is_too_many = |added: &usize| {
            tips += added;
            tips > most_tips
        };
        added.iter().position(is_too_many).map(|depth| depth.max(1))
    }

    fn shown(&self) -> impl Iterator<Item = usize> + '_ {
        let is_shown = |&number: &usize| {
            let Place { depth, branch, .. } = self.places[number];
            self.max_depth.is_none_or(|most| depth <= most) && branch < self.most_branches
        };
        (0..self.nodes.len()).filter(is_shown)
    }

    /// Whether it is shown without children.
    fn is_tip(&self, number: usize) -> bool {
        self.nodes[number].split.is_none() || self.max_depth == Some(self.places[number].depth)
    }

    /// For a tip that is not a leaf, what is hidden below it.
    fn hidden(&self, number: usize) -> Option<String> {
        let is_cut = self.is_tip(number) && self.nodes[number].split.is_some();
        is_cut.then(|| format!("{} leaves not shown", self.places[number].leaves))
    }

    /// What a row must meet to get here from the parent. The root has none.
    fn condition(&self, number: usize) -> Option<Condition<'f>> {
        Some(self.within(self.places[number].parent, self.branch_to(number)?))
    }

    /// Leaves out the levels that the way to a node has already ruled out.
    pub(crate) fn within(&self, node: usize, condition: Condition<'f>) -> Condition<'f> {
        let Some(feature) = Some(condition.feature).filter(|_| condition.has_few_levels()) else {
            return condition;
        };
        let path =
            std::iter::successors(Some(node), |&own| (own > 0).then(|| self.places[own].parent));
        let is_of_feature = |&own: &usize| {
            self.nodes[self.places[own].parent].split.as_ref().is_some_and(|split| {
                split.feature == feature && matches!(split.rule, Rule::Levels(_))
            })
        };
        let earlier = path.filter(is_of_feature).filter_map(|own| self.branch_to(own));
        earlier.fold(condition, |condition, earlier| earlier.and(&condition))
    }

    fn branch_to(&self, number: usize) -> Option<Condition<'f>> {
        let Place { parent, branch, .. } = self.places[number];
        let split = self.nodes[parent].split.as_ref().filter(|_| number > 0)?;
        Some(Condition::of_branch(self.forest, split, branch))
    }

    pub(crate) fn label(&self, number: usize) -> String {
        self.condition(number).map_or("all rows".into(), |condition| condition.text())
    }

    /// The last few conditions on the way to a node.
    pub(crate) fn address(&self, number: usize, most: usize) -> String {
        let above = |&number: &usize| Some(self.places[number].parent).filter(|&parent| parent > 0);
        let path = std::iter::successors(Some(number), above).take(most);
        let mut labels: Vec<String> = path.map(|number| self.label(number)).collect();
        labels.extend((self.places[number].depth > most).then(|| "…".into()));
        labels.reverse();
        labels.join("; ")
    }

    /// For each target, the position of the class that a node predicts; none for numbers.
    fn classes(&self, number: usize) -> impl Iterator<Item = Option<usize>> + '_ {
        self.forest.schema().most_probable(&self.nodes[number].value)
    }

    /// For survival.
    fn curve(&self, number: usize) -> Option<Curve> {
        self.forest.node_curve(self.tree, self.nodes[number].leaves.clone())
    }

    /// The test that chose the feature by which a node is shown split.
    fn test(&self, number: usize) -> Option<String> {
        let test = self.nodes[number].test.filter(|_| !self.is_tip(number))?;
        Some(format!("statistic {}, p = {}", crate::text::number(test.statistic), p_value(test)))
    }

    fn predictions(&self, node: usize) -> Vec<String> {
        if let Some(curve) = self.curve(node) {
            return vec![format!("median {}", median(&curve))];
        }
        let (schema, value) = (self.forest.schema(), &self.nodes[node].value);
        let targets = schema.targets().iter().zip(self.classes(node)).zip(schema.spans());
        let texts = targets.map(|((target, class), span)| match target.kind.levels().zip(class) {
            Some((classes, class)) => printable(&classes[class]),
            None => number(value[span.start]),
        });
        texts.collect()
    }

    pub(crate) fn prediction(&self, number: usize) -> String {
        self.predictions(number).join(", ")
    }

    fn size(&self, number: usize) -> String {
        match (self.nodes[number].weight, self.curve(number)) {
            (0.0, _) => "no rows".into(),
            (total, Some(curve)) => {
                rows_and_events(total, curve.steps.iter().map(|step| step.events).sum())
            }
            (total, None) => rows(total),
        }
    }

    /// Its size and, if they are mixed, its classes.
    fn counts(&self, number: usize) -> String {
        let (node, size) = (&self.nodes[number], self.size(number));
        let is_mixed = node.class_weights.iter().filter(|&&weight| weight > 0.0).count() > 1;
        match self.class_names() {
            _ if node.weight == 0.0 => format!("{size}, so as its parent"),
            Some(names) if is_mixed => {
                format!("{size}: {}", class_counts(names, &node.class_weights))
            }
            _ => size,
        }
    }

    /// The classes, if there is one target and it has any.
    pub(crate) fn class_names(&self) -> Option<&'f [String]> {
        let schema = self.forest.schema();
        let has_one = schema.task() == Task::Classification && schema.targets().len() == 1;
        schema.targets()[0].kind.levels().filter(|_| has_one)
    }

    fn target_names(&self) -> Vec<String> {
        self.forest.schema().targets().iter().map(|target| printable(&target.name)).collect()
    }
}

pub(crate) fn rows(total: f64) -> String {
    format!("{} row{}", weight(total), if total == 1.0 { "" } else { "s" })
}

pub(crate) fn rows_and_events(total: f64, events: f64) -> String {
    format!(
        "{}, {} event{}",
        rows(total),
        weight(events + 0.0),
        if events == 1.0 { "" } else { "s" }
    )
}

/// The classes that are present, as in `no 2, yes 3`.
pub(crate) fn class_counts(names: &[String], weights: &[f64]) -> String {
    let mut present: Vec<usize> =
        (0..weights.len()).filter(|&class| weights[class] > 0.0).collect();
    let others = present.len().saturating_sub(MOST_CLASSES_COUNTED);
    if others > 0 {
        present.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        present.truncate(MOST_CLASSES_COUNTED);
    }
    let count = |&class: &usize| match printable(&names[class]) {
        name if name.ends_with(|last: char| last.is_ascii_digit()) => {
            format!("{name} × {}", weight(weights[class]))
        }
        name => format!("{name} {}", weight(weights[class])),
    };
    let more = (others > 0).then(|| format!("{others} more"));
    present.iter().map(count).chain(more).collect::<Vec<_>>().join(", ")
}
