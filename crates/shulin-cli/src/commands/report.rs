//! `shulin report`, and what other commands share with it.

use std::path::{Path, PathBuf};

use serde_json::json;
use shulin::{Forest, WarningKind};
use shulin_io::{TableFile, Targets};
use shulin_report::text::page;
use shulin_report::{Report, ReportOptions};

use crate::args::{self, Charting, Contents};
use crate::failure::{Failure, Outcome};
use crate::session::Session;

pub fn report(
    args::Report { input, output, contents, charting }: args::Report,
    session: &Session,
) -> Outcome {
    input.files().reporting(&output).drawing(&charting.plot).check()?;
    let input = input.read(Vec::new(), Targets::Required, session)?;
    if input.scope == shulin::Scope::OutOfBag {
        input.run("reading rows", |forest, table| forest.select(0..1).samples(Some(table)))?;
    }
    let wishes = Wishes { page: &output, contents: &contents, charting: &charting };
    let report =
        wishes.fulfil(&input.model.forest, &input.file, session)?.expect("an output is required");
    session.print(
        || json!({ "verdict": report.verdict(), "charts": report.charts() }),
        || page(&[report.verdict()]),
    )
}

/// What is wanted of a report.
pub struct Wishes<'w> {
    pub page: &'w Option<PathBuf>,
    pub contents: &'w Contents,
    pub charting: &'w Charting,
}

impl Wishes<'_> {
    /// Writes the page and the chart, if either is wanted.
    pub fn fulfil(
        self,
        forest: &Forest,
        file: &TableFile,
        session: &Session,
    ) -> Outcome<Option<Report>> {
        if self.page.is_none() && self.charting.plot.is_none() {
            return Ok(None);
        }
        let mut options = ReportOptions::default();
        options.source = file.path().file_name().map(|name| name.to_string_lossy().into());
        options.command = Some(shareable(&session.arguments));
        (options.unread, options.times) = (file.ignored.clone(), self.contents.times.clone());
        options.worst = self.contents.worst.unwrap_or(0).into();
        let report = session.watch("reporting", || Report::new(forest, &file.table, &options));
        let report = report.map_err(|error| Failure::about(file, error))?;
        let is_declared =
            |kind| matches!(kind, WarningKind::Identifier | WarningKind::NearlyNumeric);
        session.warn_of(report.warnings().iter().filter(|own| !is_declared(own.kind)));
        if let Some(path) = self.page {
            session.write(Some(path), report.html(&session.warnings()).as_bytes())?;
        }
        if let Some(path) = &self.charting.plot {
            let chart = report.chart(self.charting.chart.as_deref());
            session
                .write_picture(path, &chart.map_err(|error| Failure::of_picture(error, path))?)?;
        }
        Ok(Some(report))
    }
}

/// The command line, without the folders of absolute paths, which often have their owner's name.
fn shareable(arguments: &[String]) -> String {
    let word = |argument: &String| {
        let (flag, value) = argument.split_at(
            argument.find('=').filter(|_| argument.starts_with("--")).map_or(0, |at| at + 1),
        );
        let name = Some(Path::new(value))
            .filter(|path| path.is_absolute())
            .and_then(|path| path.file_name()?.to_str());
        flag.to_owned() + &shlex::try_quote(name.unwrap_or(value)).unwrap_or_default()
    };
    ["shulin".into()]
        .into_iter()
        .chain(arguments.iter().skip(1).map(word))
        .collect::<Vec<String>>()
        .join(" ")
}
