//! Which of a file's columns are read, and as what.

use shulin::{Field, Kind, NameIndex};

use super::cells::{Form, Request};
use super::source::Stored;
use super::{Decimal, Declared, TableReader, Targets};
use crate::error::{Error, Result};
use crate::model::Model;

/// A column of the file, and what to make of it.
pub(super) struct Wanted<'m> {
    pub position: usize,
    pub name: String,
    pub declared: Option<Declared>,
    /// The levels of a model's column.
    pub known: Option<&'m [String]>,
    pub stored: Stored,
    /// The mark that its earlier batches had.
    pub decimal: Option<Decimal>,
}

impl<'m> Wanted<'m> {
    fn new(position: usize, name: &str, declared: Option<Declared>) -> Self {
        let name = name.into();
        Self { position, name, declared, known: None, stored: Stored::Untyped, decimal: None }
    }

    pub fn request(&self) -> Request {
        let form = match self.declared {
            None => Form::Any,
            Some(Declared::Numeric) => Form::Numbers,
            Some(Declared::Time) => Form::Times,
            Some(_) => Form::Texts,
        };
        Request { position: self.position, form }
    }

    pub fn all(reader: &TableReader, names: &[String], index: &NameIndex) -> Result<Vec<Self>> {
        let mut wanted: Vec<Self> =
            names.iter().enumerate().map(|(at, name)| Self::new(at, name, None)).collect();
        for (name, declared) in &reader.declared {
            let earlier = wanted[index.require(name)?].declared.replace(declared.clone());
            if earlier.is_some_and(|earlier| earlier != *declared) {
                let error = Error::new("it is declared as two kinds", "declare it once");
                return Err(error.in_column(name));
            }
        }
        for (name, declared) in &reader.defaults {
            wanted[index.require(name)?].declared.get_or_insert_with(|| declared.clone());
        }
        Ok(wanted)
    }

    pub fn by_model(model: &'m Model, targets: Targets, index: &NameIndex) -> Result<Vec<Self>> {
        let (schema, options) = (model.forest.schema(), model.forest.options());
        let is_present = |field: &Field| index.find(&field.name).is_some();
        let with_targets = targets == Targets::Required
            || targets == Targets::IfPresent
                && schema.targets().iter().chain(schema.event()).all(is_present);
        let fields =
            schema.fields().take(if with_targets { usize::MAX } else { schema.features().len() });
        let positions = index.require_all(fields.clone().map(|field| field.name.as_str()))?;
        let of_field = |(position, field): (usize, &'m Field)| {
            let declared = match field.kind {
                Kind::Numeric => Declared::Numeric,
                Kind::Time => Declared::Time,
                Kind::Ordered(_) | Kind::Nominal(_) => Declared::Nominal,
            };
            Self { known: field.kind.levels(), ..Self::new(position, &field.name, Some(declared)) }
        };
        let mut wanted: Vec<Self> = positions.into_iter().zip(fields).map(of_field).collect();
        let roles = [
            (&options.weight, Declared::Numeric),
            (&options.strata, Declared::Nominal),
            (&options.group, Declared::Nominal),
        ];
        for (name, declared) in roles.into_iter().filter(|_| with_targets) {
            if let Some(name) = name
                && let Some(position) = index.find(name)
                && wanted.iter().all(|other| other.position != position)
            {
                wanted.push(Self::new(position, name, Some(declared)));
            }
        }
        Ok(wanted)
    }
}
