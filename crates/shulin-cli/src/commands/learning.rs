//! What `train` and `tree` share: from flags to a table, and from that to a saved model.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use shulin::{
    Algorithm, Forest, ForestBuilder, NameIndex, Options, Target, Task, WarningKind, count_of,
    find_identifiers,
};
use shulin_io::{Declared, Model, TableFile, TableReader};
use shulin_report::summary::{self, Columns};
use shulin_report::text::printable;

use crate::args::Learning;
use crate::failure::{Failure, Outcome};
use crate::output::Files;
use crate::session::Session;

pub struct Lesson<'s> {
    session: &'s Session,
    started: Instant,
    pub target: Target,
    output: Option<PathBuf>,
    pub options: Options,
    pub reader: TableReader,
    pub file: TableFile,
}

impl Learning {
    pub fn files(&self) -> Files<'_> {
        Files::default().reading([&self.data]).reading(self.columns.schema()).saving(&self.output)
    }
}

impl<'s> Lesson<'s> {
    /// Adds the flags to `options`, checks them for each of the algorithms, and reads the data.
    pub fn read(
        learning: Learning,
        mut options: Options,
        algorithms: &[Algorithm],
        session: &'s Session,
    ) -> Outcome<Self> {
        let Learning {
            data,
            target: mut targets,
            time,
            event,
            event_value,
            censored,
            output,
            growing,
            pruning,
            columns,
            reading,
        } = learning;
        let started = Instant::now();
        let mut given = Vec::new();
        growing.apply(&mut options, &mut given);
        pruning.apply(&mut options, &mut given);
        options.event_value = event_value;
        options.censored = censored;
        let target = time
            .as_ref()
            .zip(event.as_ref())
            .map_or(Target::columns(&targets), |(time, event)| Target::survival(time, event));
        check_options(&options, algorithms, &given)?;
        session.runtime.instruction_set()?;
        let mut reader = reading.into_reader(&session.runtime);
        reader.defaults = kinds_by_role(&options, &targets);
        reader.defaults.extend(time.clone().map(|time| (time, Declared::Numeric)));
        targets.extend(time.into_iter().chain(event));
        let roles =
            targets.iter().chain(&options.weight).chain(&options.group).chain(&options.strata);
        let roles = NameIndex::new(roles.map(Into::into).collect());
        // A column that has another role is read, though it is no feature.
        let (with_role, unread): (Vec<_>, Vec<_>) =
            columns.declare(&mut reader)?.into_iter().partition(|name| roles.find(name).is_some());
        options.ignore = with_role;
        reader.declared.retain(|(name, _)| !unread.contains(name));
        reader.declared.extend(unread.into_iter().map(|name| (name, Declared::Ignored)));
        let file = reader.read(&data)?;
        file.check_targets(&targets)?;
        session.tell_of(&file);
        let declared = reader.declared.iter().chain(&reader.defaults).map(|(name, _)| name);
        leave_out_identifiers(&file, declared.chain(&targets), &mut options, session);
        Ok(Self { session, started, target, output, options, reader, file })
    }

    /// Runs engine work on the table, and blames its errors on the file.
    pub fn run<R>(
        &self,
        activity: &'static str,
        work: impl FnOnce() -> shulin::Result<R>,
    ) -> Outcome<R> {
        self.session.watch(activity, work).map_err(|error| Failure::about(&self.file, error))
    }

    pub fn fit(&self, options: Options) -> Outcome<Model> {
        let builder = self.builder(options);
        Ok(self.adopt(
            self.run("growing trees", || builder.fit(&self.file.table, self.target.clone()))?,
        ))
    }

    pub fn builder(&self, options: Options) -> ForestBuilder {
        ForestBuilder::from(options).runtime(self.session.runtime.clone())
    }

    /// Tells of the forest's warnings, and joins it to how the file was written.
    pub fn adopt(&self, forest: Forest) -> Model {
        // A column that is still in use was declared on purpose.
        let is_news = |kind| !matches!(kind, WarningKind::Identifier | WarningKind::NearlyNumeric);
        self.session.warn_of(forest.warnings().iter().filter(|warning| is_news(warning.kind)));
        Model {
            conventions: self.file.conventions.clone(),
            ..forest.with_runtime(self.session.runtime.clone()).into()
        }
    }

    pub fn warn_of_leaks(&self, forest: &Forest) -> Outcome {
        self.session.warn_of(&self.run("reading rows", || forest.warn_of_leaks(&self.file.table))?);
        Ok(())
    }

    pub fn save(&self, model: &Model) -> Outcome {
        self.output
            .as_ref()
            .map_or(Ok(()), |path| self.session.write(Some(path), &model.to_bytes()?))
    }

    /// The sections that open the output.
    pub fn opening(&self, forest: &Forest) -> Vec<String> {
        let TableFile { table, ignored, .. } = &self.file;
        let (rows, columns) =
            (count_of(table.rows(), "row"), count_of(table.width() + ignored.len(), "column"));
        let source = printable(&self.file.path().to_string_lossy());
        vec![format!("Read {rows} and {columns} from {source}"), self.columns(forest).text()]
    }

    fn columns<'c>(&'c self, forest: &'c Forest) -> Columns<'c> {
        Columns::of_table(forest, &self.file.table, &self.file.ignored)
    }

    pub fn closing(&self, can_be_saved: bool) -> String {
        let took = format!("Took {:.2} s.", self.started.elapsed().as_secs_f64());
        match &self.output {
            Some(path) => {
                format!("{took} Saved the model to {}", printable(&path.to_string_lossy()))
            }
            None if can_be_saved => format!("{took} To keep the model, add -o FILE."),
            None => took,
        }
    }

    pub fn json(&self, forest: &Forest) -> Value {
        let mut result = summary::forest_json(forest, &self.columns(forest));
        result["model"] = json!(self.output.as_ref().map(|path| path.to_string_lossy()));
        result["seconds"] = self.started.elapsed().as_secs_f64().into();
        result
    }
}

/// Each option that was given must be read by at least one of the algorithms.
fn check_options(
    options: &Options,
    algorithms: &[Algorithm],
    given: &[&str],
) -> shulin::Result<()> {
    let for_algorithm = |&algorithm| {
        let mut options = options.clone();
        options.algorithm = algorithm;
        options
    };
    let each: Vec<Options> = algorithms.iter().map(for_algorithm).collect();
    for name in given {
        each.iter().map(|options| options.check_applies(name)).reduce(Result::or).transpose()?;
    }
    each.into_iter().try_for_each(|mut options| {
        options.keep_only_what_applies();
        options.check()
    })
}

/// How a column's role settles its kind, unless it is declared.
fn kinds_by_role(options: &Options, targets: &[String]) -> Vec<(String, Declared)> {
    let numeric_targets =
        targets.iter().filter(|_| options.implied_task() == Some(Task::Regression));
    let numeric =
        numeric_targets.chain(&options.weight).map(|name| (name.clone(), Declared::Numeric));
    let group = options.group.iter().filter(|name| !targets.contains(name));
    numeric.chain(group.map(|name| (name.clone(), Declared::Nominal))).collect()
}

fn leave_out_identifiers<'n>(
    file: &TableFile,
    wanted: impl Iterator<Item = &'n String>,
    options: &mut Options,
    session: &Session,
) {
    let names = NameIndex::new(file.table.names());
    let roles = options.ignore.iter().chain(&options.weight).chain(&options.group);
    let spoken_for: HashSet<_> =
        wanted.map(|name| names.find(name)).chain(roles.map(|name| names.find(name))).collect();
    for identifier in find_identifiers(&file.table) {
        if !spoken_for.contains(&names.find(&identifier.name)) {
            let message = format!(
                "left out column {:?}, which looks like a row identifier: {}",
                identifier.name, identifier.reason
            );
            session.warn(&message, "to use it, declare it with `numeric` or `nominal`");
            options.ignore.push(identifier.name);
        }
    }
}
