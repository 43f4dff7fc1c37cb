//! One answer, or the proof that there is none.

use std::cell::LazyCell;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use spirv_bmc_encoder::{Bit, Cnf, Size};
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::{Certificate, Stopped, Workload};

use crate::models::{Models, literal};
use crate::problem::{Extras, Problem};
use crate::{Question, Search};

/// The tally of a search that certifies each "none exists".
#[derive(Debug, Default)]
pub struct Proofs {
    accepted: AtomicUsize,
    rejected: OnceLock<String>,
}

impl Proofs {
    pub fn accepted(&self) -> usize {
        self.accepted.load(Ordering::Relaxed)
    }

    /// Why the checker refused a proof. The search then ended as [`Stopped`].
    pub fn rejected(&self) -> Option<&str> {
        self.rejected.get().map(String::as_str)
    }
}

type Observer = dyn Fn(&str, Size, &Cnf) + Send + Sync;

/// Is shown each CNF that decides whether a question has an answer, with the question's label.
#[derive(Clone)]
pub struct CnfObserver(pub Arc<Observer>);

impl fmt::Debug for CnfObserver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CnfObserver")
    }
}

impl Search {
    /// An answer with as few blocks as any in scope.
    pub fn first(&self, book: &Rulebook, question: &Question) -> Result<Option<Cfg>, Stopped> {
        self.parts().find_map(|size| self.witness(book, question, size, false).transpose()).transpose()
    }

    /// An answer with the fewest blocks, then the fewest unreachable ones, then the fewest edges.
    pub fn smallest(&self, book: &Rulebook, question: &Question) -> Result<Option<Cfg>, Stopped> {
        self.scope.sizes().find_map(|size| self.witness(book, question, size, true).transpose()).transpose()
    }

    fn witness(
        &self,
        book: &Rulebook,
        question: &Question,
        size: Size,
        fewest_edges: bool,
    ) -> Result<Option<Cfg>, Stopped> {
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
                    proofs.accepted.fetch_add(1, Ordering::Relaxed);
                    return Ok(None);
                }
                Certificate::Rejected(why) => {
                    proofs.rejected.get_or_init(|| why);
                    return Err(Stopped);
                }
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
    loop {
        let fewer = fewer_than(models, best.size().1);
        let Some(smaller) = models.cfg(&[fewer])? else { break };
        best = smaller;
    }
    let mut chosen = vec![fewer_than(models, best.size().1 + 1)];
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
    Ok(best)
}
