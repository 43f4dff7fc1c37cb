//! The solver's search, which covers every mending with a given number of new blocks.

use itertools::Itertools;
use spirv_bmc_encoder::{ClauseWriter, Encoder, Input, Vicinity};
use spirv_bmc_model::Mending;
use spirv_bmc_solver_glue::{Literal, Solver, Workload};

use super::Repair;
use super::mender::{Cost, Mender};
use crate::Stopped;
use crate::sat::literal;
use crate::tuning::{MAX_ALTERNATIVES, REPAIR_CONFLICTS, SOLVED_LABELS, SOLVED_NEW_BLOCKS, SOLVED_REPAIR_BLOCKS};

/// The valid mendings with one number of new blocks, in a solver.
struct Mendings<'a> {
    mender: &'a Mender<'a>,
    vicinity: &'a Vicinity<'a>,
    solver: Box<dyn Solver>,
    /// For each number, whether there are that many edits at least, besides those that add blocks.
    at_least: Vec<Literal>,
}

impl Mender<'_> {
    /// Looks only for mendings that cost no more than one that is known.
    pub(super) fn exact(&self, known: Option<Cost>) -> Result<Repair, Stopped> {
        let longest = self.original.blocks().iter().map(|block| block.labels().len()).max().unwrap_or(0);
        let has_signatures = self.rules.iter().any(|rule| self.terms[rule.formula].reads_own);
        let mut shown = Repair::NotFound;
        if longest > SOLVED_LABELS || has_signatures {
            return Ok(shown);
        }
        let most = known.map_or(self.max_new_blocks, |cost| cost.new_blocks).min(SOLVED_NEW_BLOCKS);
        for new_blocks in (0..=most).take_while(|new| self.original.block_count() + new <= SOLVED_REPAIR_BLOCKS) {
            let vicinity = Vicinity::new(self.original, new_blocks);
            let Some(mendings) = Mendings::new(self, &vicinity) else { break };
            let limit = known.filter(|cost| cost.new_blocks == new_blocks).map(|cost| cost.edits - new_blocks);
            match mendings.smallest(limit)? {
                Repair::Impossible { .. } => shown = Repair::Impossible { new_blocks },
                Repair::NotFound => break,
                found => return Ok(found),
            }
        }
        Ok(shown)
    }

    /// The same with each new block beside its neighbours in the graph, where that is valid too.
    fn tidied(&self, mut mending: Mending) -> Mending {
        for new in mending.new_blocks() {
            let last = mending.with_place(new, usize::MAX);
            let before_target = mending.cfg[new].labels().iter().map(|&target| last.place(target));
            let after_sources = mending.sources(new).into_iter().map(|source| last.place(source) + 1).max();
            let places = before_target.filter(|&place| Some(place) >= after_sources).chain(after_sources);
            let mut tidier = places.chain([usize::MAX]).map(|place| mending.with_place(new, place));
            mending = tidier.find(|tidier| self.is_valid(tidier)).unwrap_or(mending);
        }
        mending
    }
}

impl<'a> Mendings<'a> {
    /// `None` if the circuit would be too large.
    fn new(mender: &'a Mender, vicinity: &'a Vicinity) -> Option<Mendings<'a>> {
        let mut encoder = Encoder::near(mender.terms, vicinity, mender.env);
        for rule in mender.rules {
            let holds = encoder.formula(rule.formula);
            encoder.circuit.demand(holds);
        }
        let mut circuit = encoder.circuit;
        let edits = vicinity.edits(&mut circuit);
        let tally = circuit.tally(edits);
        if circuit.is_too_large() {
            return None;
        }
        let mut writer = ClauseWriter::new(&circuit);
        let at_least = tally.into_iter().map(|bit| writer.literal(&circuit, bit)).collect_vec();
        let mut solver = mender.engine.solver(Workload::Enumerating, &mender.stop);
        let inputs = (0..vicinity.input_count() as u32).map(|input| literal(Input(input)));
        inputs.chain(at_least.iter().map(|own| own.abs())).for_each(|variable| solver.keep(variable));
        writer.take().clauses().for_each(|clause| solver.add_clause(clause));
        Some(Mendings { mender, vicinity, solver, at_least })
    }

    /// Whether there is a further mending with at most so many edits. `None` if that is too hard to tell.
    fn solve(&mut self, limit: Option<usize>) -> Result<Option<bool>, Stopped> {
        let bound = limit.and_then(|limit| self.at_least.get(limit + 1)).map(|&literal| -literal);
        Ok(self.solver.solve_within(bound.as_slice(), REPAIR_CONFLICTS)?)
    }

    /// The mending of the last model, and a clause that rules out its edits.
    fn last(&mut self) -> (Mending, Vec<Literal>) {
        let literals = (0..self.vicinity.input_count() as u32).map(|input| literal(Input(input)));
        let values = literals.clone().map(|literal| self.solver.holds(literal)).collect_vec();
        let mending = self.vicinity.mending(&values);
        assert!(self.mender.is_valid(&mending), "the evaluator and the encoder disagree on {}", mending.laid_out());
        let other = literals.zip(values).map(|(literal, holds)| if holds { -literal } else { literal });
        (self.mender.tidied(mending), other.take(self.vicinity.first_layout_input).collect())
    }

    fn edits(&self, mending: &Mending) -> usize {
        let Cost { new_blocks, edits } = self.mender.cost(mending);
        edits - new_blocks
    }

    fn smallest(mut self, limit: Option<usize>) -> Result<Repair, Stopped> {
        let mut best = match self.solve(limit)? {
            None => return Ok(Repair::NotFound),
            Some(false) => return Ok(Repair::Impossible { new_blocks: 0 }),
            Some(true) => self.last().0,
        };
        while let Some(fewer) = self.edits(&best).checked_sub(1) {
            match self.solve(Some(fewer))? {
                None => return Ok(Repair::Found { mendings: vec![best], is_fewest: false }),
                Some(false) => break,
                Some(true) => best = self.last().0,
            }
        }
        let limit = self.edits(&best);
        let mut mendings = vec![best];
        while mendings.len() <= MAX_ALTERNATIVES && self.solve(Some(limit))? == Some(true) {
            let (mending, other) = self.last();
            self.solver.add_clause(&other);
            mendings.push(mending);
        }
        Ok(Repair::Found { mendings, is_fewest: true })
    }
}
