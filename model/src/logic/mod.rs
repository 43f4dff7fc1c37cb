//! Resolved formulas: what the evaluator and the SAT encoder share.
//!
//! Calls are expanded and equal terms are stored once, so a definition that many rules use is
//! one term. An integer is a set that holds one number.

mod build;
mod schema;

use std::collections::BTreeMap;
use std::ops::Index;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Client, Digest, Env, Mode};
pub use schema::{OwnMembers, OwnRelation, OwnSig, Pool, RelationId, Schema, SigId, Sort, Supply};

/// The most columns that a relation can have.
pub const MAX_ARITY: usize = 4;

/// The members of `Int` for a graph whose longest terminator has this many labels: Alloy's default
/// range, widened to hold every operand position. Arithmetic is not confined to it.
pub fn int_range(longest_terminator: usize) -> std::ops::Range<i32> {
    -8..longest_terminator.max(8) as i32
}

/// Arithmetic is exact up to a billion either side of zero, and stays there beyond it.
pub fn saturate(value: i64) -> i32 {
    value.clamp(-1_000_000_000, 1_000_000_000) as i32
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A bound variable, numbered above every variable that is free where it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Var(pub u8);

impl Var {
    /// How many variables can be in scope at once.
    pub const LIMIT: usize = 64;
}

/// The relations that an instance supplies. Those of a CFG have the names that `vocabulary.als` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Base {
    Block,
    EntryBlock,
    LoopHeader,
    SelectionHeader,
    EndsInSwitch,
    EndsInReturn,
    Branch,
    Merge,
    Continue,
    Precedes,
    Iden,
    Int,
    #[strum(disabled)]
    Sig(SigId),
    #[strum(disabled)]
    Own(RelationId),
    /// From each member of the signature to those with higher numbers.
    #[strum(disabled)]
    Before(SigId),
}

impl Base {
    /// Whether a rule file has declared it.
    pub fn is_own(self) -> bool {
        matches!(self, Base::Sig(_) | Base::Own(_) | Base::Before(_))
    }
}

/// The facts that an environment supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flag {
    Shader,
    MaximalReconvergence,
    Since16,
    Vulkan,
    OpenCl,
}

impl Flag {
    pub fn holds_in(self, env: Env) -> bool {
        match self {
            Flag::Shader => env.mode != Mode::Kernel,
            Flag::MaximalReconvergence => env.mode == Mode::MaximalReconvergence,
            Flag::Since16 => env.version.minor >= 6,
            Flag::Vulkan => env.client == Some(Client::Vulkan),
            Flag::OpenCl => env.client == Some(Client::OpenCl),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    Transpose,
    Closure,
    FirstColumn,
    LastColumn,
    Count,
    Min,
    Max,
    /// This and those below take edges, and mean what `vocabulary.als` says.
    Dominance,
    ImmediateDominance,
    PostDominance,
    OnCycles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    Union,
    Intersection,
    Difference,
    Join,
    Product,
    DomainRestriction,
    RangeRestriction,
    /// Takes the sum of the last column of each side.
    Arithmetic(Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    /// Division by zero gives what it gives in Alloy.
    pub fn apply(self, left: i64, right: i64) -> i32 {
        saturate(match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left.saturating_mul(right),
            Arithmetic::Divide => left.checked_div(right).unwrap_or(-left.signum()),
            Arithmetic::Remainder => left.checked_rem(right).unwrap_or(left),
        })
    }
}

/// A variable, the set that it ranges over, and the term in which it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binder {
    pub var: Var,
    pub domain: TermId,
    pub body: TermId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Base(Base),
    Var(Var),
    Empty,
    Number(i32),
    Unary(Unary, TermId),
    Binary(Binary, TermId, TermId),
    /// The first relation if the formula holds, else the second.
    Choice(TermId, TermId, TermId),
    /// The members of the domain for which the body holds.
    Filter(Binder),
    /// Each member of the domain, put in front of each tuple of the body.
    Collect(Binder),

    Flag(Flag),
    Not(TermId),
    /// True when empty.
    And(SmallVec<TermId, 4>),
    Subset(TermId, TermId),
    Some(TermId),
    Lone(TermId),
    Less(TermId, TermId),
    Exists(Binder),
}

impl Op {
    pub(crate) fn children(&self) -> SmallVec<TermId, 4> {
        match *self {
            Op::Base(_) | Op::Var(_) | Op::Empty | Op::Number(_) | Op::Flag(_) => SmallVec::new(),
            Op::Unary(_, a) | Op::Not(a) | Op::Some(a) | Op::Lone(a) => SmallVec::from([a]),
            Op::Binary(_, a, b) | Op::Subset(a, b) | Op::Less(a, b) => SmallVec::from([a, b]),
            Op::Choice(a, b, c) => SmallVec::from([a, b, c]),
            Op::Filter(binder) | Op::Collect(binder) | Op::Exists(binder) => {
                SmallVec::from([binder.domain, binder.body])
            }
            Op::And(ref parts) => parts.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub op: Op,
    /// Bit `v` is set when `Var(v)` is free.
    pub free: u64,
    /// Whether the order of the blocks can change its value.
    pub reads_layout: bool,
    /// Whether it tells a return from the other exits.
    pub reads_exits: bool,
    /// Whether it reads a signature or a field that a rule file has declared.
    pub reads_own: bool,
    /// Whether it reads one that no module decides.
    pub reads_helpers: bool,
    /// False when the environment alone settles the term.
    pub reads_graph: bool,
    pub(crate) depth: u32,
    /// How many terms an engine may visit to decide this one, if it remembers only closed relations.
    pub(crate) unshared_size: u32,
}

/// Whether [`Terms`] turns each formula into the form that the engines handle best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rewriting {
    #[default]
    On,
    /// Terms stay as they are written. Both engines share the rewrites, so only this can check them.
    Off,
}

/// A store of terms.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    terms: Vec<Term>,
    pub schema: Schema,
    /// Only for sharing equal terms, which a store that was read back has no use for.
    #[serde(skip)]
    ids: FxHashMap<Op, TermId>,
    /// What the text calls the variable of each `Exists` term that is not over integers.
    pub(crate) variable_names: BTreeMap<TermId, Box<str>>,
    #[serde(skip)]
    pub(crate) rewriting: Rewriting,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.index()]
    }
}

impl Terms {
    pub(crate) fn count(&self) -> usize {
        self.terms.len()
    }

    pub(crate) fn add(&mut self, op: Op) -> TermId {
        if let Some(&id) = self.ids.get(&op) {
            return id;
        }
        let mut term = Term {
            op: op.clone(),
            free: 0,
            reads_layout: op == Op::Base(Base::Precedes),
            reads_exits: op == Op::Base(Base::EndsInReturn),
            reads_own: matches!(op, Op::Base(base) if base.is_own()),
            reads_helpers: matches!(op, Op::Base(base) if self.is_helper(base)),
            reads_graph: matches!(op, Op::Base(_) | Op::Unary(..)),
            depth: 0,
            unshared_size: 1,
        };
        for child in op.children().iter().map(|&child| &self[child]) {
            term.free |= child.free;
            term.reads_layout |= child.reads_layout;
            term.reads_exits |= child.reads_exits;
            term.reads_own |= child.reads_own;
            term.reads_helpers |= child.reads_helpers;
            term.reads_graph |= child.reads_graph;
            term.depth = term.depth.max(child.depth + 1);
            let is_revisited = child.free != 0 || matches!(child.op, Op::Not(_) | Op::And(_));
            term.unshared_size = term.unshared_size.saturating_add(if is_revisited { child.unshared_size } else { 1 });
        }
        match op {
            Op::Var(var) => term.free = 1 << var.0,
            Op::Filter(binder) | Op::Collect(binder) | Op::Exists(binder) => term.free &= !(1 << binder.var.0),
            _ => {}
        }
        let id = TermId(self.terms.len() as u32);
        self.terms.push(term);
        self.ids.insert(op, id);
        id
    }

    /// A number that changes with the terms, and is the same on every machine.
    pub fn digest(&self) -> Digest {
        Digest::of(&postcard::to_vec(&self.terms).expect("terms are plain data"))
    }

    fn is_helper(&self, base: Base) -> bool {
        let schema = &self.schema;
        match base {
            Base::Own(relation) => schema.relation(relation).supply == Supply::Helper,
            Base::Sig(sig) | Base::Before(sig) => {
                let is_chosen = schema.having(OwnMembers::Numbered, schema.sort_of(sig)).next().is_some();
                is_chosen && schema.sig(sig).supply == Supply::Helper
            }
            _ => false,
        }
    }

    /// The relations that these terms read, each once.
    pub fn bases(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<Base> {
        let mut stack: Vec<_> = roots.into_iter().collect();
        let mut seen = vec![false; self.terms.len()];
        while let Some(id) = stack.pop() {
            if !std::mem::replace(&mut seen[id.index()], true) {
                stack.extend(self[id].op.children());
            }
        }
        let read = self.terms.iter().zip(seen).filter(|&(_, is_seen)| is_seen);
        read.filter_map(|(term, _)| if let Op::Base(base) = term.op { Some(base) } else { None }).collect()
    }

    pub(crate) fn has(&self, base: Base) -> bool {
        self.ids.contains_key(&Op::Base(base))
    }

    /// The formulas whose conjunction this is.
    pub fn conjuncts(&self, formula: TermId) -> SmallVec<TermId, 4> {
        match &self[formula].op {
            Op::And(parts) => parts.clone(),
            _ => SmallVec::from([formula]),
        }
    }
}
