//! What a worker and its parent say to each other.
//!
//! The parent sends requests, and gets one answer to each. The first request is the worker's [`Role`],
//! and its answer is a [`Greeting`].

use std::io::{self, Read};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spirv_bmc_model::Setting;
use spirv_bmc_modules::Buffers;

/// A program that uses the harness must call [`crate::serve`] when started with this as its only argument.
pub const WORKER_ARGUMENT: &str = "worker";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Role {
    /// With no library, the embedded validator. It answers some modules with, for each, the message that rejects it.
    Validator { setting: Setting, library: Option<PathBuf> },
    /// With no library, the embedded optimizer. It answers a module and some flags with its output, or else its message.
    Optimizer { setting: Setting, library: Option<PathBuf> },
    /// The embedded assembler. It answers a text with its binary, or else its message.
    Assembler { setting: Setting },
    /// The first device whose name holds this text. It answers a module and its dispatch with a [`DriverAnswer`].
    Vulkan { setting: Setting, device: String },
}

#[derive(Serialize, Deserialize)]
pub enum DriverAnswer {
    /// The buffers are empty if there was no dispatch.
    Done(Buffers),
    /// The module was not put to the device, which lacks this.
    Lacks(String),
    Error(String),
}

/// What a crashing worker prints before the frames of its stack.
pub const FRAMES_MARK: &str = "\nspirv-bmc: frames\n";

/// The version of what the worker has loaded, or else why it could not load it.
pub type Greeting = Result<String, String>;

/// The message's bytes, after their number.
pub fn framed(message: &impl Serialize) -> Vec<u8> {
    let bytes = postcard::to_vec(message).expect("messages are plain data");
    [&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat()
}

pub fn receive(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    let mut bytes = Vec::new();
    input.read_exact(&mut length)?;
    input.take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
