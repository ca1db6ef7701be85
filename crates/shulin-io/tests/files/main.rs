//! Reading tables, and storing models.

mod dates;
mod folders;
mod formats;
mod layout;
mod marks;
mod model;
mod table;
mod units;
