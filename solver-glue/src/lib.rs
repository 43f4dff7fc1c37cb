//! SAT solvers behind one small trait. This crate knows nothing of CFGs.
//!
//! Literals are DIMACS's: variable `v` is the number `v`, counted from 1, and `-v` is its negation.

mod cadical;
mod lrat;
mod varisat;

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub type Literal = i32;

/// The search was told to stop before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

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

    pub fn check(&self) -> Result<(), Stopped> {
        if self.is_raised() { Err(Stopped) } else { Ok(()) }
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
    fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Stopped>;

    /// The same, but `None` if that takes more conflicts than this. A solver may try for longer.
    fn solve_within(&mut self, assumptions: &[Literal], _conflicts: u32) -> Result<Option<bool>, Stopped> {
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
    #[default]
    Cadical,
    /// Cannot be stopped within one call of [`Solver::solve`].
    Varisat,
}

impl FromStr for Engine {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Engine, Self::Err> {
        match &*name.to_ascii_lowercase() {
            "cadical" => Ok(Engine::Cadical),
            "varisat" => Ok(Engine::Varisat),
            _ => Err("expected cadical or varisat"),
        }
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
    pub fn solver(self, workload: Workload, stop: &Stop) -> Box<dyn Solver> {
        match self {
            Engine::Cadical => Box::new(cadical::Cadical::new(workload, stop)),
            Engine::Varisat => Box::new(varisat::Varisat::new(stop)),
        }
    }

    /// Solves the clauses with the proof checked as it is made.
    pub fn certify(self, clauses: &[&[Literal]], stop: &Stop) -> Result<Certificate, Stopped> {
        match self {
            Engine::Cadical => cadical::certify(clauses, stop),
            Engine::Varisat => varisat::certify(clauses, stop),
        }
    }
}
