//! Where a search looks.

use std::fmt;
use std::ops::RangeInclusive;

use spirv_bmc_encoder::{MAX_SYMMETRY_BROKEN, Size};
use spirv_bmc_model::logic::Pool;
use spirv_bmc_model::{Env, Vocabulary};

/// The bounds of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub vocabulary: Vocabulary,
    /// In the vocabulary of data, this counts instructions.
    pub blocks: RangeInclusive<usize>,
    /// The atoms of helper signatures.
    pub pools: Vec<Pool>,
    /// At most this many targets on a switch, besides the default.
    pub switch_targets: usize,
    /// Up to this many of the blocks may be structurally unreachable.
    pub unreachable: usize,
    pub env: Env,
}

impl Scope {
    pub const MAX_BLOCKS: usize = 1000;
    /// Larger CFGs can only be grown, so no search of them can show that it has found all.
    pub const MAX_SOLVED_BLOCKS: usize = 128;
    pub const MAX_INSTRUCTIONS: usize = 16;
    pub const MAX_SWITCH_TARGETS: usize = 32;
    /// Beyond this many unreachable blocks, an enumeration can yield a CFG more than once.
    pub const MAX_UNREACHABLE: usize = MAX_SYMMETRY_BROKEN;

    /// Every bound, in words.
    pub fn bounds(&self) -> String {
        let unit = self.vocabulary.unit();
        let blocks = match self.blocks.clone().into_inner() {
            (1, 1) => format!("1 {unit}"),
            (least, most) if least == most => format!("{most} {unit}s"),
            (least, most) => format!("{least} to {most} {unit}s"),
        };
        if self.vocabulary == Vocabulary::Data {
            return blocks;
        }
        let unreachable = if self.unreachable == 0 { "none".into() } else { format!("up to {}", self.unreachable) };
        let plural = if self.switch_targets == 1 { "" } else { "s" };
        format!("{blocks}, {unreachable} unreachable, up to {} switch target{plural}", self.switch_targets)
    }

    /// Smallest first.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = Size> + '_ {
        self.blocks.clone().flat_map(move |count| {
            let (blocks, instructions) = match self.vocabulary {
                Vocabulary::ControlFlow => (count, 0),
                Vocabulary::Data => (0, count),
                Vocabulary::Own => (0, 0),
            };
            let unreachable = (0..blocks.max(1)).take_while(|&unreachable| unreachable <= self.unreachable);
            unreachable.map(move |unreachable| Size {
                blocks,
                instructions,
                unreachable,
                switch_targets: self.switch_targets,
            })
        })
    }
}

impl Default for Scope {
    fn default() -> Self {
        Scope {
            vocabulary: Vocabulary::ControlFlow,
            pools: Vec::new(),
            blocks: 1..=5,
            switch_targets: 3,
            unreachable: 0,
            env: Env::default(),
        }
    }
}

/// States every bound, and the environment.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.vocabulary, self.env.client) {
            (Vocabulary::Own, _) => f.write_str("its scope"),
            (Vocabulary::Data, Some(client)) => write!(f, "{}, {} for {}", self.bounds(), self.env, client.name()),
            _ => write!(f, "{}, {}", self.bounds(), self.env),
        }
    }
}
