//! The loss of one tree on one row.

use serde::{Deserialize, Serialize};

use crate::data::{Schema, Task, Truth};
use crate::forest::Forest;
use crate::tree::{Node, Tree};
use crate::vector::{first_largest, scale_to_bits};

/// What permuting a feature makes worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportanceLoss {
    /// The share of wrong classes, the mean squared error, or one less the concordance.
    Error,
    /// The Brier score of the class probabilities, which sees more where one class is rare.
    Brier,
}

crate::options::spelled_by_name!(ImportanceLoss);

pub(super) struct Scorer<'s> {
    schema: &'s Schema,
    pub truth: &'s Truth,
    pub task: Task,
    loss: ImportanceLoss,
    /// Keeps squared errors from overflowing.
    scale: f64,
}

impl<'s> Scorer<'s> {
    pub fn new(forest: &'s Forest, truth: &'s Truth, loss: ImportanceLoss) -> Self {
        let (schema, task) = (forest.schema(), forest.schema().task());
        let largest =
            truth.targets.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest));
        let scale =
            if task == Task::Regression && largest > 0.0 { scale_to_bits(largest, 0) } else { 1.0 };
        Self { schema, truth, task, loss, scale }
    }

    /// How many classes there are to report on.
    pub fn classes(&self) -> usize {
        if self.task == Task::Classification && self.truth.targets.len() == 1 {
            self.schema.width()
        } else {
            0
        }
    }

    /// Beyond the largest float it stays there.
    pub fn in_real_units(&self, loss: f64) -> f64 {
        (loss / self.scale / self.scale).clamp(f64::MIN, f64::MAX)
    }

    /// For survival this is the risk, since the loss is of all rows together.
    #[inline(always)]
    pub fn at_leaf(&self, tree: &Tree, leaf: Node, row: usize, answer: &mut [f64]) -> f64 {
        let truth = self.truth.targets[0][row];
        match leaf.sole_class() {
            Some(class) if self.loss == ImportanceLoss::Error => {
                f64::from(f64::from(class as u32) != truth)
            }
            _ if self.task == Task::Survival => tree.leaves.values[leaf.leaf_index()],
            _ if self.task == Task::Regression && answer.len() == 1 => {
                self.squared(tree.leaves.values[leaf.leaf_index()], truth)
            }
            _ => {
                answer.fill(0.0);
                tree.leaves.get(leaf.leaf_index()).add_to(answer, 1.0);
                self.of_answer(answer, row)
            }
        }
    }

    pub fn of_answer(&self, answer: &[f64], row: usize) -> f64 {
        let of_target = |(span, truths): (std::ops::Range<usize>, &Vec<f64>)| {
            let (own, truth) = (&answer[span], truths[row]);
            match self.loss {
                _ if self.task == Task::Regression => self.squared(own[0], truth),
                ImportanceLoss::Error => f64::from(first_largest(own) as f64 != truth),
                ImportanceLoss::Brier => {
                    let squares = own
                        .iter()
                        .zip(0..)
                        .map(|(p, class)| (p - f64::from(f64::from(class) == truth)).powi(2));
                    squares.sum::<f64>() / if own.len() == 2 { 2.0 } else { 1.0 }
                }
            }
        };
        self.schema.spans().zip(&self.truth.targets).map(of_target).sum::<f64>()
            / self.truth.targets.len() as f64
    }

    #[inline]
    fn squared(&self, guess: f64, truth: f64) -> f64 {
        (guess * self.scale - truth * self.scale).powi(2)
    }
}
