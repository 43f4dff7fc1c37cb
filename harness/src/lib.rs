//! Other tools, run in isolation, and what they show. This crate formats nothing.

mod crosscheck;
mod library;
mod process;
mod validator;
mod worker;

pub use crosscheck::{Class, Coverage, Crosscheck, Finding, Survey};
pub use process::{Ended, shell_on_module};
pub use validator::{HarnessError, Outcome, Session, Validator, Verdict};
pub use worker::{WORKER_ARGUMENT, serve};
