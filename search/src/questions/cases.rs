//! Shows that a question has no answer case by case, on all threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use spirv_bmc_solver_glue::Workload;

use crate::sat::{Models, Problem};
use crate::{Search, Stopped};

impl Search {
    /// Whether no case has an answer. The problem must have [`crate::sat::Extras::Cases`].
    pub(super) fn refutes_each_case(&self, problem: &Arc<Problem>) -> Result<bool, Stopped> {
        let next_case = AtomicUsize::new(0);
        let has_answer = AtomicBool::new(false);
        let search = self.obeying(&self.stop.inner());
        let cases = &problem.extras;
        let take_cases = |own: &Search, _| {
            let mut models = Models::new(problem, Workload::Deciding, own);
            let literals: Vec<_> = cases.iter().map(|&case| models.extra(case)).collect();
            let mut excluded = 0;
            loop {
                let place = next_case.fetch_add(1, Ordering::Relaxed);
                let Some(&case) = literals.get(place) else { return Ok(()) };
                // An answer that is also in an earlier case is left to the thread that has that one.
                literals[excluded..place].iter().for_each(|earlier| models.add_clause(&[-earlier]));
                excluded = place;
                if models.solve(&[case])? {
                    has_answer.store(true, Ordering::Relaxed);
                    search.stop.raise();
                    return Ok(());
                }
            }
        };
        let outcome = search.each((0..self.jobs.min(cases.len())).collect(), take_cases, drop);
        if has_answer.into_inner() { Ok(false) } else { outcome.map(|()| true) }
    }
}
