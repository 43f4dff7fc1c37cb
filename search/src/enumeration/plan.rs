//! How the answers of one size are divided into cubes, and how a cube is searched.

use std::sync::Arc;

use spirv_bmc_model::Digest;
use spirv_bmc_solver_glue::Workload;

use super::cube::{Cube, Sharing};
use super::halves::Halves;
use super::sink::{AnswerSink, digest_of};
use crate::parallel::Submit;
use crate::sat::{Models, Problem};
use crate::tuning::{
    DEALT_CUBE_BLOCKS, MAX_TRIED_CHOICES, OPEN_BLOCKS, OPEN_BLOCKS_PLAIN, PARTS_PER_THREAD, SHARE_HALVES_FROM_BLOCKS,
    SPLIT_LISTING_FROM_THREADS, UNCUT_BLOCKS,
};
use crate::{Search, Shard, Stopped};

/// Whether the solver is asked for every single answer.
pub fn is_plain(problem: &Problem, search: &Search) -> bool {
    search.plain || problem.space.free_choices(MAX_TRIED_CHOICES).is_none() || problem.space.part_count() < 2
}

fn sharing(problem: &Problem, search: &Search, fixed_blocks: usize) -> Sharing {
    if fixed_blocks >= DEALT_CUBE_BLOCKS {
        Sharing::Dealt
    } else if problem.space.part_count() >= SHARE_HALVES_FROM_BLOCKS && !is_plain(problem, search) {
        Sharing::ByBackHalf { part: Shard::WHOLE }
    } else {
        Sharing::ByAnswer
    }
}

pub enum Cut {
    Whole(Cube),
    /// Into this many parts, by the classes of back halves. The order of the answers depends on their number.
    Parts(u32),
    /// Into cubes that fix this many blocks.
    After(usize),
}

impl Cut {
    pub fn of(problem: &Problem, search: &Search) -> Cut {
        let blocks = match problem.space.part_count() {
            blocks if is_plain(problem, search) => blocks.saturating_sub(OPEN_BLOCKS_PLAIN),
            ..=UNCUT_BLOCKS => 0,
            blocks => blocks - OPEN_BLOCKS,
        };
        let has_many_threads = search.jobs >= SPLIT_LISTING_FROM_THREADS && !search.ordered;
        match sharing(problem, search, 0) {
            _ if blocks > 0 => Cut::After(blocks),
            Sharing::ByBackHalf { .. } if has_many_threads => Cut::Parts((PARTS_PER_THREAD * search.jobs) as u32),
            sharing => Cut::Whole(Cube { sharing, ..Cube::default() }),
        }
    }

    /// Submits cubes that together hold each answer once.
    pub fn cubes(self, problem: &Arc<Problem>, search: &Search, submit: &mut Submit<Cube>) -> Result<(), Stopped> {
        let blocks = match self {
            Cut::Whole(cube) => return Ok(submit(cube)?),
            Cut::Parts(count) => {
                let sharings = (1..=count).map(|number| Sharing::ByBackHalf { part: Shard { number, count } });
                return Ok(sharings.map(|sharing| Cube { sharing, ..Cube::default() }).try_for_each(submit)?);
            }
            Cut::After(blocks) => blocks,
        };
        let mut models = Models::new(problem, Workload::Enumerating, search);
        while models.solve(&[])? {
            let fixed = models.true_inputs(problem.space.inputs_of(0..blocks));
            models.exclude(&fixed);
            let cube = Cube { parts: blocks, fixed, sharing: sharing(problem, search, blocks) };
            if cube.sharing != Sharing::Dealt || search.shard.holds(|| digest_of(Digest::default(), &cube.fixed)) {
                submit(cube)?;
            }
        }
        Ok(())
    }
}

/// Finds each answer in a cube, on this thread.
pub fn complete(cube: &Cube, problem: &Problem, search: &Search, sink: &mut dyn AnswerSink) -> Result<(), Stopped> {
    if !is_plain(problem, search) {
        let halves = Halves::new(problem, cube);
        let mut sieve = halves.sieve();
        return halves.list(search, &mut |pairs| sieve.sift(&pairs, sink));
    }
    let open = problem.space.inputs_of(cube.parts..problem.space.part_count());
    let mut models = cube.models(&Arc::new(problem.after(cube.parts, &cube.fixed)), search);
    while models.solve(&[])? {
        let blocks = models.true_inputs(open.clone());
        let free_choices = models.true_inputs(open.end..problem.space.input_count());
        sink.answer(&[&cube.fixed[..], &blocks, &free_choices].concat());
        sink.checkpoint()?;
        models.exclude(&blocks);
    }
    Ok(())
}
