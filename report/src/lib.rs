//! Results as people and programs read them. This crate does not know how they were found.

mod diagnostics;
mod dot;
mod drawing;
mod listing;
pub mod records;
mod svg;
pub mod text;

pub use diagnostics::Painter;
pub use drawing::{Drawing, TooLarge};
