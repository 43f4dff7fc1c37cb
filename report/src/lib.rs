//! Results as people and programs read them. This crate is handed what it shows, and does not know how it was found.

pub mod advice;
pub mod comparison;
mod diagnostics;
mod drawing;
mod marks;
mod page;
pub mod records;
pub mod suite;
pub mod survey;
pub mod text;
pub mod words;

pub use diagnostics::Painter;
pub use drawing::{Drawing, TooLargeToDraw};
