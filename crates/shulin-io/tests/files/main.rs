//! Reading tables, and storing models.

mod formats;
mod layout;
mod model;
mod table;
