//! Files for [`shulin`]: tables in, predictions out, the model file, and ONNX.
//!
//! ```
//! use shulin::{Forest, Target};
//! use shulin_io::{Model, read_table};
//!
//! # std::env::set_current_dir("../..")?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("iris.shulin");
//! let table = read_table("data/iris.csv")?;
//! let forest = Forest::builder().trees(500).seed(7).fit(&table, Target::column("Species"))?;
//! println!("{}", forest.out_of_bag(&table)?.scores());
//!
//! Model::from(forest).save(&path)?;
//! let forest = Model::load(&path)?.forest;
//! assert_eq!(forest.predict(&table)?.class(0), Some("setosa"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atomic;
mod error;
mod marks;
mod model;
mod onnx;
mod output;
mod table;

pub use atomic::{AtomicFile, write_atomically};
pub use error::{Error, Result};
pub use model::Model;
pub use onnx::to_onnx;
pub use output::{Cell, OutputTable, Rewritten, TableFormat, TableWriter};
pub use table::{
    Batches, Conventions, Decimal, Declared, KeptColumn, Layout, Note, TableFile, TableReader,
    Targets, TextCells, find_sentinels, read_table,
};
