//! What a model remembers of its training table's columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::column::Kind;
use super::events::EventCodes;
use super::table::NameIndex;
use crate::error::{Error, Result};
use crate::vector::first_largest;

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// One of several classes, with probabilities.
    Classification,
    /// A number.
    Regression,
    /// The time until an event, which some rows are not followed long enough to show.
    Survival,
}

/// The name and meaning of a feature or target.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The column's name.
    pub name: String,
    /// What its values mean. A target's levels are its classes.
    pub kind: Kind,
}

impl Field {
    /// How many values a prediction of this target has: one per class, or one number.
    pub(crate) fn width(&self) -> usize {
        self.kind.levels().map_or(1, <[String]>::len)
    }
}

/// The features and targets of a model. New data is always read through it.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    features: Vec<Field>,
    targets: Vec<Field>,
    event: Option<Field>,
    event_codes: Option<EventCodes>,
    named: bool,
    /// Worked out once, since predicting one row should not visit every feature.
    pub(crate) is_all_numeric: bool,
    pub(crate) has_nominal: bool,
}

impl Schema {
    /// Checks and builds a schema. `named` is false if the features came from a bare matrix.
    pub fn new(features: Vec<Field>, targets: Vec<Field>, named: bool) -> Result<Self> {
        let has_classes = |target: &Field| target.kind.levels().is_some();
        let uniform = targets.iter().all(|target| has_classes(target) == has_classes(&targets[0]));
        if features.is_empty()
            || targets.is_empty()
            || !uniform
            || targets.iter().any(|target| target.width() == 0)
        {
            return Err(Error::model(
                "a model needs features, and targets that are all classes or all numbers",
            ));
        }
        let names: Vec<&str> =
            features.iter().chain(&targets).map(|field| field.name.as_str()).collect();
        NameIndex::check_distinct(&names)?;
        let is_all_numeric = features.iter().all(|field| field.kind == Kind::Numeric);
        let has_nominal = features.iter().any(|field| matches!(field.kind, Kind::Nominal(_)));
        Ok(Self {
            features,
            targets,
            event: None,
            event_codes: None,
            named,
            is_all_numeric,
            has_nominal,
        })
    }

    /// Makes it a schema for survival, whose one target is the time.
    pub fn with_event(self, event: Field, event_codes: Option<EventCodes>) -> Result<Self> {
        if !matches!(&self.targets[..], [Field { kind: Kind::Numeric, .. }]) {
            return Err(Error::model("survival needs one numeric time"));
        }
        let names: Vec<&str> = self.fields().chain([&event]).map(|field| &*field.name).collect();
        NameIndex::check_distinct(&names)?;
        Ok(Self { event: Some(event), event_codes, ..self })
    }

    /// For survival, the column that says whether a time ended in the event.
    pub fn event(&self) -> Option<&Field> {
        self.event.as_ref()
    }

    /// How that column is written, unless it is 1 and 0, or true and false.
    pub fn event_codes(&self) -> Option<&EventCodes> {
        self.event_codes.as_ref()
    }

    /// The features, then the targets, then any event.
    pub fn fields(&self) -> impl Iterator<Item = &Field> + Clone {
        self.features.iter().chain(&self.targets).chain(&self.event)
    }

    /// The features, in the order that splits number them.
    pub fn features(&self) -> &[Field] {
        &self.features
    }

    pub(crate) fn feature_index(&self) -> super::NameIndex<'_> {
        super::NameIndex::new(
            self.features().iter().map(|field| field.name.as_str().into()).collect(),
        )
    }

    /// The targets; usually one.
    pub fn targets(&self) -> &[Field] {
        &self.targets
    }

    /// Whether the features' names came with the data, and were not made up as `x0`, `x1`, ….
    pub fn is_named(&self) -> bool {
        self.named
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        if self.targets[0].kind.levels().is_some() {
            Task::Classification
        } else if self.event.is_some() {
            Task::Survival
        } else {
            Task::Regression
        }
    }

    /// How many values a prediction has: all targets' classes side by side, or a number each.
    /// For survival it is one risk.
    pub fn width(&self) -> usize {
        self.targets.iter().map(Field::width).sum()
    }

    /// A name for each value of a prediction: `prediction`, `p_<class>` or `risk`. With several
    /// targets they are `prediction_<target>` and `p_<target>_<class>`.
    pub fn value_names(&self) -> Vec<String> {
        let names = |target: &Field| {
            let which =
                if self.targets.len() > 1 { format!("_{}", target.name) } else { String::new() };
            match target.kind.levels() {
                Some(classes) => classes.iter().map(|class| format!("p{which}_{class}")).collect(),
                None if self.event().is_some() => vec!["risk".into()],
                None => vec![format!("prediction{which}")],
            }
        };
        self.targets.iter().flat_map(names).collect()
    }

    /// For each target, the position of the most probable class of a prediction; the first, if
    /// several tie. `None` for numbers, and for a prediction that is NaN.
    pub fn most_probable<'s>(
        &'s self,
        values: &'s [f64],
    ) -> impl Iterator<Item = Option<usize>> + 's {
        let has_classes = self.task() == Task::Classification && !values[0].is_nan();
        self.spans().map(move |span| has_classes.then(|| first_largest(&values[span])))
    }

    /// Where each target's values lie within a prediction.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.targets.iter().scan(0, |end, target| {
            *end += target.width();
            Some(*end - target.width()..*end)
        })
    }
}
