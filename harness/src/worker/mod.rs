//! A validator, an optimizer or a driver in a process of its own, since any of them can abort or hang.

mod client;
#[cfg(all(unix, not(target_env = "musl")))]
mod frames;
mod library;
mod optimizer;
mod protocol;
mod serve;
mod vulkan;

pub use client::Worker;
pub use protocol::{DriverAnswer, Role, WORKER_ARGUMENT};
pub use serve::serve;
