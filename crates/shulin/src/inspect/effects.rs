//! Partial dependence: what the forest predicts when one or two features are set to chosen values.

use ndarray::Array2;

use crate::data::{Features, Kind, Matrix, Table, check_size, spread_evenly};
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;

/// How finely to work out effects.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EffectOptions {
    /// The most values of a feature; 25 by default. For a pair it is 12, unless it is set.
    pub points: Option<usize>,
    /// The most rows, taken evenly; 500 by default.
    pub rows: usize,
}

impl Default for EffectOptions {
    fn default() -> Self {
        Self { points: None, rows: 500 }
    }
}

/// Predictions over a grid. For a pair, the second feature's values change faster.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Effect {
    /// The features' positions in the schema.
    pub features: Vec<usize>,
    /// Each one's values: quantiles of those present, or positions of its commonest levels.
    pub grids: Vec<Vec<f64>>,
    /// The rows whose curves these are.
    pub rows: Vec<usize>,
    /// Points by the values of a prediction: the mean over the rows.
    pub average: Vec<f64>,
    /// Points by rows by the values of a prediction.
    pub individual: Vec<f64>,
    /// What was noticed on the way.
    pub warnings: Vec<Warning>,
}

impl Effect {
    /// The value of the first feature (0) or of the second (1) at a point.
    pub fn setting(&self, point: usize, which: usize) -> f64 {
        let inner = self.grids.get(1).map_or(1, Vec::len);
        self.grids[which][[point / inner, point % inner][which]]
    }
}

/// Some rows' features, row after row, of which one or two at a time are changed and put back.
struct Sample {
    rows: Vec<usize>,
    cells: Array2<f64>,
}

impl Sample {
    fn new(bound: &Features, most: usize) -> Result<Self> {
        let rows = spread_evenly(0..bound.rows, most);
        check_size(rows.len(), bound.columns.len())?;
        let cells = Array2::from_shape_fn((rows.len(), bound.columns.len()), |(at, feature)| {
            bound.value(rows[at], feature)
        });
        Ok(Self { rows, cells })
    }
}

impl Forest {
    /// The [effect](Self::effect) of each feature that has a value in the table.
    pub fn effects(&self, table: &Table, options: EffectOptions) -> Result<Vec<Effect>> {
        let bound = self.bind(table)?;
        self.effects_of(&bound, 0..bound.columns.len(), options)
    }

    pub(super) fn effects_of(
        &self,
        bound: &Features,
        features: impl Iterator<Item = usize>,
        options: EffectOptions,
    ) -> Result<Vec<Effect>> {
        let has_value =
            |&feature: &usize| (0..bound.rows).any(|row| bound.value(row, feature).is_finite());
        let mut sample = Sample::new(bound, options.rows)?;
        features
            .filter(has_value)
            .map(|own| self.effect_of(bound, &mut sample, vec![own], options))
            .collect()
    }

    /// The partial dependence on one feature or a pair, with each row's own curve.
    pub fn effect(
        &self,
        table: &Table,
        names: &[impl AsRef<str>],
        options: EffectOptions,
    ) -> Result<Effect> {
        let (bound, index) = (self.bind(table)?, self.schema().feature_index());
        let features =
            names.iter().map(|name| index.require(name.as_ref())).collect::<Result<Vec<_>>>()?;
        self.effect_of(&bound, &mut Sample::new(&bound, options.rows)?, features, options)
    }

    fn effect_of(
        &self,
        bound: &Features,
        Sample { rows, cells }: &mut Sample,
        features: Vec<usize>,
        options: EffectOptions,
    ) -> Result<Effect> {
        let fields = self.schema().features();
        let points = options.points.unwrap_or(if features.len() == 1 { 25 } else { 12 });
        if !matches!(features[..], [_] | [_, _]) || features[1..].contains(&features[0]) {
            return Err(Error::option(
                "feature",
                "an effect is of one feature, or of two different ones",
                "name those",
            ));
        } else if points < 2 || options.rows == 0 {
            return Err(Error::option(
                if points < 2 { "points" } else { "sample" },
                "it is too small",
                "use at least 2 points, and a sample of at least 1",
            ));
        }
        Memory::Table.claim([bound.rows, 40])?;
        let grid = |&feature: &usize| {
            let grid =
                grid_of(bound.columns[feature].to_vec(bound.rows), &fields[feature].kind, points);
            let refusal = || {
                Error::data("no row has a value", "give rows that do")
                    .in_column(&fields[feature].name)
            };
            Some(grid).filter(|grid| !grid.is_empty()).ok_or_else(refusal)
        };
        let grids = features.iter().map(grid).collect::<Result<Vec<_>>>()?;
        let (width, mut average, mut individual) = (self.schema().width(), Vec::new(), Vec::new());
        let inner = grids.get(1).map_or(1, Vec::len);
        let cells_in_all = (grids[0].len() * inner).saturating_mul(rows.len() * width);
        Memory::Result.reserve(&mut individual, cells_in_all)?;
        Memory::Result.reserve(&mut average, cells_in_all / rows.len().max(1))?;
        for point in 0..grids[0].len() * inner {
            for ((&feature, grid), at) in
                features.iter().zip(&grids).zip([point / inner, point % inner])
            {
                cells.column_mut(feature).fill(grid[at]);
            }
            let values = self
                .predict_bound(Features::of_bound_cells(&Matrix::from(cells.view())))?
                .into_values();
            average.extend((0..width).map(|at| {
                values[at..].iter().step_by(width).map(|own| own / rows.len() as f64).sum::<f64>()
            }));
            individual.extend(values);
        }
        for &feature in &features {
            let column = cells.column_mut(feature).into_iter();
            column.zip(&*rows).for_each(|(cell, &row)| *cell = bound.value(row, feature));
        }
        Ok(Effect {
            features,
            grids,
            rows: rows.clone(),
            average,
            individual,
            warnings: bound.warnings.clone(),
        })
    }
}

fn grid_of(mut values: Vec<f64>, kind: &Kind, points: usize) -> Vec<f64> {
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    let mut runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    if runs.len() > points && !matches!(kind, Kind::Nominal(_)) {
        // The very ends are left out, since few rows speak for them.
        let mut grid: Vec<f64> =
            (0..points).map(|at| values[(2 * at + 1) * values.len() / (2 * points)]).collect();
        grid.dedup();
        if grid.len() > 1 {
            return grid;
        }
        return spread_evenly(0..runs.len(), points).into_iter().map(|at| runs[at][0]).collect();
    }
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut grid: Vec<f64> = runs.iter().take(points).map(|run| run[0]).collect();
    grid.sort_unstable_by(f64::total_cmp);
    grid
}
