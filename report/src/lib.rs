//! Results as people and programs read them. This crate does not know how they were found.

mod diagnostics;
mod dossier;
mod dot;
mod drawing;
pub mod findings;
pub mod html;
mod listing;
pub mod manifest;
pub mod records;
pub mod stored;
pub mod suite;
mod svg;
pub mod text;

pub use diagnostics::{Painter, location};
pub use dossier::Dossier;
pub use drawing::{Drawing, TooLarge};
