//! Which of a file's columns are read, and as what.

use shulin::{Field, Kind, NameIndex};

use super::cells::{Form, Request};
use super::source::{Source, Stored};
use super::{Conventions, Decimal, Declared, TableReader, Targets};
use crate::error::{Error, Result};
use crate::marks;
use crate::model::Model;

const UNNAMED_DASK_INDEX: &str = "__null_dask_index__";

/// What becomes of a file's columns.
pub(super) struct Choice<'m> {
    pub wanted: Vec<Wanted<'m>>,
    /// The positions of those whose text is kept.
    pub kept: Vec<usize>,
    pub ignored: Vec<String>,
    /// Those of the ignored that nobody asked to leave out.
    pub row_labels: Vec<String>,
}

impl<'m> Choice<'m> {
    pub fn new(
        reader: &TableReader,
        model: Option<(&'m Model, Targets)>,
        source: &dyn Source,
    ) -> Result<Self> {
        // A model may have a name with the apostrophe that guarded it, as it may a level.
        let is_field = |name: &str| {
            model.is_some_and(|(model, _)| {
                model.forest.schema().fields().any(|field| field.name == name)
            })
        };
        let as_in_model = |name| match marks::guarded(name) {
            guarded if guarded != name && is_field(&guarded) && !is_field(name) => guarded,
            _ => name.into(),
        };
        let index =
            NameIndex::new(source.names().iter().map(String::as_str).map(as_in_model).collect());
        let mut wanted = match model {
            Some((model, targets)) => Wanted::by_model(model, targets, &index)?,
            None => Wanted::all(reader, source.names(), &index)?,
        };
        // New data is taken to have the mark that training had.
        let is_mark_open = model.is_none() && reader.conventions.decimal.is_none();
        for column in &mut wanted {
            column.stored = source.stored(column.position);
            let is_doubtful = is_mark_open && source.has_doubtful_points(column.position);
            column.decimal = is_doubtful.then_some(Decimal::Either);
        }
        let is_label =
            |column: &Wanted| column.declared.is_none() && source.is_row_label(column.position);
        wanted.retain(|column| !(is_label(column) && column.name == UNNAMED_DASK_INDEX));
        let ignored = wanted.extract_if(.., |column| column.declared == Some(Declared::Ignored));
        let mut ignored: Vec<String> = ignored.map(|column| column.name).collect();
        let kept = match reader.keep_all {
            true => wanted.iter().map(|column| column.position).collect(),
            false => {
                reader.keep.iter().map(|name| index.require(name)).collect::<shulin::Result<_>>()?
            }
        };
        let row_labels: Vec<String> =
            wanted.extract_if(.., |column| is_label(column)).map(|column| column.name).collect();
        ignored.extend_from_slice(&row_labels);
        Ok(Self { wanted, kept, ignored, row_labels })
    }
}

/// A column of the file, and what to make of it.
pub(super) struct Wanted<'m> {
    pub position: usize,
    pub name: String,
    pub declared: Option<Declared>,
    /// The levels of a model's column.
    pub known: Option<&'m [String]>,
    /// Whether it is new data for a model.
    pub is_new: bool,
    pub stored: Stored,
    /// The mark that its earlier batches had, or `Either` if its first cells leave that in doubt.
    pub decimal: Option<Decimal>,
}

impl<'m> Wanted<'m> {
    pub fn new(position: usize, name: &str, declared: Option<Declared>) -> Self {
        let (name, stored) = (name.into(), Stored::Untyped);
        Self { position, name, declared, known: None, is_new: false, stored, decimal: None }
    }

    pub fn of_field(position: usize, field: &'m Field) -> Self {
        let declared = match field.kind {
            Kind::Numeric => Declared::Numeric,
            Kind::Time => Declared::Time,
            Kind::Ordered(_) | Kind::Nominal(_) => Declared::Nominal,
        };
        let column = Self::new(position, &field.name, Some(declared));
        Self { known: field.kind.levels(), is_new: true, ..column }
    }

    /// The levels that the user or the model has named.
    pub fn listed_levels(&self) -> Option<&[String]> {
        if let Some(Declared::Ordered(order)) = &self.declared { Some(order) } else { self.known }
    }

    pub fn request(&self, conventions: &Conventions) -> Request {
        let form = match self.declared {
            _ if self.decimal == Some(Decimal::Either) => Form::Texts,
            None => Form::Any,
            Some(Declared::Numeric) => Form::Numbers,
            Some(Declared::Time) => Form::Times,
            Some(_) => Form::Texts,
        };
        let is_literal = !conventions.real_texts.contains(&self.name)
            && self.listed_levels().into_iter().flatten().any(|level| marks::looks_marked(level));
        Request { position: self.position, form, is_literal }
    }

    fn all(reader: &TableReader, names: &[String], index: &NameIndex) -> Result<Vec<Self>> {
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

    fn by_model(model: &'m Model, targets: Targets, index: &NameIndex) -> Result<Vec<Self>> {
        let (schema, options) = (model.forest.schema(), model.forest.options());
        let is_present = |field: &Field| index.find(&field.name).is_some();
        let with_targets = targets == Targets::Required
            || targets == Targets::IfPresent
                && schema.targets().iter().chain(schema.event()).all(is_present);
        let fields =
            schema.fields().take(if with_targets { usize::MAX } else { schema.features().len() });
        let positions = index.require_all(fields.clone().map(|field| field.name.as_str()))?;
        let of_field = |(position, field)| Self::of_field(position, field);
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
                wanted.push(Self { is_new: true, ..Self::new(position, name, Some(declared)) });
            }
        }
        Ok(wanted)
    }
}
