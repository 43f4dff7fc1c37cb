//! Modules and scripts around a CFG.

mod amber;
pub(crate) mod frame;
mod needs;
mod skeleton;

pub use frame::{EmitError, FIRST_LABEL_ID, bytes_of};
pub use needs::VulkanNeeds;
pub use skeleton::Skeleton;
