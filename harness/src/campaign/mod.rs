//! Runs programs through tools, and groups the failures by cause.

mod case;
mod diagnosis;
mod run;
mod shrink;
mod test;
mod tester;

pub use run::{Campaign, TestSource};
pub use test::{Test, Variety};
