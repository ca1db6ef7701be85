//! What a node predicts, and the writing of nodes into a tree.

use std::cmp::Ordering;

use super::{Bud, Step, impurity_unit};
use crate::data::{Bag, Task};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::options::Criterion;
use crate::split::{Boundary, Found, Problem, Totals, median_and_deviation, threshold_between};
use crate::stats::Test;
use crate::tree::{Leaf, Part, Rule, Split, Tree, TreeBuilder, class_impurity};

/// All that is kept of a node's rows.
#[derive(Clone, Default)]
pub(super) struct Summary {
    pub totals: Totals,
    /// As in [`Tree::records`]; empty unless the plan records nodes.
    pub record: Vec<f64>,
    /// Whether the node has no rows, and these are its parent's.
    pub is_empty: bool,
    pub step: Option<Box<Step>>,
    /// Of its split, if that is to be kept.
    pub test: Option<Test>,
}

impl Summary {
    #[inline]
    pub fn measure(&mut self, problem: &Problem, bag: &Bag, bud: &Bud) {
        self.is_empty = false;
        self.totals.measure(problem.level, bag, bud.rows.clone());
        if problem.plan.records_nodes() {
            self.record(problem, bag, bud);
        }
    }

    fn record(&mut self, problem: &Problem, bag: &Bag, bud: &Bud) {
        let Self { totals, record, .. } = self;
        let criterion = problem.plan.criterion;
        record.clear();
        record.resize(1 + problem.schema.width(), 0.0);
        let (impurity, values) = record.split_first_mut().expect("it was just resized");
        let unit = problem.response.unit;
        if problem.response.classes().is_some() {
            for (&class, weight) in totals.classes.iter().zip(&totals.class_weights) {
                values[class as usize] = weight / totals.weight;
            }
            *impurity = class_impurity(criterion, values);
            if let [first, second] = values {
                *second = second.clamp(bud.lowest, bud.highest);
                *first = 1.0 - *second;
            }
            return;
        }
        for (target, (number, value)) in totals.numbers.iter().zip(values).enumerate() {
            let (centre, loss) = match criterion {
                Criterion::AbsoluteError => median_and_deviation(bag, bud.rows.clone(), target),
                Criterion::Poisson => {
                    let rows = bag.numbers[target][bud.rows.clone()]
                        .iter()
                        .zip(&bag.weights[bud.rows.clone()]);
                    let term =
                        |(y, weight): (&f64, &f64)| weight * y * libm::log(y / number.mean());
                    (number.mean(), rows.filter(|(y, _)| **y > 0.0).map(term).sum::<f64>().max(0.0))
                }
                _ => (number.mean(), number.squares),
            };
            *value = centre.clamp(bud.lowest, bud.highest) * unit;
            *impurity = (*impurity + loss / totals.weight * impurity_unit(problem)).min(f64::MAX);
        }
    }
}

pub(super) struct Output<'p> {
    problem: &'p Problem<'p>,
    builder: TreeBuilder<'p>,
    records: Vec<f64>,
    tests: Vec<Test>,
    /// Splits whose threshold lies between two rows' values: node, feature, rows and any draw. Fetching
    /// those values together, at the end, overlaps their cache misses.
    unresolved: Vec<(u32, u32, [u32; 2], Option<f64>)>,
    classes: Vec<u32>,
    values: Vec<f64>,
    /// Those that were recorded, and how many nodes there have been.
    pub steps: Vec<Step>,
    nodes: usize,
}

impl<'p> Output<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        let (records, unresolved, classes, values) = Default::default();
        Self {
            problem,
            tests: Vec::new(),
            steps: Vec::new(),
            nodes: 0,
            builder: TreeBuilder::new(problem.schema),
            records,
            unresolved,
            classes,
            values,
        }
    }

    /// Adds the next node in pre-order.
    #[inline]
    pub fn push(&mut self, summary: &mut Summary, found: Option<Found>) -> Result<()> {
        let other_bytes = size_of_val(&self.records[..])
            + size_of_val(&self.unresolved[..])
            + size_of_val(&self.steps[..]);
        self.builder.claim_growth(other_bytes, self.problem.threads)?;
        if !summary.record.is_empty() {
            self.records.extend_from_slice(&summary.record);
        }
        if let Some(step) = summary.step.take() {
            self.steps.push(step.placed(self.nodes, found.is_some()));
        }
        if let Some(test) = summary.test.take().filter(|_| found.is_some()) {
            self.tests.push(test);
        }
        self.nodes += 1;
        match found {
            None => self.push_leaf(summary),
            Some(Found {
                feature, boundary: Boundary::BetweenRows(rows, drawn), missing, ..
            }) => {
                let node =
                    self.builder.push_split(&Split { feature, rule: Rule::AtMost(0.0), missing });
                self.unresolved.push((node, feature as u32, rows, drawn));
            }
            Some(found) => _ = self.builder.push_split(&found.into_split(self.problem)),
        }
        Ok(())
    }

    /// Adds a whole subtree as the next node.
    pub fn graft(&mut self, subtree: &Tree) -> Result<()> {
        for part in subtree.parts() {
            self.builder.claim_growth(0, 1)?;
            match part {
                Part::Split(split) => _ = self.builder.push_split(&split),
                Part::Leaf(leaf) => self.builder.push_leaf(leaf),
            }
        }
        Memory::Trees.reserve(&mut self.records, subtree.records().len())?;
        self.records.extend_from_slice(subtree.records());
        self.tests.extend_from_slice(&subtree.tests);
        Ok(())
    }

    #[inline]
    fn push_leaf(&mut self, Summary { totals, record, is_empty, .. }: &Summary) {
        let (rows, weight) = (totals.rows as u32, totals.weight);
        let unit = self.problem.response.unit;
        match self.problem.response.classes() {
            Some(_) if *is_empty => {
                self.values.clear();
                self.values.extend(totals.class_weights.iter().map(|own| own / weight));
                let (classes, values) = (&totals.classes, &self.values);
                return self.builder.push_leaf(Leaf {
                    rows: 0,
                    weight: 0.0,
                    classes,
                    values,
                    spread: 0.0,
                });
            }
            Some(_) if record.is_empty() => {
                let leaf = Leaf {
                    rows,
                    weight,
                    classes: &totals.classes,
                    values: &totals.class_weights,
                    spread: 0.0,
                };
                return self.builder.push_leaf(leaf);
            }
            _ => {}
        }
        let Self { classes, values, .. } = self;
        values.clear();
        match record.split_first() {
            Some((_, recorded)) => values.extend(recorded),
            None => values.extend(totals.numbers.iter().map(|number| number.mean() * unit)),
        }
        let mut spread = 0.0;
        if self.problem.schema.task() == Task::Regression {
            let squares: f64 = totals.numbers.iter().map(|number| number.squares).sum();
            spread = (squares / weight / values.len() as f64).sqrt() * unit;
        } else if self.problem.schema.task() == Task::Classification {
            classes.clear();
            classes.extend(
                (0..)
                    .zip(&*values)
                    .filter(|(_, share)| **share * weight > 0.0)
                    .map(|(class, _)| class),
            );
            values.retain_mut(|share| {
                *share = share.min(1.0) * weight;
                *share > 0.0
            });
        }
        self.builder.push_leaf(Leaf { rows, weight, classes, values, spread });
    }

    pub fn finish(&mut self) -> Result<Tree> {
        let Problem { features, plan, .. } = self.problem;
        for (node, feature, rows, drawn) in self.unresolved.drain(..) {
            let values = rows.map(|row| features.value(row as usize, feature as usize));
            // The rows were ranked in this order, so only a change to the table can undo it.
            if values[0].partial_cmp(&values[1]) != Some(Ordering::Less) {
                let remedy = "let no other thread write to it, or give a copy";
                return Err(Error::data("the table changed during the fit", remedy));
            }
            let threshold = threshold_between(values, drawn, plan.tidies_thresholds());
            self.builder.set_threshold(node, threshold);
        }
        self.nodes = 0;
        let mut tree = self.builder.finish(&self.records)?;
        self.records.clear();
        tree.tests = std::mem::take(&mut self.tests);
        if plan.algorithm.shares_gaps() {
            tree.share_gaps();
        }
        Ok(tree)
    }
}
