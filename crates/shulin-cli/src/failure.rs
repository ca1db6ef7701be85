//! Errors as the command reports them, with options spelled as its flags.

use std::io::{ErrorKind, Write};
use std::path::Path;

use clap::CommandFactory;
use shulin_io::{Error, TableFile};
use shulin_report::PictureError;
use shulin_report::text::printable;

use crate::args::Cli;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    Data(Error),
    Usage(Error),
    /// Whoever was reading the output has seen enough.
    ClosedPipe,
}

impl Failure {
    /// An engine error about a file's table.
    pub fn about(file: &TableFile, error: shulin::Error) -> Self {
        if error.kind == shulin::ErrorKind::Options {
            error.into()
        } else {
            Self::Data(file.locate(error))
        }
    }

    pub fn of_picture(error: PictureError, path: &Path) -> Self {
        Self::Usage(Error::new(error.problem, error.remedy).in_file(path))
    }

    /// Prints it, and returns the exit status.
    pub fn report(self) -> u8 {
        let (error, status) = match self {
            Self::Data(error) => (error, 1),
            Self::Usage(error) => (error, 2),
            Self::ClosedPipe => return 0,
        };
        let headline = if status == 2 { with_flags(&error.headline()) } else { error.headline() };
        tell("error", &headline, &error.remedy);
        status
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error.cause {
            Some(cause) if cause.kind() == ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Data(error),
        }
    }
}

impl From<shulin::Error> for Failure {
    fn from(error: shulin::Error) -> Self {
        if error.kind == shulin::ErrorKind::Options {
            Self::Usage(error.into())
        } else {
            Self::Data(error.into())
        }
    }
}

/// Writes to standard error, which may itself be closed.
pub fn tell(label: &str, message: &str, remedy: &str) {
    let (message, remedy) = (printable(message), printable(&with_flags(remedy)));
    let remedy = if remedy.is_empty() { remedy } else { format!("  {remedy}\n") };
    let _ = write!(std::io::stderr(), "{label}: {message}\n{remedy}");
}

/// Respells each option named in backticks as its flag.
pub fn with_flags(text: &str) -> String {
    let command = Cli::command();
    let arguments = command
        .get_arguments()
        .chain(command.get_subcommands().flat_map(clap::Command::get_arguments));
    let text = text.replace("`sample_size`", "`sample_fraction`");
    arguments.fold(text, |text, argument| match argument.get_long() {
        Some(flag) => text.replace(&format!("`{}`", argument.get_id()), &format!("--{flag}")),
        None => text,
    })
}
