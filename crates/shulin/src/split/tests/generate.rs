//! Seeded tables with ties, gaps, weights, outliers and many classes.

use std::ops::Range;

use crate::random::Stream;
use crate::{Column, Criterion, LevelOrder, Matrix, Table, Target, Task};

pub struct Feature {
    pub values: Vec<f64>,
    /// Zero for a numeric feature.
    pub levels: usize,
}

pub struct Case {
    pub seed: u64,
    pub criterion: Criterion,
    pub features: Vec<Feature>,
    pub targets: Vec<Vec<f64>>,
    /// Zero for numbers.
    pub classes: usize,
    pub weights: Vec<f64>,
    pub min_leaf: usize,
    pub min_leaf_weight: f64,
    pub max_depth: usize,
}

fn one_of<T: Copy>(stream: &mut Stream, choices: &[T]) -> T {
    choices[stream.below(choices.len())]
}

impl Case {
    pub fn new(seed: u64, criterion: Criterion, rows: Range<usize>) -> Self {
        let stream = &mut Stream::for_tree(seed, criterion as usize);
        let rows = rows.start + stream.below(rows.len());
        let classes = if criterion.task() == Task::Classification {
            one_of(stream, &[2, 2, 3, 5, 40])
        } else {
            0
        };
        let (min_leaf, min_leaf_weight) =
            one_of(stream, &[(1, 0.0), (1, 0.0), (1, 0.0), (2, 0.0), (7, 0.0), (1, 0.0517)]);
        // Cutting an order of levels is exact only without limits on the children.
        let allows_levels = min_leaf == 1
            && min_leaf_weight == 0.0
            && !matches!(criterion, Criterion::AbsoluteError | Criterion::Poisson);
        let features: Vec<Feature> =
            (0..1 + stream.below(6)).map(|_| feature(stream, rows, allows_levels)).collect();
        let targets = (0..one_of(stream, &[1, 1, 1, 2]))
            .map(|_| target(stream, &features[0].values, criterion, classes))
            .collect();
        let form = stream.below(5);
        let weight = |row| match form {
            _ if row == 0 => 1.0,
            0 | 1 => 1.0,
            2 => stream.below(4) as f64,
            3 => 0.1 + stream.fraction(),
            _ => 1e-4_f64.powf(2.0 * stream.fraction() - 1.0),
        };
        let weights = (0..rows).map(weight).collect();
        Self {
            seed,
            criterion,
            features,
            targets,
            classes,
            weights,
            min_leaf,
            min_leaf_weight,
            max_depth: 1000,
        }
    }

    pub fn large(seed: u64, criterion: Criterion) -> Self {
        let mut case = Self::new(seed, criterion, 70_000..70_001);
        let stream = &mut Stream::new(seed);
        case.features.extend((0..5).map(|_| Feature {
            values: (0..70_000).map(|_| stream.fraction()).collect(),
            levels: 0,
        }));
        case.classes = case.classes.min(3);
        case.targets = vec![target(stream, &case.features[0].values, criterion, case.classes)];
        Self { max_depth: 12, ..case }
    }

    pub fn mostly_zero(mut self) -> Self {
        let stream = &mut Stream::new(self.seed);
        for feature in &mut self.features {
            let kept = one_of(stream, &[0.02, 0.08, 0.5]);
            feature
                .values
                .iter_mut()
                .filter(|_| stream.fraction() > kept)
                .for_each(|value| *value = 0.0);
            feature.levels = 0;
        }
        self
    }

    pub fn target(&self) -> Target {
        Target::columns((0..self.targets.len()).map(|at| format!("y{at}")))
    }

    pub fn table(&self) -> Table<'static> {
        let features = self
            .features
            .iter()
            .enumerate()
            .map(|(at, feature)| column(format!("x{at}"), &feature.values, feature.levels));
        Table::new(features.chain(self.other_columns()).collect()).unwrap()
    }

    pub fn sparse_table(&self) -> Table<'static> {
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        for feature in &self.features {
            // Some zeros are stored too.
            for (row, &value) in
                (0..).zip(&feature.values).filter(|(row, value)| **value != 0.0 || row % 50 == 0)
            {
                rows.push(row);
                values.push(value);
            }
            starts.push(rows.len());
        }
        let matrix =
            Matrix::sparse_columns((self.weights.len(), self.features.len()), starts, rows, values)
                .unwrap();
        Table::from_matrix(matrix).with_columns(self.other_columns()).unwrap()
    }

    fn other_columns(&self) -> Vec<Column<'static>> {
        let targets = self
            .targets
            .iter()
            .enumerate()
            .map(|(at, values)| column(format!("y{at}"), values, self.classes));
        targets.chain([Column::numeric("weight", self.weights.clone())]).collect()
    }
}

fn column(name: String, values: &[f64], levels: usize) -> Column<'static> {
    if levels == 0 {
        return Column::numeric(name, values.to_vec());
    }
    let codes =
        values.iter().map(|&value| if value.is_nan() { u32::MAX } else { value as u32 }).collect();
    Column::from_codes(
        name,
        (0..levels).map(|level| format!("level {level}")).collect(),
        codes,
        LevelOrder::Declared,
    )
}

fn feature(stream: &mut Stream, rows: usize, allows_levels: bool) -> Feature {
    let (form, distinct) =
        (stream.below(if allows_levels { 8 } else { 6 }), one_of(stream, &[2, 3, 6]));
    let gaps = one_of(stream, &[0.0, 0.0, 0.05, 0.6]);
    let value = |row: usize| match form {
        _ if stream.fraction() < gaps => f64::NAN,
        0 => stream.fraction() - 0.5,
        1 => stream.below(30) as f64 / 10.0 - 1.0,
        2 => (1.0 / stream.fraction()).floor(),
        3 => 1e9 + row as f64 * 1e-6 + if row.is_multiple_of(40) { -2e9 } else { 0.0 },
        4 => one_of(
            stream,
            &[
                f64::NEG_INFINITY,
                -1e300,
                -0.0,
                0.0,
                5e-324,
                1.0,
                1.0 + f64::EPSILON,
                f64::MAX,
                f64::INFINITY,
            ],
        ),
        _ => stream.below(distinct) as f64,
    };
    Feature { values: (0..rows).map(value).collect(), levels: if form >= 6 { distinct } else { 0 } }
}

fn target(stream: &mut Stream, cause: &[f64], criterion: Criterion, classes: usize) -> Vec<f64> {
    let (form, signal) = (stream.below(4), one_of(stream, &[0.0, 0.3, 0.9]));
    let value = |(row, cause): (usize, &f64)| {
        let effect = if stream.fraction() < signal {
            (cause.clamp(-9.0, 9.0) * 2.0).abs().max(0.0)
        } else {
            8.0 * stream.fraction()
        };
        match form {
            _ if classes > 0 => ((effect * classes as f64 / 4.0) as usize % classes) as f64,
            _ if criterion == Criterion::Poisson => (effect / 2.0).floor() + f64::from(row == 0),
            0 => effect.floor(),
            1 => 1e9 + effect,
            2 => effect / stream.fraction().powi(2),
            _ => effect * 1e-9,
        }
    };
    cause.iter().enumerate().map(value).collect()
}
