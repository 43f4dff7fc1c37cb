//! The fewest edits that make a CFG valid.
//!
//! A search by the evaluator comes first, since it is quick at any size. It tries the likeliest edits, so it
//! can miss some. The solver then looks at all edits of a CFG that is small enough. Neither knows a rule.

mod exact;
mod guided;
mod mender;
mod proposal;
mod proposer;

pub use mender::{Effort, Mender};
use spirv_bmc_model::Mending;

use crate::Stopped;
use crate::tuning::{MAX_ALTERNATIVES, SOLVED_ALTERNATIVES_UP_TO_BLOCKS};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// The mendings are equally small, and the likeliest comes first.
    Found {
        mendings: Vec<Mending>,
        /// Whether it has been shown that none has fewer new blocks, or as many and fewer edits.
        is_fewest: bool,
    },
    /// There is none with this many new blocks or fewer.
    Impossible { new_blocks: usize },
    /// The search has given up, so there may be one.
    NotFound,
}

impl Mender<'_> {
    pub fn repair(&self) -> Result<Repair, Stopped> {
        let original = Mending::of(self.original);
        if self.is_valid(&original) {
            return Ok(Repair::Found { mendings: vec![original], is_fewest: true });
        }
        let mut mendings = self.guided()?;
        let least = mendings.first().map(|mending| self.cost(mending));
        let mut is_fewest = least.is_some_and(|cost| cost.new_blocks == 0 && cost.edits == 1);
        let wants_alternatives = self.original.block_count() <= SOLVED_ALTERNATIVES_UP_TO_BLOCKS;
        if self.effort == Effort::Thorough && (!is_fewest || wants_alternatives) {
            match self.exact(least)? {
                Repair::Found { mendings: solved, is_fewest: is_shown } => {
                    mendings.retain(|mending| self.cost(mending) == self.cost(&solved[0]));
                    mendings.extend(solved);
                    is_fewest |= is_shown;
                }
                impossible @ Repair::Impossible { .. } if mendings.is_empty() => return Ok(impossible),
                _ => {}
            }
        }
        let mut different = Vec::<Mending>::new();
        for mending in mendings {
            if different.len() < MAX_ALTERNATIVES && !different.iter().any(|other| self.is_alike(other, &mending)) {
                different.push(mending);
            }
        }
        Ok(if different.is_empty() { Repair::NotFound } else { Repair::Found { mendings: different, is_fewest } })
    }
}
