//! varisat.

use std::panic::{AssertUnwindSafe, catch_unwind};

use varisat::{ExtendFormula, Lit};

use crate::{Certificate, Interrupted, Literal, Solver, Stop};

pub struct Varisat {
    solver: varisat::Solver<'static>,
    /// By variable index.
    model: Vec<bool>,
    stop: Stop,
}

fn lits(literals: &[Literal]) -> Vec<Lit> {
    literals.iter().map(|&literal| Lit::from_dimacs(literal as isize)).collect()
}

impl Varisat {
    pub fn new(stop: &Stop) -> Self {
        Varisat { solver: varisat::Solver::new(), model: Vec::new(), stop: stop.clone() }
    }
}

impl Solver for Varisat {
    fn add_clause(&mut self, clause: &[Literal]) {
        self.solver.add_clause(&lits(clause));
    }

    fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Interrupted> {
        self.stop.check()?;
        self.solver.assume(&lits(assumptions));
        let found = self.solver.solve().expect("only a proof can make varisat fail");
        let model = self.solver.model().unwrap_or_default();
        self.model = vec![false; model.iter().map(|lit| lit.index() + 1).max().unwrap_or(0)];
        model.iter().for_each(|lit| self.model[lit.index()] = lit.is_positive());
        Ok(found)
    }

    fn holds(&mut self, literal: Literal) -> bool {
        self.model.get(literal.unsigned_abs() as usize - 1).is_some_and(|&value| value) == (literal > 0)
    }

    fn blames(&mut self, assumption: Literal) -> bool {
        self.solver.failed_core().is_some_and(|core| core.contains(&Lit::from_dimacs(assumption as isize)))
    }
}

pub fn certify(clauses: &[&[Literal]], stop: &Stop) -> Result<Certificate, Interrupted> {
    let mut varisat = Varisat::new(stop);
    varisat.solver.enable_self_checking();
    // varisat's checker panics on a step that it does not accept.
    let solved = catch_unwind(AssertUnwindSafe(|| {
        clauses.iter().for_each(|clause| varisat.add_clause(clause));
        varisat.solve(&[])
    }));
    Ok(match solved {
        Ok(found) => {
            if found? {
                Certificate::Satisfiable
            } else {
                Certificate::Refuted
            }
        }
        Err(_) => Certificate::Rejected("varisat's checker refused a step".into()),
    })
}
