//! Reading tables, and storing models.

mod model;
mod table;
