//! A question at one size, as a circuit.

use std::sync::Arc;

use spirv_bmc_encoder::{Bit, Circuit, Encoder, Size, Space};
use spirv_bmc_model::Rulebook;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_solver_glue::Stopped;

use crate::cube::Cube;
use crate::{Question, Search};

pub struct Problem {
    pub space: Space,
    /// Demands a CFG that answers the question.
    pub circuit: Circuit,
    /// A bit for each extra.
    pub extras: Vec<Bit>,
}

/// Bits that the caller wants besides the demands.
#[derive(Clone, Copy)]
pub enum Extras<'a> {
    None,
    /// Formulas that may be assumed to be true, but never to be false.
    Formulas(&'a [TermId]),
    /// For each number from 0, whether the CFG has that many edges at least.
    EdgeCounts,
    /// Whether the CFG has each kind of block.
    Features,
}

impl Problem {
    pub fn new(
        book: &Rulebook,
        question: &Question,
        extras: Extras,
        size: Size,
        search: &Search,
    ) -> Result<Arc<Problem>, Stopped> {
        let optional = if let Extras::Formulas(formulas) = extras { formulas } else { &[] };
        let free_layout =
            question.demands().iter().chain(optional).any(|&formula| question.needs_layout(book, formula));
        let space = Space { size, free_layout };
        let mut encoder = Encoder::new(&book.terms, space, search.scope.env);
        let bit = |encoder: &mut Encoder, formula: TermId| {
            search.stop.check()?;
            Ok(if book.terms[formula].reads_layout && !free_layout { Bit::TRUE } else { encoder.formula(formula) })
        };
        for &demand in question.demands() {
            let demand = bit(&mut encoder, demand)?;
            encoder.circuit.demand(demand);
        }
        let extras = match extras {
            Extras::EdgeCounts => {
                let edges = space.edges(&mut encoder.circuit);
                encoder.circuit.tally(edges)
            }
            Extras::Features => space.features(&mut encoder.circuit),
            _ => optional.iter().map(|&formula| bit(&mut encoder, formula)).collect::<Result<_, _>>()?,
        };
        Ok(Arc::new(Problem { space, circuit: encoder.circuit, extras }))
    }

    /// What is left once the first blocks are those of the cube.
    pub fn within(&self, cube: &Cube) -> Problem {
        let fixed = self.space.inputs_of(0..cube.blocks);
        let circuit =
            self.circuit.restricted(|input| fixed.contains(&input.index()).then(|| cube.fixed.contains(&input)));
        // The first pass uncovers demands on inputs, which the second applies to every gate.
        Problem { space: self.space, circuit: circuit.restricted(|_| None), extras: Vec::new() }
    }
}
