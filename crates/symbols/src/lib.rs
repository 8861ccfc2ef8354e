//! A game in its own words: symbol files, typed variables, and expressions over them.
//!
//! Nothing here knows an emulator. Whatever has a [`Memory`] can be read.

mod assignment;
mod charmap;
mod expression;
mod formats;
mod gb_studio;
mod hardware;
mod label_lines;
mod layout;
mod lines;
mod lookup;
mod memory;
mod names;
mod numbers;
mod places;
mod rom_labels;
mod scenes;
mod scripts;
pub mod studio;
mod table;
#[cfg(test)]
mod tests;
mod value;
mod variable;

pub use assignment::{Assignment, ValueError};
pub use charmap::CharMap;
pub use expression::{
    Expression, ExpressionError, Happening, Happenings, History, MAX_DISTINCT_VALUES,
    MAX_EXPRESSION_BYTES, MAX_NESTING, MAX_RANGE_BYTES,
};
pub use formats::{
    FileSummary, Format, MAX_FILE_BYTES, SymbolError, SymbolFile, files_beside, is_patch,
    is_symbol_file_name,
};
pub use hardware::register_name;
pub use label_lines::LabelLines;
pub use lines::SourceLine;
pub use memory::{Memory, canonical};
pub use names::NameError;
pub use places::{CodePlace, VariablePlace};
pub use rom_labels::{LabelKind, RomLabel};
pub use table::Symbols;
pub use value::Value;
pub use variable::{MAX_VARIABLE_VALUES, Reading, Variable};
