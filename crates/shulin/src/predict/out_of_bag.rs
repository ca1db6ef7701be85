//! Predicts each training row with only the trees that did not see it.

use super::{Block, Blocks, Predictions, Tally, Walker};
use crate::data::{Features, Table, Task, Truth};
use crate::error::{Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::stats::concordance;
use crate::vector::{first_largest, scale_to_bits};

/// Samples are drawn again for a batch of trees at a time, which bounds their memory.
const BITS_PER_BATCH: usize = 1 << 23;
/// Blocks do not depend on the threads, so the error curve's sums do not either.
const BLOCK_SHARES: usize = 8;
const FEWEST_BLOCK_ROWS: usize = 512;

/// A block's rows: their sums, how many trees have added to them, and their present loss.
struct Rows<'r> {
    sums: &'r mut [f64],
    trees: &'r mut [u32],
    losses: &'r mut [Loss],
}

/// A weight and a weighted loss.
#[derive(Clone, Copy, Default)]
struct Loss(f64, f64);

impl Forest {
    /// The predictions, and the error after each tree. `table` must be the training table.
    pub fn predict_out_of_bag(&self, table: &Table) -> Result<(Predictions, Vec<f64>)> {
        let (features, workers) =
            (Features::bind(table, self.schema())?, self.start_workers(table.rows())?);
        let training = self.recall_for_out_of_bag(table, &features, &workers)?;
        let (rows, width) = (table.rows(), self.schema().width());
        let mut sums: Vec<f64> = Memory::Result.zeroed([rows, width])?;
        // A count and a loss for each row, and for survival the sorts of the concordance.
        Memory::Result.claim([rows, 96])?;
        let (mut trees, mut losses) = (vec![0; rows], vec![Loss::default(); rows]);
        let scorer = Scorer::new(self, &training.truth);
        let blocks =
            Blocks::new(&features, self, (rows / FEWEST_BLOCK_ROWS).clamp(2, BLOCK_SHARES));
        let (mut error_by_trees, per_batch) = (Vec::new(), (BITS_PER_BATCH / rows.max(1)).max(128));
        while error_by_trees.len() < self.trees().len() {
            let done = error_by_trees.len();
            let end =
                if scorer.task == Task::Survival { next_round_count(done) } else { usize::MAX };
            let batch = &self.trees()[done..end.min(done + per_batch).min(self.trees().len())];
            let absent = self.absent_from(done..done + batch.len(), &training.sampler, &workers)?;
            let parts = sums
                .chunks_mut(blocks.rows * width)
                .zip(trees.chunks_mut(blocks.rows))
                .zip(losses.chunks_mut(blocks.rows));
            let parts = parts.map(|((sums, trees), losses)| Rows { sums, trees, losses });
            let curves = blocks.run(&workers, parts, |block, walker, mut rows| {
                let per_tree = batch.iter().zip(&absent).map(|(tree, absent)| {
                    workers.progress.check()?;
                    walker.select_marked(block, absent);
                    scorer.tally.add(tree, block, walker, rows.sums);
                    Ok(scorer.update(&mut rows, block, walker))
                });
                per_tree.collect::<Result<Vec<Loss>>>()
            })?;
            error_by_trees.extend(
                (0..batch.len())
                    .map(|tree| scorer.error(total(curves.iter().map(|curve| curve[tree])))),
            );
            if error_by_trees.len() == end.min(self.trees().len()) && scorer.task == Task::Survival
            {
                let scored = (0..rows).filter(|&row| trees[row] > 0);
                let risks = scored.map(|row| {
                    (training.truth.observation(row), sums[row] / f64::from(trees[row]))
                });
                error_by_trees[done + batch.len() - 1] =
                    1.0 - concordance(risks).unwrap_or(f64::NAN);
            }
        }
        sums.chunks_mut(width)
            .zip(&trees)
            .for_each(|(sums, &trees)| scorer.tally.average(sums, trees as usize));

        let warning =
            Warning::of_rows_never_out_of_bag(trees.iter().filter(|&&trees| trees == 0).count());
        Ok((
            Predictions::new(self.schema.clone(), sums, warning.into_iter().collect()),
            error_by_trees,
        ))
    }
}

/// The next of 1, 2, 5, 10, 20, 50 and so on.
fn next_round_count(count: usize) -> usize {
    let round = (0..8).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.into_iter().find(|&round| round > count).unwrap_or(usize::MAX)
}

fn total(losses: impl Iterator<Item = Loss>) -> Loss {
    losses.fold(Loss::default(), |sum, loss| Loss(sum.0 + loss.0, sum.1 + loss.1))
}

/// Keeps the first target's error up to date as trees are added.
struct Scorer<'s> {
    tally: Tally<'s>,
    truth: &'s Truth,
    task: Task,
    width: usize,
    classes: usize,
    /// Keeps squared errors from overflowing.
    scale: f64,
}

impl<'s> Scorer<'s> {
    fn new(forest: &'s Forest, truth: &'s Truth) -> Self {
        let schema = forest.schema();
        let scale = scale_to_bits(
            truth.targets[0].iter().fold(0.0, |largest, value| value.abs().max(largest)),
            0,
        );
        Self {
            tally: Tally::new(forest),
            truth,
            task: schema.task(),
            width: schema.width(),
            classes: schema.targets()[0].width(),
            scale,
        }
    }

    /// Scores the rows that have just walked, and returns the block's loss.
    fn update(&self, rows: &mut Rows, block: &Block, walker: &Walker) -> Loss {
        for row in walker.selected() {
            rows.trees[row] += 1;
            let (truth, weight) = (
                self.truth.targets[0][block.rows.start + row],
                self.truth.weights[block.rows.start + row],
            );
            let sums = &rows.sums[row * self.width..];
            let loss = match self.task {
                _ if weight == 0.0 => 0.0,
                Task::Survival => 0.0,
                Task::Classification => {
                    f64::from(first_largest(&sums[..self.classes]) != truth as usize)
                }
                Task::Regression => (sums[0] / self.tally.divisor(rows.trees[row] as usize)
                    * self.scale
                    - truth * self.scale)
                    .powi(2),
            };
            rows.losses[row] = Loss(weight, weight * loss);
        }
        total(rows.losses.iter().copied())
    }

    fn error(&self, Loss(weight, loss): Loss) -> f64 {
        match self.task {
            Task::Classification => loss / weight,
            Task::Survival => f64::NAN,
            Task::Regression => (loss / weight).sqrt() / self.scale,
        }
    }
}
