//! Modules and scripts around a CFG.

mod amber;
pub(crate) mod code;
mod data;
pub(crate) mod frame;
mod llvm;
mod needs;
mod skeleton;
mod vertex;

pub use amber::AmberNeeds;
pub use frame::{EmitError, FIRST_LABEL_ID, bytes_of};
pub use llvm::{LLVM_TRIPLE, llvm_ir};
pub use needs::{Need, VulkanNeeds, is_fragment};
pub use skeleton::Skeleton;
pub use vertex::vertex_shader;
