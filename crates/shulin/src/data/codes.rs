//! The features as rank codes, laid out for reading one feature of many rows.
//!
//! A dense table is kept by column and, if it is large, also by row: a small node's rows then
//! share cache lines across features. Each feature takes as few bytes per cell as it needs.

use std::sync::{Mutex, PoisonError};

use fearless_simd::{Simd, dispatch};
use memmap2::MmapMut;

use super::bind::{Features, combine_hashes, hash_values};
use super::pages::zeroed_pages;
use super::rank::{Ranker, Ranking};
use super::row_ids::{READ_BYTES, RowIds};
use super::spacing::Spacing;
use super::sparse_codes::SparseCodes;
use crate::error::Result;
use crate::memory::Memory;
use crate::runtime::Workers;

/// The code of a missing value, in a feature that has any.
pub(crate) const GAP: u32 = 0;

/// Codes smaller than this stay in cache however they are laid out.
const CACHED_BYTES: usize = 1 << 20;
/// A node reads by row when it holds less than this share of the rows.
const SMALL_NODE_SHARE: usize = 64;
/// A sparse column is made dense if it stores more than this share of its cells.
const FILLED_SHARE: usize = 32;

/// So few values stay cached, and keep their codes narrow.
const MOST_SEARCHED_VALUES: u32 = 512;

/// What a feature's codes must tell, besides the order of its values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Order,
    /// Each code's value.
    Values,
    /// Either that, or a [`Spacing`].
    Spacing,
}

pub(crate) struct Codes {
    pub rows: usize,
    pub features: Vec<FeatureCodes>,
    by_column: MmapMut,
    by_row: Option<MmapMut>,
    row_bytes: usize,
    pub fingerprint: u64,
}

#[derive(Default)]
pub(crate) struct FeatureCodes {
    pub has_gaps: bool,
    /// The value of each code, if that was asked for or takes little room.
    pub values: Box<[f64]>,
    pub spacing: Option<Spacing>,
    pub sparse: Option<Box<SparseCodes>>,
    width: usize,
    column_start: usize,
    row_offset: usize,
    hash: u64,
}

impl FeatureCodes {
    /// The list of its uncommon rows, if that is the way to read a node of this many.
    #[inline(always)]
    pub fn list_for(&self, rows: usize) -> Option<&SparseCodes> {
        self.sparse.as_deref().filter(|list| self.width == 0 || 2 * list.rows.len() < rows)
    }
}

impl Codes {
    /// Codes every feature, given what each needs.
    pub fn new(features: &Features, needs: &[Need], workers: &Workers) -> Result<Self> {
        let rows = features.rows;
        let is_dense = |&at: &usize| {
            features.sparse().is_none_or(|own| own.column(at).0.len() * FILLED_SHARE > rows)
        };
        let dense_cells = rows * (0..features.columns.len()).filter(is_dense).count();
        // A sparse column has a code for zero even if no row has it.
        let widest =
            if needs.contains(&Need::Spacing) { READ_BYTES } else { width_of(rows as u32 + 1) };
        let mut by_column = zeroed_pages(dense_cells * widest + READ_BYTES)?;
        // Columns take their space as they finish, since their widths are not known before.
        let unused = Mutex::new((0, &mut by_column[..]));
        let mut coded = visit_columns(
            features,
            workers,
            |ranker: &mut Ranker, feature, values, stored_rows| {
                let hash = hash_column(values, stored_rows);
                let Ranking { has_gaps, codes: count } =
                    dispatch!(workers.level, _ => ranker.rank(values));
                let mut coded = FeatureCodes { has_gaps, hash, ..FeatureCodes::default() };
                if needs[feature] != Need::Order
                    || count as usize * size_of::<f64>() <= values.len()
                {
                    coded.values = ranker.distinct_values(values, count);
                }
                if let Some(stored_rows) = stored_rows {
                    let (codes, zero) = ranker.codes.split_at(stored_rows.len());
                    let list = SparseCodes::new(stored_rows.iter().copied(), codes, zero[0]);
                    if !is_dense(&feature) {
                        return FeatureCodes { sparse: Some(list), ..coded };
                    }
                    list.fill(rows, &mut ranker.codes);
                }
                coded.width = width_of(count);
                if needs[feature] == Need::Order && !has_gaps {
                    coded.sparse =
                        dispatch!(workers.level, _ => SparseCodes::of_dense(&ranker.codes));
                }
                if needs[feature] == Need::Spacing && count > MOST_SEARCHED_VALUES {
                    let (spacing, mut spaced) =
                        Spacing::new(&std::mem::take(&mut coded.values)[usize::from(has_gaps)..]);
                    spaced.splice(..0, has_gaps.then_some(GAP));
                    ranker.codes.iter_mut().for_each(|code| *code = spaced[*code as usize]);
                    (coded.spacing, coded.width) = (Some(spacing), READ_BYTES);
                }
                let bytes = {
                    let (start, rest) = &mut *unused.lock().unwrap_or_else(PoisonError::into_inner);
                    coded.column_start = *start;
                    *start += rows * coded.width;
                    rest.split_off_mut(..rows * coded.width)
                        .expect("no column has more codes than rows")
                };
                dispatch!(workers.level, _ => match coded.width {
                    1 => narrow::<1>(&ranker.codes, bytes),
                    2 => narrow::<2>(&ranker.codes, bytes),
                    3 => narrow::<3>(&ranker.codes, bytes),
                    _ => narrow::<4>(&ranker.codes, bytes),
                });
                coded
            },
        )?;
        let mut row_bytes = 0;
        for feature in &mut coded {
            feature.row_offset = row_bytes;
            row_bytes += feature.width;
        }
        let fingerprint = combine_hashes(coded.iter().map(|feature| feature.hash));
        let mut codes =
            Self { rows, features: coded, by_column, by_row: None, row_bytes, fingerprint };
        if rows * row_bytes > CACHED_BYTES && rows > 4096 {
            codes.by_row = Some(codes.transpose(workers)?);
        }
        Ok(codes)
    }

    /// What [`Codes::new`] would give as the fingerprint, without ranking.
    pub fn fingerprint_of(features: &Features, workers: &Workers) -> Result<u64> {
        let hash = |(): &mut (), _, values: &mut [f64], stored_rows: Option<&[u32]>| {
            hash_column(values, stored_rows)
        };
        Ok(combine_hashes(visit_columns(features, workers, hash)?))
    }

    /// A feature's codes by row, if each takes one byte.
    pub fn bytes(&self, feature: usize) -> Option<&[u8]> {
        let coded = &self.features[feature];
        (coded.width == 1).then(|| &self.by_column[coded.column_start..][..self.rows])
    }

    /// A row's value as it was when the codes were made, if they keep the feature's values.
    #[inline]
    pub fn value(&self, row: usize, feature: usize) -> Option<f64> {
        let coded = &self.features[feature];
        (coded.width > 0 && !coded.values.is_empty()).then(|| {
            // The last cell is followed by padding.
            let cell = self.by_column[coded.column_start + row * coded.width..].first_chunk();
            let code = cell.map_or(0, |&bytes| u32::from_le_bytes(bytes))
                & u32::MAX >> (32 - 8 * coded.width);
            if coded.has_gaps && code == GAP { f64::NAN } else { coded.values[code as usize] }
        })
    }

    fn transpose(&self, workers: &Workers) -> Result<MmapMut> {
        const TILE: usize = 64;
        let mut by_row = zeroed_pages(self.rows * self.row_bytes + READ_BYTES)?;
        let rows_per_job = self.rows.div_ceil(workers.count() * 4).next_multiple_of(TILE);
        let jobs = by_row[..self.rows * self.row_bytes]
            .chunks_mut(rows_per_job * self.row_bytes)
            .enumerate();
        workers.map(jobs, |(job, bytes)| {
            for (tile_number, tile) in bytes.chunks_mut(TILE * self.row_bytes).enumerate() {
                for feature in self.features.iter().filter(|feature| feature.width > 0) {
                    let first_row = job * rows_per_job + tile_number * TILE;
                    let column =
                        &self.by_column[feature.column_start + first_row * feature.width..];
                    let cells = &mut tile[feature.row_offset..];
                    match feature.width {
                        1 => spread::<1>(column, cells, self.row_bytes),
                        2 => spread::<2>(column, cells, self.row_bytes),
                        3 => spread::<3>(column, cells, self.row_bytes),
                        _ => spread::<4>(column, cells, self.row_bytes),
                    }
                }
            }
        })?;
        Ok(by_row)
    }

    /// Reads a dense feature's code for each of `rows`, and returns the lowest and highest. Keys
    /// are written up to a whole vector, the extra ones repeating the first.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        feature: usize,
        rows: &RowIds,
        keys: &mut [i32],
    ) -> (i32, i32) {
        let coded = &self.features[feature];
        let (bytes, stride) = match &self.by_row {
            Some(by_row) if rows.len() * SMALL_NODE_SHARE < self.rows => {
                (&by_row[coded.row_offset..], self.row_bytes)
            }
            _ => (&self.by_column[coded.column_start..], coded.width),
        };
        rows.gather(simd, bytes, stride, coded.width, keys)
    }
}

/// Calls `visit` with each feature's values. For a sparse feature these are its stored values and
/// then one zero, and `visit` also gets their rows.
fn visit_columns<Scratch: Default + Send, R: Send>(
    features: &Features,
    workers: &Workers,
    visit: impl Fn(&mut Scratch, usize, &mut [f64], Option<&[u32]>) -> R + Sync,
) -> Result<Vec<R>> {
    // Neighbouring columns of a row-major matrix share cache lines, so they are read together.
    const GROUP_CELLS: usize = 1 << 21;
    let (rows, width) = (features.rows, features.columns.len());
    let widest_group =
        if features.matrix.is_some() { width.div_ceil(4 * workers.count()).min(16) } else { 1 };
    let group = (GROUP_CELLS / rows.max(1)).clamp(1, widest_group);
    let groups = (0..width).step_by(group).map(|first| first..width.min(first + group));
    Memory::Table.claim_pieces(4 * width, workers.count())?;
    let visited = workers.map_reusing(
        groups,
        <(Scratch, Vec<f64>)>::default,
        |(scratch, cells), group| {
            // The copies, the buffers that rank one of them, and what is kept of each.
            let stored = |feature| {
                features
                    .sparse()
                    .map_or(rows, |all| all.column(feature).0.len() * FILLED_SHARE)
                    .min(rows)
            };
            let longest = group.clone().map(stored).max().unwrap_or(0);
            Memory::Table.claim([longest + 16, 40 + 16 * group.len(), workers.count()])?;
            if let Some(sparse) = features.sparse() {
                let visit_sparse = |feature| {
                    let (stored_rows, values) = sparse.column(feature);
                    cells.clear();
                    cells.extend(values.iter().chain(&[0.0]));
                    visit(scratch, feature, cells, Some(stored_rows))
                };
                return Ok(group.map(visit_sparse).collect::<Vec<R>>());
            }
            cells.resize(group.len() * rows, 0.0);
            features.copy_columns(group.clone(), cells);
            let first = group.start;
            Ok(group
                .map(|feature| {
                    visit(scratch, feature, &mut cells[(feature - first) * rows..][..rows], None)
                })
                .collect())
        },
    )?;
    let mut all = Vec::new();
    Memory::Table.reserve(&mut all, width)?;
    all.extend(visited.into_iter().flatten());
    Ok(all)
}

fn hash_column(values: &mut [f64], stored_rows: Option<&[u32]>) -> u64 {
    let hash = hash_values(values);
    stored_rows
        .map_or(hash, |rows| combine_hashes(rows.iter().map(|&row| row.into()).chain([hash])))
}

/// The bytes that `count` different codes need.
fn width_of(count: u32) -> usize {
    (32 - count.saturating_sub(1).leading_zeros()).div_ceil(8).max(1) as usize
}

#[inline(always)]
fn narrow<const WIDTH: usize>(codes: &[u32], bytes: &mut [u8]) {
    for (cell, code) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(codes) {
        cell.copy_from_slice(&code.to_le_bytes()[..WIDTH]);
    }
}

fn spread<const WIDTH: usize>(column: &[u8], cells: &mut [u8], row_bytes: usize) {
    for (row, code) in cells.chunks_mut(row_bytes).zip(column.as_chunks::<WIDTH>().0) {
        row[..WIDTH].copy_from_slice(code);
    }
}
