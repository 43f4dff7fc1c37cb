//! A problem in a solver.

use std::ops::Range;
use std::sync::Arc;

use spirv_bmc_encoder::{Bit, ClauseWriter, Input};
use spirv_bmc_model::Cfg;
use spirv_bmc_solver_glue::{Literal, Solver, Stopped, Workload};

use crate::Search;
use crate::problem::Problem;

pub fn literal(input: Input) -> Literal {
    input.0 as Literal + 1
}

pub struct Models {
    problem: Arc<Problem>,
    solver: Box<dyn Solver>,
    writer: ClauseWriter,
}

impl Models {
    pub fn new(problem: &Arc<Problem>, workload: Workload, search: &Search) -> Models {
        let mut solver = search.engine.solver(workload, &search.stop);
        (0..problem.space.input_count() as u32).for_each(|input| solver.keep(literal(Input(input))));
        // Each header needs blocks of its own further on. A solver that starts with headers
        // everywhere runs out of blocks at the far end, and takes long to learn why.
        if problem.space.size.part.is_local() {
            (0..problem.space.size.blocks).for_each(|block| solver.prefer(literal(problem.space.plain(block))));
        }
        Models { problem: problem.clone(), solver, writer: ClauseWriter::new(&problem.circuit) }
    }

    /// Whether some assignment meets the demands, the added clauses and the assumptions.
    pub fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Stopped> {
        self.loaded().solve(assumptions)
    }

    /// The same, but `None` if it takes more conflicts than this to tell.
    pub fn solve_within(&mut self, assumptions: &[Literal], conflicts: u32) -> Result<Option<bool>, Stopped> {
        self.loaded().solve_within(assumptions, conflicts)
    }

    fn loaded(&mut self) -> &mut dyn Solver {
        self.writer.take().clauses().for_each(|clause| self.solver.add_clause(clause));
        &mut *self.solver
    }

    /// A CFG that meets the assumptions, if there is one.
    pub fn cfg(&mut self, assumptions: &[Literal]) -> Result<Option<Cfg>, Stopped> {
        Ok(self.solve(assumptions)?.then(|| self.last_cfg()))
    }

    pub fn last_cfg(&mut self) -> Cfg {
        let space = self.problem.space;
        space.cfg(&self.true_inputs(0..space.input_count()))
    }

    /// The inputs in this range that are true in the last model.
    pub fn true_inputs(&mut self, range: Range<usize>) -> Vec<Input> {
        range.map(|input| Input(input as u32)).filter(|&input| self.solver.holds(literal(input))).collect()
    }

    /// Whether the literal is true in the last model.
    pub fn holds(&mut self, literal: Literal) -> bool {
        self.solver.holds(literal)
    }

    /// After there was no model: whether this assumption is among those to blame.
    pub fn blames(&mut self, assumption: Literal) -> bool {
        self.solver.blames(assumption)
    }

    /// A literal that equals a bit of the problem's circuit.
    pub fn extra(&mut self, bit: Bit) -> Literal {
        self.writer.literal(&self.problem.circuit, bit)
    }

    pub fn prefer(&mut self, literal: Literal) {
        self.solver.prefer(literal);
    }

    pub fn fresh_variable(&mut self) -> Literal {
        self.writer.fresh()
    }

    pub fn add_clause(&mut self, clause: &[Literal]) {
        self.solver.add_clause(clause);
    }

    /// Rules out the blocks that these inputs spell.
    pub fn exclude(&mut self, inputs: &[Input]) {
        self.add_clause(&inputs.iter().map(|&input| -literal(input)).collect::<Vec<_>>());
    }
}
