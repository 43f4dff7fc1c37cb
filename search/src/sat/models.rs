//! A problem in a solver.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use spirv_bmc_encoder::{Bit, ClauseWriter, Input};
use spirv_bmc_model::Cfg;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_solver_glue::{Literal, Solver, Workload};

use super::problem::Problem;
use crate::{Search, Stopped};

/// Places in [`spirv_bmc_encoder::Space::choices`]. The first merge instruction is none, and the switches come last.
const MERGE_CHOICE: usize = 0;
const TERMINATOR_CHOICE: usize = 1;
const TERMINATORS_BUT_SWITCH: usize = 3;

pub fn literal(input: Input) -> Literal {
    input.0 as Literal + 1
}

pub struct Models<'a> {
    problem: Arc<Problem<'a>>,
    solver: Box<dyn Solver>,
    writer: ClauseWriter,
}

impl<'a> Models<'a> {
    pub fn new(problem: &Arc<Problem<'a>>, workload: Workload, search: &Search) -> Models<'a> {
        let mut solver = search.engine.solver(workload, &search.stop);
        (0..problem.space.input_count() as u32).for_each(|input| solver.keep(literal(Input(input))));
        Models { problem: problem.clone(), solver, writer: ClauseWriter::new(&problem.circuit) }
    }

    /// Whether some assignment meets the demands, the added clauses and the assumptions.
    pub fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Stopped> {
        Ok(self.loaded().solve(assumptions)?)
    }

    /// The same, but `None` if it takes more conflicts than this to tell.
    pub fn solve_within(&mut self, assumptions: &[Literal], conflicts: u32) -> Result<Option<bool>, Stopped> {
        Ok(self.loaded().solve_within(assumptions, conflicts)?)
    }

    fn loaded(&mut self) -> &mut dyn Solver {
        self.writer.take().clauses().for_each(|clause| self.solver.add_clause(clause));
        &mut *self.solver
    }

    /// A CFG that meets the assumptions, if there is one.
    pub fn cfg(&mut self, assumptions: &[Literal]) -> Result<Option<Cfg>, Stopped> {
        Ok(self.solve(assumptions)?.then(|| self.last_cfg(&[])))
    }

    /// The CFG of the last model, confirmed to answer the question and to meet these further formulas.
    pub fn last_cfg(&mut self, assumed: &[TermId]) -> Cfg {
        let inputs = self.last_inputs();
        self.problem.confirmed(&inputs, assumed)
    }

    /// The inputs that are true in the last model.
    pub fn last_inputs(&mut self) -> Vec<Input> {
        self.true_inputs(0..self.problem.space.input_count())
    }

    /// Has the solver lean towards random parts, and gives the inputs that it will try first.
    pub fn lean_at_random(&mut self, random: &mut Rng) -> Vec<Literal> {
        let space = self.problem.space.clone();
        let mut leanings = Vec::new();
        if let Some(annex) = space.lone_annex() {
            for row in (0..annex.part_count()).flat_map(|part| annex.rows(part)) {
                // The place past the last stands for an empty row.
                let chosen = row.get(random.usize(..=row.len())).copied();
                let literals =
                    row.iter().map(|&input| if Some(input) == chosen { literal(input) } else { -literal(input) });
                literals.for_each(|literal| self.solver.prefer(literal));
                leanings.extend(chosen.map(literal));
            }
        }
        for (place, choice) in (0..space.size.blocks).flat_map(|block| space.choices(block).into_iter().enumerate()) {
            // Too many headers or labels would leave the solver with few blocks to name.
            let options = match place {
                MERGE_CHOICE if random.bool() => 1,
                TERMINATOR_CHOICE if random.bool() => TERMINATORS_BUT_SWITCH,
                _ => choice.len(),
            };
            let chosen = choice[random.usize(..options)];
            for input in choice {
                self.solver.prefer(if input == chosen { literal(input) } else { -literal(input) });
            }
            leanings.push(literal(chosen));
        }
        leanings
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

    pub fn fresh_variable(&mut self) -> Literal {
        self.writer.fresh()
    }

    pub fn add_clause(&mut self, clause: &[Literal]) {
        self.solver.add_clause(clause);
    }

    /// Demands that no more than `most` of the literals hold.
    pub fn allow_at_most(&mut self, most: usize, literals: impl Iterator<Item = Literal>) {
        // Element k is true once more than k of the literals so far hold.
        let mut more_than: Vec<Literal> = Vec::new();
        for literal in literals {
            let next: Vec<_> = (0..=more_than.len().min(most)).map(|_| self.fresh_variable()).collect();
            self.add_clause(&[-literal, next[0]]);
            for (count, &earlier) in more_than.iter().enumerate() {
                self.add_clause(&[-earlier, next[count]]);
                next.get(count + 1).into_iter().for_each(|&further| self.add_clause(&[-earlier, -literal, further]));
            }
            more_than = next;
        }
        more_than.get(most).into_iter().for_each(|&too_many| self.add_clause(&[-too_many]));
    }

    /// Rules out the parts that these inputs spell.
    pub fn exclude(&mut self, inputs: &[Input]) {
        self.add_clause(&self.difference_from(inputs));
    }

    /// A clause that holds unless some parts are as these true inputs spell them.
    pub fn difference_from(&self, inputs: &[Input]) -> Vec<Literal> {
        let space = &self.problem.space;
        let Some((&first, &last)) = inputs.first().zip(inputs.last()).filter(|_| space.lone_annex().is_some()) else {
            return inputs.iter().map(|&input| -literal(input)).collect();
        };
        let all = space.inputs_of(space.part_of(first)..space.part_of(last) + 1).map(|input| Input(input as u32));
        all.map(|input| if inputs.binary_search(&input).is_ok() { -literal(input) } else { literal(input) }).collect()
    }

    pub fn spells_lone_annex(&self) -> bool {
        self.problem.space.lone_annex().is_some()
    }
}
