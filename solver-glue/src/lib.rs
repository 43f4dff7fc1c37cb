//! SAT solvers behind one small trait. This crate knows nothing of CFGs.
//!
//! Literals are DIMACS's: variable `v` is the number `v`, counted from 1, and `-v` is its negation.

#[cfg(feature = "cadical")]
mod cadical;
#[cfg(feature = "cadical")]
mod lrat;
mod varisat;

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub type Literal = i32;

/// The search was told to stop before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stopped before there was an answer")]
pub struct Interrupted;

/// A signal to give up, shared by its clones.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    raised: Arc<AtomicBool>,
    outer: Option<Arc<Stop>>,
}

impl Stop {
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Relaxed) || self.outer.as_ref().is_some_and(|outer| outer.is_raised())
    }

    pub fn check(&self) -> Result<(), Interrupted> {
        if self.is_raised() { Err(Interrupted) } else { Ok(()) }
    }

    /// A signal that this one raises too, but that can be raised alone.
    pub fn inner(&self) -> Stop {
        Stop { raised: Arc::default(), outer: Some(Arc::new(self.clone())) }
    }
}

/// An incremental SAT solver.
pub trait Solver {
    fn add_clause(&mut self, clause: &[Literal]);

    /// Whether the clauses have a model in which the assumptions hold.
    fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Interrupted>;

    /// The same, but `None` if that takes more conflicts than this. A solver may try for longer.
    fn solve_within(&mut self, assumptions: &[Literal], _conflicts: u32) -> Result<Option<bool>, Interrupted> {
        self.solve(assumptions).map(Some)
    }

    /// After a model was found: whether the literal holds in it.
    fn holds(&mut self, literal: Literal) -> bool;

    /// After none was found: whether this assumption is among those to blame.
    fn blames(&mut self, assumption: Literal) -> bool;

    /// Asks that the literal be tried before its negation. A solver may ignore this.
    fn prefer(&mut self, _literal: Literal) {}

    /// Says that later clauses or assumptions will mention this variable. Only speed depends on it.
    fn keep(&mut self, _variable: Literal) {}
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[cfg(feature = "cadical")]
    #[default]
    Cadical,
    /// Cannot be stopped within one call of [`Solver::solve`].
    #[cfg_attr(not(feature = "cadical"), default)]
    Varisat,
}

impl Engine {
    /// The solvers of this build, the default first.
    pub const ALL: &[Engine] = &[
        #[cfg(feature = "cadical")]
        Engine::Cadical,
        Engine::Varisat,
    ];

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(feature = "cadical")]
            Engine::Cadical => "cadical",
            Engine::Varisat => "varisat",
        }
    }
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> Result<Engine, String> {
        let names: Vec<_> = Engine::ALL.iter().map(|engine| engine.name()).collect();
        let found = Engine::ALL.iter().find(|engine| engine.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| format!("this build has {}", names.join(" and ")))
    }
}

/// What a solver will be used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// A few questions that may be hard.
    Deciding,
    /// Thousands of easy ones.
    Enumerating,
    /// Thousands that rule out one model after another, so that the next is best sought close by.
    Exhausting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certificate {
    Satisfiable,
    /// A checker that shares no code with the solver accepted every step of a refutation.
    Refuted,
    Rejected(String),
}

impl Engine {
    #[cfg_attr(not(feature = "cadical"), expect(unused_variables, reason = "only CaDiCaL is tuned by workload"))]
    pub fn solver(self, workload: Workload, stop: &Stop) -> Box<dyn Solver> {
        match self {
            #[cfg(feature = "cadical")]
            Engine::Cadical => Box::new(cadical::Cadical::new(workload, stop)),
            Engine::Varisat => Box::new(varisat::Varisat::new(stop)),
        }
    }

    /// Solves the clauses with the proof checked as it is made.
    pub fn certify(self, clauses: &[&[Literal]], stop: &Stop) -> Result<Certificate, Interrupted> {
        match self {
            #[cfg(feature = "cadical")]
            Engine::Cadical => cadical::certify(clauses, stop),
            Engine::Varisat => varisat::certify(clauses, stop),
        }
    }
}
