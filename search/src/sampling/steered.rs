//! Samples from a solver that is steered towards random mixes of blocks.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use spirv_bmc_encoder::Input;
use spirv_bmc_model::Digest;
use spirv_bmc_solver_glue::Workload;

use crate::sat::{Models, Problem};
use crate::tuning::{FIRM_CHOICES, SAMPLES_PER_SOLVER, WISH_CONFLICTS};
use crate::{Search, Stopped};

impl Search {
    /// Adds the true inputs of further answers to `drawn`, until it has `count` different ones.
    /// The problem must have that many, and [`crate::sat::Extras::BlockKinds`].
    pub(super) fn steer(
        &self,
        problem: &Arc<Problem>,
        drawn: &mut Vec<Vec<Input>>,
        count: usize,
        seed: u64,
    ) -> Result<(), Stopped> {
        let space = &problem.space;
        let mut graphs: FxHashSet<_> = drawn.iter().map(|inputs| space.graph(inputs).to_vec()).collect();
        // Solvers that run side by side may draw the same graph, so further rounds make up the number.
        while drawn.len() < count {
            let earlier = drawn.clone();
            let missing = count - drawn.len();
            let draw = |search: &Search, first: usize| {
                let position = [space.part_count(), space.size.unreachable, earlier.len(), first];
                let random = &mut Rng::with_seed(Digest(seed).and_words(position.map(|number| number as u32)).0);
                let mut models = Models::new(problem, Workload::Enumerating, search);
                earlier.iter().for_each(|inputs| models.exclude(space.graph(inputs)));
                let mut own = Vec::new();
                while own.len() < SAMPLES_PER_SOLVER.min(missing - first) && draw_one(problem, &mut models, random)? {
                    let inputs = models.last_inputs();
                    models.exclude(space.graph(&inputs));
                    own.push(inputs);
                }
                Ok(own)
            };
            let keep_new = |own: Vec<Vec<Input>>| {
                drawn.extend(own.into_iter().filter(|inputs| graphs.insert(space.graph(inputs).to_vec())));
            };
            self.each((0..missing).step_by(SAMPLES_PER_SOLVER).collect(), draw, keep_new)?;
        }
        Ok(())
    }
}

/// Finds a model that grants as many random wishes as it quickly can, and says whether there was any model.
/// There is a wish for or against each kind of block, so that rare mixes of kinds come up.
fn draw_one(problem: &Problem, models: &mut Models, random: &mut Rng) -> Result<bool, Stopped> {
    let leanings = models.lean_at_random(random);
    let mut wishes =
        problem.extras.iter().map(|&kind| models.extra(if random.bool() { kind } else { !kind })).collect_vec();
    random.shuffle(&mut wishes);
    wishes.extend(random.choose_multiple(leanings, FIRM_CHOICES));
    while !wishes.is_empty() {
        match models.solve_within(&wishes, WISH_CONFLICTS)? {
            Some(true) => return Ok(true),
            Some(false) => match wishes.iter().rposition(|&wish| models.blames(wish)) {
                Some(last) => _ = wishes.remove(last),
                None => return Ok(false),
            },
            None => wishes.truncate(wishes.len() / 2),
        }
    }
    models.solve(&[])
}
