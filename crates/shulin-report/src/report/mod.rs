//! One page that says how good a model is, and why.

mod inside;
mod page;
mod scores;
mod verdict;

pub use page::notebook_summary;
use page::{Block, Grid, MOST_LEVELS_NAMED, Section};
use serde_json::json;
use shulin::{Assessment, Basis, Forest, Result, Table, Warning, count_of};
use verdict::Verdict;

use crate::picture::{Picture, PictureError};
use crate::summary::{Columns, settings};
use crate::text::{abridge, number, printable, row, value};

const SCORES: &str = "How good it is";
const MOST_WARNINGS: usize = 20;
const MOST_RAW_ROWS: usize = 200;
const MOST_RAW_COLUMNS: usize = 40;

/// What a [`Report`] has beside the model and the table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// What the table is called, such as its file's name.
    pub source: Option<String>,
    /// The command or call that made the model, or the report.
    pub command: Option<String>,
    /// The columns of the file that are not in the table.
    pub unread: Vec<String>,
    /// For survival, the times at which calibration is checked.
    pub times: Option<Vec<f64>>,
    /// How many of the worst predicted rows to list with their values: none by default, at most 200.
    pub worst: usize,
}

/// A verdict, scores, and charts of how the model works, as one HTML file that needs no other.
///
/// ```
/// use shulin::{Forest, Target};
/// use shulin_report::{Report, ReportOptions};
///
/// # std::env::set_current_dir("../..")?;
/// let table = shulin_io::read_table("data/iris.csv")?;
/// let forest = Forest::builder().trees(50).fit(&table, Target::column("Species"))?;
/// let report = Report::new(&forest, &table, &ReportOptions::default())?;
/// assert!(report.verdict().starts_with("Much better than using no model."));
/// let html = report.html(report.warnings());
/// let png = report.chart(Some("roc"))?.to_png()?.bytes;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Report {
    title: String,
    subtitle: String,
    verdict: Verdict,
    warnings: Vec<Warning>,
    sections: Vec<Section>,
}

impl Report {
    /// The names that a report's charts may have.
    pub const CHARTS: [&str; 14] = [
        "trees",
        "roc",
        "precision-recall",
        "calibration",
        "predicted",
        "residuals",
        "coverage",
        "brier",
        "risk-groups",
        "importance",
        "effects",
        "map",
        "tree",
        "pruning",
    ];

    /// `table` is the training table, or new rows with their target; see [`Forest::assess`].
    pub fn new(forest: &Forest, table: &Table, options: &ReportOptions) -> Result<Self> {
        let assessment = forest.assess(table, options.times.as_deref())?;
        let (schema, is_tree) = (forest.schema(), forest.trees().len() == 1);
        let mut sections =
            vec![Section { title: SCORES, blocks: scores::blocks(forest, &assessment) }];
        if is_tree {
            sections
                .push(inside::tree(forest, (assessment.basis != Basis::NewRows).then_some(table))?);
        }
        // A tree is its own best summary, so it comes first.
        sections.reverse();
        // Survival rows of which no two can be compared have no importance.
        if !assessment.evaluation.scores().error().is_nan() {
            sections.push(inside::features(forest, table, &assessment)?);
        }
        sections.extend((options.worst > 0).then(|| worst_rows(table, &assessment, options.worst)));
        let (lines, rest) =
            Columns::of_table(forest, table, &options.unread).lines(MOST_LEVELS_NAMED);
        let columns = Grid { is_half: false, ..Grid::new("", lines, |at| at == 3) };
        let columns =
            columns.noting(rest.map(|rest| format!("Not listed: {rest}.")).unwrap_or_default());
        sections.push(Section { title: "How each column was read", blocks: vec![columns] });
        sections.push(methods(forest, &assessment, options));

        let targets: Vec<&str> = schema.targets().iter().map(|own| own.name.as_str()).collect();
        let model = match is_tree {
            true => {
                format!("One {} tree", forest.plan().algorithm.title().trim_end_matches(" trees"))
            }
            false => format!(
                "A forest of {} {} trees",
                forest.trees().len(),
                forest.plan().algorithm.title().trim_end_matches(" trees")
            ),
        };
        let source =
            options.source.as_ref().map_or(String::new(), |own| format!(" of {}", printable(own)));
        let size = [(schema.features().len(), "feature"), (table.rows(), "row")]
            .map(|own| count_of(own.0, own.1));
        let event = schema
            .event()
            .map_or(String::new(), |own| format!(" (event column: {})", abridge(&own.name, 60)));
        let mut warnings = forest.warnings().to_vec();
        warnings.extend(
            assessment
                .evaluation
                .warnings
                .iter()
                .filter(|own| !forest.warnings().contains(own))
                .cloned(),
        );
        Ok(Self {
            title: format!("Predicting {}{event}", abridge(&targets.join(", "), 80)),
            subtitle: format!("{model} with {}, assessed on {}{source}", size[0], size[1]),
            verdict: Verdict::new(forest, &assessment),
            warnings,
            sections,
        })
    }

    /// How the model compares with the baseline, in a few sentences.
    pub fn verdict(&self) -> String {
        format!("{} {}", self.verdict.headline, self.verdict.detail)
    }

    /// What fitting and scoring noticed.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The page. The caller gives the [warnings](Self::warnings), in its own terms and with any of
    /// its own.
    pub fn html(&self, warnings: &[impl ToString]) -> String {
        let sentence = |warning: &dyn ToString| {
            let text = abridge(&warning.to_string().replace("\n  ", "; "), 600);
            text.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(text.chars().skip(1))
                .collect::<String>()
                + "."
        };
        let more = warnings
            .len()
            .checked_sub(MOST_WARNINGS + 1)
            .map(|more| format!("And {} more.", more + 1));
        let warnings: Vec<String> =
            warnings.iter().take(MOST_WARNINGS).map(|own| sentence(own)).chain(more).collect();
        let Self { title, subtitle, verdict, sections, .. } = self;
        let values = json!({ "title": title, "subtitle": subtitle, "verdict": verdict, "warnings": warnings, "sections": sections });
        page::render(include_str!("page.html"), &values)
    }

    /// The names of this report's charts.
    pub fn charts(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = pictures(&self.sections).map(|own| own.0).collect();
        names.dedup();
        names
    }

    /// One of those, or by default the charts of how good the model is, side by side.
    pub fn chart(&self, name: Option<&str>) -> std::result::Result<Picture, PictureError> {
        let sections = self.sections.iter().filter(|own| name.is_some() || own.title == SCORES);
        let chosen = pictures(sections).filter(|own| name.is_none_or(|name| name == own.0));
        Picture::tiled(&chosen.map(|own| own.1).collect::<Vec<_>>()).ok_or_else(|| PictureError {
            problem: format!("this model has no such chart; it has {}", self.charts().join(", ")),
            remedy: "name one of those as the `chart`",
        })
    }
}

fn pictures<'s>(
    sections: impl IntoIterator<Item = &'s Section>,
) -> impl Iterator<Item = (&'static str, &'s Picture)> {
    sections.into_iter().flat_map(|own| &own.blocks).filter_map(|block| match block {
        Block::Chart { name, picture, .. } => Some((*name, picture)),
        _ => None,
    })
}

fn worst_rows(table: &Table, assessment: &Assessment, count: usize) -> Section {
    let (predictions, width) = (assessment.predictions(), table.width().min(MOST_RAW_COLUMNS));
    let line = |at: usize| {
        let predicted =
            predictions.class(at).map_or_else(|| number(predictions.row(at)[0]), Into::into);
        let cell = |column| {
            Some(table.value(at, column))
                .filter(|own| !own.is_nan())
                .map(|own| abridge(&value(table.kind(column), own), 40))
        };
        [(at + 1).to_string(), predicted]
            .into_iter()
            .chain((0..width).map(|column| cell(column).unwrap_or_default()))
            .collect()
    };
    let heading = row(["row", "predicted"])
        .into_iter()
        .chain((0..width).map(|column| abridge(&table.name(column), 40)));
    let rows = assessment.worst_rows(count.min(MOST_RAW_ROWS));
    let grid = Grid::new(
        "",
        [heading.collect()].into_iter().chain(rows.into_iter().map(line)).collect(),
        |_| false,
    );
    let note = if width < table.width() {
        format!(" The first {width} columns are shown.")
    } else {
        String::new()
    };
    let block = Grid { is_half: false, ..grid }.noting(format!("Rows are counted from 1.{note}"));
    Section { title: "The rows predicted worst", blocks: vec![block] }
}

fn methods(forest: &Forest, assessment: &Assessment, options: &ReportOptions) -> Section {
    let facts: Vec<String> = settings(forest)
        .into_iter()
        .map(|(name, fact)| format!("{name}: {}.", abridge(&fact, 300)))
        .collect();
    let mut blocks = vec![Block::text(format!(
        "The model was grown on {}{}. {} {} This report is by shulin {}.",
        count_of(forest.origin().rows, "row"),
        if facts.concat().contains(", seed ") {
            String::new()
        } else {
            format!(" with seed {}", forest.options().seed)
        },
        facts.join(" "),
        scores::basis(forest, assessment.basis),
        env!("CARGO_PKG_VERSION"),
    ))];
    blocks.extend(options.command.as_ref().map(|own| Block::Command { text: abridge(own, 4000) }));
    Section { title: "Methods", blocks }
}
