//! Where a search looks, and with what.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use spirv_bmc_encoder::{MAX_SYMMETRY_BROKEN, Part, Size};
use spirv_bmc_model::Env;
use spirv_bmc_solver_glue::{Engine, Stop};

use crate::{CnfObserver, Proofs, Shard};

/// The bounds of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub blocks: RangeInclusive<usize>,
    /// At most this many targets on a switch, besides the default.
    pub switch_targets: usize,
    /// Up to this many of the blocks may be structurally unreachable.
    pub unreachable: usize,
    pub env: Env,
}

impl Scope {
    pub const MAX_BLOCKS: usize = 128;
    pub const MAX_SWITCH_TARGETS: usize = 32;
    /// Beyond this many unreachable blocks, an enumeration can yield a CFG more than once.
    pub const MAX_UNREACHABLE: usize = MAX_SYMMETRY_BROKEN;

    /// Every bound, in words.
    pub fn bounds(&self) -> String {
        let blocks = match self.blocks.clone().into_inner() {
            (1, 1) => "1 block".into(),
            (least, most) if least == most => format!("{most} blocks"),
            (least, most) => format!("{least} to {most} blocks"),
        };
        let unreachable = if self.unreachable == 0 { "none".into() } else { format!("up to {}", self.unreachable) };
        let plural = if self.switch_targets == 1 { "" } else { "s" };
        format!("{blocks}, {unreachable} unreachable, up to {} switch target{plural}", self.switch_targets)
    }

    /// Smallest first.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = Size> + '_ {
        self.blocks.clone().flat_map(move |blocks| {
            let unreachable = (0..blocks).take_while(|&unreachable| unreachable <= self.unreachable);
            unreachable.map(move |unreachable| Size {
                blocks,
                unreachable,
                switch_targets: self.switch_targets,
                part: Part::Whole,
            })
        })
    }
}

impl Default for Scope {
    fn default() -> Self {
        Scope { blocks: 1..=5, switch_targets: 3, unreachable: 0, env: Env::default() }
    }
}

/// States every bound, and the environment.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, {}", self.bounds(), self.env)
    }
}

/// A scope and the means to search it.
#[derive(Clone, Debug)]
pub struct Search {
    pub scope: Scope,
    pub engine: Engine,
    pub jobs: usize,
    pub stop: Stop,
    /// The part of their results that [`Search::enumerate`], [`Search::count`] and [`Search::sample`] give.
    pub shard: Shard,
    /// Whether results come in an order that does not depend on `jobs`. Threads may then wait for each other.
    pub ordered: bool,
    /// Whether to ask the solver for every single result. Far slower; it exists to check the fast way.
    pub plain: bool,
    /// If set, each "none exists" of [`Search::first`], [`Search::smallest`], [`Search::compare`]
    /// and [`Search::audit`] rests on a checked proof, which is counted here.
    pub proofs: Option<Arc<Proofs>>,
    pub observer: Option<CnfObserver>,
}

impl Search {
    /// With CaDiCaL on all cores.
    pub fn over(scope: Scope) -> Search {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Search {
            scope,
            engine: Engine::default(),
            jobs,
            stop: Stop::default(),
            shard: Shard::WHOLE,
            ordered: false,
            plain: false,
            proofs: None,
            observer: None,
        }
    }

    /// The sizes of the scope, in parts.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Size> + '_ {
        self.scope.sizes().flat_map(|size| self.parts_of(size))
    }

    /// A large size is split, so that its easy answers come first.
    pub(crate) fn parts_of(&self, size: Size) -> impl Iterator<Item = Size> + use<> {
        const LARGE: usize = 12;
        let is_recorded = self.proofs.is_some() || self.observer.is_some();
        let whole = size.blocks < LARGE || size.unreachable > 0 || self.plain || is_recorded;
        let parts: &[Part] = if whole { &[Part::Whole] } else { &[Part::Padded, Part::Local, Part::Rest] };
        parts.iter().map(move |&part| Size { part, ..size })
    }

    /// The same search, not split into shards.
    pub fn whole(&self) -> Search {
        Search { shard: Shard::WHOLE, ..self.clone() }
    }

    /// The same search over the CFGs of exactly this many blocks.
    pub fn at(&self, blocks: usize) -> Search {
        Search { scope: Scope { blocks: blocks..=blocks, ..self.scope.clone() }, ..self.clone() }
    }
}
