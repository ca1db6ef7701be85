//! Nominal features: the levels in a node are summed, put in order, and cut in that order.
//!
//! With two classes or one numeric target, the best subset is a cut of the order by mean. With
//! more, every subset of a few levels is tried; many levels are ordered along the first principal
//! component of their means. Missing values are one more level. Only the node's own rows take
//! part, so nothing leaks from out-of-bag rows.

use fearless_simd::Simd;

use super::candidate::Candidate;
use super::contributions::{Contributions, Sums};
use super::judge::Judge;
use crate::data::sort_key;
use crate::random::Stream;
use crate::vector::make_room;

const MOST_CHANNELS_BY_CUTS: usize = 4;
const MOST_CUTS: usize = 4;
const POWER_ITERATIONS: usize = 4;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Nominal {
    /// By code: zero, and `NONE`, between uses.
    sums: Vec<i64>,
    places: Vec<u32>,
    touched: Vec<u32>,
    levels: Vec<Level>,
    unsorted: Vec<Level>,
    ranking: Vec<i128>,
    cells: Vec<Cell>,
    direction: Vec<f64>,
    sides: [Sums; 2],
}

#[derive(Clone, Copy)]
struct Level {
    code: u32,
    mass: i64,
    /// The head of its chain of cells.
    last_cell: u32,
    score: f64,
}

/// One channel's sum for one level. Only those that rows add to exist, so that many levels and
/// many classes do not multiply.
#[derive(Clone, Copy)]
struct Cell {
    channel: u32,
    previous: u32,
    sum: i64,
}

impl Nominal {
    /// Sums the rows of each level.
    #[inline(always)]
    pub fn tabulate<S: Simd>(&mut self, simd: S, candidate: &Candidate, node: &Contributions) {
        let Candidate { ref keys, low, high, .. } = *candidate;
        self.places.resize(self.places.len().max(high as usize + 1), NONE);
        self.levels.clear();
        self.cells.clear();
        if (high - low) as usize > MOST_CUTS || node.channels() > MOST_CHANNELS_BY_CUTS {
            return self.tabulate_by_rows(keys, high as usize + 1, node);
        }
        // A few levels are the differences between the sums left of each cut, which vectors find.
        let [before, through] = &mut self.sides;
        before.clear(node.channels());
        for code in low..=high {
            if code < high {
                node.sum_left(simd, keys, code, through);
            }
            let upto = if code < high { &*through } else { &node.whole };
            let mut level = Level {
                code: code as u32,
                mass: upto.mass - before.mass,
                last_cell: NONE,
                score: 0.0,
            };
            for (channel, (upto, before)) in upto.channels.iter().zip(&before.channels).enumerate()
            {
                if upto != before {
                    level.add_cell(&mut self.cells, channel, upto - before);
                }
            }
            self.levels.extend(Some(level).filter(|level| level.mass != 0));
            std::mem::swap(before, through);
        }
    }

    fn tabulate_by_rows(&mut self, keys: &[i32], codes: usize, node: &Contributions) {
        make_room(&mut self.sums, codes);
        make_room(&mut self.touched, codes.min(node.len));
        if !node.has_classes() {
            self.add_masses(keys, &node.masses[..node.len], codes, None);
        }
        for channel in 0..node.channels() {
            let (rows, values) = node.channel(channel);
            if node.has_classes() {
                self.add_masses(&keys[rows.clone()], &values[rows], codes, Some(channel));
                continue;
            }
            keys.iter()
                .zip(&values[rows])
                .for_each(|(&key, amount)| self.sums[key as usize] += amount);
            for level in &mut self.levels {
                level.add_cell(
                    &mut self.cells,
                    channel,
                    std::mem::take(&mut self.sums[level.code as usize]),
                );
            }
        }
        self.levels.iter().for_each(|level| self.places[level.code as usize] = NONE);
    }

    fn add_masses(&mut self, keys: &[i32], masses: &[i64], codes: usize, class: Option<usize>) {
        let (sums, touched, mut count) = (self.sums.as_mut_slice(), self.touched.as_mut_slice(), 0);
        if masses.len() > 2 * codes {
            keys.iter().zip(masses).for_each(|(&key, mass)| sums[key as usize] += mass);
            for (code, &sum) in (0..).zip(&sums[..codes]) {
                touched[count] = code;
                count += usize::from(sum != 0);
            }
        } else {
            for (&key, mass) in keys.iter().zip(masses) {
                touched[count] = key as u32;
                count += usize::from(sums[key as usize] == 0);
                sums[key as usize] += mass;
            }
        }
        for &code in &touched[..count] {
            let (mass, place) =
                (std::mem::take(&mut sums[code as usize]), &mut self.places[code as usize]);
            if *place == NONE {
                *place = self.levels.len() as u32;
                self.levels.push(Level { code, mass: 0, last_cell: NONE, score: 0.0 });
            }
            let level = &mut self.levels[*place as usize];
            level.mass += mass;
            if let Some(class) = class {
                level.add_cell(&mut self.cells, class, mass);
            }
        }
    }

    /// Offers the judge the splits of the tabulated levels, and lists them in the candidate.
    pub fn search(
        &mut self,
        candidate: &mut Candidate,
        judge: &mut Judge,
        most_for_subsets: usize,
    ) {
        judge.clear_left();
        if is_one_dimensional(&judge.node) || self.levels.len() > most_for_subsets {
            self.order_by_means(candidate, &judge.node);
            for (position, level) in self.levels[..self.levels.len() - 1].iter().enumerate() {
                level.add_to(&mut judge.left, &self.cells, 1);
                judge.offer(candidate.entrant, position as i32);
            }
            return;
        }
        self.levels.sort_unstable_by_key(|level| level.code);
        // In Gray-code order, one level changes sides at each step. The last stays on the right.
        for step in 1_u32..1 << (self.levels.len() - 1) {
            let (subset, moved) = (step ^ step >> 1, step.trailing_zeros());
            self.levels[moved as usize].add_to(
                &mut judge.left,
                &self.cells,
                if subset >> moved & 1 == 1 { 1 } else { -1 },
            );
            judge.offer(candidate.entrant, subset as i32);
        }
        if let Some(best) = judge.best.as_mut().filter(|best| best.order == candidate.entrant.order)
        {
            best.cut = self.order_by_side(candidate, |position| best.cut >> position & 1 == 1);
        }
    }

    /// Offers the judge the split with a child for each tabulated level, if two are large enough.
    pub fn branch(&mut self, candidate: &mut Candidate, judge: &mut Judge) {
        if self.levels.iter().filter(|level| judge.is_large_enough(level.mass)).take(2).count() < 2
        {
            return;
        }
        self.levels.sort_unstable_by_key(|level| level.code);
        candidate.levels.extend(self.levels.iter().map(|level| level.code));
        let weight = |level: &&Level| level.mass & !judge.node.count_mask;
        let heaviest = self.levels.iter().max_by_key(weight).map_or(0, |level| level.code);
        let cells = self.cells.iter().map(|cell| cell.sum);
        judge.offer_branches(candidate.entrant, heaviest as i32, self.masses(), cells);
    }

    /// The conditional cut: for each channel, the levels are ordered by how far each stands out
    /// from the rest, highest first, and that order is cut between unequal scores.
    pub fn search_by_contrast(&mut self, candidate: &mut Candidate, judge: &mut Judge) {
        let (count, channels) = (
            self.levels.len(),
            if is_one_dimensional(&judge.node) { 1 } else { judge.node.channels() },
        );
        for channel in 0..channels {
            self.order_by_contrast(candidate, &judge.node, channel);
            judge.clear_left();
            for (position, pair) in self.levels.windows(2).enumerate() {
                pair[0].add_to(&mut judge.left, &self.cells, 1);
                if pair[0].score != pair[1].score {
                    judge.offer(candidate.entrant, (channel * count + position) as i32);
                }
            }
        }
        let Some(best) = &mut judge.best else { return };
        if channels > 1 {
            self.order_by_contrast(candidate, &judge.node, best.cut as usize / count);
            best.cut %= count as i32;
        }
        candidate.absent_go_left = Some(self.levels[best.cut as usize + 1].score > 0.0);
    }

    fn order_by_contrast(
        &mut self,
        candidate: &mut Candidate,
        node: &Contributions,
        channel: usize,
    ) {
        let (whole, all) =
            (node.weight(node.whole.mass), node.amount(node.whole.channels[channel]));
        // Centred numbers add up to nothing but rounding.
        let all = if node.has_classes() { all } else { 0.0 };
        for level in &mut self.levels {
            let cell = level.cells(&self.cells).find(|cell| cell.channel as usize == channel);
            let (own, weight) =
                (cell.map_or(0.0, |cell| node.amount(cell.sum)), node.weight(level.mass));
            level.score = (all * weight - own * whole) / (weight * (whole - weight)).sqrt() + 0.0;
        }
        self.list_by_score(candidate);
    }

    /// The mass of each tabulated level.
    pub fn masses(&self) -> impl Iterator<Item = i64> + Clone + '_ {
        self.levels.iter().map(|level| level.mass)
    }

    /// Lists the levels with a random subset first, and returns the cut after it.
    pub fn order_at_random(&mut self, candidate: &mut Candidate, stream: &mut Stream) -> i32 {
        self.levels.sort_unstable_by_key(|level| level.code);
        loop {
            let cut = self.order_by_side(candidate, |_| stream.below(2) == 0);
            if (0..self.levels.len() as i32 - 1).contains(&cut) {
                return cut;
            }
        }
    }

    fn order_by_side(
        &mut self,
        candidate: &mut Candidate,
        mut goes_left: impl FnMut(usize) -> bool,
    ) -> i32 {
        self.levels
            .iter_mut()
            .enumerate()
            .for_each(|(position, level)| level.score = f64::from(!goes_left(position)));
        self.list_by_score(candidate);
        self.levels.partition_point(|level| level.score == 0.0) as i32 - 1
    }

    pub fn order_by_means(&mut self, candidate: &mut Candidate, node: &Contributions) {
        self.direction.clear();
        self.direction.resize(node.channels(), 0.0);
        if is_one_dimensional(node) {
            self.direction[node.channels() - 1] = 1.0;
            self.project(node);
        } else {
            self.find_principal_component(node);
        }
        self.list_by_score(candidate);
    }

    /// Scores each level by its mean's distance from the node's, along `direction`.
    fn project(&mut self, node: &Contributions) {
        let along: f64 = node
            .whole
            .channels
            .iter()
            .zip(&self.direction)
            .map(|(&sum, step)| node.amount(sum) * step)
            .sum();
        let centre = along / node.weight(node.whole.mass);
        for level in &mut self.levels {
            let along: f64 = level
                .cells(&self.cells)
                .map(|cell| node.amount(cell.sum) * self.direction[cell.channel as usize])
                .sum();
            level.score = along / node.weight(level.mass) - centre;
        }
    }

    /// Power iteration, starting from the level that stands out most.
    fn find_principal_component(&mut self, node: &Contributions) {
        let mean = |channel: usize| {
            node.amount(node.whole.channels[channel]) / node.weight(node.whole.mass)
        };
        let mean_squares: f64 =
            (0..node.channels()).map(|channel| mean(channel) * mean(channel)).sum();
        let scatter = |level: &Level| {
            let weight = node.weight(level.mass);
            let term = |cell: &Cell| {
                node.amount(cell.sum)
                    * (node.amount(cell.sum) / weight - 2.0 * mean(cell.channel as usize))
            };
            level.cells(&self.cells).map(term).sum::<f64>() + weight * mean_squares
        };
        let start = self
            .levels
            .iter()
            .map(|level| (scatter(level), level))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, start)) = start else { return };
        self.direction.iter_mut().enumerate().for_each(|(channel, step)| *step = -mean(channel));
        for cell in start.cells(&self.cells) {
            self.direction[cell.channel as usize] +=
                node.amount(cell.sum) / node.weight(start.mass);
        }
        self.project(node);
        for _ in 0..POWER_ITERATIONS {
            self.direction.fill(0.0);
            for level in &self.levels {
                for cell in level.cells(&self.cells) {
                    self.direction[cell.channel as usize] += node.amount(cell.sum) * level.score;
                }
            }
            let longest = self
                .direction
                .iter()
                .fold(f64::MIN_POSITIVE, |longest, step| step.abs().max(longest));
            self.direction.iter_mut().for_each(|step| *step /= longest);
            self.project(node);
        }
    }

    fn list_by_score(&mut self, candidate: &mut Candidate) {
        // These keys are smaller than the levels, and compare without a branch.
        let key = |(level, at): (&Level, u32)| {
            i128::from(sort_key(level.score)) << 64 | i128::from(level.code) << 32 | i128::from(at)
        };
        self.ranking.clear();
        self.ranking.extend(self.levels.iter().zip(0..).map(key));
        self.ranking.sort_unstable();
        std::mem::swap(&mut self.levels, &mut self.unsorted);
        self.levels.clear();
        self.levels.extend(self.ranking.iter().map(|&key| self.unsorted[key as u32 as usize]));
        candidate.levels.clear();
        candidate.levels.extend(self.levels.iter().map(|level| level.code));
    }

    /// Replaces a candidate's codes by their positions in its list of levels.
    pub fn turn_codes_into_positions(&mut self, candidate: &mut Candidate, len: usize) {
        candidate
            .levels
            .iter()
            .zip(0..)
            .for_each(|(&code, position)| self.places[code as usize] = position);
        candidate.keys[..len].iter_mut().for_each(|key| *key = self.places[*key as usize] as i32);
        candidate.levels.iter().for_each(|&code| self.places[code as usize] = NONE);
        candidate.lacks_keys = false;
    }
}

fn is_one_dimensional(node: &Contributions) -> bool {
    node.channels() <= if node.has_classes() { 2 } else { 1 }
}

impl Level {
    fn add_cell(&mut self, cells: &mut Vec<Cell>, channel: usize, sum: i64) {
        cells.push(Cell { channel: channel as u32, previous: self.last_cell, sum });
        self.last_cell = cells.len() as u32 - 1;
    }

    fn cells<'c>(&self, cells: &'c [Cell]) -> impl Iterator<Item = &'c Cell> + use<'c> {
        std::iter::successors(cells.get(self.last_cell as usize), |cell| {
            cells.get(cell.previous as usize)
        })
    }

    fn add_to(&self, sums: &mut Sums, cells: &[Cell], sign: i64) {
        sums.mass += sign * self.mass;
        self.cells(cells).for_each(|cell| sums.channels[cell.channel as usize] += sign * cell.sum);
    }
}
