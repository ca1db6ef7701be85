//! ID3 and C4.5 against a slow, recursive reading of their definitions, on random tables.

use shulin::{Algorithm, Column, Forest, LevelOrder, NodeReport, Prune, Rule, Table};

use crate::common::*;

/// A row's number and weight.
type Rows = Vec<(usize, f64)>;

struct Case {
    /// Each feature's values, and its number of levels if it has any.
    features: Vec<(Vec<f64>, Option<usize>)>,
    classes: Vec<usize>,
    class_count: usize,
    is_c45: bool,
}

#[derive(Clone, Default)]
struct Node {
    rows: Rows,
    /// The feature, and its threshold if it is numeric.
    split: Option<(usize, f64)>,
    children: Vec<Node>,
}

fn weight(rows: &Rows) -> f64 {
    rows.iter().map(|row| row.1).sum()
}

fn entropy(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter().filter(|&&own| own > 0.0).map(|own| -own / total * (own / total).log2()).sum()
}

impl Case {
    fn new(seed: u64, is_c45: bool) -> Self {
        let (rows, class_count) = (30 + seed as usize * 37 % 400, 2 + seed as usize % 3);
        let gaps = if is_c45 { [0.0, 0.01, 0.2][seed as usize / 3 % 3] } else { 0.0 };
        let feature = |(at, levels): (u64, Option<usize>)| {
            let pairs =
                uniform(seed * 50 + at, rows).into_iter().zip(uniform(seed * 50 + at + 20, rows));
            let value = |(own, gap): (f64, f64)| {
                (gap >= gaps).then(|| (own * own * levels.unwrap_or(40) as f64).floor())
            };
            (pairs.map(|pair| value(pair).unwrap_or(NAN)).collect(), levels)
        };
        let features: Vec<(Vec<f64>, _)> =
            (0..).zip([None, Some(2), Some(5), None, Some(3), Some(2)]).map(feature).collect();
        let class = |(row, noise): (usize, f64)| {
            let signal: f64 = features
                .iter()
                .map(|(values, levels)| values[row].max(0.0) / levels.unwrap_or(30) as f64)
                .sum();
            ((signal + noise) * class_count as f64 / 2.0) as usize % class_count
        };
        let classes = uniform(seed * 50 + 40, rows).into_iter().enumerate().map(class).collect();
        Self { features, classes, class_count, is_c45 }
    }

    fn table(&self) -> Table<'static> {
        let levelled = |name: String, codes: Vec<u32>, count: usize| {
            Column::from_codes(
                name,
                (0..count).map(|level| level.to_string()).collect(),
                codes,
                LevelOrder::Declared,
            )
        };
        let column = |(at, (values, levels)): (usize, &(Vec<f64>, Option<usize>))| match levels {
            None => Column::numeric(at.to_string(), values.clone()),
            Some(count) => levelled(
                at.to_string(),
                values.iter().map(|&own| if own.is_nan() { 99 } else { own as u32 }).collect(),
                *count,
            ),
        };
        let target = levelled(
            "y".into(),
            self.classes.iter().map(|&class| class as u32).collect(),
            self.class_count,
        );
        Table::new(self.features.iter().enumerate().map(column).chain([target]).collect()).unwrap()
    }

    fn counts(&self, rows: &Rows) -> Vec<f64> {
        let mut counts = vec![0.0; self.class_count];
        rows.iter().for_each(|&(row, weight)| counts[self.classes[row]] += weight);
        counts
    }

    fn errors(&self, rows: &Rows) -> f64 {
        weight(rows) - self.counts(rows).into_iter().fold(0.0, f64::max)
    }

    /// The rows of each branch, and those without a value.
    fn branches(&self, rows: &Rows, (feature, threshold): (usize, f64)) -> (Vec<Rows>, Rows) {
        let (values, levels) = &self.features[feature];
        let (gaps, known): (Rows, Rows) = rows.iter().partition(|row| values[row.0].is_nan());
        let branch_of = |row: usize| {
            if levels.is_some() {
                values[row] as usize
            } else {
                usize::from(values[row] > threshold)
            }
        };
        let branch =
            |branch| known.iter().copied().filter(|row| branch_of(row.0) == branch).collect();
        ((0..levels.unwrap_or(2)).map(branch).collect(), gaps)
    }

    fn divide(&self, rows: &Rows, split: (usize, f64)) -> Vec<Rows> {
        let (branches, gaps) = self.branches(rows, split);
        let known: f64 = branches.iter().map(weight).sum();
        let with_gaps = |own: Rows| {
            let pieces: Rows =
                gaps.iter().map(|&(row, whole)| (row, whole * weight(&own) / known)).collect();
            own.into_iter().chain(pieces).filter(|row| row.1 > 0.0).collect()
        };
        branches.into_iter().map(with_gaps).collect()
    }

    /// A feature's usable split, with its gain and gain ratio.
    fn best_split(&self, rows: &Rows, feature: usize) -> Option<((usize, f64), f64, f64)> {
        let (values, levels) = &self.features[feature];
        let known: Rows = rows.iter().copied().filter(|row| !values[row.0].is_nan()).collect();
        let mut seen: Vec<f64> = known.iter().map(|row| values[row.0]).collect();
        seen.sort_by(f64::total_cmp);
        seen.dedup();
        let (thresholds, least) = match levels {
            Some(_) => (vec![NAN], 2.0),
            None => (
                seen.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect(),
                (0.1 * weight(&known) / self.class_count as f64).clamp(2.0, 25.0),
            ),
        };
        let least = if self.is_c45 { least } else { 1.0 };
        let judge = |threshold: f64| {
            let (branches, gaps) = self.branches(rows, (feature, threshold));
            let cost = |rows: &Rows| weight(rows) * entropy(&self.counts(rows));
            let gain = (cost(&known) - branches.iter().map(cost).sum::<f64>()) / weight(rows);
            let sizes: Vec<f64> = branches.iter().chain([&gaps]).map(weight).collect();
            let is_allowed = branches.iter().filter(|own| weight(own) >= least - 1e-6).count() >= 2;
            is_allowed.then(|| (threshold, gain, entropy(&sizes)))
        };
        let allowed: Vec<_> = thresholds.into_iter().filter_map(judge).collect();
        let (threshold, gain, information) =
            allowed.iter().copied().reduce(|a, b| if b.1 > a.1 + 1e-11 { b } else { a })?;
        let is_charged = self.is_c45 && levels.is_none();
        let gain =
            gain - if is_charged { (allowed.len() as f64).log2() / weight(rows) } else { 0.0 };
        (!is_charged || gain >= 1e-6).then_some(((feature, threshold), gain, gain / information))
    }

    fn grow(&self, rows: Rows) -> Node {
        let mut splits: Vec<_> = (0..self.features.len())
            .filter_map(|feature| self.best_split(&rows, feature))
            .collect();
        if self.is_c45 {
            let average = splits.iter().map(|split| split.1).sum::<f64>() / splits.len() as f64;
            splits.retain(|split| split.1 >= average - 1e-3);
        }
        let (mut best, mut highest) = (None, 0.0_f64);
        for (split, gain, ratio) in splits {
            let (score, slack) = if self.is_c45 { (ratio, 1e-6) } else { (gain, 1e-11) };
            if score > (highest + slack).max(1e-6) {
                (best, highest) = (Some(split), score);
            }
        }
        let children = best.map_or(Vec::new(), |split| self.divide(&rows, split));
        Node {
            split: best,
            children: children.into_iter().map(|rows| self.grow(rows)).collect(),
            rows,
        }
    }

    fn over_leaves(node: &Node, of_leaf: &dyn Fn(&Rows) -> f64) -> f64 {
        let below = node.children.iter().map(|child| Self::over_leaves(child, of_leaf));
        below.reduce(|a, b| a + b).unwrap_or_else(|| of_leaf(&node.rows))
    }

    fn collapse(&self, node: Node) -> Node {
        if Self::over_leaves(&node, &|rows| self.errors(rows)) >= self.errors(&node.rows) - 1e-3 {
            return Node { rows: node.rows, ..Node::default() };
        }
        Node {
            children: node.children.into_iter().map(|child| self.collapse(child)).collect(),
            ..node
        }
    }

    fn refill(&self, node: &Node, rows: Rows) -> Node {
        let parts = node.split.map_or(Vec::new(), |split| self.divide(&rows, split));
        let children =
            node.children.iter().zip(parts).map(|(child, rows)| self.refill(child, rows)).collect();
        Node { rows, split: node.split, children }
    }

    fn prune(&self, node: Node, raised: &mut usize) -> Node {
        let estimate = |rows: &Rows| upper_limit(weight(rows), self.errors(rows));
        let children: Vec<Node> =
            node.children.into_iter().map(|child| self.prune(child, raised)).collect();
        let node = Node { children, ..node };
        let is_heavier = |a: &Node, b: &Node| weight(&b.rows) > weight(&a.rows) - 1e-6;
        let Some(heaviest) =
            node.children.iter().reduce(|a, b| if is_heavier(a, b) { b } else { a })
        else {
            return node;
        };
        let branch = self.refill(heaviest, node.rows.clone());
        let (as_subtree, as_branch) =
            (Self::over_leaves(&node, &estimate), Self::over_leaves(&branch, &estimate));
        if estimate(&node.rows) <= as_subtree.min(as_branch) + 0.1 + 1e-6 {
            Node { rows: node.rows, ..Node::default() }
        } else if as_branch <= as_subtree + 0.1 + 1e-6 {
            *raised += 1;
            self.prune(branch, raised)
        } else {
            node
        }
    }

    fn assert_same(&self, expected: &Node, nodes: &[NodeReport], number: usize) {
        let node = &nodes[number];
        self.counts(&expected.rows)
            .iter()
            .zip(&node.class_weights)
            .for_each(|(a, b)| assert_close(*b, *a, 1e-9));
        assert_eq!(
            node.split.as_ref().map(|split| split.feature),
            expected.split.map(|split| split.0)
        );
        if let (Some(Rule::AtMost(found)), Some((feature, midpoint))) =
            (node.split.as_ref().map(|own| &own.rule), expected.split)
        {
            let observed =
                self.features[feature].0.iter().copied().filter(|&value| value <= midpoint);
            assert_eq!(*found, if self.is_c45 { observed.fold(0.0, f64::max) } else { midpoint });
        }
        assert_eq!(node.children.len(), expected.children.len());
        expected
            .children
            .iter()
            .zip(&node.children)
            .for_each(|(own, &child)| self.assert_same(own, nodes, child));
    }
}

fn upper_limit(n: f64, errors: f64) -> f64 {
    let (z, rate) = (0.6744897501960817, (errors + 0.5) / n);
    match errors {
        _ if n == 0.0 => 0.0,
        ..1.0 => n * (1.0 - 0.25_f64.powf(1.0 / n)) * (1.0 - errors) + upper_limit(n, 1.0) * errors,
        _ if rate >= 1.0 => n.max(errors),
        _ => {
            n * (rate
                + z * z / (2.0 * n)
                + z * (rate * (1.0 - rate) / n + (z / n / 2.0).powi(2)).sqrt())
                / (1.0 + z * z / n)
        }
    }
}

fn all_rows(case: &Case) -> Rows {
    (0..case.classes.len()).map(|row| (row, 1.0)).collect()
}

#[test]
fn id3_follows_its_definition() {
    for case in (0..20).map(|seed| Case::new(seed, false)) {
        let tree = Forest::single_tree().algorithm(Algorithm::Id3).fit(&case.table(), y()).unwrap();
        case.assert_same(&case.grow(all_rows(&case)), &tree.describe_tree(0), 0);
    }
}

#[test]
fn c45_follows_its_definition() {
    let mut raised = 0;
    for case in (0..60).map(|seed| Case::new(seed, true)) {
        let (table, builder) = (case.table(), Forest::single_tree().algorithm(Algorithm::C45));
        let unpruned = case.collapse(case.grow(all_rows(&case)));
        case.assert_same(
            &unpruned,
            &builder.clone().prune(Prune::None).fit(&table, y()).unwrap().describe_tree(0),
            0,
        );
        let tree = builder.fit(&table, y()).unwrap();
        case.assert_same(&case.prune(unpruned, &mut raised), &tree.describe_tree(0), 0);
        assert_eq!(tree.describe_tree(0)[0].rows, table.rows());
    }
    assert!(raised > 30, "{raised}");
}
