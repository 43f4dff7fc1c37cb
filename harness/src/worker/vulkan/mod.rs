//! A Vulkan device that runs programs. It lives in a worker process.
#![expect(unsafe_code, reason = "a foreign interface")]

mod choice;
mod device;
mod features;
mod graphics;

pub use device::Device;
