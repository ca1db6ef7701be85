//! A folder of parts as one table, as Spark, Dask, pandas and Polars write them.

use std::path::{Component, Path, PathBuf};

use arrow_schema::DataType;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use shulin::{Workers, quote_some};
use walkdir::{DirEntry, WalkDir};

use super::cells::{Part, Request};
use super::source::{Input, Place, Quoted, Rows, Source, Stored, column_names};
use super::{Conventions, Layout, Note};
use crate::error::{Error, Result};

/// What Hive and its followers name a folder for a missing value.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";
const SAME_SCHEMA: &str = "write the parts with one schema, or move this file out of the folder";

/// The parts in natural order, so that `part.2` comes before `part.10`.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    if ["_delta_log", ".hoodie", "metadata/version-hint.text"]
        .iter()
        .any(|log| folder.join(log).exists())
    {
        let problem =
            "this is a versioned table, whose files may hold rows that were deleted since";
        return Err(Error::new(problem, "export it as plain Parquet"));
    }
    // Writers keep their records in files such as _SUCCESS, _metadata and .part-0.crc.
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || (name.starts_with('_') && !name.contains('=')))
    };
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let walk = WalkDir::new(folder).follow_links(true);
    let walk = walk.sort_by(move |a, b| natord::compare(&name(a), &name(b)));
    let mut parts = Vec::new();
    for entry in walk.into_iter().filter_entry(is_data) {
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
        let (metadata, path) = found.map_err(|cause| Error::reading(cause.into()))?;
        // Spark writes a part without rows as a file without bytes.
        parts.extend((metadata.is_file() && metadata.len() > 0).then_some(path));
    }
    match parts.is_empty() {
        true => {
            Err(Error::new("this folder has no files to read", "name a file, or a folder of parts"))
        }
        false => Ok(parts),
    }
}

/// One part, opened.
struct Member {
    source: Box<dyn Source>,
    /// The names and values of the `key=value` folders above it, unless it has those columns too.
    keys: Vec<(String, String)>,
    /// Its columns and then its keys, by name.
    positions: FxHashMap<String, usize>,
}

impl Member {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.source.names().iter().chain(self.keys.iter().map(|(name, _)| name))
    }

    /// `None` for a key.
    fn column(&self, name: &str) -> Option<usize> {
        Some(self.positions[name]).filter(|&position| position < self.source.names().len())
    }

    fn stored(&self, name: &str) -> Stored {
        self.column(name).map_or(Stored::Untyped, |position| self.source.stored(position))
    }

    fn exact_type(&self, name: &str) -> Option<DataType> {
        self.source.exact_type(self.column(name)?)
    }
}

/// How each part is opened.
struct Opener {
    place: Place,
    layout: Layout,
    conventions: Conventions,
    batch_bytes: usize,
}

impl Opener {
    fn open(&self, part: usize, batch_bytes: usize) -> Result<(Member, Place)> {
        let path = &self.place.parts[part];
        let mut input = Input::new(path, false)?;
        let source = input.open(&self.layout, &self.conventions, batch_bytes);
        let source = source.map_err(|error| input.place.blame(error))?;
        let key = |folder: Component| {
            let (name, value) = folder.as_os_str().to_str()?.split_once('=')?;
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let value = if value == MISSING_KEY { String::new() } else { decoded(value) };
            Some((decoded(name), value)).filter(|(name, _)| !source.names().contains(name))
        };
        let folders = path.parent().and_then(|parent| parent.strip_prefix(&self.place.path).ok());
        let keys = folders.into_iter().flat_map(Path::components).filter_map(key).collect();
        let mut member = Member { source, keys, positions: FxHashMap::default() };
        member.positions = member.names().cloned().zip(0..).collect();
        Ok((member, input.place))
    }

    /// Opens a later part, which must have the first one's columns.
    fn open_like(
        &self,
        part: usize,
        names: &[String],
        batch_bytes: usize,
    ) -> Result<(Member, Place)> {
        let (member, place) = self.open(part, batch_bytes)?;
        let lacking = quote_some(
            names.iter().filter(|name| !member.positions.contains_key(*name)).map(String::as_str),
        );
        let first = self.place.parts[0].display();
        let problem = match member.positions.len() {
            _ if !lacking.is_empty() => format!("this part lacks columns of {first}: {lacking}"),
            width if width > names.len() => {
                let extra = member.names().filter(|name| !names.contains(name)).map(String::as_str);
                format!("this part has columns that {first} lacks: {}", quote_some(extra))
            }
            _ => return Ok((member, place)),
        };
        Err(place.blame(Error::new(problem, SAME_SCHEMA)))
    }
}

pub(super) struct Folder {
    opener: Opener,
    names: Vec<String>,
    stored: Vec<Stored>,
    /// Each column's exact type, where all parts share one.
    exact_types: Vec<Option<DataType>>,
    part: usize,
    member: Member,
    /// The levels of ordered categories, as the first part gave them.
    orders: FxHashMap<usize, Vec<String>>,
}

impl Folder {
    /// Looks at every part first, so that no rows are handed over from parts that disagree.
    pub fn open(
        place: &mut Place,
        layout: &Layout,
        conventions: &Conventions,
        batch_bytes: usize,
    ) -> Result<Box<dyn Source>> {
        let (layout, conventions) = (layout.clone(), conventions.clone());
        let opener = Opener { place: place.clone(), layout, conventions, batch_bytes };
        let (member, first) = opener.open(0, batch_bytes)?;
        place.has_lines = first.has_lines;
        let names: Vec<String> = member.names().cloned().collect();
        column_names(names.iter().map(String::as_str))?;
        let mut stored: Vec<Stored> = names.iter().map(|name| member.stored(name)).collect();
        let mut exact_types: Vec<_> = names.iter().map(|name| member.exact_type(name)).collect();
        for part in 1..place.parts.len() {
            let (other, place) = opener.open_like(part, &names, 1)?;
            for ((name, stored), exact_type) in names.iter().zip(&mut stored).zip(&mut exact_types)
            {
                exact_type.take_if(|exact| other.exact_type(name).as_ref() != Some(exact));
                *stored = stored.joined(other.stored(name)).ok_or_else(|| {
                    let error =
                        Error::new("it has another type than in earlier parts", SAME_SCHEMA);
                    place.blame(error.in_column(name))
                })?;
            }
        }
        Ok(Box::new(Self {
            opener,
            names,
            stored,
            exact_types,
            part: 0,
            member,
            orders: FxHashMap::default(),
        }))
    }

    fn path(&self) -> &Path {
        &self.opener.place.parts[self.part]
    }

    fn column(&self, position: usize) -> Option<usize> {
        self.member.column(&self.names[position])
    }
}

impl Source for Folder {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn useful_threads(&self) -> usize {
        self.member.source.useful_threads()
    }

    fn read(
        &mut self,
        requests: &[Request],
        conventions: &Conventions,
        workers: &Workers,
    ) -> Result<(Vec<Vec<Part>>, Rows)> {
        let in_part = |request: &Request| {
            Some(Request { position: self.column(request.position)?, ..*request })
        };
        let inner: Vec<Request> = requests.iter().filter_map(in_part).collect();
        let read = self.member.source.read(&inner, conventions, workers);
        let (columns, mut part_rows) = read.map_err(|error| error.in_file(self.path()))?;
        let quoted = std::mem::take(&mut part_rows.quoted);
        let (mut columns, mut parts, mut rows) = (columns.into_iter(), Vec::new(), Rows::default());
        rows.append(part_rows, Place::first_line_of(self.part));
        for request in requests {
            let (name, source) = (&self.names[request.position], &self.member.source);
            let Some(position) = self.member.column(name) else {
                let (_, value) =
                    &self.member.keys[self.member.positions[name] - source.names().len()];
                let mut part = Part::new(request);
                rows.lines.iter().for_each(|_| part.push(value, conventions));
                parts.push(vec![part]);
                continue;
            };
            if let Some(order) = source.order(position)
                && self.orders.entry(request.position).or_insert_with(|| order.to_vec()) != order
            {
                let problem = "its levels have another order than in earlier parts";
                let error = Error::new(problem, "declare it `ordered` or `nominal`");
                return Err(error.in_column(name).in_file(self.path()));
            }
            let marked = quoted.range((position, Quoted::Marker)..=(position, Quoted::Code));
            rows.quoted.extend(marked.map(|&(_, what)| (request.position, what)));
            parts.extend(columns.next());
        }
        Ok((parts, rows))
    }

    fn is_at_last_batch(&self) -> bool {
        self.part + 1 == self.opener.place.parts.len() && self.member.source.is_at_last_batch()
    }

    fn may_have_margins(&self) -> bool {
        self.member.source.may_have_margins()
    }

    fn advance(&mut self) -> Result<()> {
        if !self.member.source.is_at_last_batch() {
            return self.member.source.advance().map_err(|error| error.in_file(self.path()));
        }
        self.part += 1;
        self.member = self.opener.open_like(self.part, &self.names, self.opener.batch_bytes)?.0;
        Ok(())
    }

    fn notes(&self) -> Vec<Note> {
        self.member.source.notes()
    }

    fn stored(&self, position: usize) -> Stored {
        self.stored[position]
    }

    fn has_doubtful_points(&self, position: usize) -> bool {
        self.column(position)
            .is_some_and(|position| self.member.source.has_doubtful_points(position))
    }

    fn is_row_label(&self, position: usize) -> bool {
        self.column(position).is_some_and(|position| self.member.source.is_row_label(position))
    }

    fn exact_type(&self, position: usize) -> Option<DataType> {
        self.exact_types[position].clone()
    }
}
