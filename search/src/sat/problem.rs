//! A question at one size, as a circuit.

use std::sync::Arc;

use spirv_bmc_encoder::{AnnexSpace, Bit, Circuit, Encoder, Input, Size, Space};
use spirv_bmc_model::logic::{OwnMembers, Pool, Sort, Supply, TermId};
use spirv_bmc_model::{Cfg, Env, Evaluator, Rulebook};

use crate::{Question, Scope, Search, Stopped};

pub struct Problem<'a> {
    book: &'a Rulebook,
    question: &'a Question,
    premise: Option<TermId>,
    env: Env,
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
    Assumable(&'a [TermId]),
    /// Formulas that may be read, and assumed either way.
    Observable(&'a [TermId]),
    /// For each number from 0, whether the CFG has that many edges at least.
    EdgeCounts,
    /// Whether the CFG has each kind of block.
    BlockKinds,
    /// The ways to meet the last demand, such as the places where a rule can be broken.
    Cases,
}

impl<'a> Problem<'a> {
    pub fn new(
        book: &'a Rulebook,
        question: &'a Question,
        extras: Extras,
        size: Size,
        search: &Search,
    ) -> Result<Arc<Problem<'a>>, Stopped> {
        if size.blocks > Scope::MAX_SOLVED_BLOCKS {
            return Err(Stopped::TooLarge { blocks: size.blocks });
        }
        let formulas =
            if let Extras::Assumable(formulas) | Extras::Observable(formulas) = extras { formulas } else { &[] };
        let premise = book.premise(search.scope.vocabulary);
        let demands = || premise.iter().chain(question.demands()).copied();
        let all_formulas = || demands().chain(formulas.iter().copied());
        let is_observed = matches!(extras, Extras::Observable(_));
        let observes_layout = is_observed && formulas.iter().any(|&formula| book.terms[formula].reads_layout);
        let mut space = Space {
            size,
            free_layout: observes_layout || all_formulas().any(|formula| question.needs_layout(book, formula)),
            free_exits: all_formulas().any(|formula| book.terms[formula].reads_exits),
            annex: None,
        };
        space.annex = annex_space(book, all_formulas().collect(), &space, &search.scope)?;
        let mut encoder = Encoder::new(&book.terms, &space, search.scope.env);
        let encode = |encoder: &mut Encoder, formula: TermId| {
            search.stop.check()?;
            let is_met_by_default_layout = book.terms[formula].reads_layout && !space.free_layout;
            Ok::<_, Stopped>(if is_met_by_default_layout { Bit::TRUE } else { encoder.formula(formula) })
        };
        let mut cases = vec![Bit::TRUE];
        for demand in demands().flat_map(|demand| book.terms.conjuncts(demand)) {
            let demand = encode(&mut encoder, demand)?;
            // Once it has been demanded, the circuit takes it for true and no longer shows its parts.
            if let Extras::Cases = extras {
                cases = encoder.circuit.conjuncts(!demand).into_iter().map(|case| !case).collect();
            }
            encoder.circuit.demand(demand);
        }
        let extras = match extras {
            Extras::EdgeCounts => {
                let edges = space.edges(&mut encoder.circuit);
                encoder.circuit.tally(edges)
            }
            Extras::Cases => cases,
            Extras::BlockKinds => space.features(&mut encoder.circuit),
            _ => formulas.iter().map(|&formula| encode(&mut encoder, formula)).collect::<Result<_, _>>()?,
        };
        let circuit = encoder.circuit;
        if circuit.is_too_large() {
            return Err(Stopped::too_large(size));
        }
        Ok(Arc::new(Problem { book, question, premise, env: search.scope.env, space, circuit, extras }))
    }

    /// What is left once the first `parts` parts are those that `spelling` spells.
    pub fn after(&self, parts: usize, spelling: &[Input]) -> Problem<'a> {
        let fixed = self.space.inputs_of(0..parts);
        let circuit =
            self.circuit.restricted(|input| fixed.contains(&input.index()).then(|| spelling.contains(&input)));
        // The first pass uncovers demands on inputs, which the second applies to every gate.
        Problem { circuit: circuit.restricted(|_| None), extras: Vec::new(), space: self.space.clone(), ..*self }
    }

    /// The CFG that these true inputs spell, once the evaluator has confirmed that it answers the
    /// question and meets the `assumed` formulas. Every single answer that a solver gives passes through here.
    pub fn confirmed(&self, inputs: &[Input], assumed: &[TermId]) -> Cfg {
        let cfg = self.space.cfg(inputs);
        let mut evaluator = Evaluator::new(self.book, &cfg, self.env);
        let is_confirmed =
            self.question.demands().iter().chain(assumed).chain(&self.premise).all(|&formula| evaluator.holds(formula));
        assert!(is_confirmed, "the evaluator and the encoder disagree on {cfg}");
        cfg
    }
}

/// `None` if the formulas read only a CFG.
fn annex_space(
    book: &Rulebook,
    formulas: Vec<TermId>,
    space: &Space,
    scope: &Scope,
) -> Result<Option<Arc<AnnexSpace>>, Stopped> {
    let schema = &book.terms.schema;
    let size = space.size;
    if size.blocks > 0 && !formulas.iter().any(|&formula| book.terms[formula].reads_own) {
        return Ok(None);
    }
    let counted =
        schema.having(OwnMembers::Numbered, Sort::Object).filter(|&sig| schema.sig(sig).supply == Supply::Vocabulary);
    let counted =
        counted.map(|top| Pool { top, count: size.instructions, is_exact: true }).filter(|pool| pool.count > 0);
    let pools: Vec<_> = counted.chain(scope.pools.iter().copied()).collect();
    AnnexSpace::new(schema, &book.terms.bases(formulas), &pools, size.blocks, space.first_annex_input())
        .map(|annex| Some(annex.into()))
        .ok_or(Stopped::TooManyAtoms)
}

#[cfg(test)]
mod tests {
    use spirv_bmc_solver_glue::Workload;

    use super::*;
    use crate::sat::Models;

    #[test]
    #[should_panic(expected = "the evaluator and the encoder disagree")]
    fn an_answer_from_a_wrong_circuit_is_caught() {
        let mut book = Rulebook::default();
        let spirv = book.spirv();
        let valid = Question::valid(&mut book, &spirv);
        let invalid = Question::invalid(&mut book, &spirv);
        let search = Search::over(Scope { blocks: 3..=3, ..Scope::default() });
        let size = search.scope.sizes().next().unwrap();
        let right = Arc::into_inner(Problem::new(&book, &valid, Extras::None, size, &search).unwrap()).unwrap();
        let wrong = Arc::new(Problem { question: &invalid, ..right });
        _ = Models::new(&wrong, Workload::Deciding, &search).cfg(&[]);
    }
}
