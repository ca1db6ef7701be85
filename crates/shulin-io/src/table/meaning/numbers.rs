//! Whether a column of texts holds numbers, and in which unit and with which decimal mark.

use rustc_hash::{FxHashMap, FxHashSet};
use shulin::Column;

use super::{Finding, Interpreted, Reading, SAMPLE, Tally, TextColumn};
use crate::error::{Error, Result};
use crate::table::spelling::{any_number, read_number};
use crate::table::units::{self, Amount, Trust};
use crate::table::{Decimal, Note};

/// A column with more distinct amounts than this measures something, and does not list choices.
const MOST_CHOICES: usize = 12;
/// More unknown words than this beside a column's numbers are not its units.
const MOST_WORDS: usize = 3;
const MARKS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];

/// Zero and infinity are the same in any unit.
pub(super) fn needs_unit(value: f64) -> bool {
    value.is_finite() && value != 0.0
}

/// Without a unit, `(5)` could also be a note's number, and `5-` an open range or a grade.
fn is_accountants_negative(text: &str) -> bool {
    let digits = text.strip_suffix('-').or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    digits.and_then(any_number).is_some()
}

/// What a text is.
enum Shape {
    Other,
    /// Its value with a decimal point and with a comma, if the column may have that mark.
    Plain([Option<f64>; 2]),
    /// Its number, and the position of its [`Unit`].
    Amount(String, usize),
}

/// The texts that share a unit.
struct Unit {
    /// As it is first spelled.
    name: String,
    first: usize,
    trust: Trust,
    tally: Tally,
}

/// A column's texts by their shapes.
struct Survey {
    shapes: Vec<Shape>,
    counts: Vec<usize>,
    units: Vec<Unit>,
    /// The plain numbers that would need a unit in a column that has one.
    plain: Tally,
}

impl Survey {
    fn commonest(&self, is_unit: impl Fn(&Unit) -> bool) -> Option<&Unit> {
        self.units.iter().rev().filter(|unit| is_unit(unit)).max_by_key(|unit| unit.tally.cells)
    }

    /// The unit that most cells have, unless more are plain.
    fn prevailing(&self, is_unit: impl Fn(&Unit) -> bool) -> Option<&Unit> {
        self.commonest(is_unit).filter(|unit| unit.tally.cells > self.plain.cells)
    }
}

impl TextColumn<'_> {
    fn decimal(&self) -> Option<Decimal> {
        self.wanted.decimal.or(self.conventions.decimal)
    }

    fn may_have(&self, mark: Decimal) -> bool {
        self.decimal().is_none_or(|given| given == mark || given == Decimal::Either)
    }

    /// Whether the first texts are worth a survey of all. Addresses such as "12 Main St" are not,
    /// since their words vary.
    fn could_hold_numbers(&self) -> bool {
        let (mut words, mut is_blank) = (FxHashSet::default(), true);
        for (_, text) in self.present().take(SAMPLE) {
            match Amount::split(text) {
                Some(amount) if amount.trust >= Trust::Letter => return true,
                Some(amount) => _ = words.insert(units::key(&amount.unit)),
                None if any_number(text).is_some() => return true,
                None => {}
            }
            is_blank = false;
        }
        is_blank || (1..=MOST_WORDS).contains(&words.len())
    }

    fn survey(&self) -> Survey {
        let shapes = self.distinct.iter().map(|_| Shape::Other).collect();
        let mut survey =
            Survey { shapes, counts: self.counts(), units: Vec::new(), plain: Tally::default() };
        let mut positions = FxHashMap::default();
        for (at, text) in self.present() {
            let count = survey.counts[at];
            let values = MARKS.map(|mark| self.may_have(mark).then(|| read_number(text, mark))?);
            if let Some(value) = values[0].or(values[1]).or_else(|| any_number(text)) {
                survey.shapes[at] = Shape::Plain(values);
                if needs_unit(value) {
                    survey.plain.add(count);
                }
            } else if let Some(Amount { number, unit: name, trust }) = Amount::split(text) {
                let position = *positions.entry(units::key(&name)).or_insert(survey.units.len());
                if position == survey.units.len() {
                    survey.units.push(Unit { name, first: at, trust, tally: Tally::default() });
                }
                let unit = &mut survey.units[position];
                unit.trust = unit.trust.max(trust);
                unit.tally.add(count);
                survey.shapes[at] = Shape::Amount(number, position);
            }
        }
        survey
    }

    /// The less surely a text is a unit, the more the column must look like measurements: its
    /// amounts have fractions or are many, and are not a few choices that come again and again.
    pub(super) fn infer_numbers(&self, finding: &mut Finding) -> Result<Option<Interpreted>> {
        if !self.could_hold_numbers() {
            return Ok(None);
        }
        let survey = self.survey();
        let mut all = Tally::default();
        self.present().for_each(|(at, _)| all.add(survey.counts[at]));
        let are_choices = all.texts <= MOST_CHOICES && all.cells >= 2 * all.texts;
        let has_fraction = |shape: &Shape| matches!(shape, Shape::Amount(number, _) if number.contains(['.', ',']));
        let have_fractions = !are_choices && survey.shapes.iter().any(has_fraction);
        let are_measured = have_fractions || all.texts > MOST_CHOICES;
        let commonest = survey.commonest(|_| true).map(|unit| unit.first);
        let is_credible = |unit: &Unit| match unit.trust {
            Trust::Sign | Trust::Known => true,
            Trust::Letter => are_measured,
            Trust::Word if Some(unit.first) == commonest => are_measured,
            Trust::Word => have_fractions && survey.units.len() <= MOST_WORDS,
            Trust::Letters => have_fractions && Some(unit.first) == commonest,
            Trust::Label => false,
        };
        let tally = |is_unit: &dyn Fn(&Unit) -> bool| {
            let (mut fitting, mut strays) = (Tally::default(), Tally::default());
            for (at, _) in self.present() {
                match survey.shapes[at] {
                    Shape::Plain(_) => fitting.add(survey.counts[at]),
                    Shape::Amount(_, unit) if is_unit(&survey.units[unit]) => {
                        fitting.add(survey.counts[at]);
                    }
                    _ => strays.add(survey.counts[at]),
                }
            }
            (fitting, strays)
        };
        let credible: Vec<&Unit> = survey.units.iter().filter(|unit| is_credible(unit)).collect();
        let has_strays = tally(&is_credible).1.texts > 0;
        // Choices such as "6 months" and "1 year", or "9 years" and "10+ years", are categories.
        let is_one_scale =
            !are_choices || (!has_strays && credible.len() + survey.plain.texts <= 1);
        let is_unit =
            |unit: &Unit| unit.trust == Trust::Sign || (is_one_scale && is_credible(unit));
        let (fitting, strays) = tally(&is_unit);
        let name = &self.wanted.name;
        if !fitting.outweighs(strays) {
            if let (false, [first, second, ..]) = (has_strays, &credible[..]) {
                let (first, second) = (&first.name, &second.name);
                let message = format!(
                    "column {name:?} is read as categories, since it mixes {first} and {second}"
                );
                let remedy =
                    "if it holds amounts, write them in one unit; if not, declare it `nominal`";
                finding.note = Some(Note { message, remedy });
            }
            return Ok(None);
        }
        let unit = survey.prevailing(is_unit);
        let (column, mut finding) = self.settle_numbers(&survey, unit)?;
        // Nobody takes a column of prices for categories.
        if let Some(Unit { name: unit, .. }) = unit.filter(|unit| unit.trust < Trust::Sign) {
            let message = format!("column {name:?} is read as numbers, in {unit}");
            let remedy = "if it holds categories, declare it `nominal`";
            finding.note = Some(Note { message, remedy });
        }
        Ok(Some((column, finding)))
    }

    pub(super) fn require_numbers(&self) -> Result<Interpreted> {
        let survey = self.survey();
        self.settle_numbers(&survey, survey.prevailing(|unit| unit.trust > Trust::Label))
    }

    fn settle_numbers(&self, survey: &Survey, found: Option<&Unit>) -> Result<Interpreted> {
        let name = &self.wanted.name;
        let is_given = self.wanted.is_new || self.conventions.units.contains_key(name);
        let found = found.filter(|_| !is_given);
        let unit = found.map_or(self.conventions.unit(name), |found| &found.name);
        let is_accepted: Vec<bool> =
            survey.units.iter().map(|other| units::accepts(unit, &other.name)).collect();
        let takes_plain = found.is_none() && units::accepts(unit, "");
        let read = |mark| {
            self.read(mark, |at, _| {
                let value = match &survey.shapes[at] {
                    Shape::Amount(number, unit) if is_accepted[*unit] => read_number(number, mark),
                    Shape::Plain(values) => values[usize::from(mark == Decimal::Comma)]
                        .filter(|&value| takes_plain || !needs_unit(value)),
                    _ => None,
                };
                value.map(|value| self.conventions.unless_missing(value))
            })
        };
        let readings = Reading::best(
            MARKS.into_iter().filter(|&mark| self.may_have(mark)).map(read).collect(),
        );
        let reading = &readings[0];
        if let Some(stray) = reading.unread().next() {
            let wrong_unit = match &survey.shapes[stray] {
                Shape::Amount(_, other) if !is_accepted[*other] => Some(&survey.units[*other]),
                _ => None,
            };
            // Among plain numbers, "12k" is more likely a slip than a unit.
            let least = if unit.is_empty() { Trust::Known } else { Trust::Letters };
            let other = match (wrong_unit, &survey.shapes[stray]) {
                (Some(other), _) if other.trust >= least => &other.name,
                (_, Shape::Plain(_)) if !takes_plain => "",
                _ if is_accountants_negative(&self.distinct[stray]) => {
                    let remedy = format!(
                        "if it is, write it with a minus in front{}",
                        self.or_as_categories()
                    );
                    return Err(self.refuse(stray, "could be a negative number", &remedy));
                }
                _ => return Err(self.refuse_stray(&reading.values, "a number", "")),
            };
            let example = found.map(|found| found.first);
            return Err(self.refuse_unit(stray, other, is_given, example));
        }
        // Without a sign of decimal commas 1.234 has a point, but euros are often grouped so.
        let has_point_by_default = || {
            let has_comma = self.present().any(|(_, text)| text.contains([',', '，']));
            let is_money = units::is_currency(unit);
            self.decimal().is_none()
                && (units::implies_decimal_point(unit) || !(has_comma || is_money))
        };
        if let Some(at) = Reading::first_dispute(&readings).filter(|_| !has_point_by_default()) {
            let remedy = "say which with `decimal` point or `decimal` comma";
            return Err(self.refuse(at, "can be read as two different numbers", remedy));
        }
        let finding = Finding {
            mark: (readings.len() == 1).then_some(reading.spelling),
            unit: found.map(|found| found.name.clone()),
            ..Finding::default()
        };
        Ok((Column::numeric(name, self.cells(reading)), finding))
    }

    /// `example` is a text in the column's unit, if it has one.
    fn refuse_unit(
        &self,
        stray: usize,
        unit: &str,
        is_given: bool,
        example: Option<usize>,
    ) -> Error {
        if is_given && let Err(error) = self.conventions.check_unit(&self.wanted.name, unit) {
            let problem = format!("cannot be used: {}", error.problem);
            return self.refuse(stray, &problem, &error.remedy);
        }
        let this = if unit.is_empty() { "has no unit".into() } else { format!("is in {unit}") };
        let others = example
            .map_or("plain numbers".into(), |at| format!("written like {:?}", self.distinct[at]));
        let remedy = format!("write the whole column in one unit{}", self.or_as_categories());
        self.refuse(stray, &format!("{this}, but other cells are {others}"), &remedy)
    }
}
