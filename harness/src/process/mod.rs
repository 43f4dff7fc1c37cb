//! Child processes, with limits on their time, memory and output.

mod confine;
#[cfg(unix)]
mod janitor;
mod log;
mod run;
mod shell;

pub use confine::{Confined, end_children, refuse_if_ended};
pub use log::Log;
pub use run::{Ended, run, run_on_file};
pub use shell::shell;
