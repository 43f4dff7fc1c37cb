//! One run of a program: its buffers, and what they mean.

use serde::{Deserialize, Serialize};
use spirv_bmc_model::BlockId;

/// The storage buffers' bindings, in descriptor set 0.
pub const INPUT_BINDING: u32 = 0;
pub const OUTPUT_BINDING: u32 = 1;

/// What a block writes when it is visited. The output starts as zeros.
pub(crate) fn mark(block: BlockId) -> u32 {
    block.0 + 1
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dispatch {
    pub workgroups: u32,
    /// How many words of each buffer an invocation has.
    pub stride: usize,
    pub input: Vec<u32>,
    pub expected: Vec<u32>,
}

/// The path that an invocation should take, and the one that it took.
pub struct Deviation {
    pub expected: Vec<BlockId>,
    pub found: Vec<BlockId>,
}

impl Dispatch {
    /// That of the first invocation whose output is wrong.
    pub fn first_deviation(&self, output: &[u32]) -> Option<Deviation> {
        let visited = |marks: &[u32]| {
            let used = marks.iter().rposition(|&mark| mark != 0).map_or(0, |last| last + 1);
            marks[..used].iter().map(|mark| BlockId(mark.wrapping_sub(1))).collect()
        };
        let mut shares = self.expected.chunks(self.stride).zip(output.chunks(self.stride));
        let (expected, found) = shares.find(|(expected, found)| expected != found)?;
        Some(Deviation { expected: visited(expected), found: visited(found) })
    }
}
