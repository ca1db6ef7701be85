//! The flags for a report and its charts.

use std::path::PathBuf;

use clap::Args;

use super::ModelInput;

#[derive(Args)]
#[command(mut_arg("oob", |oob| oob.help("Insist that DATA is the training file, which is otherwise detected")))]
pub struct Report {
    /// The HTML file to write
    #[arg(
        id = "report",
        short = 'o',
        long = "output",
        value_name = "FILE",
        required_unless_present = "plot"
    )]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub contents: Contents,
    #[command(flatten)]
    pub charting: Charting,
    #[command(flatten)]
    pub input: ModelInput,
}

/// For the commands that grow a model.
#[derive(Args)]
#[command(mut_arg("times", |times| times.requires("report")))]
pub struct Reporting {
    /// Write a verdict, scores and charts to this HTML file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub contents: Contents,
}

#[derive(Args)]
pub struct Contents {
    /// For survival, the times at which calibration is checked [default: three percentiles]
    #[arg(long = "at", value_name = "T,..", value_delimiter = ',', value_parser = super::parse_time)]
    pub times: Option<Vec<f64>>,
    /// List this many of the worst predicted rows, with their values [default: no rows are shown]
    #[arg(long, value_name = "N", requires = "report", value_parser = clap::value_parser!(u8).range(..=200))]
    pub worst: Option<u8>,
}

#[derive(Args, Default)]
pub struct Charting {
    /// Draw charts of the report in this .svg or .png file
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// The one to draw [default: those of how good the model is]
    #[arg(long, value_name = "NAME", requires = "plot", value_parser = shulin_report::Report::CHARTS)]
    pub chart: Option<String>,
}
