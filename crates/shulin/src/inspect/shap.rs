//! Exact SHAP values of trees, with absent features averaged out by the training weights.
//!
//! For a leaf of value v, let z be the share of the weight that a feature's splits on its path let
//! through, and o be 1 if they let the row through. The leaf gives feature i
//!
//! v·(oᵢ − zᵢ)·∫₀¹ Π_{j≠i} fⱼ(t) dt, with f(t) = z·(1 − t) + o·t.
//!
//! Gauss-Legendre quadrature does that integral. One walk of the tree carries the product of all
//! the f down, and the sum of v times that product up; each edge then adds its feature's change in
//! (o − z)/f. An edge's factors depend on the row only through o, so rows go in vectors.

use fearless_simd::{Simd, dispatch, f64x8, mask64x8, prelude::*};

use crate::data::{Features, Table};
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::options::Vote;
use crate::predict::Tally;
use crate::tree::{Node, Tree};
use crate::vector::{load, store};

/// A bit for each.
const ROWS: usize = 32;
const MOST_VALUES: usize = 1 << 29;

/// What each feature adds to each prediction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Rows by features by the values of a prediction. A row's add up to its prediction less `base`.
    pub values: Vec<f64>,
    /// The trees' mean prediction over their training rows.
    pub base: Vec<f64>,
    /// What was noticed on the way.
    pub warnings: Vec<Warning>,
}

/// A tree with its nodes' shares of their parents, and enough points for its paths.
struct Prepared<'t> {
    tree: &'t Tree,
    shares: Vec<f64>,
    points: Vec<(f64, f64)>,
    base: Vec<f64>,
}

impl Forest {
    /// The SHAP values of some rows, counted from 0, or of all. For survival they are of the risk.
    pub fn explain(&self, table: &Table, rows: Option<&[usize]>) -> Result<Explanation> {
        let (features, tally) = (self.bind(table)?, Tally::new(self));
        let rows = rows.map_or_else(|| (0..table.rows()).collect(), <[usize]>::to_vec);
        table.check_rows(&rows)?;
        let (width, trees) = (self.schema().width(), self.trees().len() as f64);
        let per_row = features.columns.len() * width;
        if rows.len().saturating_mul(per_row) > MOST_VALUES {
            let problem = format!(
                "{} rows have {per_row} values each, which would take over 4 GB",
                rows.len()
            );
            return Err(Error::too_large(problem, "explain fewer `rows` at a time"));
        } else if self.options().vote == Vote::Majority && self.trees()[0].shares_gaps() {
            return Err(Error::data(
                "a vote on shared rows is not a sum over leaves",
                "train with `vote` set to probability",
            ));
        }
        let workers = self.start_workers(rows.len().saturating_mul(4096))?;
        Memory::Result.claim([self.trees().iter().map(|tree| tree.node_count() + 32).sum(), 8])?;
        let prepared = workers.map(self.trees(), |tree| Prepared::new(tree, &tally, width))?;
        let mut values: Vec<f64> = Memory::Result.zeroed([rows.len(), per_row])?;
        // Each thread keeps, for its rows, a value per feature and a sum per point on a path.
        let on_path = prepared.iter().map(|tree| (tree.tree.depth() + 1) * tree.points.len()).max();
        Memory::Result.claim([
            features.columns.len() + on_path.unwrap_or(0),
            width + 1,
            ROWS * 16,
            workers.count(),
        ])?;
        workers.progress.start(rows.len());
        workers.map_reusing(
            rows.chunks(ROWS).zip(values.chunks_mut(ROWS * per_row)),
            Walker::default,
            |walker, (rows, values)| {
                walker.begin(&features, rows, width);
                for own in &prepared {
                    workers.progress.check()?;
                    dispatch!(workers.level, simd => walker.walk(simd, own, &tally));
                }
                values.iter_mut().enumerate().for_each(|(at, value)| {
                    *value = walker.values[at % per_row * ROWS + at / per_row] / trees
                });
                workers.progress.advance(rows.len());
                Ok(())
            },
        )?;
        let base =
            (0..width).map(|at| prepared.iter().map(|own| own.base[at] / trees).sum()).collect();
        Ok(Explanation { values, base, warnings: features.warnings })
    }
}

impl<'t> Prepared<'t> {
    fn new(tree: &'t Tree, tally: &Tally, width: usize) -> Self {
        let (shares, mut base, mut answer) =
            (tree.shares_of_parents(), vec![0.0; width], vec![0.0; width]);
        for leaf in 0..tree.leaf_count() {
            tally.answer(tree.leaves.get(leaf), &mut answer);
            base.iter_mut()
                .zip(&answer)
                .for_each(|(sum, own)| *sum += tree.leaves.weights[leaf] / shares[0] * own);
        }
        // Half the degree is exact. For long paths fewer points leave an error below rounding.
        let degree = tree.depth().min(tree.features);
        let count = degree.div_ceil(2).min((3.2 * (degree as f64).sqrt()) as usize + 3).max(1);
        Self { tree, shares, points: gauss_legendre(count), base }
    }
}

/// Points and weights on (0, 1), by Newton's method on the Legendre polynomial.
fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let n = count as f64;
    let point = |at: usize| {
        let (mut x, mut slope) =
            (libm::cos(std::f64::consts::PI * (at as f64 + 0.75) / (n + 0.5)), 1.0);
        for _ in 0..7 {
            let step = |(before, own): (f64, f64), k: f64| {
                (own, ((2.0 * k - 1.0) * x * own - (k - 1.0) * before) / k)
            };
            let (before, own) = (2..=count).map(|k| k as f64).fold((1.0, x), step);
            slope = n * (x * own - before) / (x * x - 1.0);
            x -= own / slope;
        }
        ((1.0 - x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(point).collect()
}

/// A split on the present path.
struct Frame {
    node: Node,
    next_child: usize,
    /// Its feature's z and o above it.
    share: f64,
    passing: u32,
}

#[derive(Default)]
struct Walker {
    width: usize,
    /// Features by rows.
    cells: Vec<f64>,
    /// By feature: the rows without a value; z; and the rows whose o is 1.
    gaps: Vec<u32>,
    shares: Vec<f64>,
    passing: Vec<u32>,
    /// By depth: the product at each point, by rows; and the sum for each output and point.
    products: Vec<f64>,
    sums: Vec<f64>,
    /// Features by outputs by rows.
    values: Vec<f64>,
    answer: Vec<f64>,
}

impl Walker {
    fn begin(&mut self, features: &Features, rows: &[usize], width: usize) {
        let count = features.columns.len();
        self.cells.clear();
        self.cells.extend(
            (0..count * ROWS).map(|at| features.value(rows[at % ROWS % rows.len()], at / ROWS)),
        );
        let gaps_in =
            |own: &[f64]| own.iter().rfold(0, |bits, value| bits << 1 | u32::from(value.is_nan()));
        (self.width, self.gaps) = (width, self.cells.chunks(ROWS).map(gaps_in).collect());
        (self.shares, self.passing, self.answer) =
            (vec![1.0; count], vec![u32::MAX; count], vec![0.0; width]);
        self.values.clear();
        self.values.resize(count * width * ROWS, 0.0);
    }

    #[inline(always)]
    fn walk<S: Simd>(
        &mut self,
        simd: S,
        Prepared { tree, shares, points, .. }: &Prepared,
        tally: &Tally,
    ) {
        let (root, level) = (tree.nodes[0], points.len() * ROWS);
        if root.is_leaf() {
            return;
        }
        let sums = level * self.width;
        self.products.resize((tree.depth() + 1) * level, 0.0);
        self.sums.resize((tree.depth() + 1) * sums, 0.0);
        self.products[..level].fill(1.0);
        let (mut path, mut factors) = (vec![self.frame(root)], vec![[0.0; 2]; points.len()]);
        loop {
            let depth = path.len() - 1;
            let Frame { node, next_child, share, passing } = path[depth];
            let (feature, children) = (node.feature(), node.children(&tree.sets));
            // A row that is shared among the children has o = z, and so acts as one that is out.
            let before = passing & if tree.shares_gaps() { !self.gaps[feature] } else { u32::MAX };
            if next_child > 0 {
                // The last child's subtree is done.
                let (z, after) = (self.shares[feature], self.passing[feature]);
                for (own, &(t, weight)) in factors.iter_mut().zip(points) {
                    let earlier = (1.0 - share) / (share * (1.0 - t) + t);
                    *own = [
                        weight * ((1.0 - z) / (z * (1.0 - t) + t) - earlier),
                        weight * (-1.0 / (1.0 - t) - earlier),
                    ];
                }
                self.ascend(simd, depth, feature, [before, after], &factors, next_child == 1);
            }
            if next_child == children.len() {
                (self.shares[feature], self.passing[feature]) = (share, passing);
                path.pop();
                if path.is_empty() {
                    return;
                }
                continue;
            }
            path[depth].next_child += 1;
            let (child, fraction) =
                (tree.nodes[children.start + next_child], shares[children.start + next_child]);
            let (z, after) = (share * fraction, before & self.taking(simd, tree, node, next_child));
            (self.shares[feature], self.passing[feature]) = (z, after);
            for (own, &(t, _)) in factors.iter_mut().zip(points) {
                let earlier = 1.0 / (share * (1.0 - t) + t);
                *own = [(z * (1.0 - t) + t) * earlier, z * (1.0 - t) * earlier];
            }
            self.descend(simd, depth, [before, after], &factors, fraction);
            let Some(leaf) = child.leaf() else {
                path.push(self.frame(child));
                continue;
            };
            tally.answer(tree.leaves.get(leaf), &mut self.answer);
            let products = &self.products[(depth + 1) * level..][..level];
            for (sums, &value) in
                self.sums[(depth + 1) * sums..][..sums].chunks_exact_mut(level).zip(&self.answer)
            {
                for at in (0..level).step_by(8) {
                    store(load::<S, f64x8<S>>(simd, products, at) * value, sums, at);
                }
            }
        }
    }

    fn frame(&self, node: Node) -> Frame {
        Frame {
            node,
            next_child: 0,
            share: self.shares[node.feature()],
            passing: self.passing[node.feature()],
        }
    }

    /// The rows that a split sends to a child.
    #[inline(always)]
    fn taking<S: Simd>(&self, simd: S, tree: &Tree, node: Node, child: usize) -> u32 {
        let cells = &self.cells[node.feature() * ROWS..][..ROWS];
        let Some(threshold) = node.threshold() else {
            return cells
                .iter()
                .rfold(0, |bits, &value| bits << 1 | u32::from(tree.branch(node, value) == child));
        };
        let mut right = self.gaps[node.feature()] * node.missing() as u32;
        for at in (0..ROWS).step_by(8) {
            right |=
                (load::<S, f64x8<S>>(simd, cells, at).simd_gt(threshold).to_bitmask() as u32) << at;
        }
        if child == 1 { right } else { !right }
    }

    /// `factors` are for the rows that stay in and for those that drop out; `otherwise` is for
    /// those that were out already.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        depth: usize,
        [before, after]: [u32; 2],
        factors: &[[f64; 2]],
        otherwise: f64,
    ) {
        let level = factors.len() * ROWS;
        let (above, below) = self.products[depth * level..][..2 * level].split_at_mut(level);
        for at in (0..ROWS).step_by(8) {
            let masks = [lanes(simd, before, at), lanes(simd, after, at)];
            for (point, &own) in factors.iter().enumerate() {
                let product = load::<S, f64x8<S>>(simd, above, point * ROWS + at);
                store(product * choose(simd, masks, own, otherwise), below, point * ROWS + at);
            }
        }
    }

    #[inline(always)]
    fn ascend<S: Simd>(
        &mut self,
        simd: S,
        depth: usize,
        feature: usize,
        [before, after]: [u32; 2],
        factors: &[[f64; 2]],
        is_first: bool,
    ) {
        let (level, zero) = (factors.len() * ROWS, f64x8::splat(simd, 0.0));
        let (above, below) = self.sums[depth * level * self.width..][..2 * level * self.width]
            .split_at_mut(level * self.width);
        let values = self.values[feature * self.width * ROWS..].chunks_exact_mut(ROWS);
        for ((above, below), values) in
            above.chunks_exact_mut(level).zip(below.chunks_exact(level)).zip(values)
        {
            for at in (0..ROWS).step_by(8) {
                let (masks, mut value) = ([lanes(simd, before, at), lanes(simd, after, at)], zero);
                for (point, &own) in factors.iter().enumerate() {
                    let sum = load::<S, f64x8<S>>(simd, below, point * ROWS + at);
                    value += sum * choose(simd, masks, own, 0.0);
                    let siblings =
                        if is_first { zero } else { load(simd, above, point * ROWS + at) };
                    store(siblings + sum, above, point * ROWS + at);
                }
                store(load::<S, f64x8<S>>(simd, values, at) + value, values, at);
            }
        }
    }
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, rows: u32, first: usize) -> mask64x8<S> {
    mask64x8::from_bitmask(simd, u64::from(rows >> first & 0xff))
}

#[inline(always)]
fn choose<S: Simd>(
    simd: S,
    [before, after]: [mask64x8<S>; 2],
    [staying, dropping]: [f64; 2],
    otherwise: f64,
) -> f64x8<S> {
    after.select(
        f64x8::splat(simd, staying),
        before.select(f64x8::splat(simd, dropping), f64x8::splat(simd, otherwise)),
    )
}
