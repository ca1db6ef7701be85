//! One tree's importances. Only a row whose path meets a feature can move when that is permuted,
//! and only from that node down.

use std::borrow::Cow;

use fearless_simd::Level;

use super::cells::{Cells, Conditioning};
use super::loss::Scorer;
use super::{Groups, ImportanceOptions};
use crate::data::{Features, Storage, Task};
use crate::forest::{Forest, Sample, Training};
use crate::memory::Memory;
use crate::random::Stream;
use crate::stats::concordance;
use crate::tree::{Descent, Party, Tree};
use crate::vector::narrow_exactly;

/// A larger table is read where it lies, however slowly.
const MOST_COPIED_CELLS: usize = 1 << 27;

/// A table's features, row after row if that can be had.
pub(super) enum Values<'v> {
    F32(Cow<'v, [f32]>, usize),
    F64(Cow<'v, [f64]>, usize),
    Scattered(&'v Features<'v>),
}

impl<'v> Values<'v> {
    pub fn new(features: &'v Features<'v>) -> Self {
        let width = features.columns.len();
        let in_place = features.matrix.and_then(|matrix| match &matrix.0 {
            Storage::F32(array) => array.as_slice().map(|cells| Self::F32(cells.into(), width)),
            Storage::F64(array) => array.as_slice().map(|cells| Self::F64(cells.into(), width)),
            _ => None,
        });
        in_place.unwrap_or_else(|| {
            let is_too_large = features.rows * width > MOST_COPIED_CELLS
                || Memory::Table.claim([features.rows, width, 12]).is_err();
            if features.sparse().is_some() || is_too_large {
                return Self::Scattered(features);
            }
            let mut cells = vec![0.0; features.rows * width];
            features.copy_rows(0..features.rows, &mut cells);
            // Rows are read at random, so half the size is faster.
            let mut singles = Vec::new();
            if narrow_exactly(&cells, &mut singles) {
                return Self::F32(singles.into(), width);
            }
            Self::F64(cells.into(), width)
        })
    }
}

pub(super) struct Job<'j> {
    pub forest: &'j Forest,
    pub values: &'j Values<'j>,
    pub scorer: &'j Scorer<'j>,
    pub groups: &'j Groups,
    pub conditioning: Option<&'j Conditioning>,
    /// Set if only rows out of bag count.
    pub training: Option<&'j Training>,
    pub options: &'j ImportanceOptions,
    /// Only worked out for trees that share them.
    pub has_gaps: bool,
    pub level: Level,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// For each group that the tree uses: the rise in its mean loss, and that for each class.
    pub groups: Vec<(usize, f64, Vec<f64>)>,
    pub class_weights: Vec<f64>,
    /// If they are wanted: the rows scored, and each row, group and rise that is not zero.
    pub rows: Vec<u32>,
    pub cells: Vec<(u32, u32, f64)>,
}

/// The rows that meet a group, as positions among the tree's rows, and where each first does.
#[derive(Default)]
struct Meetings {
    rows: Vec<u32>,
    nodes: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Permuter {
    sample: Sample,
    rows: Vec<u32>,
    /// By node: whether no node above it is of the same group.
    is_first: Vec<bool>,
    /// By group, how many nodes on the present path are of it, and the rows that meet it.
    on_path: Vec<u32>,
    meetings: Vec<Meetings>,
    used: Vec<usize>,
    descent: Descent,
    /// By row: its row of the table, and the one that it has its permuted features from.
    sources: Vec<[u32; 2]>,
    /// The rows that a permutation has taken to another leaf, and those leaves.
    moved: Vec<(usize, usize)>,
    /// By row, its loss and its leaf while nothing is permuted.
    losses: Vec<f64>,
    homes: Vec<u32>,
    cells: Cells,
}

impl Permuter {
    /// `None` if the tree has no rows to score.
    pub fn run(&mut self, job: &Job, tree: usize, round: usize) -> Option<Outcome> {
        let weights = &job.scorer.truth.weights;
        if let Some(training) = job.training {
            training.sampler.draw(job.forest.origin().first_tree + tree, &mut self.sample);
        }
        let is_scored = |&row: &u32| {
            weights[row as usize] > 0.0
                && self.sample.counts.get(row as usize).is_none_or(|&count| count == 0)
        };
        self.rows.clear();
        self.rows.extend((0..weights.len() as u32).filter(is_scored));
        let (tree, stream) =
            (&job.forest.trees()[tree], Stream::for_tree(!job.options.seed, round));
        match job.values {
            _ if self.rows.is_empty() => None,
            Values::F32(cells, width) => {
                let (cells, width) = (&cells[..], *width);
                self.measure(job, tree, stream, move |row, feature| {
                    cells[row as usize * width + feature].into()
                })
            }
            Values::F64(cells, width) => {
                let (cells, width) = (&cells[..], *width);
                self.measure(job, tree, stream, move |row, feature| {
                    cells[row as usize * width + feature]
                })
            }
            Values::Scattered(features) => self
                .measure(job, tree, stream, |row, feature| features.value(row as usize, feature)),
        }
    }

    fn measure(
        &mut self,
        job: &Job,
        tree: &Tree,
        mut stream: Stream,
        value: impl Fn(u32, usize) -> f64 + Copy,
    ) -> Option<Outcome> {
        let (Job { scorer, groups, options, .. }, truth) = (job, job.scorer.truth);
        let mut answer = vec![0.0; job.forest.schema().width()];
        self.find_first_nodes(tree, groups);
        self.meet(job, tree, value, &mut answer);
        self.cells.begin(tree, &self.rows, job.conditioning.is_some(), value);

        let Self { rows, meetings, used, descent, sources, moved, losses, homes, cells, .. } = self;
        sources.clear();
        sources.extend(rows.iter().map(|&row| [row; 2]));
        moved.resize(rows.len() + 1, (0, 0));
        let mut outcome =
            Outcome { class_weights: vec![0.0; scorer.classes()], ..Outcome::default() };
        let add_by_class = |sums: &mut [f64], row: usize, amount: f64| {
            let class = truth.targets[0][row];
            sums.get_mut(class as u32 as usize)
                .filter(|_| !class.is_nan())
                .into_iter()
                .for_each(|sum| *sum += amount);
        };
        rows.iter().for_each(|&row| {
            add_by_class(&mut outcome.class_weights, row as usize, truth.weights[row as usize])
        });
        let total: f64 = rows.iter().map(|&row| truth.weights[row as usize]).sum();
        let concordance_of = |risks: &[f64]| {
            concordance(
                rows.iter().zip(risks).map(|(&row, &risk)| (truth.observation(row as usize), risk)),
            )
        };
        let before = (scorer.task == Task::Survival).then(|| concordance_of(losses));

        for &group in used.iter() {
            let met = &mut meetings[group];
            cells.divide(job.conditioning.map(|own| &own.related[group][..]));
            met.rows.iter().for_each(|&at| {
                sources[at as usize][1] = rows[cells.draw(at, &mut stream) as usize]
            });
            let (of_feature, rows, sources) = (&groups.of_feature[..], &rows[..], &sources[..]);
            let permuted = move |at: usize, feature: usize| {
                let is_moved = of_feature[feature] as usize == group;
                value(sources[at][usize::from(is_moved)], feature)
            };
            let (mut rise, mut by_class) = (0.0, vec![0.0; scorer.classes()]);
            let mut risks = if before.is_some() { losses.clone() } else { Vec::new() };
            let mut record = |at: usize, loss: f64| {
                let (row, own) = (rows[at] as usize, loss - losses[at]);
                rise += truth.weights[row] * own;
                add_by_class(&mut by_class, row, truth.weights[row] * own);
                risks.get_mut(at).into_iter().for_each(|risk| *risk = loss);
                if options.by_row && own != 0.0 {
                    outcome.cells.push((row as u32, group as u32, own));
                }
            };
            if is_shared(job, tree) {
                for (at, &row) in rows.iter().enumerate() {
                    record(
                        at,
                        shared_loss(job, tree, row, |feature| permuted(at, feature), &mut answer),
                    );
                }
            } else {
                let value = move |at: u32, feature: u32| permuted(at as usize, feature as usize);
                let (starts, watch) = (Some(&met.nodes[..]), |_: &[u32], _: &[u32]| ());
                descent.run(
                    job.level,
                    tree,
                    Party { rows: &met.rows, starts, value, width: 0, watch },
                );
                let mut count = 0;
                for (at, leaf) in descent.arrivals() {
                    moved[count] = (at, leaf);
                    count += usize::from(leaf != homes[at] as usize);
                }
                for &(at, leaf) in &moved[..count] {
                    record(
                        at,
                        scorer.at_leaf(tree, tree.nodes[leaf], rows[at] as usize, &mut answer),
                    );
                }
            }
            met.rows.clear();
            met.nodes.clear();
            by_class
                .iter_mut()
                .zip(&outcome.class_weights)
                .for_each(|(sum, weight)| *sum /= weight.max(f64::MIN_POSITIVE));
            let rise = before.map_or(rise / total, |before| {
                before.zip(concordance_of(&risks)).map_or(0.0, |(a, b)| a - b)
            });
            outcome.groups.push((group, rise, by_class));
        }
        outcome.rows.extend(rows.iter().filter(|_| options.by_row));
        Some(outcome).filter(|_| before != Some(None))
    }

    fn find_first_nodes(&mut self, tree: &Tree, groups: &Groups) {
        self.on_path.resize(groups.names.len(), 0);
        self.meetings.resize_with(groups.names.len(), Meetings::default);
        self.is_first.clear();
        self.is_first.resize(tree.nodes.len(), false);
        self.used.clear();
        let mut pending = vec![(0, true)];
        while let Some((index, is_entering)) = pending.pop() {
            let node = tree.nodes[index];
            let group = groups.of_feature[node.feature()] as usize;
            if !is_entering {
                self.on_path[group] -= 1;
            } else if !node.is_leaf() {
                self.is_first[index] = self.on_path[group] == 0;
                self.used.extend(self.is_first[index].then_some(group));
                self.on_path[group] += 1;
                pending.push((index, false));
                pending.extend(node.children(&tree.sets).map(|child| (child, true)));
            }
        }
        self.used.sort_unstable();
        self.used.dedup();
    }

    /// Sets each row's loss as it is, and notes where it first meets each group.
    fn meet(
        &mut self,
        job: &Job,
        tree: &Tree,
        value: impl Fn(u32, usize) -> f64 + Copy,
        answer: &mut [f64],
    ) {
        let Self { rows, is_first, meetings, used, descent, losses, homes, .. } = self;
        let (all, rows): (Vec<u32>, &[u32]) = ((0..rows.len() as u32).collect(), rows);
        losses.clear();
        if is_shared(job, tree) {
            let loss =
                |&row: &u32| shared_loss(job, tree, row, |feature| value(row, feature), answer);
            losses.extend(rows.iter().map(loss));
            return used.iter().for_each(|&group| meetings[group].rows.clone_from(&all));
        }
        let mut met = Vec::new();
        let watch = |rows: &[u32], nodes: &[u32]| {
            met.resize(rows.len() + 1, (0, 0));
            let mut kept = 0;
            for (&at, &node) in rows.iter().zip(nodes) {
                met[kept] = (at, node);
                kept += usize::from(is_first[node as usize]);
            }
            for &(at, node) in &met[..kept] {
                let group = job.groups.of_feature[tree.nodes[node as usize].feature()];
                meetings[group as usize].rows.push(at);
                meetings[group as usize].nodes.push(node);
            }
        };
        let value = move |at: u32, feature: u32| value(rows[at as usize], feature as usize);
        descent.run(job.level, tree, Party { rows: &all, starts: None, value, width: 0, watch });
        losses.resize(rows.len(), 0.0);
        homes.resize(rows.len(), 0);
        for (at, leaf) in descent.arrivals() {
            losses[at] = job.scorer.at_leaf(tree, tree.nodes[leaf], rows[at] as usize, answer);
            homes[at] = leaf as u32;
        }
    }
}

/// Whether a row may take several paths. All rows then start again from the root.
fn is_shared(job: &Job, tree: &Tree) -> bool {
    tree.shares_gaps() && job.has_gaps
}

fn shared_loss(
    job: &Job,
    tree: &Tree,
    row: u32,
    value: impl Fn(usize) -> f64,
    answer: &mut [f64],
) -> f64 {
    answer.fill(0.0);
    tree.spread(value, |leaf, share| tree.leaves.get(leaf).add_to(answer, share));
    job.scorer.of_answer(answer, row as usize)
}
