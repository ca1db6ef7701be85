//! Tables, what their columns mean, and the forms in which the grower reads them.

mod bag;
mod bind;
mod codes;
mod column;
mod doubts;
mod events;
mod identifiers;
mod matrix;
mod pages;
mod rank;
mod response;
mod responses;
mod schema;
mod sheet;
mod spacing;
mod sparse;
mod table;
mod truth;

pub(crate) use bag::{Bag, Portion};
pub(crate) use bind::{BoundColumn, Features, Unseen, canonical_bytes, combine_hashes};
pub(crate) use codes::{Codes, FeatureCodes, GAP, Need, RowIds, SparseCodes};
pub use column::{Column, Kind, LevelOrder, clean_text};
pub(crate) use doubts::doubts_about_levels;
pub use identifiers::{Identifier, find_identifiers};
pub use matrix::Matrix;
pub(crate) use matrix::Storage;
pub(crate) use response::{Labels, Response};
pub use responses::Responses;
pub use schema::{Field, Schema, Task};
pub(crate) use sheet::{Sheet, check_size, spread_evenly};
pub use table::{NameIndex, Table};
pub(crate) use truth::Truth;
