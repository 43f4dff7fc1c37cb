//! Parts of a search that machines can do without a word between them.

use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

use crate::sample::mix;

/// Part `number`, from 1, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, count: 1 };

    /// Of the shards of one count, exactly one holds each item, and each holds about as many.
    pub fn holds(self, item: impl Hash) -> bool {
        self.count == 1 || mix(0, item) % u64::from(self.count) == u64::from(self.number - 1)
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
