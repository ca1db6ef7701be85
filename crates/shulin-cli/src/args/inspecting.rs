//! The flags of the commands that look inside a forest.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use shulin::{EffectOptions, Fill, ImportanceLoss, ImportanceOptions};

use super::ModelInput;
use super::reading::{Columns, Reading};

#[derive(Args)]
#[command(next_help_heading = None)]
pub struct Importance {
    /// Permute a feature only among rows that are alike in the features related to it
    #[arg(long)]
    conditional: bool,
    /// Features are related if 1 - p of their test is above this
    #[arg(long, value_name = "LEVEL", requires = "conditional", default_value_t = ImportanceOptions::default().threshold)]
    threshold: f64,
    /// error, or brier for the class probabilities
    #[arg(long, value_name = "NAME", default_value_t = ImportanceLoss::Error)]
    loss: ImportanceLoss,
    /// Permute some features together, as in size=height,width; may be repeated
    #[arg(long = "group", value_name = "NAME=COL,..", value_parser = parse_group)]
    groups: Vec<(String, Vec<String>)>,
    /// Permutations per tree [default: enough to make 30 in all]
    #[arg(long, value_name = "N")]
    repeats: Option<usize>,
    /// Give p-values, from this many forests grown on permuted targets
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    refits: usize,
    /// Fixes the permutations
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also show the importance for each class
    #[arg(long)]
    pub by_class: bool,
    /// Write each row's importances to this file
    #[arg(long, value_name = "FILE")]
    pub by_row: Option<PathBuf>,
    /// Give the decrease in impurity instead, which is biased toward features with many values
    #[arg(long, conflicts_with_all = ["conditional", "loss", "groups", "repeats", "refits", "seed", "by_class", "by_row", "oob"])]
    pub impurity: bool,
    /// Draw the bars in this .svg or .png file
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub input: ModelInput,
}

impl Importance {
    pub fn options(&self) -> ImportanceOptions {
        let mut options = ImportanceOptions::default();
        copy!(self => options: conditional, threshold, loss, repeats, refits, seed);
        (options.groups, options.by_row) = (self.groups.clone(), self.by_row.is_some());
        options
    }
}

fn parse_group(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (name, members) =
        text.split_once('=').ok_or("expected a name and columns, as in size=height,width")?;
    Ok((name.into(), members.split(',').map(Into::into).collect()))
}

#[derive(Args)]
#[command(group(ArgGroup::new("of_rows").multiple(true).conflicts_with_all(["neighbours", "least", "new"])))]
pub struct Proximity {
    /// Write each row's place on this many axes, by classical scaling
    #[arg(long, value_name = "N", group = "of_rows")]
    pub mds: Option<usize>,
    /// Write each row's outlier score within its class; above 10 is suspect
    #[arg(long, group = "of_rows")]
    pub outliers: bool,
    /// Draw the map in this .svg or .png file; implies --mds 2
    #[arg(long, value_name = "FILE", group = "of_rows")]
    pub plot: Option<PathBuf>,
    /// Make the picture a scatter-plot matrix of these features and the axes
    #[arg(long, value_name = "COL,..", value_delimiter = ',', requires = "plot")]
    pub pairs: Vec<String>,
    /// Colour the picture by this column [default: the class]
    #[arg(long, value_name = "COL", requires = "plot")]
    pub colour: Option<String>,
    /// List each row's nearest rows, in place of the whole matrix
    #[arg(long, value_name = "K", conflicts_with = "least")]
    pub neighbours: Option<usize>,
    /// List the pairs with at least this proximity, in place of the whole matrix
    #[arg(long, value_name = "SHARE")]
    pub least: Option<f64>,
    /// Compare the rows of this file with those of DATA
    #[arg(long, value_name = "FILE")]
    pub new: Option<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub input: ModelInput,
}

#[derive(Args)]
#[command(mut_arg("oob", |oob| oob.hide(true).conflicts_with("model")))]
pub struct Explain {
    /// The rows of DATA; the first is 1 [default: all]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = super::parse_row)]
    pub rows: Option<Vec<usize>>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub input: ModelInput,
}

#[derive(Args)]
#[command(mut_arg("oob", |oob| oob.hide(true).conflicts_with("model")))]
pub struct Effects {
    /// The feature to vary; give it twice for a pair [default: each feature in turn]
    #[arg(long, value_name = "COL")]
    pub feature: Vec<String>,
    /// Write each row's own curve in place of the mean
    #[arg(long)]
    pub individual: bool,
    /// The most values of a feature [default: 25; 12 for a pair]
    #[arg(long, value_name = "N")]
    pub points: Option<usize>,
    /// The most rows, taken evenly
    #[arg(long, value_name = "N", default_value_t = EffectOptions::default().rows)]
    pub sample: usize,
    /// Draw the effects in this .svg or .png file
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub input: ModelInput,
}

#[derive(Args)]
pub struct Impute {
    /// A CSV, TSV, Parquet or Excel file, or - for standard input
    pub data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The column that a model will predict: it neither helps nor is filled; may be repeated
    #[arg(long, value_name = "COL")]
    pub target: Vec<String>,
    /// draw a value from a like row; or mean, which is nearer but makes the columns agree too well
    #[arg(long, value_name = "draw|mean", default_value_t)]
    pub fill: Fill,
    /// The trees of each column's forest
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub trees: usize,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten, next_help_heading = "Columns")]
    pub columns: Columns,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: Reading,
}
