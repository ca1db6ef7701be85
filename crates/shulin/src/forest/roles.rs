//! Decides which columns are features and which are targets, and what is to be predicted.

use crate::data::{
    BoundColumn, EventColumn, Field, Kind, NameIndex, Schema, Table, Task, doubts_about_levels,
    find_identifiers,
};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::memory::Memory;
use crate::options::Options;
use crate::tree::Node;

const MOST_ROWS: usize = 1 << 29;
const MOST_LEVELS: usize = 1_000_000;
const MOST_CLASSES: usize = 10_000;
/// A target of this few different whole numbers is taken for class codes.
const MOST_CODES: usize = 10;
/// Up to this many, it is taken for numbers, with a warning.
const MOST_DOUBTFUL_CODES: usize = 30;

/// The column or columns to predict.
#[derive(Clone, Debug)]
pub struct Target {
    columns: Vec<String>,
    event: Option<String>,
}

impl Target {
    /// One column: classes if it holds text, and usually numbers otherwise (see [`Options::task`]).
    pub fn column(name: impl Into<String>) -> Self {
        Self::columns([name])
    }

    /// Several columns, all of classes or all of numbers, predicted by the same trees.
    pub fn columns<T: Into<String>>(names: impl IntoIterator<Item = T>) -> Self {
        Self { columns: names.into_iter().map(Into::into).collect(), event: None }
    }

    /// A time, and a column that is 1 or true where it ended in the event, and 0 or false where the
    /// row was censored. For other codes see [`Options::event_value`].
    pub fn survival(time: impl Into<String>, event: impl Into<String>) -> Self {
        Self { event: Some(event.into()), ..Self::column(time) }
    }
}

pub(super) struct Roles {
    pub schema: Schema,
    /// Where each feature is in the table.
    pub positions: Vec<usize>,
    pub warnings: Vec<Warning>,
}

impl Roles {
    pub fn assign(table: &Table, target: &Target, options: &Options) -> Result<Self> {
        table.claim_views()?;
        // The schema's names and the codes' records; the sort that finds the classes.
        Memory::Table.claim([320 * table.width() + 40 * table.rows()])?;
        let names = NameIndex::new(table.names());
        let targets: Vec<usize> =
            target.columns.iter().map(|name| names.require(name)).collect::<Result<_>>()?;
        let event = target.event.as_ref().map(|name| names.require(name)).transpose()?;
        let mut is_feature = vec![true; table.width()];
        targets.iter().chain(&event).for_each(|&target| is_feature[target] = false);
        for name in options.weight.iter().chain(&options.group).chain(&options.ignore) {
            is_feature[names.require(name)?] = false;
        }
        let positions: Vec<usize> =
            (0..table.width()).filter(|&column| is_feature[column]).collect();
        let refusal = match (table.rows(), positions.len()) {
            _ if targets.is_empty() => Some(("no target was named", "name the column to predict")),
            _ if event == Some(targets[0]) => {
                Some(("the time and the event are one column", "name two"))
            }
            (0, _) => Some(("the table has no rows", "add rows below the column names")),
            (_, 0) => Some((
                "no column is left to learn from",
                "add a feature, or take one out of `ignore`",
            )),
            (MOST_ROWS.., _) => {
                Some(("the table has more than 536,870,911 rows", "train on a sample of them"))
            }
            (_, Node::MOST_FEATURES..) => {
                Some(("the table has more than 134,217,727 features", "leave some out"))
            }
            _ => None,
        };
        if let Some((problem, remedy)) = refusal {
            return Err(Error::data(problem, remedy));
        }

        let levels = |column: usize| table.kind(column).levels().map_or(0, <[String]>::len);
        if let Some(&column) = positions.iter().find(|&&column| levels(column) > MOST_LEVELS) {
            let problem = format!("it has {} levels, and the limit is 1,000,000", levels(column));
            let remedy = "merge rare levels, or leave it out with `ignore`";
            return Err(Error::data(problem, remedy).in_column(&table.name(column)));
        }

        let mut warnings = Vec::new();
        let task = match (event, options.task, options.implied_task()) {
            (Some(_), None | Some(Task::Survival), _) => Task::Survival,
            (Some(_), ..) | (None, _, Some(Task::Survival)) => {
                let problem = "survival, and only survival, takes a time and an event";
                return Err(Error::option("task", problem, "name both, or one target"));
            }
            (None, None, Some(Task::Classification))
                if targets.iter().any(|&target| has_fractions(table, target)) =>
            {
                let problem = "an option is only for classes, but the target has fractions";
                let remedy = "remove `class_weight`, `vote` or `criterion`; or if each value is a class, set `task` to classification";
                return Err(Error::option("task", problem, remedy));
            }
            (None, _, implied) => {
                implied.unwrap_or_else(|| guess_task(table, &targets, &mut warnings))
            }
        };
        options.check_task(task)?;
        let identifiers = find_identifiers(table).into_iter();
        let used = identifiers.filter(|identifier| {
            names.find(&identifier.name).is_some_and(|column| is_feature[column])
        });
        warnings.extend(used.map(|identifier| identifier.used()));
        let feature = |&column: &usize| Field {
            name: table.name(column).into_owned(),
            kind: table.kind(column).clone(),
        };
        let targets = targets
            .iter()
            .map(|&column| target_field(table, column, task))
            .collect::<Result<_>>()?;
        let mut schema =
            Schema::new(positions.iter().map(feature).collect(), targets, !table.is_positional())?;
        if let Some(event) = &event {
            let codes = EventColumn::new(table, *event)?
                .codes(options.event_value.as_deref(), &options.censored)?;
            schema = schema.with_event(feature(event), codes)?;
        }
        warnings.extend(doubts_about_levels(&schema));
        Ok(Self { schema, positions, warnings })
    }
}

fn guess_task(table: &Table, targets: &[usize], warnings: &mut Vec<Warning>) -> Task {
    let &[target] = targets else {
        let has_levels = targets.iter().any(|&target| table.kind(target).levels().is_some());
        return if has_levels { Task::Classification } else { Task::Regression };
    };
    if table.kind(target).levels().is_some() {
        return Task::Classification;
    }
    let values = distinct_values(table, target);
    let are_codes = values.iter().all(|value| value.fract() == 0.0)
        && (values.len() == 2 || table.rows() >= 5 * values.len());
    let mut warn = |taken_for, remedy| {
        let message = format!(
            "the target {:?} has {} different whole numbers, and is taken for {taken_for}",
            table.name(target),
            values.len()
        );
        warnings.push(Warning::new(WarningKind::TaskGuessed, message, remedy));
    };
    match values.len() {
        _ if values == [0.0, 1.0] => return Task::Classification,
        1..=MOST_CODES if are_codes => {
            warn("classes", "if they are amounts, set `task` to regression");
            return Task::Classification;
        }
        1..=MOST_DOUBTFUL_CODES if are_codes => {
            warn("amounts", "if they are classes, set `task` to classification")
        }
        _ => {}
    }
    Task::Regression
}

fn has_fractions(table: &Table, column: usize) -> bool {
    (0..table.rows()).any(|row| table.value(row, column).fract().abs() > 0.0)
}

fn distinct_values(table: &Table, column: usize) -> Vec<f64> {
    let mut values = BoundColumn::of(table, column).to_vec(table.rows());
    values.retain(|value| !value.is_nan());
    values.iter_mut().for_each(|value| *value += 0.0);
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

fn target_field(table: &Table, column: usize, task: Task) -> Result<Field> {
    let name = table.name(column).into_owned();
    let refuse = |problem: String, remedy| Err(Error::data(problem, remedy).in_column(&name));
    let kind = match (task, table.kind(column)) {
        (_, Kind::Time) => {
            return refuse(
                "a date cannot be the target".into(),
                "predict a number, such as days since a start",
            );
        }
        (Task::Regression | Task::Survival, Kind::Numeric) => Kind::Numeric,
        (Task::Survival, _) => {
            return refuse(
                "a time must be a number".into(),
                "give it as days, or another unit, since the start",
            );
        }
        (Task::Regression, _) => {
            return refuse(
                "regression needs numbers, but the target holds categories".into(),
                "set `task` to classification, with a `criterion` for classes",
            );
        }
        (Task::Classification, Kind::Numeric) => {
            Kind::Nominal(distinct_values(table, column).iter().map(f64::to_string).collect())
        }
        (Task::Classification, kind) => kind.clone(),
    };
    match kind.levels().map(<[String]>::len) {
        Some(0) => refuse("the target is missing in every row".into(), "choose another target"),
        Some(classes) if classes > MOST_CLASSES => refuse(
            format!("the target has {classes} classes, and the limit is {MOST_CLASSES}"),
            "merge rare classes, or if they are numbers set `task` to regression",
        ),
        _ => Ok(Field { name, kind }),
    }
}
