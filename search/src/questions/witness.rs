//! One answer, or the proof that there is none.

use std::cell::LazyCell;
use std::ops::ControlFlow;

use spirv_bmc_encoder::{Bit, Cnf, Size};
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::{Certificate, Workload};

use crate::growth::{Crop, Growers};
use crate::sat::{Extras, Models, Problem, literal};
use crate::tuning::{GROW_FIRST_FROM_BLOCKS, MINIMIZE_UP_TO_BLOCKS, PLAINER_ANNEX_CONFLICTS, SPLIT_CASES_FROM_BLOCKS};
use crate::{CnfObserver, Question, Search, Stopped};

/// Which answer of a size is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preference {
    Any,
    FewestEdges,
}

impl Search {
    /// An answer with as few blocks as any in scope.
    pub fn first(&self, book: &Rulebook, question: &Question) -> Result<Option<Cfg>, Stopped> {
        let mut growers = Growers::new(book, question, self);
        for size in self.scope.sizes() {
            let mut found = None;
            if size.blocks >= GROW_FIRST_FROM_BLOCKS && size.unreachable == 0 && self.observer.is_none() {
                let _ = Crop::new(size, 0).extend(&mut growers, 1, |cfg| {
                    found = Some(cfg);
                    ControlFlow::Continue(())
                })?;
            }
            if found.is_none() {
                found = self.witness(book, question, size, Preference::Any)?;
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// An answer with the fewest blocks, then the fewest unreachable ones, then the fewest edges.
    pub fn smallest(&self, book: &Rulebook, question: &Question) -> Result<Option<Cfg>, Stopped> {
        self.scope
            .sizes()
            .find_map(|size| self.witness(book, question, size, Preference::FewestEdges).transpose())
            .transpose()
    }

    /// [`Search::smallest`] in a small scope, and [`Search::first`] in one where that would take too long.
    pub fn instance(&self, book: &Rulebook, question: &Question) -> Result<Option<Cfg>, Stopped> {
        if *self.scope.blocks.end() <= MINIMIZE_UP_TO_BLOCKS {
            self.smallest(book, question)
        } else {
            self.first(book, question)
        }
    }

    /// Shows again that a question has no answer, if proofs or the CNF of such claims have been asked for.
    pub fn record_absence(&self, book: &Rulebook, question: &Question) -> Result<(), Stopped> {
        if self.proofs.is_some() || self.observer.is_some() {
            assert!(self.first(book, question)?.is_none(), "two solver runs disagree on `{}`", question.label);
        }
        Ok(())
    }

    fn witness(
        &self,
        book: &Rulebook,
        question: &Question,
        size: Size,
        preference: Preference,
    ) -> Result<Option<Cfg>, Stopped> {
        // A proof or a CNF is about the whole question, so those are not split into cases.
        let is_recorded = self.proofs.is_some() || self.observer.is_some();
        if size.blocks >= SPLIT_CASES_FROM_BLOCKS
            && !is_recorded
            && self.refutes_each_case(&Problem::new(book, question, Extras::Cases, size, self)?)?
        {
            return Ok(None);
        }
        let fewest_edges = preference == Preference::FewestEdges;
        let problem =
            Problem::new(book, question, if fewest_edges { Extras::EdgeCounts } else { Extras::None }, size, self)?;
        let cnf = LazyCell::new(|| Cnf::of(&problem.circuit));
        if let Some(CnfObserver(observer)) = &self.observer {
            observer(&question.label, size, &cnf);
        }
        if let Some(proofs) = &self.proofs {
            match self.engine.certify(&cnf.clauses().collect::<Vec<_>>(), &self.stop)? {
                Certificate::Satisfiable => {}
                Certificate::Refuted => {
                    proofs.add_one();
                    return Ok(None);
                }
                Certificate::Rejected(why) => return Err(Stopped::ProofRejected(why)),
            }
        }
        let mut models = Models::new(&problem, Workload::Deciding, self);
        let found = models.cfg(&[])?;
        found.map(|cfg| if fewest_edges { least(&problem, &mut models, cfg) } else { Ok(cfg) }).transpose()
    }
}

/// Of the answers with fewest edges, the first in the order of their spelling. Which one that is
/// depends neither on the solver nor on how the question is worded.
fn least(problem: &Problem, models: &mut Models, mut best: Cfg) -> Result<Cfg, Stopped> {
    let fewer_than =
        |models: &mut Models, edges: usize| models.extra(!problem.extras.get(edges).copied().unwrap_or(Bit::FALSE));
    let edges = |cfg: &Cfg| if cfg.lone_annex().is_some() { 0 } else { cfg.size().1 };
    loop {
        let fewer = fewer_than(models, edges(&best));
        let Some(smaller) = models.cfg(&[fewer])? else { break };
        best = smaller;
    }
    let mut chosen = vec![fewer_than(models, edges(&best) + 1)];
    for other_exit in problem.space.other_exits().map(literal) {
        // A return is the plainer exit.
        chosen.push(if models.solve(&[&chosen[..], &[-other_exit]].concat())? { -other_exit } else { other_exit });
    }
    for choice in (0..problem.space.size.blocks).flat_map(|block| problem.space.choices(block)) {
        for option in choice {
            chosen.push(literal(option));
            if let Some(cfg) = models.cfg(&chosen)? {
                best = cfg;
                break;
            }
            chosen.pop();
        }
    }
    if let Some(annex) = &problem.space.annex {
        assert!(models.solve(&chosen)?, "each choice so far has left an answer");
        let mut present = models.last_inputs();
        for input in annex.least_wanted_first() {
            chosen.push(-literal(input));
            if !present.contains(&input) {
                continue;
            }
            match models.solve_within(&chosen, PLAINER_ANNEX_CONFLICTS)? {
                Some(true) => present = models.last_inputs(),
                _ => *chosen.last_mut().expect("it has just been pushed") = literal(input),
            }
        }
        best = problem.confirmed(&present, &[]);
    }
    Ok(best)
}
