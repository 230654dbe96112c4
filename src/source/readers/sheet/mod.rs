//! Reads spreadsheets: XLSX, XLS and ODS.
//!
//! Each format's reader puts the text that each cell shows into a [`grid::Grid`]. Excel's formats
//! store a number and a format code, from which `format` makes that text. `layout` then finds the
//! tables and the lines of text in the grid, and `output` writes them.

mod cell_kind;
pub(super) mod format;
mod grid;
mod layout;
mod ods;
mod output;
mod side_by_side;
#[cfg(test)]
mod tests;
mod xls;
mod xlsx;
mod xml;

pub use ods::read_ods;
pub use xls::read_xls;
pub use xlsx::read_xlsx;
