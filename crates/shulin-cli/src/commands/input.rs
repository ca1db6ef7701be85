//! A saved model, and a file read for it.

use std::path::Path;

use shulin::{Forest, Scope, Table};
use shulin_io::{Model, TableFile, TableReader, Targets};

use crate::args::ModelInput;
use crate::failure::{Failure, Outcome};
use crate::output::Files;
use crate::session::Session;

pub struct Input<'s> {
    session: &'s Session,
    reader: TableReader,
    pub model: Model,
    pub file: TableFile,
    pub scope: Scope,
}

impl ModelInput {
    pub fn files(&self) -> Files<'_> {
        Files::default().reading([&self.model, &self.data])
    }

    /// Reads the features, the columns to `keep`, and the targets if they are needed.
    pub fn read(
        self,
        keep: Vec<String>,
        targets: Targets,
        session: &Session,
    ) -> Outcome<Input<'_>> {
        let model = session.load(&self.model)?;
        if self.oob || targets == Targets::Required {
            model.forest.check_supervised()?;
        }
        let mut reader = self.reading.into_reader(&session.runtime);
        reader.keep = keep;
        let file = reader.read_for(
            &self.data,
            &model,
            if self.oob { Targets::Required } else { targets },
        )?;
        session.tell_of(&file);
        Ok(Input {
            session,
            reader,
            model,
            file,
            scope: if self.oob { Scope::OutOfBag } else { Scope::AllTrees },
        })
    }
}

impl Input<'_> {
    /// Runs engine work on the table, and blames its errors on the file.
    pub fn run<R>(
        &self,
        activity: &'static str,
        work: impl FnOnce(&Forest, &Table) -> shulin::Result<R>,
    ) -> Outcome<R> {
        let result = self.session.watch(activity, || work(&self.model.forest, &self.file.table));
        result.map_err(|error| Failure::about(&self.file, error))
    }

    /// Reads the features of another file in the same way.
    pub fn read_other(&self, path: &Path) -> Outcome<TableFile> {
        let file = self.reader.read_for(path, &self.model, Targets::Unread)?;
        self.session.tell_of(&file);
        Ok(file)
    }

    pub fn warn_of_training_rows(self) -> Outcome<Self> {
        if self.scope == Scope::AllTrees {
            self.session.warn_of(&self.run("reading rows", Forest::warn_of_training_rows)?);
        }
        Ok(self)
    }
}
