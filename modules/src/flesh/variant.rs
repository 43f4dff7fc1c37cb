//! The ways to make a program of one CFG.

use std::fmt;
use std::str::FromStr;

use itertools::{Itertools, iproduct};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// What steers the branches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Conditions {
    #[default]
    Input,
    /// About half are constants.
    Mixed,
    Constant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Variant {
    pub conditions: Conditions,
    /// The state is in OpPhi, not in a variable.
    pub phi: bool,
    /// A workgroup has many invocations, on different paths, not one.
    pub many: bool,
    /// Switch literals are far apart and unsorted, not counted from 0.
    pub scattered: bool,
    /// The blocks are in a random valid order, not in the CFG's.
    pub shuffled: bool,
}

impl Variant {
    /// Plainest first.
    pub fn all() -> impl Iterator<Item = Variant> + Clone {
        let both = [false, true];
        let conditions = [Conditions::Input, Conditions::Mixed, Conditions::Constant];
        iproduct!(conditions, both, both, both, both).map(|(conditions, shuffled, scattered, many, phi)| Variant {
            conditions,
            phi,
            many,
            scattered,
            shuffled,
        })
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        let Variant { conditions, phi, many, scattered, shuffled } = self;
        let marks = [
            (conditions == Conditions::Mixed, "mixed"),
            (conditions == Conditions::Constant, "constant"),
            (phi, "phi"),
            (many, "many"),
            (scattered, "scattered"),
            (shuffled, "shuffled"),
        ];
        marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word).pad_using(1, |_| "plain")
    }

    /// Whether it has no mark that the other lacks.
    pub fn is_within(self, other: Variant) -> bool {
        self == Variant::default() || self.words().all(|word| other.words().contains(&word))
    }
}

/// `plain`, or its marks, such as `constant-phi`.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.words().format("-").fmt(f)
    }
}

impl FromStr for Variant {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Variant, Self::Err> {
        let name = name.trim().to_ascii_lowercase();
        Variant::all()
            .find(|variant| variant.words().sorted().eq(name.split('-').sorted()))
            .ok_or("expected plain, or some of mixed|constant, phi, many, scattered and shuffled, joined by -")
    }
}
