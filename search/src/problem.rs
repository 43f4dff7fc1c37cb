//! A question at one size, as a circuit and in a solver.

use std::ops::Range;

use spirv_bmc_encoder::{Bit, Circuit, Cnf, Encoder, Input, Size, Space};
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::{Literal, Solver, Stopped, Workload};

use crate::{Question, Search};

pub struct Problem {
    pub space: Space,
    pub circuit: Circuit,
    /// True of the CFGs that answer the question.
    pub root: Bit,
    /// A bit for each optional formula.
    pub optional: Vec<Bit>,
}

impl Problem {
    /// `optional` are formulas that the caller may assume to be true, but never to be false.
    pub fn new(
        book: &Rulebook,
        question: &Question,
        optional: &[TermId],
        size: Size,
        search: &Search,
    ) -> Result<Problem, Stopped> {
        let free_layout =
            question.demands().iter().chain(optional).any(|&formula| question.needs_layout(book, formula));
        let space = Space { size, free_layout };
        let mut encoder = Encoder::new(&book.terms, space, search.scope.env);
        let well_formed = space.well_formed(&mut encoder.circuit);
        let mut bit = |&formula: &TermId| {
            search.stop.check()?;
            Ok(if book.terms[formula].reads_layout && !free_layout { Bit::TRUE } else { encoder.formula(formula) })
        };
        let demands = question.demands().iter().map(&mut bit).collect::<Result<Vec<_>, _>>()?;
        let optional = optional.iter().map(bit).collect::<Result<_, _>>()?;
        let root = encoder.circuit.all([well_formed].into_iter().chain(demands));
        Ok(Problem { space, circuit: encoder.circuit, root, optional })
    }

    pub fn cnf(&self) -> Cnf {
        Cnf::new(&self.circuit, self.root, &self.optional)
    }
}

pub fn literal(input: Input) -> Literal {
    input.0 as Literal + 1
}

/// A solver whose models are read as the true inputs of a circuit.
pub struct Models {
    pub solver: Box<dyn Solver>,
}

impl Models {
    /// `kept` are the inputs that later clauses or assumptions will mention.
    pub fn new(cnf: &Cnf, kept: Range<usize>, workload: Workload, search: &Search) -> Models {
        let mut solver = search.engine.solver(cnf.clauses(), workload, &search.stop);
        kept.for_each(|input| solver.keep(literal(Input(input as u32))));
        Models { solver }
    }

    /// The inputs in this range that are true in the last model.
    pub fn true_inputs(&mut self, inputs: Range<usize>) -> Vec<Input> {
        inputs.map(|input| Input(input as u32)).filter(|&input| self.solver.holds(literal(input))).collect()
    }

    /// A CFG that meets the assumptions, if there is one.
    pub fn cfg(&mut self, space: &Space, assumptions: &[Literal]) -> Result<Option<Cfg>, Stopped> {
        Ok(self.solver.solve(assumptions)?.then(|| space.cfg(&self.true_inputs(0..space.input_count()))))
    }

    /// Rules out the blocks that these inputs spell, in the models where `condition` holds.
    pub fn exclude(&mut self, inputs: &[Input], condition: Option<Literal>) {
        let clause: Vec<_> =
            inputs.iter().map(|&input| literal(input)).chain(condition).map(|literal| -literal).collect();
        self.solver.add_clause(&clause);
    }
}
