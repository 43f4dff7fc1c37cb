//! The ways to make a program of one CFG.

use std::fmt;
use std::str::FromStr;

use enumset::{EnumSet, EnumSetType, enum_set};
use fastrand::Rng;
use itertools::Itertools;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use spirv_bmc_model::Mode;

use Ingredient::*;

/// One way in which a program differs from the plain one. docs/programs.md describes each.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Ingredient {
    // A seed's choices for an ingredient depend on its place here, so a new one goes last.
    Mixed,
    Constant,
    Phi,
    Many,
    Scattered,
    Shuffled,
    Specialized,
    Endless,
    Calls,
    Twin,
    Counted,
    Bounded,
    Hints,
    Carried,
    Distant,
    Private,
    Aggregate,
    Quiet,
    Int8,
    Int16,
    Int64,
    Lines,
    Fragment,
    Kill,
    Terminate,
    Demote,
    Grid,
    Barriers,
    Ballots,
}

const CONSTANTS: EnumSet<Ingredient> = enum_set!(Mixed | Constant | Specialized | Endless);
const OF_FRAGMENTS: EnumSet<Ingredient> = enum_set!(Kill | Terminate | Demote);
/// Those that need nothing but branches, 32-bit arithmetic and the two buffers.
const PORTABLE: EnumSet<Ingredient> = enum_set!(Mixed | Constant | Phi | Many | Scattered | Shuffled | Carried | Quiet);
/// A variant has at most one of each of these.
const EXCLUSIVE: [EnumSet<Ingredient>; 8] = [
    CONSTANTS,
    enum_set!(Counted | Bounded | Barriers),
    enum_set!(Int8 | Int16 | Int64),
    enum_set!(Kill | Terminate),
    enum_set!(Fragment | Grid),
    enum_set!(Fragment | Barriers),
    enum_set!(Ballots | Barriers),
    enum_set!(Ballots | Quiet),
];
/// The buffers grow with this, and some drivers cut off a loop after 65,535 iterations.
const MAX_PATH_LENGTH: u16 = 10_000;
/// The lengths that a random variant may ask for.
const PATH_LENGTHS: [u16; 2] = [30, 100];
/// Each random variant takes one of these as the chance of each ingredient. Few ingredients leave
/// an optimizer room to work, and many make them meet.
const DENSITIES: [f32; 3] = [0.08, 0.2, 0.4];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Variant {
    /// How many blocks each path takes at least, where the CFG has a loop that allows it.
    path_length: Option<u16>,
    ingredients: EnumSet<Ingredient>,
}

impl Variant {
    pub fn has(self, ingredient: Ingredient) -> bool {
        self.ingredients.contains(ingredient)
    }

    pub fn ingredients(self) -> EnumSet<Ingredient> {
        self.ingredients
    }

    pub fn path_length(self) -> Option<usize> {
        self.path_length.map(usize::from)
    }

    /// Whether some conditions are constants.
    pub fn has_constants(self) -> bool {
        !self.ingredients.is_disjoint(CONSTANTS)
    }

    /// How many bits its selectors have, if not 32.
    pub fn selector_width(self) -> Option<u32> {
        [(Int8, 8), (Int16, 16), (Int64, 64)].into_iter().find(|&(own, _)| self.has(own)).map(|(_, width)| width)
    }

    /// With the ingredient and what that implies. `None` if it goes against one that the variant has.
    pub fn with(self, ingredient: Ingredient) -> Option<Variant> {
        let implied = if OF_FRAGMENTS.contains(ingredient) { Fragment } else { ingredient };
        let ingredients = self.ingredients | ingredient | implied;
        EXCLUSIVE.iter().all(|&group| (group & ingredients).len() < 2).then_some(Variant { ingredients, ..self })
    }

    /// Without the ingredient and those that imply it.
    pub fn without(self, ingredient: Ingredient) -> Variant {
        let dependent = if ingredient == Fragment { OF_FRAGMENTS } else { EnumSet::empty() };
        Variant { ingredients: self.ingredients - ingredient - dependent, ..self }
    }

    /// The plain variant with just this.
    pub fn only(ingredient: Ingredient) -> Variant {
        Variant::default().with(ingredient).expect("no ingredient goes against itself")
    }

    /// Under maximal reconvergence a program takes ballots, unless it has an ingredient that rules them out.
    pub fn in_mode(self, mode: Mode) -> Variant {
        self.with(Ballots).filter(|_| mode == Mode::MaximalReconvergence).unwrap_or(self)
    }

    /// The variants that lack one thing of this one. Ballots stay, since the mode brings them back.
    pub fn plainer(self) -> impl Iterator<Item = Variant> {
        let shorter = self.path_length.map(|_| Variant { path_length: None, ..self });
        shorter.into_iter().chain((self.ingredients - Ballots).iter().rev().map(move |own| self.without(own)))
    }

    /// The variant that has only what this one cannot lose.
    pub fn plainest(self) -> Variant {
        Variant { path_length: None, ingredients: self.ingredients & Ballots }
    }

    /// The same, with one ingredient standing for all that do much the same to a compiler.
    pub fn generalized(self) -> Variant {
        let general = |ingredient| match ingredient {
            Mixed | Specialized | Endless => Constant,
            Twin => Calls,
            Bounded => Counted,
            Terminate => Kill,
            Grid => Many,
            other => other,
        };
        Variant {
            path_length: self.path_length.map(|_| 1),
            ingredients: self.ingredients.iter().map(general).collect(),
        }
    }

    /// What both have.
    pub fn common(self, other: Variant) -> Variant {
        Variant {
            path_length: self.path_length.min(other.path_length),
            ingredients: self.ingredients & other.ingredients,
        }
    }

    /// A mix of the allowed ingredients that suit the mode.
    pub fn random(mode: Mode, allowed: impl Fn(Ingredient) -> bool, random: &mut Rng) -> Variant {
        let density = DENSITIES[random.usize(..DENSITIES.len())];
        let mut candidates = (EnumSet::all() - Ballots).iter().filter(|&own| allowed(own)).collect_vec();
        random.shuffle(&mut candidates);
        let mut variant = Variant::default().in_mode(mode);
        for ingredient in candidates {
            // These shut out others, cut off paths, or ask more of a device.
            let is_dear = (OF_FRAGMENTS | CONSTANTS | Int8 | Int16 | Int64 | Fragment | Grid).contains(ingredient);
            if random.f32() < if is_dear { density / 3.0 } else { density } {
                variant = variant.with(ingredient).unwrap_or(variant);
            }
        }
        Variant { path_length: random.choice(PATH_LENGTHS).filter(|_| random.f32() < density / 4.0), ..variant }
    }

    /// The variants that can be written as LLVM IR. Most have no constant condition, which would spare a compiler a branch.
    pub fn portable() -> impl Iterator<Item = Variant> {
        let mixes = (PORTABLE - CONSTANTS).into_iter().powerset().map(EnumSet::from_iter);
        let with_constants = [Mixed | Phi, Mixed | Many, Mixed | Carried, Constant | Phi];
        mixes.chain(with_constants).map(|ingredients| Variant { path_length: None, ingredients })
    }

    /// The plain variant, each ingredient alone, and then random mixes without end.
    pub fn assortment(mode: Mode, seed: u64) -> impl Iterator<Item = Variant> {
        let plain = Variant::default().in_mode(mode);
        let alone = (EnumSet::all() - Ballots).into_iter().filter_map(move |ingredient| plain.with(ingredient));
        let mut random = Rng::with_seed(seed);
        [plain]
            .into_iter()
            .chain(alone)
            .chain(std::iter::repeat_with(move || Variant::random(mode, |_| true, &mut random)))
    }
}

/// `plain`, or its marks, such as `constant-phi`.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let length = self.path_length.map(|length| format!("length{length}"));
        let marks = self.ingredients.iter().map(|ingredient| ingredient.to_string()).chain(length);
        marks.pad_using(1, |_| "plain".into()).format("-").fmt(f)
    }
}

impl FromStr for Variant {
    type Err = String;

    fn from_str(name: &str) -> Result<Variant, String> {
        let add = |variant: Variant, mark: &str| {
            if let Some(digits) = mark.strip_prefix("length") {
                let length = digits.parse().ok().filter(|length| (1..=MAX_PATH_LENGTH).contains(length));
                let length = length.ok_or(format!("expected a number from 1 to {MAX_PATH_LENGTH} after `length`"))?;
                return Ok(Variant { path_length: Some(length), ..variant });
            }
            let ingredient: Ingredient = mark.parse().map_err(|_| {
                let all = EnumSet::<Ingredient>::all().iter().join(", ");
                format!("expected plain, or some of these joined by -: {all}, lengthN")
            })?;
            variant.with(ingredient).ok_or_else(|| {
                let rival = variant.ingredients.iter().rev().find(|&own| Variant::only(own).with(ingredient).is_none());
                format!("`{ingredient}` cannot go with `{}`", rival.expect("ingredients clash in pairs"))
            })
        };
        match &*name.trim().to_ascii_lowercase() {
            "plain" => Ok(Variant::default()),
            marks => marks.split('-').map(str::trim).try_fold(Variant::default(), add),
        }
    }
}
