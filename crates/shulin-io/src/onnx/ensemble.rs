//! The attributes of ONNX's `TreeEnsemble`.
//!
//! Its leaves add to one output each, so a tree whose leaves add to several becomes several
//! *layers*: the first has each leaf's first entry, the second its second, and so on. A layer
//! leaves out the subtrees that have no entry for it.
//!
//! Some releases of ONNX Runtime misread valid ensembles. Each shape that they misread is avoided
//! here, and `python/tests/test_onnx.py` looks for all of them.

use shulin::{Forest, NodeReport, Rule, Split};

use super::proto::{Attribute, Tensor};

const BRANCH_LEQ: u8 = 0;
const BRANCH_MEMBER: u8 = 6;

/// A split's number, and whether this is its true branch.
type Place = (usize, bool);

#[derive(Default)]
pub(super) struct Ensemble {
    roots: Vec<i64>,
    features: Vec<i64>,
    modes: Vec<u8>,
    splits: Vec<f64>,
    missing_is_true: Vec<i64>,
    /// For the false branch and the true one: the node or leaf, and whether it is a leaf.
    branches: [Vec<i64>; 2],
    branch_is_leaf: [Vec<i64>; 2],
    /// Each set of levels, followed by a NaN.
    members: Vec<f64>,
    leaf_outputs: Vec<i64>,
    leaf_weights: Vec<f64>,
    /// ONNX Runtime 1.21 and 1.22 copy the true branch of a test of levels once for each level.
    /// For the false branch and the true one, this is how many copies of it they end up with.
    copies: [Vec<f64>; 2],
}

impl Ensemble {
    pub fn add_tree(&mut self, forest: &Forest, tree: usize) {
        let nodes = forest.describe_tree(tree);
        let entries: Vec<Vec<(usize, f64)>> =
            nodes.iter().map(|node| leaf_entries(forest, node)).collect();
        let mut layers: Vec<usize> = entries.iter().map(Vec::len).collect();
        for (number, node) in nodes.iter().enumerate().rev() {
            layers[number] =
                node.children.iter().map(|&child| layers[child]).max().unwrap_or(layers[number]);
        }
        for layer in 0..layers[0].max(1) {
            let (root, mut pending) = (self.features.len(), vec![(0, None)]);
            while let Some((number, mut place)) = pending.pop() {
                let Some(split) = nodes[number].split.as_ref().filter(|_| layers[number] > layer)
                else {
                    // A root must be a split.
                    let place = place.unwrap_or_else(|| self.add_spacer(None));
                    self.add_leaf(place, entries[number].get(layer).copied().unwrap_or_default());
                    continue;
                };
                let children = &nodes[number].children;
                let (tests, otherwise) = two_way_tests(split);
                for (test, child) in tests {
                    // ONNX Runtime joins two such tests in a row if the weights of their leaves
                    // are equal, even where those leaves add to different outputs.
                    let follows_levels = |(parent, branch): Place| {
                        !branch
                            && self.modes[parent] == BRANCH_MEMBER
                            && self.features[parent] == split.feature as i64
                    };
                    if place.is_some_and(follows_levels) {
                        place = Some(self.add_spacer(place));
                    }
                    let added = self.add_split(place, split.feature, test);
                    pending.push((children[child], Some((added, true))));
                    place = Some((added, false));
                }
                pending.push((children[otherwise], place));
            }
            self.tell_branches_apart(root);
        }
    }

    /// Splits and leaves are numbered apart, so one of each can have the same number. ONNX Runtime
    /// 1.23 takes a root with two such branches for a leaf, so the leaf is added again.
    fn tell_branches_apart(&mut self, root: usize) {
        if self.branches[0][root] == self.branches[1][root] {
            let (leaf, branch) =
                (self.branches[0][root] as usize, self.branch_is_leaf[1][root] == 1);
            self.add_leaf(
                (root, branch),
                (self.leaf_outputs[leaf] as usize, self.leaf_weights[leaf]),
            );
        }
    }

    /// ONNX Runtime 1.21 and 1.22 turn some tests of levels into bit masks and others into
    /// comparisons. If the ensemble has no other kind of test, they then run a whole tree as if it
    /// were like its root. A tree that adds nothing supplies another kind.
    fn mix_modes(&mut self) {
        if !self.modes.contains(&BRANCH_LEQ) {
            let place = self.add_spacer(None);
            self.add_leaf(place, (0, 0.0));
        }
    }

    /// Whether ONNX Runtime 1.21 and 1.22 would need more than about a minute to load it. Their
    /// time grows as the number of nodes that they copy times the number that they end up with.
    pub fn stalls_older_runtimes(&self) -> bool {
        let unrolled: f64 = self.copies.iter().flatten().sum();
        (unrolled - 2.0 * self.features.len() as f64) * unrolled > 1e10
    }

    /// Adds a test that every row passes, and returns the place after it.
    fn add_spacer(&mut self, place: Option<Place>) -> Place {
        let spacer = self.add_split(place, 0, Test::AtMost(f64::INFINITY, true));
        self.add_leaf((spacer, false), (0, 0.0));
        (spacer, true)
    }

    fn add_leaf(&mut self, (parent, branch): Place, (output, weight): (usize, f64)) {
        self.branches[usize::from(branch)][parent] = self.leaf_weights.len() as i64;
        self.branch_is_leaf[usize::from(branch)][parent] = 1;
        self.leaf_outputs.push(output as i64);
        self.leaf_weights.push(weight);
    }

    /// Without a place it is a root. Returns its number.
    fn add_split(&mut self, place: Option<Place>, feature: usize, test: Test) -> usize {
        let number = self.features.len();
        match place {
            Some((parent, branch)) => self.branches[usize::from(branch)][parent] = number as i64,
            None => self.roots.push(number as i64),
        }
        let copies = place.map_or(1.0, |(parent, branch)| self.copies[usize::from(branch)][parent]);
        let levels = if let Test::Among(levels, _) = test { levels.len() } else { 1 };
        self.copies[0].push(copies);
        self.copies[1].push(copies * levels as f64);
        let (mode, threshold, missing_is_true) = match test {
            Test::AtMost(threshold, missing_is_true) => (BRANCH_LEQ, threshold, missing_is_true),
            Test::Among(levels, missing_is_true) => {
                self.members.extend(levels.iter().map(|&level| f64::from(level)).chain([f64::NAN]));
                (BRANCH_MEMBER, 0.0, missing_is_true)
            }
        };
        self.features.push(feature as i64);
        self.modes.push(mode);
        self.splits.push(threshold);
        self.missing_is_true.push(missing_is_true.into());
        self.branches.iter_mut().chain(&mut self.branch_is_leaf).for_each(|list| list.push(0));
        number
    }

    /// The least that it will take in the file.
    pub fn fewest_bytes(&self) -> usize {
        15 * self.features.len() + 9 * self.leaf_weights.len() + 8 * self.members.len()
    }

    pub fn into_attributes(mut self, outputs: usize) -> Vec<Attribute> {
        self.mix_modes();
        let ([false_branches, true_branches], [false_is_leaf, true_is_leaf]) =
            (self.branches, self.branch_is_leaf);
        let mut attributes = vec![
            Attribute::int("n_targets", outputs as i64),
            Attribute::ints("tree_roots", self.roots),
            Attribute::ints("nodes_featureids", self.features),
            Attribute::tensor("nodes_modes", Tensor::bytes(&self.modes)),
            Attribute::tensor("nodes_splits", Tensor::doubles(&self.splits)),
            Attribute::ints("nodes_missing_value_tracks_true", self.missing_is_true),
            Attribute::ints("nodes_truenodeids", true_branches),
            Attribute::ints("nodes_trueleafs", true_is_leaf),
            Attribute::ints("nodes_falsenodeids", false_branches),
            Attribute::ints("nodes_falseleafs", false_is_leaf),
            Attribute::ints("leaf_targetids", self.leaf_outputs),
            Attribute::tensor("leaf_weights", Tensor::doubles(&self.leaf_weights)),
        ];
        attributes.extend(
            (!self.members.is_empty())
                .then(|| Attribute::tensor("membership_values", Tensor::doubles(&self.members))),
        );
        attributes
    }
}

/// A two-way test, and whether a missing value passes it.
enum Test<'s> {
    AtMost(f64, bool),
    Among(&'s [u32], bool),
}

/// Tests to try in turn, each with the child of a row that passes; and the child of the others.
fn two_way_tests<'s>(split: &'s Split) -> (Vec<(Test<'s>, usize)>, usize) {
    let missing = split.missing;
    match &split.rule {
        Rule::AtMost(threshold) => (vec![(Test::AtMost(*threshold, missing == 0), 0)], 1),
        Rule::Levels(levels) => (vec![(Test::Among(levels, false), 1 - missing)], missing),
        Rule::EachLevel { listed, .. } => {
            let last = split.children() - 1;
            let test = |child: usize| match listed.get(child..=child) {
                Some(level) => Test::Among(level, child == missing),
                // The rest of the levels, where missing values have the last child.
                None => Test::AtMost(f64::INFINITY, false),
            };
            ((0..last).map(|child| (test(child), child)).collect(), last)
        }
    }
}

/// The outputs that a leaf adds to, and how much.
fn leaf_entries(forest: &Forest, node: &NodeReport) -> Vec<(usize, f64)> {
    let answer = if node.split.is_none() { forest.answer_of(node) } else { Vec::new() };
    answer.into_iter().enumerate().filter(|(_, value)| *value != 0.0).collect()
}
