//! Fills each column's missing values from a forest that is grown on the other columns.
//!
//! A forest's mean is a function of the other columns. Filling with it therefore makes the columns
//! agree better than real data does, and a model that is fitted afterwards finds signal that was
//! never there. So does copying from a row in the same leaf, which is alike in every column and becomes
//! a near twin. The donor is instead a row with a like out-of-bag prediction, which is known as
//! predictive mean matching.

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::{Features, Kind, NameIndex, Sheet, Table, Task, find_identifiers};
use crate::error::{Result, Warning, WarningKind};
use crate::forest::{Forest, ForestBuilder, Target};
use crate::memory::Memory;
use crate::options::{Mtry, Size, spelled_by_name};
use crate::random::Stream;

/// The second round learns from the columns as the first filled them.
const ROUNDS: usize = 2;
const MOST_LEVELS: usize = 1000;
/// A draw is from this many rows, whose predictions lie around the gap's own.
const DONORS: usize = 6;
/// Smoother predictions find better donors.
const MIN_LEAF: usize = 5;
/// With few columns, a third of them would too often leave out the one that tells most.
const FEWEST_TRIED: usize = 5;
/// A column with no more different values than this is taken for a scale with only those steps.
const MOST_STEPS: usize = 10;

/// What a missing value is filled with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fill {
    /// The value of one of the rows for which the forest predicts most nearly the same.
    #[default]
    Draw,
    /// The forest's prediction. Each fill is nearer the truth, but relations between the columns
    /// come out too strong. A column of whole numbers or of few values gets the nearest of its own.
    Mean,
}

spelled_by_name!(Fill);

impl ForestBuilder {
    /// The table with its missing values filled by values drawn from like rows. Each column that has
    /// any gets forests with these options, grown on the rows that have it. Columns in `ignore`,
    /// and identifiers, neither help nor are filled.
    pub fn impute(&self, table: &Table) -> Result<(Table<'static>, Vec<Warning>)> {
        self.impute_with(table, Fill::default())
    }

    /// As [`impute`](Self::impute), with a choice of what to fill with.
    pub fn impute_with(&self, table: &Table, fill: Fill) -> Result<(Table<'static>, Vec<Warning>)> {
        let mut builder = self.clone().skip_missing_targets(true).allow_one_class(true);
        builder.options.ignore.extend(find_identifiers(table).into_iter().map(|found| found.name));
        builder.options.ignore.sort_unstable();
        builder.options.ignore.dedup();
        let others = table.width().saturating_sub(builder.options.ignore.len() + 1).max(1);
        if fill == Fill::Draw {
            builder.options.min_leaf.get_or_insert(Size::Count(MIN_LEAF));
        }
        if others < 3 * FEWEST_TRIED {
            builder.options.mtry.get_or_insert(if others > FEWEST_TRIED {
                Mtry::Count(FEWEST_TRIED)
            } else {
                Mtry::All
            });
        }
        let mut sheet = Sheet::of_table(table)?;
        let (incomplete, warnings) = incomplete_columns(&sheet, &builder.options.ignore)?;
        let mut stream = Stream::new(self.options.seed);
        let visits = incomplete.len() * ROUNDS.min(incomplete.len());
        for (column, rows) in incomplete.iter().cycle().take(visits) {
            let field = sheet.fields[*column].clone();
            let has_levels = field.kind.levels().is_some();
            if !has_levels {
                // A date cannot be a target.
                sheet.fields[*column].kind = Kind::Numeric;
            }
            rows.iter().for_each(|&row| sheet.columns[*column][row] = f64::NAN);
            let fills = {
                let table = sheet.table()?;
                let forest = builder
                    .clone()
                    .task(if has_levels { Task::Classification } else { Task::Regression })
                    .keep_responses(false)
                    .fit(&table, Target::column(&field.name))?
                    .with_runtime(self.runtime.clone());
                match fill {
                    Fill::Draw => {
                        forest.draws(&table, rows, &sheet.columns[*column], &mut stream)?
                    }
                    Fill::Mean => forest.means(&table, rows, &sheet.columns[*column])?,
                }
            };
            rows.iter().zip(fills).for_each(|(&row, value)| sheet.columns[*column][row] = value);
            sheet.fields[*column] = field;
        }
        Ok((sheet.into_table()?, warnings))
    }
}

/// A column's position, and the rows in which it is missing.
type Incomplete = (usize, Vec<usize>);

/// The columns that can be filled, the least missing first, and warnings of those that cannot.
fn incomplete_columns(sheet: &Sheet, ignore: &[String]) -> Result<(Vec<Incomplete>, Vec<Warning>)> {
    let names =
        NameIndex::new(sheet.fields.iter().map(|field| field.name.as_str().into()).collect());
    let ignored = ignore.iter().map(|name| names.require(name)).collect::<Result<Vec<_>>>()?;
    let (mut incomplete, mut warnings) = (Vec::new(), Vec::new());
    for (at, (field, values)) in sheet.fields.iter().zip(&sheet.columns).enumerate() {
        let rows: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_nan()).collect();
        let reason = if rows.is_empty() || ignored.contains(&at) {
            continue;
        } else if rows.len() == values.len() {
            "it has no value at all"
        } else if values.iter().any(|value| value.is_infinite()) {
            "it has an infinite value"
        } else if field.width() > MOST_LEVELS {
            "it has over 1,000 levels"
        } else {
            incomplete.push((at, rows));
            continue;
        };
        let message = format!("column {:?} keeps its gaps, since {reason}", field.name);
        warnings.push(Warning::new(WarningKind::NotImputed, message, ""));
    }
    incomplete.sort_by_key(|(_, rows)| rows.len());
    Ok((incomplete, warnings))
}

/// The positions of the sorted items that compare as equal.
fn span<T>(sorted: &[T], compare: impl Fn(&T) -> Ordering) -> Range<usize> {
    sorted.partition_point(|item| compare(item).is_lt())
        ..sorted.partition_point(|item| compare(item).is_le())
}

impl Forest {
    /// For each of the rows, the value in `target` of a row with a like prediction.
    fn draws(
        &self,
        table: &Table,
        rows: &[usize],
        target: &[f64],
        stream: &mut Stream,
    ) -> Result<Vec<f64>> {
        // Rows are matched by their most probable class and its probability, or by their mean.
        let key = |prediction: &[f64]| {
            let class = self.schema().most_probable(prediction).next().flatten().unwrap_or(0);
            (class, prediction[class])
        };
        let (in_bag, features) = (self.predict(table)?, Features::bind(table, self.schema())?);
        let out_of_bag =
            self.has_out_of_bag().then(|| self.predict_out_of_bag(table)).transpose()?;
        let donor = |row: usize| {
            let own = out_of_bag.as_ref().map(|own| own.0.row(row)).filter(|own| !own[0].is_nan());
            (key(own.unwrap_or(in_bag.row(row))), target[row])
        };
        Memory::Table.claim([target.len(), 72])?;
        let mut donors: Vec<_> =
            (0..target.len()).filter(|&row| !target[row].is_nan()).map(donor).collect();
        // Shuffling first keeps the table's order from choosing among donors with equal predictions.
        stream.shuffle(&mut donors);
        donors.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

        // A gap's prediction comes from as few trees as a donor's does. It then varies as much, so
        // that like gaps do not all share the same donors.
        let (trees, mut sums) = (self.trees(), vec![0.0; self.schema().width()]);
        let asked = (trees.len() * 3).div_ceil(8);
        let draw = |&row: &usize| {
            self.runtime().progress.check()?;
            sums.fill(0.0);
            for _ in 0..asked {
                let tree = &trees[stream.below(trees.len())];
                let leaf = tree.route(|feature| features.value(row, feature)).leaf_index();
                tree.leaves.get(leaf).add_to(&mut sums, 1.0 / asked as f64);
            }
            let (class, value) = key(&sums);
            let of_class = span(&donors, |((own, _), _)| own.cmp(&class));
            let near = if of_class.is_empty() { &donors[..] } else { &donors[of_class] };
            let equal =
                span(near, |((other, own), _)| other.cmp(&class).then(own.total_cmp(&value)));
            let (start, end) =
                (equal.start.saturating_sub(DONORS / 2), near.len().min(equal.end + DONORS / 2));
            let pool = if equal.len() >= DONORS { &near[equal] } else { &near[start..end] };
            Ok(pool[stream.below(pool.len())].1)
        };
        rows.iter().map(draw).collect()
    }

    /// For each of the rows, the most probable class, or the mean as a value that `target` could have.
    fn means(&self, table: &Table, rows: &[usize], target: &[f64]) -> Result<Vec<f64>> {
        let mut steps: Vec<f64> = target.iter().copied().filter(|value| !value.is_nan()).collect();
        steps.sort_unstable_by(f64::total_cmp);
        steps.dedup();
        let is_discrete = steps.len() <= MOST_STEPS || steps.iter().all(|step| step.fract() == 0.0);
        let middles: Vec<f64> = steps.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let predictions = self.predict(table)?;
        let fill = |&row: &usize| match (
            predictions.class_positions(row).next().flatten(),
            predictions.row(row)[0],
        ) {
            (Some(class), _) => class as f64,
            (None, mean) if is_discrete => steps[middles.partition_point(|&middle| middle < mean)],
            (None, mean) => mean,
        };
        Ok(rows.iter().map(fill).collect())
    }
}
