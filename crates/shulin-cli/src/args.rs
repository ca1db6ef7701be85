//! The command line, and its translation into the libraries' options.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use shulin::{Algorithm, ClassWeight, Criterion, Direction, Mtry, Options, Size, Task, Vote};
use shulin_io::{Conventions, CsvReader, Decimal, Declared};

/// Fast random forests with exact splits
#[derive(Parser)]
#[command(
    name = "shulin",
    version,
    after_help = "\
Examples:
  shulin train iris.csv --target Species -o iris.shulin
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
  shulin train cars.csv --target Price --ordered 'Size=small<medium<large' --nominal Zip")]
    Train(Box<Train>),
    /// Write one CSV row of predictions per input row
    #[command(
        after_help = "Example:\n  shulin predict loans.shulin new.csv --keep id -o scored.csv"
    )]
    Predict(Predict),
    /// Score a model on rows whose target is known
    #[command(after_help = "Example:\n  shulin evaluate loans.shulin held-out.csv")]
    Evaluate(Evaluate),
    /// Describe a saved model
    Show(Show),
    /// Convert a saved model to ONNX
    #[command(after_help = "Example:\n  shulin export loans.shulin -o loans.onnx")]
    Export(Export),
}

#[derive(Args)]
pub struct Train {
    /// A CSV or TSV file whose first line names the columns
    pub data: PathBuf,
    /// The column to predict; repeat it to predict several with the same trees
    #[arg(long, required = true, value_name = "COL")]
    pub target: Vec<String>,
    /// Save the model here
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Growing")]
    pub growing: Growing,
    #[command(flatten, next_help_heading = "Columns")]
    pub columns: Columns,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    pub input: ModelInput,
    /// Copy this column of the input to the output; may be repeated
    #[arg(long, value_name = "COL", help_heading = None)]
    pub keep: Vec<String>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub input: ModelInput,
}

#[derive(Args)]
pub struct ModelInput {
    /// A model saved by `shulin train` or from Python
    pub model: PathBuf,
    /// A CSV or TSV file with the model's columns, in any order
    pub data: PathBuf,
    /// DATA is the training file: use, for each row, only the trees that did not see it
    #[arg(long)]
    pub oob: bool,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Show {
    /// A model saved by `shulin train` or from Python
    pub model: PathBuf,
}

#[derive(Args)]
pub struct Export {
    /// A model saved by `shulin train` or from Python
    pub model: PathBuf,
    /// The ONNX file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Growing {
    /// cart, or extra for extremely randomised trees
    #[arg(long, value_name = "NAME", default_value_t = Options::default().algorithm)]
    algorithm: Algorithm,
    /// classification or regression [default: inferred from the target]
    #[arg(long, value_name = "NAME")]
    task: Option<Task>,
    /// gini or entropy; squared-error, absolute-error or poisson [default: gini, squared-error]
    #[arg(long, value_name = "NAME")]
    criterion: Option<Criterion>,
    /// How many trees to grow
    #[arg(long, value_name = "N", default_value_t = Options::default().trees)]
    trees: usize,
    /// Features drawn per split: a count, a fraction, sqrt, log2 or all [default: sqrt for classes, a third for numbers]
    #[arg(long, value_name = "N|all")]
    mtry: Option<Mtry>,
    /// The fewest distinct rows in a leaf, or a fraction of all [default: 1 for classes, 5 for numbers]
    #[arg(long, value_name = "N")]
    min_leaf: Option<Size>,
    /// The fewest distinct rows in a node that is split, or a fraction of all [default: 2]
    #[arg(long, value_name = "N")]
    min_split: Option<Size>,
    /// The least share of a tree's weight in a leaf
    #[arg(long, value_name = "SHARE", default_value_t = Options::default().min_leaf_weight)]
    min_leaf_weight: f64,
    /// The least decrease in impurity for a split, weighted by the node's share of the rows
    #[arg(long, value_name = "GAIN", default_value_t = Options::default().min_gain)]
    min_gain: f64,
    /// The most splits on a path from the root
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most leaves in a tree; the best splits are made first
    #[arg(long, value_name = "N")]
    max_leaves: Option<usize>,
    /// Prune each tree, charging this much impurity per leaf
    #[arg(long, value_name = "ALPHA", default_value_t = Options::default().ccp_alpha)]
    ccp_alpha: f64,
    /// The share of rows drawn for each tree [default: 1, or 0.632 with --no-replace]
    #[arg(long, value_name = "SHARE")]
    sample_fraction: Option<f64>,
    /// Draw rows with replacement: a bootstrap [default]
    #[arg(long, overrides_with = "no_replace")]
    replace: bool,
    /// Draw rows without replacement
    #[arg(long)]
    no_replace: bool,
    /// probability to average the leaves' class shares, or majority to count the trees' votes
    #[arg(long, value_name = "RULE", default_value_t = Options::default().vote)]
    vote: Vote,
    /// A column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// balanced, balanced-per-tree, or weights such as yes=3,no=1
    #[arg(long, value_name = "WEIGHTS")]
    class_weight: Option<ClassWeight>,
    /// Draw rows within each value of this column, in proportion; it may be the target
    #[arg(long, value_name = "COL")]
    strata: Option<String>,
    /// Draw all rows that share a value of this column together
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// Keep predictions monotone in a feature: COL=increasing or COL=decreasing; may be repeated
    #[arg(long, value_name = "COL=WAY", value_parser = parse_constraint)]
    monotone: Vec<(String, Direction)>,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
}

#[derive(Args)]
pub struct Columns {
    /// Read a column as categories; these four may be repeated
    #[arg(long, value_name = "COL")]
    nominal: Vec<String>,
    /// Read a column as numbers
    #[arg(long, value_name = "COL")]
    numeric: Vec<String>,
    /// Read a column as ordered levels, as in 'size=small<medium<large'
    #[arg(long, value_name = "COL=A<B", value_parser = parse_order)]
    ordered: Vec<(String, Declared)>,
    /// Leave a column out
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
}

#[derive(Args)]
pub struct Reading {
    /// Text that marks a missing value, as a blank always does; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// The file's encoding, such as gbk or windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between fields, or tab [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, where numbers could be read either way
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// How dates are written, such as %d/%m/%Y, where they could be read either way
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
}

impl Growing {
    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        macro_rules! copy {
            ($($field:ident),*) => { $(options.$field = self.$field;)* };
        }
        copy!(
            algorithm,
            task,
            criterion,
            trees,
            mtry,
            min_leaf,
            min_split,
            min_leaf_weight,
            min_gain,
            max_depth
        );
        copy!(max_leaves, ccp_alpha, vote, weight, class_weight, strata, group, monotone, seed);
        options.sample_size = self.sample_fraction.map(Size::Fraction);
        options.replace = !self.no_replace;
        options.skip_missing_targets = true;
        options
    }
}

impl Columns {
    pub fn declared(&self) -> Vec<(String, Declared)> {
        let nominal = self.nominal.iter().map(|name| (name.clone(), Declared::Nominal));
        let numeric = self.numeric.iter().map(|name| (name.clone(), Declared::Numeric));
        nominal.chain(numeric).chain(self.ordered.iter().cloned()).collect()
    }
}

impl Reading {
    pub fn into_reader(self, runtime: &shulin::Runtime) -> CsvReader {
        let decimal =
            self.decimal.map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point });
        let conventions = Conventions {
            na: self.na,
            decimal,
            date_format: self.date_format,
            ..Conventions::default()
        };
        CsvReader {
            conventions,
            encoding: self.encoding,
            delimiter: self.delimiter,
            runtime: runtime.clone(),
            ..CsvReader::default()
        }
    }
}

fn parse_order(text: &str) -> Result<(String, Declared), &'static str> {
    let (name, levels) = text
        .split_once('=')
        .ok_or("expected a column and its levels, as in 'size=small<medium<large'")?;
    Ok((
        name.into(),
        Declared::Ordered(levels.split('<').map(|level| level.trim().into()).collect()),
    ))
}

fn parse_constraint(text: &str) -> Result<(String, Direction), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, direction)| Some((name.into(), direction.parse().ok()?)));
    parsed.ok_or("expected COL=increasing or COL=decreasing")
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character, or tab"),
    }
}
