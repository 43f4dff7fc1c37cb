//! CaDiCaL.

use std::cell::RefCell;
use std::rc::Rc;

use cadical_sys::{CaDiCal, ProofTracer, Status, Terminator};

use crate::lrat::LratChecker;
use crate::{Certificate, Interrupted, Literal, Solver, Stop, Workload};

pub struct Cadical {
    solver: CaDiCal,
    stop: Stop,
}

impl Terminator for Stop {
    fn terminated(&mut self) -> bool {
        self.is_raised()
    }
}

impl Cadical {
    pub fn new(workload: Workload, stop: &Stop) -> Self {
        let mut solver = CaDiCal::new();
        // `factor` adds variables, which would clash with ours and need more than unit propagation to check.
        solver.set("factor", 0);
        // The inputs have the lowest numbers, and most of them are false in every model.
        for (option, value) in [("reverse", 1), ("phase", 0), ("lucky", 0)] {
            solver.set(option, value);
        }
        if workload != Workload::Deciding {
            for (option, value) in [("ilb", 2), ("inprocessing", 0)] {
                solver.set(option, value);
            }
        }
        if workload == Workload::Exhausting {
            for option in ["stabilize", "rephase", "restart", "bumpreason", "reduce"] {
                solver.set(option, 0);
            }
        }
        solver.connect_terminator(stop.clone());
        Cadical { solver, stop: stop.clone() }
    }
}

impl Solver for Cadical {
    fn add_clause(&mut self, clause: &[Literal]) {
        clause.iter().chain(&[0]).for_each(|&literal| self.solver.add(literal));
    }

    fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Interrupted> {
        self.stop.check()?;
        assumptions.iter().for_each(|&literal| self.solver.assume(literal));
        match self.solver.solve() {
            Status::SATISFIABLE => Ok(true),
            Status::UNSATISFIABLE => Ok(false),
            Status::UNKNOWN => Err(Interrupted),
        }
    }

    fn solve_within(&mut self, assumptions: &[Literal], conflicts: u32) -> Result<Option<bool>, Interrupted> {
        self.solver.limit("conflicts", conflicts.cast_signed());
        self.solve(assumptions).map(Some).or_else(|Interrupted| self.stop.check().map(|()| None))
    }

    fn holds(&mut self, literal: Literal) -> bool {
        (self.solver.val(literal.abs()) > 0) == (literal > 0)
    }

    fn blames(&mut self, assumption: Literal) -> bool {
        self.solver.failed(assumption)
    }

    fn prefer(&mut self, literal: Literal) {
        self.solver.phase(literal);
    }

    fn keep(&mut self, variable: Literal) {
        self.solver.freeze(variable);
    }
}

pub fn certify(clauses: &[&[Literal]], stop: &Stop) -> Result<Certificate, Interrupted> {
    let checker = Rc::new(RefCell::new(LratChecker::new(clauses)));
    let mut cadical = Cadical::new(Workload::Deciding, stop);
    cadical.solver.connect_proof_tracer1(checker.clone(), true, false);
    clauses.iter().for_each(|clause| cadical.add_clause(clause));
    Ok(if cadical.solve(&[])? { Certificate::Satisfiable } else { checker.borrow().verdict() })
}

impl ProofTracer for LratChecker {
    fn add_original_clause(&mut self, id: i64, _redundant: bool, clause: &[i32], _restored: bool) {
        self.assume(id, clause);
    }

    fn add_derived_clause(&mut self, id: i64, _redundant: bool, _witness: i32, clause: &[i32], antecedents: &[i64]) {
        self.derive(id, clause, antecedents);
    }

    fn delete_clause(&mut self, id: i64, _redundant: bool, _clause: &[i32]) {
        self.delete(id);
    }

    // The rest concerns incremental solving and models, on which no refutation depends.
    fn weaken_minus(&mut self, _: i64, _: &[i32]) {}
    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[i32]) {}
    fn add_assumption(&mut self, _: i32) {}
    fn add_constraint(&mut self, _: &[i32]) {}
    fn reset_assumptions(&mut self) {}
    fn add_assumption_clause(&mut self, _: i64, _: &[i32], _: &[i64]) {}
    fn conclude_sat(&mut self, _: i32, _: &[i32]) {}
    fn conclude_unsat(&mut self, _: i32, _: &[i64]) {}
    fn conclude_unknown(&mut self, _: &[i32]) {}
}
