//! Parts of a search that machines can do without a word between them.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use spirv_bmc_model::Digest;

/// Part `number`, from 1, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, count: 1 };

    /// Whether the item with this digest is this shard's. Each item is one shard's, and each shard has about as many.
    pub fn holds(self, digest: impl FnOnce() -> Digest) -> bool {
        self.count == 1 || self.has_turn(digest().0)
    }

    /// Whether it is this shard's turn, where the shards take numbered pieces of work in rotation.
    pub fn has_turn(self, piece: u64) -> bool {
        piece % u64::from(self.count) == u64::from(self.number - 1)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.trim().parse(), count.trim().parse())) {
            Some((Ok(number @ 1..), Ok(count))) if number <= count => Ok(Shard { number, count }),
            _ => Err("expected K/N, with 1 <= K <= N"),
        }
    }
}
