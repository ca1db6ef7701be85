//! The top of a symmetric matrix's spectrum, from its products with a few vectors at a time.

use nalgebra::{DMatrix, DVector};

use crate::error::Result;
use crate::random::Stream;

/// Up to this size, the whole spectrum is found.
const MOST_ROWS_IN_FULL: usize = 200;
const MOST_BLOCKS: usize = 60;
/// Eigenvalues are then right to about the square of this.
const TOLERANCE: f64 = 1e-6;

/// At least `count` eigenvalues, the largest first, and the unit vectors of that many.
pub(super) fn largest(
    size: usize,
    count: usize,
    times: impl Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
) -> Result<(Vec<f64>, DMatrix<f64>)> {
    if size <= MOST_ROWS_IN_FULL {
        return Ok(decompose(times(&DMatrix::identity(size, size))?, count));
    }
    // A block Krylov space. Spare vectors in the block find eigenvalues that are close or equal.
    let (width, mut stream) = ((count + 2).next_multiple_of(4), Stream::new(0));
    let (mut basis, mut images): (Vec<DVector<f64>>, Vec<DVector<f64>>) = Default::default();
    let (mut next, mut projected) =
        (DMatrix::from_fn(size, width, |_, _| stream.fraction() - 0.5), DMatrix::zeros(0, 0));
    loop {
        let known = basis.len();
        for column in next.column_iter() {
            let mut vector = column.into_owned();
            for _ in 0..2 {
                basis.iter().for_each(|earlier| vector.axpy(-earlier.dot(&vector), earlier, 1.0));
            }
            basis.extend(
                (vector.norm() > 1e-10 * column.norm() && basis.len() < size)
                    .then(|| vector.normalize()),
            );
        }
        if basis.len() > known {
            next = times(&DMatrix::from_columns(&basis[known..]))?;
            images.extend(next.column_iter().map(|column| column.into_owned()));
        }
        let entry = |a: usize, b: usize| {
            if a.max(b) < known {
                projected[(a, b)]
            } else {
                basis[a.min(b)].dot(&images[a.max(b)])
            }
        };
        projected = DMatrix::from_fn(basis.len(), basis.len(), entry);
        let (mut values, mixtures) = decompose(projected.clone(), count);
        let mix = |vectors: &[DVector<f64>], at: usize| {
            vectors.iter().zip(mixtures.column(at).iter()).fold(
                DVector::zeros(size),
                |mut sum, (vector, &share)| {
                    sum.axpy(share, vector, 1.0);
                    sum
                },
            )
        };
        let is_settled = |at: usize| {
            (mix(&images, at) - mix(&basis, at) * values[at]).norm() <= TOLERANCE * values[0].abs()
        };
        if basis.len() == known || basis.len() >= MOST_BLOCKS * width || (0..count).all(is_settled)
        {
            values.truncate(count);
            return Ok((
                values,
                DMatrix::from_columns(&(0..count).map(|at| mix(&basis, at)).collect::<Vec<_>>()),
            ));
        }
    }
}

fn decompose(matrix: DMatrix<f64>, count: usize) -> (Vec<f64>, DMatrix<f64>) {
    let eigen = matrix.symmetric_eigen();
    let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    (
        order.iter().map(|&at| eigen.eigenvalues[at]).collect(),
        eigen.eigenvectors.select_columns(&order[..count]),
    )
}
