//! The command line, and its translation into the libraries' options.

macro_rules! copy {
    ($flags:ident => $options:ident: $($field:ident),*) => { $($options.$field = $flags.$field;)* };
}

mod growing;
mod inspecting;
mod reading;
mod reporting;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use growing::{Growing, Pruning, Sampling};
pub use inspecting::{Effects, Explain, Importance, Impute, Proximity};
use reading::Columns;
pub use reporting::{Charting, Contents, Report, Reporting};
use shulin::{Algorithm, Options, Reading};

/// Fast decision trees and random forests with exact splits
#[derive(Parser)]
#[command(
    name = "shulin",
    version,
    after_help = "\
Examples:
  shulin train iris.csv --target Species -o iris.shulin --report iris.html
  shulin tree weather.csv --target play --algorithm id3 --steps
  shulin predict iris.shulin flowers.csv -o predictions.csv

Exit status: 0 on success, 1 for bad data, 2 for bad usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,
    /// The most threads to use; results do not depend on it [default: one per core]
    #[arg(
        long,
        global = true,
        value_name = "N",
        default_value_t = 0,
        hide_default_value = true,
        help_heading = "General"
    )]
    pub threads: usize,
}

#[derive(Subcommand)]
pub enum Command {
    /// Grow a forest and print its out-of-bag scores
    #[command(after_help = "\
Examples:
  shulin train iris.csv --target Species
  shulin train loans.csv --target defaulted --class-weight balanced --group customer -o loans.shulin
  shulin train cars.csv --target Price --ordered 'Size=small<medium<large' --nominal Zip
  shulin train trial.csv --time days --event died --algorithm conditional")]
    Train(Box<Train>),
    /// Grow one tree, and print, prune, explain or draw it
    #[command(after_help = "\
Examples:
  shulin tree weather.csv --target play --algorithm id3 --steps --log-base e
  shulin tree weather.csv --target play --algorithm id3,c45,cart
  shulin tree loans.csv --target defaulted --prune 1se --path --plot loans.svg")]
    Tree(Box<Tree>),
    /// Write one CSV row of predictions per input row
    #[command(
        after_help = "Example:\n  shulin predict loans.shulin new.csv --keep id -o scored.csv"
    )]
    Predict(Predict),
    /// Score a model on rows whose target is known
    #[command(after_help = "Example:\n  shulin evaluate loans.shulin held-out.csv")]
    Evaluate(Evaluate),
    /// Write one HTML page with a verdict, scores and charts, on the training file or on new rows
    #[command(after_help = "\
Examples:
  shulin report loans.shulin loans.csv -o loans.html
  shulin report loans.shulin held-out.csv --plot roc.png --chart roc")]
    Report(Report),
    /// Print and plot the survival curves of some rows
    #[command(
        after_help = "Example:\n  shulin curves trial.shulin trial.csv --rows 1,2 --oob --plot curves.png"
    )]
    Curves(Curves),
    /// Write the weight of each training row in the prediction for each row
    #[command(after_help = "Example:\n  shulin neighbours trial.shulin new.csv -o weights.csv")]
    Neighbours(Neighbours),
    /// Measure how much each feature matters: out of bag on the training file, else on DATA's rows
    #[command(
        after_help = "Example:\n  shulin importance loans.shulin loans.csv --conditional --plot importance.png"
    )]
    Importance(Importance),
    /// Write how alike rows are to the forest, or map them, or score outliers
    #[command(
        after_help = "Example:\n  shulin proximity iris.shulin iris.csv --mds 2 --outliers --plot map.png -o map.csv"
    )]
    Proximity(Proximity),
    /// Write what each feature adds to each prediction: exact SHAP values
    #[command(after_help = "Example:\n  shulin explain loans.shulin new.csv --rows 1,2")]
    Explain(Explain),
    /// Write the mean prediction as a feature, or a pair, is varied
    #[command(
        after_help = "Example:\n  shulin effects loans.shulin loans.csv --feature income --plot income.png"
    )]
    Effects(Effects),
    /// Fill each column's missing values with values from rows that forests find alike
    #[command(after_help = "Example:\n  shulin impute survey.csv --target outcome -o filled.csv")]
    Impute(Impute),
    /// Write how each column of a file is read, to edit and then pass as --schema
    #[command(after_help = "\
Examples:
  shulin schema survey.xlsx --sheet 2024 -o survey.toml
  shulin train survey.xlsx --schema survey.toml --target outcome")]
    Schema(Schema),
    /// Describe a saved model, or show one of its trees
    #[command(
        after_help = "Example:\n  shulin show loans.shulin --tree 1 --depth 3 --plot first.png"
    )]
    Show(Show),
    /// Convert a saved model to ONNX
    #[command(after_help = "Example:\n  shulin export loans.shulin -o loans.onnx")]
    Export(Export),
    /// Print the script that completes this command's flags in a shell
    #[command(
        after_help = "Example:\n  shulin completions bash > ~/.local/share/bash-completion/completions/shulin"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each subcommand too
    #[command(after_help = "Example:\n  shulin man -o ~/.local/share/man/man1")]
    Man {
        /// The folder for all pages
        #[arg(short, long, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
#[command(mut_arg("target", |target| target.required_unless_present("unsupervised")))]
pub struct Train {
    /// cart; extra for extremely randomised trees; conditional for unbiased tests; id3 or c45
    #[arg(long, value_name = "NAME", default_value_t = Options::default().algorithm)]
    pub algorithm: Algorithm,
    /// Choose --mtry and --min-leaf, where they are not given, by out-of-bag loss
    #[arg(long)]
    pub tune: bool,
    /// Without a target: learn to tell the rows from a shuffled copy, for `shulin proximity`
    #[arg(long, conflicts_with_all = ["target", "time", "in_bag", "weight", "group", "report", "plot"])]
    pub unsupervised: bool,
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten, next_help_heading = "Sampling")]
    pub sampling: Sampling,
    #[command(flatten, next_help_heading = "Report")]
    pub reporting: Reporting,
    #[command(flatten)]
    pub charting: Charting,
}

#[derive(Args)]
pub struct Tree {
    /// cart, id3, c45, conditional or extra; several, between commas, are compared by cross-validation
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_value = "cart")]
    pub algorithm: Vec<Algorithm>,
    /// Show the arithmetic of every node, and of pruning
    #[arg(long)]
    pub steps: bool,
    /// Show the cost-complexity path: which subtree goes at each step
    #[arg(long)]
    pub path: bool,
    /// Score the tree by cross-validation, as is done anyway for a small table
    #[arg(long)]
    pub cross_validate: bool,
    /// Prune the tree by its errors on the rows of this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cross_validate", "holdout"])]
    pub prune_on: Option<PathBuf>,
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten, next_help_heading = "Showing")]
    pub showing: Showing,
    #[command(flatten, next_help_heading = "Report")]
    pub reporting: Reporting,
}

/// What `train` and `tree` share.
#[derive(Args)]
pub struct Learning {
    /// A CSV, TSV, Parquet or Excel file, or - for standard input
    pub data: PathBuf,
    /// The column to predict; repeat it to predict several with the same trees
    #[arg(long, required_unless_present = "time", conflicts_with = "time", value_name = "COL")]
    pub target: Vec<String>,
    /// For survival, in place of a target: the time of the event, or at which the row was last seen
    #[arg(long, value_name = "COL", requires = "event")]
    pub time: Option<String>,
    /// The column that is 1 or true for an event, and 0 or false for a censored row
    #[arg(long, value_name = "COL", requires = "time")]
    pub event: Option<String>,
    /// The value of that column that means the event; if there is just one other, it means censored
    #[arg(long, value_name = "VALUE", requires = "event", allow_hyphen_values = true)]
    pub event_value: Option<String>,
    /// The values of that column that mean censored; if there is just one other, it means the event
    #[arg(
        long,
        value_name = "VALUE,..",
        value_delimiter = ',',
        requires = "event",
        allow_hyphen_values = true
    )]
    pub censored: Vec<String>,
    /// Save the model here
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Growing")]
    pub growing: Growing,
    #[command(flatten, next_help_heading = "Pruning")]
    pub pruning: Pruning,
    #[command(flatten, next_help_heading = "Columns")]
    pub columns: Columns,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: reading::Reading,
}

#[derive(Args)]
pub struct Showing {
    /// How to print the tree; dot and json print nothing else
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    pub format: Format,
    /// Show no node deeper than this; the model keeps them all
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Draw the tree in this .svg or .png file
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Rules,
    Dot,
    Json,
}

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    pub input: ModelInput,
    /// Copy this column of the input to the output; may be repeated
    #[arg(long, value_name = "COL", help_heading = None)]
    pub keep: Vec<String>,
    #[command(flatten)]
    pub wishes: Wishes,
    /// Write to this .csv, .tsv or .parquet file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    pub output: Option<PathBuf>,
}

/// What is wanted beside the predictions.
#[derive(Args)]
pub struct Wishes {
    /// For numbers, add these quantiles of each row's target, such as 0.1,0.5,0.9
    #[arg(long, value_name = "Q,..", value_delimiter = ',', help_heading = None)]
    pub quantiles: Vec<f64>,
    /// Add an interval, or a set of classes, that holds the target of this share of new rows
    #[arg(long, value_name = "LEVEL", conflicts_with = "oob", help_heading = None)]
    pub interval: Option<f64>,
    #[command(flatten, next_help_heading = "Survival")]
    pub readings: Readings,
}

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub input: ModelInput,
    /// For survival, the times of the Brier scores [default: percentiles of the rows' times]
    #[arg(long = "at", value_name = "T,..", value_delimiter = ',', help_heading = None)]
    pub times: Option<Vec<f64>>,
    #[command(flatten, next_help_heading = None)]
    pub charting: Charting,
}

#[derive(Args)]
pub struct Curves {
    #[command(flatten)]
    pub input: ModelInput,
    /// The rows of DATA; the first is 1
    #[arg(long, required = true, value_name = "N,..", value_delimiter = ',', value_parser = parse_row, help_heading = None)]
    pub rows: Vec<usize>,
    #[command(flatten, next_help_heading = None)]
    pub readings: Readings,
    /// Draw the curves in this .svg or .png file
    #[arg(long, value_name = "FILE", help_heading = None)]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Readings {
    /// Give the chance of no event until each of these times
    #[arg(long = "at", value_name = "T,..", value_delimiter = ',', value_parser = parse_time)]
    pub times: Vec<f64>,
    /// Give the cumulative hazard instead
    #[arg(long)]
    hazard: bool,
}

fn parse_time(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&time| time >= 0.0).ok_or("expected a time of 0 or more")
}

/// To a position from 0.
fn parse_row(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().and_then(|row: usize| row.checked_sub(1)).ok_or("rows are counted from 1")
}

impl Readings {
    pub fn reading(&self) -> Reading {
        if self.hazard { Reading::Hazard } else { Reading::Survival }
    }
}

#[derive(Args)]
pub struct Neighbours {
    #[command(flatten)]
    pub input: ModelInput,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct ModelInput {
    /// A model saved by `shulin train`, `shulin tree` or from Python
    pub model: PathBuf,
    /// A CSV, TSV, Parquet or Excel file with the model's columns, or - for standard input
    pub data: PathBuf,
    /// DATA is the training file: use, for each row, only the trees that did not see it
    #[arg(long)]
    pub oob: bool,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: reading::Reading,
}

#[derive(Args)]
pub struct Schema {
    /// A CSV, TSV, Parquet or Excel file, or - for standard input
    pub data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Columns")]
    pub columns: Columns,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: reading::Reading,
}

#[derive(Args)]
pub struct Show {
    /// A model saved by `shulin train`, `shulin tree` or from Python
    pub model: PathBuf,
    /// Show this tree; the first is 1 [default: the only one]
    #[arg(long, value_name = "N")]
    pub tree: Option<usize>,
    #[command(flatten)]
    pub showing: Showing,
}

#[derive(Args)]
pub struct Export {
    /// A model saved by `shulin train`, `shulin tree` or from Python
    pub model: PathBuf,
    /// The ONNX file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}
