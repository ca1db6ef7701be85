//! Draws each tree's rows. A *unit* is what is drawn: a row, or a group of rows.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::{BoundColumn, NameIndex, Table, combine_hashes};
use crate::error::{Error, Result};
use crate::options::{Algorithm, Options, Plan, Size};
use crate::random::Stream;

/// Which rows are drawn together, and which apart.
pub(crate) struct Units {
    rows: usize,
    /// Each row's group, if there are groups.
    groups: Option<Vec<u32>>,
    /// The units that have a row of positive weight, by stratum.
    strata: Vec<Vec<u32>>,
}

impl Units {
    pub fn new(table: &Table, options: &Options, weights: &[f64]) -> Result<Self> {
        let rows = table.rows();
        let column_of = |name: &String| NameIndex::new(table.names()).require(name);
        let group_column = options.group.as_ref().map(column_of).transpose()?;
        let groups = group_column.map(|column| number_values(table, column));
        let stratum_of = options
            .strata
            .as_ref()
            .map(column_of)
            .transpose()?
            .map(|column| number_values(table, column));
        let mut strata: Vec<Vec<u32>> = Vec::new();
        let mut stratum_of_group = vec![None; if groups.is_some() { rows } else { 0 }];
        for row in (0..rows).filter(|&row| weights[row] > 0.0) {
            let stratum = stratum_of.as_ref().map_or(0, |strata| strata[row] as usize);
            let unit = groups.as_ref().map_or(row as u32, |groups| groups[row]);
            if let Some(column) = group_column {
                let refuse = |problem, remedy| {
                    Err(Error::data(problem, remedy).at_row(row).in_column(&table.name(column)))
                };
                match stratum_of_group[unit as usize].replace(stratum) {
                    _ if table.value(row, column).is_nan() => {
                        return refuse("the group is missing", "fill it in, or remove the row");
                    }
                    Some(earlier) if earlier == stratum => continue,
                    Some(_) => {
                        return refuse(
                            "this group has rows in two strata",
                            "choose `strata` that are the same throughout each group",
                        );
                    }
                    None => {}
                }
            }
            strata.resize(strata.len().max(stratum + 1), Vec::new());
            strata[stratum].push(unit);
        }
        strata.retain(|units| !units.is_empty());
        Ok(Self { rows, groups, strata })
    }

    fn check_given(&self, in_bag: &[Vec<u32>], options: &Options) -> Result<()> {
        const MOST_DRAWS: u32 = 10_000;
        let refuse = |problem: String, remedy| Err(Error::option("in_bag", problem, remedy));
        if options.strata.is_some() || options.group.is_some() {
            return refuse(
                "samples that are given cannot have strata or groups".into(),
                "do without one or the other",
            );
        }
        for (counts, tree) in in_bag.iter().zip(1..) {
            if counts.len() != self.rows {
                let problem = format!(
                    "tree {tree} has {} counts, but there are {} rows",
                    counts.len(),
                    self.rows
                );
                return refuse(problem, "give each tree a count for every row");
            } else if counts.iter().any(|&count| count > MOST_DRAWS) {
                return refuse(
                    format!("tree {tree} has a count above {MOST_DRAWS}"),
                    "put large weights in `weight`",
                );
            } else if self.strata.iter().flatten().all(|&row| counts[row as usize] == 0) {
                return refuse(
                    format!("tree {tree} has no row with a target and a weight"),
                    "give it some",
                );
            }
        }
        Ok(())
    }

    pub fn of_rows(rows: usize, used: Vec<u32>) -> Self {
        Self { rows, groups: None, strata: vec![used] }
    }

    pub fn fingerprint(&self) -> u64 {
        let lists = self.groups.iter().chain(&self.strata);
        combine_hashes(lists.map(|list| twox_hash::XxHash3_64::oneshot(bytemuck::cast_slice(list))))
    }
}

/// Numbers a column's values in order of first appearance. Missing is one more value.
fn number_values(table: &Table, column: usize) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    let number = |value: f64| {
        let next = numbers.len() as u32;
        *numbers
            .entry((!value.is_nan()).then(|| (value + 0.0).to_bits().swap_bytes()))
            .or_insert(next)
    };
    BoundColumn::of(table, column).to_vec(table.rows()).into_iter().map(number).collect()
}

pub(crate) struct Sampler {
    units: Units,
    /// How many units each stratum gives to a tree.
    draws: Vec<usize>,
    replace: bool,
    seed: u64,
    in_bag: Option<Arc<Vec<Vec<u32>>>>,
}

/// How often each row is in one tree's sample, and scratch for drawing it.
#[derive(Default)]
pub(crate) struct Sample {
    pub counts: Vec<u32>,
    spare: Vec<u32>,
}

impl Sampler {
    pub fn new(units: Units, plan: &Plan, options: &Options) -> Result<Self> {
        options.in_bag.iter().try_for_each(|counts| units.check_given(counts, options))?;
        let available: usize = units.strata.iter().map(Vec::len).sum();
        let wanted = match plan.sample_size {
            Size::Count(count) => count,
            // As party rounds.
            Size::Fraction(fraction) if plan.algorithm == Algorithm::Conditional => {
                (fraction * available as f64 - 1e-9).ceil() as usize
            }
            Size::Fraction(fraction) => (fraction * available as f64) as usize,
        };
        if wanted > available * if plan.replace { 100 } else { 1 } || wanted > u32::MAX as usize {
            let problem = format!("it is {wanted}, but there are only {available} to draw from");
            return Err(Error::option("sample_size", problem, "lower it"));
        }
        // Each stratum gives its share, rounded so that the shares add up, and at least one.
        let mut before = 0;
        let share = |units: &Vec<u32>| {
            let reached = |count: usize| (count as u64 * wanted as u64 / available as u64) as usize;
            before += units.len();
            (reached(before) - reached(before - units.len())).max(1)
        };
        Ok(Self {
            draws: units.strata.iter().map(share).collect(),
            units,
            replace: plan.replace,
            seed: options.seed,
            in_bag: options.in_bag.clone(),
        })
    }

    /// Deals the units that have weight like cards, class by class, so that every k-th forms a
    /// fair part of them. Returns each row's place in the deal, and how many units there were.
    pub fn deal(&self, weights: &[f64], classes: Option<&[u32]>, seed: u64) -> (Vec<u32>, usize) {
        let unit_of = |row: usize| self.units.groups.as_ref().map_or(row, |own| own[row] as usize);
        let mut is_seen = vec![false; weights.len()];
        let mut firsts: Vec<usize> = (0..weights.len())
            .filter(|&row| {
                weights[row] > 0.0 && !std::mem::replace(&mut is_seen[unit_of(row)], true)
            })
            .collect();
        Stream::new(!seed).shuffle(&mut firsts);
        if let Some(classes) = classes {
            firsts.sort_by_key(|&row| classes[row]);
        }
        let mut places = vec![0; weights.len()];
        firsts.iter().zip(0..).for_each(|(&row, place)| places[unit_of(row)] = place);
        ((0..weights.len()).map(|row| places[unit_of(row)]).collect(), firsts.len())
    }

    /// Whether every tree gets every row.
    pub fn takes_everything(&self) -> bool {
        if let Some(in_bag) = &self.in_bag {
            return !in_bag.iter().any(|counts| counts.contains(&0));
        }
        !self.replace
            && self.units.strata.iter().zip(&self.draws).all(|(units, &draws)| draws == units.len())
    }

    /// How often each row is in the sample of the tree with this number.
    pub fn counts(&self, tree: usize) -> Vec<u32> {
        let mut sample = Sample::default();
        self.draw(tree, &mut sample);
        sample.counts
    }

    /// Draws a tree's sample, and returns the seed of its root.
    pub fn draw(&self, tree: usize, Sample { counts, spare }: &mut Sample) -> u64 {
        let mut stream = Stream::for_tree(self.seed, tree);
        let root_seed = stream.next_seed();
        counts.clear();
        if let Some(in_bag) = &self.in_bag {
            counts.extend(&in_bag[tree]);
            return root_seed;
        }
        counts.resize(self.units.rows, 0);
        for (units, &draws) in self.units.strata.iter().zip(&self.draws) {
            if self.replace && units.len() == counts.len() {
                // Every row is its own unit, so the list need not be read.
                (0..draws).for_each(|_| counts[stream.below(units.len())] += 1);
            } else if self.replace {
                (0..draws).for_each(|_| counts[units[stream.below(units.len())] as usize] += 1);
            } else if draws == units.len() {
                units.iter().for_each(|&unit| counts[unit as usize] = 1);
            } else {
                spare.clone_from(units);
                for drawn in 0..draws {
                    spare.swap(drawn, drawn + stream.below(units.len() - drawn));
                    counts[spare[drawn] as usize] = 1;
                }
            }
        }
        if let Some(groups) = &self.units.groups {
            std::mem::swap(counts, spare);
            counts.clear();
            counts.extend(groups.iter().map(|&group| spare[group as usize]));
        }
        root_seed
    }
}
