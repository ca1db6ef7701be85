//! `shulin completions` and `shulin man`, made from the same definitions as `--help`.

use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;
use shulin_io::Error;

use crate::args::Cli;
use crate::failure::Outcome;
use crate::output::is_standard_output;
use crate::session::Session;

pub fn completions(shell: Shell, session: &Session) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "shulin", &mut script);
    session.write(None, &script)
}

pub fn man(folder: Option<PathBuf>, session: &Session) -> Outcome {
    let Some(folder) = folder.filter(|path| !is_standard_output(Some(path))) else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page).map_err(Error::writing)?;
        return session.write(None, &page);
    };
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
    Ok(written.map_err(|cause| Error::writing(cause).in_file(folder))?)
}
