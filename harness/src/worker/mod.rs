//! A validator or a driver in a process of its own, since either can abort or hang.

mod client;
mod library;
mod protocol;
mod serve;
mod vulkan;

pub use client::Worker;
pub use protocol::{Role, WORKER_ARGUMENT};
pub use serve::serve;
