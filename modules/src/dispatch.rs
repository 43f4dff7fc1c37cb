//! One run of a program: its buffers, and what they must hold at the end.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spirv_bmc_model::BlockId;

use crate::tangles::{Tangles, WrongBallot};

/// The storage buffers' bindings, in descriptor set 0.
pub const INPUT_BINDING: u32 = 0;
pub const OUTPUT_BINDING: u32 = 1;
/// The height of the framebuffer. Pixels are numbered column by column, so four in a row make a quad.
pub const PIXEL_ROWS: u32 = 2;
/// A record has its block's mark in this many low bits, and what the block has computed above them.
pub(crate) const MARK_BITS: u32 = 16;

/// What a block writes when it is visited. The output starts as zeros.
pub(crate) fn mark(block: BlockId) -> u32 {
    block.0 + 1
}

/// The block that has written a record, if any has.
pub(crate) fn marked_block(record: u32) -> Option<BlockId> {
    (record % (1 << MARK_BITS)).checked_sub(1).map(BlockId)
}

/// How the invocations are started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Launch {
    /// As workgroups along the first axis.
    #[default]
    Row,
    /// As workgroups in layers of two by two.
    Grid,
    /// As fragments. This many of them stand for a workgroup.
    Pixels { group: u32 },
}

/// What a run's output is held against, besides the expected words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Oracle {
    /// Each word is the record of one visit to a block.
    #[default]
    Records,
    /// Each record is followed by a ballot, which the expected words leave at 0.
    Ballots(Tangles),
    /// The module is a user's, and the words mean nothing here. It leaves this in its input buffer.
    Words { input: Vec<u32> },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dispatch {
    pub workgroups: u32,
    #[serde(default)]
    pub launch: Launch,
    /// How many words of each buffer an invocation has.
    pub stride: usize,
    pub input: Vec<u32>,
    pub expected: Vec<u32>,
    #[serde(default)]
    pub oracle: Oracle,
}

/// What the buffers hold after a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffers {
    pub input: Vec<u32>,
    pub output: Vec<u32>,
}

/// How a run has gone wrong. The blocks of callees are numbered on from those of the entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deviation {
    /// The path that an invocation should take, and the one that it took.
    Path {
        expected: Vec<BlockId>,
        found: Vec<BlockId>,
    },
    /// What a block on the right path should compute, and what it did.
    Value {
        block: BlockId,
        expected: u32,
        found: u32,
    },
    Ballot(WrongBallot),
    Word {
        binding: u32,
        index: usize,
        expected: u32,
        found: u32,
    },
}

impl Dispatch {
    /// How many workgroups there are along each axis.
    pub fn workgroup_grid(&self) -> [u32; 3] {
        if self.launch == Launch::Grid { [self.workgroups / 4, 2, 2] } else { [self.workgroups, 1, 1] }
    }

    /// The width of the framebuffer, if the invocations are fragments.
    pub fn pixel_columns(&self) -> Option<u32> {
        let Launch::Pixels { group } = self.launch else { return None };
        Some(self.workgroups.saturating_mul(group) / PIXEL_ROWS)
    }

    /// How many words each visit to a block takes.
    pub(crate) fn step_words(&self) -> usize {
        if let Oracle::Ballots(_) = self.oracle { 2 } else { 1 }
    }

    /// That of the first invocation whose output is wrong.
    pub fn first_deviation(&self, found: &Buffers) -> Option<Deviation> {
        let wrong_word = |binding, expected: &[u32], found: &[u32]| {
            let (index, (&expected, &found)) = expected.iter().zip(found).find_position(|(a, b)| a != b)?;
            Some(Deviation::Word { binding, index, expected, found })
        };
        let (of_output, input) = match &self.oracle {
            Oracle::Records => (self.wrong_record(&found.output), &self.input),
            Oracle::Ballots(tangles) => {
                // A driver may add helpers of its own to the fragments.
                let allows_strays = matches!(self.launch, Launch::Pixels { .. });
                let wrong_ballot =
                    || tangles.wrong_ballot(&found.output, self.stride, allows_strays).map(Deviation::Ballot);
                (self.wrong_record(&found.output).or_else(wrong_ballot), &self.input)
            }
            Oracle::Words { input } => (wrong_word(OUTPUT_BINDING, &self.expected, &found.output), input),
        };
        of_output.or_else(|| wrong_word(INPUT_BINDING, input, &found.input))
    }

    fn wrong_record(&self, output: &[u32]) -> Option<Deviation> {
        let step = self.step_words();
        let pairs = self.expected.iter().zip(output).step_by(step);
        let (place, (&expected, &found)) = pairs.enumerate().find(|(_, (expected, found))| expected != found)?;
        let path = |buffer: &[u32]| {
            let row = buffer.chunks(self.stride).nth(place * step / self.stride).unwrap_or_default();
            let blocks = row.iter().step_by(step).map(|&record| marked_block(record)).collect_vec();
            let used = blocks.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
            blocks[..used].iter().map(|block| block.unwrap_or(BlockId(u32::MAX))).collect_vec()
        };
        Some(match (marked_block(expected), [path(&self.expected), path(output)]) {
            (Some(block), [a, b]) if a == b => {
                Deviation::Value { block, expected: expected >> MARK_BITS, found: found >> MARK_BITS }
            }
            (_, [expected, found]) => Deviation::Path { expected, found },
        })
    }
}
