//! One module a command: its arguments, and `run`.

pub mod audit;
pub mod check;
pub mod compare;
pub mod convert;
pub mod crosscheck;
pub mod generate;
pub mod merge;
pub mod reduce;
pub mod repair;
pub mod rules;
pub mod run;
pub mod suite;
pub mod test;
