//! Classical scaling of 1 − proximity. With P the proximities and J the centring matrix, the points
//! are the top eigenvectors of J·(P − P∘P/2)·J.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};
use nalgebra::DMatrix;

use super::counts::Index;
use super::{Proximity, eigen};
use crate::data::spread_evenly;
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::random::Stream;
use crate::runtime::Workers;
use crate::vector::load;

const MOST_DENSE_ROWS: usize = 8000;
const MOST_SPARSE_CELLS: usize = 50_000_000;
const MOST_DIMENSIONS: usize = 50;

/// Points whose distances are as near to 1 − proximity as so few dimensions allow.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Scaling {
    /// Rows by dimensions, row after row. On each axis the point farthest out is positive.
    #[serde(skip)]
    pub points: Vec<f64>,
    /// The largest first: each is its axis's sum of squares. For up to 200 rows, all are here.
    pub eigenvalues: Vec<f64>,
    /// Set if there were too many pairs, so that only this many random rows were scaled exactly,
    /// and the others placed among them.
    pub landmarks: Option<usize>,
}

/// Proximities in whole `unit`s: all of a row's, or those in some columns.
struct Kernel {
    rows: Vec<(Vec<u32>, Vec<u16>)>,
    unit: f64,
}

fn kernel_of(proximity: f64) -> f64 {
    proximity - 0.5 * proximity * proximity
}

impl Proximity<'_> {
    /// The classical scaling of 1 − proximity, as R's `cmdscale` gives it.
    pub fn scaling(&self, dimensions: usize) -> Result<Scaling> {
        let (rows, workers) = (self.rows(), self.workers()?);
        if !(1..rows.min(MOST_DIMENSIONS + 1)).contains(&dimensions) {
            let problem = format!("{rows} rows cannot be scaled to {dimensions} dimensions");
            return Err(Error::option(
                "mds",
                problem,
                "use 1 to 50, and fewer than there are rows",
            ));
        }
        let chosen = self.choose_landmarks(&workers)?;
        Memory::Result.claim([
            chosen.as_ref().map_or(0, Vec::len),
            self.forest.trees().len(),
            9,
        ])?;
        let landmarks = chosen
            .as_ref()
            .map(|rows| Index::new(self.forest, self.index.leaves.select(rows), &workers));
        let landmarks = landmarks.transpose()?;
        let kernel = Kernel::new(landmarks.as_ref().unwrap_or(&self.index), &workers)?;
        let size = kernel.rows.len();
        let centred_product = |vectors: &DMatrix<f64>| {
            // The solver keeps each block and its product, and several copies are made on the way.
            Memory::Result.claim([vectors.len() + 4 * size, 64])?;
            Ok(centred(kernel.times(&centred(vectors.clone()), &workers)?))
        };
        let (mut eigenvalues, vectors) = eigen::largest(size, dimensions, centred_product)?;
        let length = |own: f64| if own > 1e-12 * size as f64 { own.sqrt() } else { 0.0 };

        let mut points: Vec<f64> = Memory::Result.zeroed([rows, dimensions])?;
        if let Some((index, chosen)) = landmarks.as_ref().zip(chosen) {
            // Nyström's extension, without a row's likeness to itself, which does not grow with the rows.
            let (offsets, own_part, growth) = (
                kernel.times(&vectors, &workers)?.row_mean(),
                kernel_of(1.0),
                rows as f64 / size as f64,
            );
            let shared: Vec<f64> = eigenvalues.iter().map(|own| own - own_part).collect();
            eigenvalues = shared.iter().map(|own| own * growth + own_part).collect();
            index.visit(
                Some(&self.index.leaves),
                &workers,
                points.chunks_mut(dimensions),
                |point, row, own| {
                    own.retain(|cell| chosen[cell.0 as usize] != row);
                    for (axis, place) in
                        point.iter_mut().enumerate().filter(|(axis, _)| length(shared[*axis]) > 0.0)
                    {
                        let along: f64 = own
                            .iter()
                            .map(|&(other, share)| {
                                kernel_of(share) * vectors[(other as usize, axis)]
                            })
                            .sum();
                        *place = (along - offsets[axis]) / shared[axis]
                            * length(eigenvalues[axis] / growth);
                    }
                    Ok(())
                },
            )?;
        } else {
            points.iter_mut().enumerate().for_each(|(at, place)| {
                *place = vectors[(at / dimensions, at % dimensions)]
                    * length(eigenvalues[at % dimensions])
            });
        }
        for axis in 0..dimensions {
            let farthest = points[axis..]
                .iter()
                .step_by(dimensions)
                .fold(0.0_f64, |far, &own| if own.abs() > far.abs() { own } else { far });
            points[axis..]
                .iter_mut()
                .step_by(dimensions)
                .for_each(|place| *place = *place * farthest.signum() + 0.0);
        }
        Ok(Scaling { points, eigenvalues, landmarks: landmarks.map(|_| size) })
    }

    /// If there are too many pairs, as many random rows as have few enough.
    fn choose_landmarks(&self, workers: &Workers) -> Result<Option<Vec<usize>>> {
        let rows = self.rows();
        if rows <= MOST_DENSE_ROWS {
            return Ok(None);
        }
        let some = self.index.leaves.select(&spread_evenly(0..rows, 128));
        let mut pairs = vec![0; some.rows];
        self.index.visit(Some(&some), workers, pairs.iter_mut(), |pairs, _, own| {
            *pairs = own.len();
            Ok(())
        })?;
        let excess =
            (pairs.iter().sum::<usize>() * rows / some.rows) as f64 / MOST_SPARSE_CELLS as f64;
        Ok((excess > 1.0).then(|| {
            let mut chosen: Vec<usize> = (0..rows).collect();
            Stream::new(0).shuffle(&mut chosen);
            chosen.truncate((rows as f64 / excess.sqrt()) as usize);
            chosen
        }))
    }
}

fn centred(mut vectors: DMatrix<f64>) -> DMatrix<f64> {
    vectors.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    vectors
}

impl Kernel {
    /// Counts of all trees are held exactly, and other shares to 1 in 65,535.
    fn new(index: &Index, workers: &Workers) -> Result<Self> {
        let (size, most) = (index.leaves.rows, usize::from(u16::MAX));
        let units = index.leaves.common_trees().unwrap_or(most).min(most) as f64;
        let mut rows = vec![(Vec::new(), Vec::new()); size];
        index.visit(None, workers, rows.iter_mut(), |(columns, counts), _, own| {
            Memory::Result.claim([(6 * own.len()).min(2 * size) + 64])?;
            let count_of = |cell: &(u32, f64)| (cell.1 * units + 0.5) as u16;
            if 4 * own.len() < size {
                (*columns, *counts) = own.iter().map(|cell| (cell.0, count_of(cell))).unzip();
            } else {
                counts.resize(size.next_multiple_of(8), 0);
                own.iter().for_each(|cell| counts[cell.0 as usize] = count_of(cell));
            }
            Ok(())
        })?;
        Ok(Self { rows, unit: 1.0 / units })
    }

    fn times(&self, vectors: &DMatrix<f64>, workers: &Workers) -> Result<DMatrix<f64>> {
        let (size, mut product) =
            (self.rows.len(), DMatrix::zeros(vectors.nrows(), vectors.ncols()));
        for first in (0..vectors.ncols()).step_by(4) {
            let entry =
                |row: usize, at: usize| vectors.get((row, first + at)).copied().unwrap_or(0.0);
            let by_column: [Vec<f64>; 4] = std::array::from_fn(|at| {
                (0..size.next_multiple_of(8)).map(|row| entry(row, at)).collect()
            });
            let by_row: Vec<[f64; 4]> =
                (0..size).map(|row| std::array::from_fn(|at| entry(row, at))).collect();
            let parts = workers.map(self.rows.chunks(256), |rows| {
                dispatch!(workers.level, simd => self.multiply(simd, rows, &by_column, &by_row))
            })?;
            for (row, sums) in parts.iter().flatten().enumerate() {
                (first..vectors.ncols())
                    .zip(sums)
                    .for_each(|(column, &sum)| product[(row, column)] = sum);
            }
        }
        Ok(product)
    }

    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        simd: S,
        rows: &[(Vec<u32>, Vec<u16>)],
        by_column: &[Vec<f64>; 4],
        by_row: &[[f64; 4]],
    ) -> Vec<[f64; 4]> {
        let mut products = vec![[0.0; 4]; rows.len()];
        for ((columns, counts), product) in rows.iter().zip(&mut products) {
            if !columns.is_empty() {
                for (&column, &count) in columns.iter().zip(counts) {
                    let (entry, others) =
                        (kernel_of(f64::from(count) * self.unit), by_row[column as usize]);
                    *product = [0, 1, 2, 3].map(|at| product[at] + entry * others[at]);
                }
                continue;
            }
            let mut sums = [f64x8::splat(simd, 0.0); 4];
            for (number, counts) in counts.as_chunks::<8>().0.iter().enumerate() {
                let mut shares = [0.0; 8];
                for lane in 0..8 {
                    shares[lane] = f64::from(i32::from(counts[lane]));
                }
                let shares = f64x8::load_array(simd, shares) * self.unit;
                let entries = shares - shares * shares * 0.5;
                for at in 0..4 {
                    sums[at] += entries * load::<S, f64x8<S>>(simd, &by_column[at], 8 * number);
                }
            }
            for at in 0..4 {
                product[at] = sums[at].reduce_sum();
            }
        }
        products
    }
}
