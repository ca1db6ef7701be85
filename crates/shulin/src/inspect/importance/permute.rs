//! One tree's importances. Only a row whose path meets a feature can move when that is permuted,
//! and only from that node down. Rows take their steps in turn, so that their loads overlap.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use super::cells::{Cells, Conditioning};
use super::loss::Scorer;
use super::{Groups, ImportanceOptions};
use crate::data::{Features, Storage, Task};
use crate::forest::{Forest, Sample, Training};
use crate::random::Stream;
use crate::stats::concordance;
use crate::tree::{Node, Tree};

/// A larger table is read where it lies, however slowly.
const MOST_COPIED_CELLS: usize = 1 << 27;
const ABREAST: usize = 512;
/// Between two looks for the rows that have arrived.
const STEPS_PER_ROUND: usize = 3;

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
            if features.sparse().is_some() || features.rows * width > MOST_COPIED_CELLS {
                return Self::Scattered(features);
            }
            let mut cells = vec![0.0; features.rows * width];
            features.copy_rows(0..features.rows, &mut cells);
            // Rows are read at random, so half the size is faster.
            if cells.iter().all(|&cell| cell.is_nan() || f64::from(cell as f32) == cell) {
                return Self::F32(cells.iter().map(|&cell| cell as f32).collect(), width);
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
    pub has_levels: bool,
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

/// A row on its way down. `at` is its position among the tree's rows.
#[derive(Clone, Copy, Default)]
struct Cursor {
    at: u32,
    node: u32,
    /// Its row of the table, and the row that it has its permuted features from.
    row: u32,
    donor: u32,
}

#[derive(Default)]
pub(super) struct Permuter {
    sample: Sample,
    rows: Vec<u32>,
    /// By node: whether no node above it is of the same group.
    is_first: Vec<bool>,
    /// By group, how many nodes on the present path are of it, and the rows that meet it.
    on_path: Vec<u32>,
    meetings: Vec<Vec<Cursor>>,
    used: Vec<usize>,
    walking: Vec<Cursor>,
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

        let Self { rows, meetings, used, walking, losses, homes, cells, .. } = self;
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
            met.iter_mut().for_each(|cursor| {
                cursor.donor = rows[cells.draw(cursor.at, &mut stream) as usize]
            });
            let of_feature = &groups.of_feature[..];
            let permuted = move |cursor: Cursor, feature: usize| {
                let is_moved = of_feature[feature] as usize == group;
                value(select_unpredictable(is_moved, cursor.donor, cursor.row), feature)
            };
            let (mut rise, mut by_class) = (0.0, vec![0.0; scorer.classes()]);
            let mut risks = if before.is_some() { losses.clone() } else { Vec::new() };
            for met in met.chunks(ABREAST) {
                arrive::<STEPS_PER_ROUND>(
                    job,
                    tree,
                    met,
                    walking,
                    &mut answer,
                    permuted,
                    |_| (),
                    |cursor| cursor.node != homes[cursor.at as usize],
                    #[inline(always)]
                    |Cursor { at, row, .. }, loss| {
                        let (at, row) = (at as usize, row as usize);
                        let own = loss - losses[at];
                        rise += truth.weights[row] * own;
                        add_by_class(&mut by_class, row, truth.weights[row] * own);
                        risks.get_mut(at).into_iter().for_each(|risk| *risk = loss);
                        if options.by_row && own != 0.0 {
                            outcome.cells.push((row as u32, group as u32, own));
                        }
                    },
                );
            }
            met.clear();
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
        self.meetings.resize(groups.names.len(), Vec::new());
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
        let Self { rows, is_first, meetings, used, walking, losses, homes, .. } = self;
        let starts: Vec<Cursor> = rows
            .iter()
            .zip(0..)
            .map(|(&row, at)| Cursor { at, row, ..Cursor::default() })
            .collect();
        losses.resize(rows.len(), 0.0);
        homes.resize(rows.len(), 0);
        let mut met = Vec::new();
        for starts in starts.chunks(ABREAST) {
            let own = move |cursor: Cursor, feature| value(cursor.row, feature);
            let pass = |cursors: &[Cursor]| {
                let mut kept = met.len();
                met.resize(kept + cursors.len(), Cursor::default());
                for &cursor in cursors {
                    met[kept] = cursor;
                    kept += usize::from(is_first[cursor.node as usize]);
                }
                met.truncate(kept);
            };
            arrive::<1>(
                job,
                tree,
                starts,
                walking,
                answer,
                own,
                pass,
                |_| true,
                |cursor, loss| {
                    (losses[cursor.at as usize], homes[cursor.at as usize]) = (loss, cursor.node);
                },
            );
            for cursor in met.drain(..) {
                meetings
                    [job.groups.of_feature[tree.nodes[cursor.node as usize].feature()] as usize]
                    .push(cursor);
            }
        }
        if is_shared(job, tree) {
            used.iter().for_each(|&group| meetings[group].clone_from(&starts));
        }
    }
}

/// Whether a row may take several paths. All rows then start again from the root.
fn is_shared(job: &Job, tree: &Tree) -> bool {
    tree.shares_gaps() && job.has_gaps
}

/// Takes some cursors to their leaves, showing them to `pass` before each round of steps, and gives `done`
/// the loss of each that `is_news` there.
#[allow(clippy::too_many_arguments, reason = "the closures must be inlined, and so stay apart")]
#[inline(always)]
fn arrive<const STEPS: usize>(
    job: &Job,
    tree: &Tree,
    starts: &[Cursor],
    walking: &mut Vec<Cursor>,
    answer: &mut [f64],
    value: impl Fn(Cursor, usize) -> f64 + Copy,
    mut pass: impl FnMut(&[Cursor]),
    is_news: impl Fn(Cursor) -> bool,
    mut done: impl FnMut(Cursor, f64),
) {
    if is_shared(job, tree) {
        for &cursor in starts {
            answer.fill(0.0);
            tree.spread(
                |feature| value(cursor, feature),
                |leaf, share| tree.leaves.get(leaf).add_to(answer, share),
            );
            done(cursor, job.scorer.of_answer(answer, cursor.row as usize));
        }
        return;
    }
    let (mut arrived, mut count, nodes) = ([Cursor::default(); ABREAST + 1], 0, &*tree.nodes);
    walking.clear();
    walking.extend(starts);
    let mut walking = &mut walking[..];
    while !walking.is_empty() {
        pass(walking);
        for _ in 0..STEPS {
            if job.has_levels {
                step(nodes, walking, value, |node, own| tree.branch(node, own));
            } else {
                step(nodes, walking, value, |node, own| {
                    node.branch::<true, false, false>(own, &[])
                });
            }
        }
        let mut kept = 0;
        for at in 0..walking.len() {
            let (cursor, node) = (walking[at], nodes[walking[at].node as usize]);
            (walking[kept], arrived[count]) = (cursor, cursor);
            (kept, count) = (
                kept + usize::from(!node.is_leaf()),
                count + usize::from(node.is_leaf() & is_news(cursor)),
            );
        }
        walking = &mut walking[..kept];
    }
    for &cursor in &arrived[..count] {
        done(
            cursor,
            job.scorer.at_leaf(tree, nodes[cursor.node as usize], cursor.row as usize, answer),
        );
    }
}

#[inline(never)]
fn step(
    nodes: &[Node],
    cursors: &mut [Cursor],
    value: impl Fn(Cursor, usize) -> f64,
    branch: impl Fn(Node, f64) -> usize,
) {
    for cursor in cursors {
        let node = nodes[cursor.node as usize];
        cursor.node = (node.first_child() + branch(node, value(*cursor, node.feature()))) as u32;
    }
}
