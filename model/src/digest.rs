//! A hash that is the same in every release and on every machine.
//!
//! Seeds, shards and stored files rest on it. The hashes of the standard library and of the hash
//! tables promise no such thing.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The 64-bit XXH3 hash of some bytes. It is written as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest::default().and(bytes)
    }

    /// The digest of all that went into this one, followed by these bytes.
    pub fn and(self, bytes: &[u8]) -> Digest {
        Digest(xxh3_64_with_seed(bytes, self.0))
    }

    pub fn and_number(self, number: u64) -> Digest {
        self.and(&number.to_le_bytes())
    }

    pub fn and_words(self, words: impl IntoIterator<Item = u32>) -> Digest {
        let mut bytes = SmallVec::<u8, 256>::new();
        for word in words {
            bytes.extend(&word.to_le_bytes());
        }
        self.and(&bytes)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Digest {
    type Err = ParseIntError;

    fn from_str(digits: &str) -> Result<Digest, ParseIntError> {
        u64::from_str_radix(digits, 16).map(Digest)
    }
}
