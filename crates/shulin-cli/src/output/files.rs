//! The check of a command's outputs, which comes before any work.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use same_file::Handle;
use shulin_io::{AtomicFile, Error};
use shulin_report::Picture;

use super::{
    binary_on_terminal, draft, is_standard_output, is_svg_by_default, shared_standard_output,
    table_format,
};
use crate::failure::{Failure, Outcome};

static TABLES_ARE_JSON: AtomicBool = AtomicBool::new(false);

/// Tells every later check whether `--json` was given, which holds for the whole process.
pub fn expect_json(is_json: bool) {
    TABLES_ARE_JSON.store(is_json, Ordering::Relaxed);
}

/// What an output holds.
#[derive(Clone, Copy)]
enum Content {
    Table,
    Model,
    Text,
    Picture,
    Page,
}

impl Content {
    /// Refuses a name that asks for a format which this cannot have, and returns whether the output
    /// is binary.
    fn check_format(self, path: &Path) -> Outcome<bool> {
        let is_html = |ending: &OsStr| {
            ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm")
        };
        match self {
            Self::Table => {
                table_format(Some(path), TABLES_ARE_JSON.load(Ordering::Relaxed)).map(|_| false)
            }
            Self::Model => Ok(true),
            Self::Picture if !is_svg_by_default(path) => {
                Picture::is_png(path).map_err(|error| Failure::of_picture(error, path))
            }
            Self::Page if !path.extension().is_none_or(is_html) => {
                let remedy = "end its name with .html; a browser can print that as PDF";
                Err(Failure::Usage(Error::new("a report is written as HTML", remedy).in_file(path)))
            }
            Self::Picture | Self::Page | Self::Text => Ok(false),
        }
    }
}

/// The files that a command reads and writes.
#[derive(Default)]
pub struct Files<'p> {
    inputs: Vec<&'p Path>,
    outputs: Vec<(&'p Path, Content)>,
}

impl<'p> Files<'p> {
    pub fn reading<P: AsRef<Path> + ?Sized + 'p>(
        mut self,
        paths: impl IntoIterator<Item = &'p P>,
    ) -> Self {
        self.inputs.extend(paths.into_iter().map(AsRef::as_ref));
        self
    }

    fn with<P: AsRef<Path> + ?Sized + 'p>(
        mut self,
        paths: impl IntoIterator<Item = &'p P>,
        content: Content,
    ) -> Self {
        self.outputs.extend(paths.into_iter().map(|path| (path.as_ref(), content)));
        self
    }

    /// Adds tables.
    pub fn writing<P: AsRef<Path> + ?Sized + 'p>(
        self,
        paths: impl IntoIterator<Item = &'p P>,
    ) -> Self {
        self.with(paths, Content::Table)
    }

    /// Adds models, which may have any name.
    pub fn saving<P: AsRef<Path> + ?Sized + 'p>(
        self,
        paths: impl IntoIterator<Item = &'p P>,
    ) -> Self {
        self.with(paths, Content::Model)
    }

    pub fn writing_text(self, path: &'p Option<PathBuf>) -> Self {
        self.with(path, Content::Text)
    }

    pub fn drawing(self, path: &'p Option<PathBuf>) -> Self {
        self.with(path, Content::Picture)
    }

    pub fn reporting(self, path: &'p Option<PathBuf>) -> Self {
        self.with(path, Content::Page)
    }

    /// Says whether the command prints more than a summary, such as a table that was given no file.
    pub fn printing(self, has_result: bool) -> Self {
        self.with(has_result.then_some("-"), Content::Text)
    }

    /// Refuses, before any work is done, an output that could not be written or would spoil an
    /// input, another output or the terminal.
    pub fn check(self) -> Outcome {
        let is_file =
            |handle: &Handle| handle.as_file().metadata().is_ok_and(|file| file.is_file());
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let input = |path: &&Path| {
            if *path == Path::new("-") { Handle::stdin().ok() } else { handle(path) }
        };
        let inputs: Vec<Handle> = self.inputs.iter().filter_map(input).filter(is_file).collect();
        let folders = self.inputs.iter().filter(|path| path.is_dir());
        let folders: Vec<PathBuf> = folders.filter_map(|path| path.canonicalize().ok()).collect();
        let is_in_input = |folder: &Path| {
            Path::new(".")
                .join(folder)
                .canonicalize()
                .is_ok_and(|own| folders.iter().any(|input| own.starts_with(input)))
        };
        let refuse = |problem, path: &Path| {
            Err(Failure::Usage(Error::new(problem, "choose another name for it").in_file(path)))
        };
        if Handle::stdout().is_ok_and(|output| inputs.contains(&output)) {
            return refuse("the output would be added to an input", Path::new("standard output"));
        }
        let (mut taken, mut is_standard_output_taken) = (Vec::new(), false);
        for (output, content) in self.outputs {
            let is_binary = content.check_format(output)?;
            if is_standard_output(Some(output)) {
                if std::mem::replace(&mut is_standard_output_taken, true) {
                    return Err(shared_standard_output());
                } else if is_binary && io::stdout().is_terminal() {
                    return Err(binary_on_terminal());
                }
                continue;
            }
            if output.parent().is_some_and(|folder| !Path::new(".").join(folder).exists()) {
                return refuse("the output's folder does not exist", output);
            } else if handle(output).is_some_and(|output| inputs.contains(&output)) {
                return refuse("the output would replace an input", output);
            } else if output.parent().is_some_and(is_in_input) {
                return refuse("the output would become a part of a folder that is read", output);
            } else if output.is_dir() {
                return refuse("the output is a folder", output);
            }
            // The lock keeps Ctrl-C waiting until the trial file is gone.
            let _draft = draft();
            let real = AtomicFile::check(output)?;
            if taken.contains(&real) && real != Path::new("/dev/null") {
                return refuse("one output would replace another", output);
            }
            taken.push(real);
        }
        Ok(())
    }
}
