//! How the answers of one size are divided into cubes, and how a cube is searched.

use std::sync::Arc;

use spirv_bmc_model::Digest;
use spirv_bmc_solver_glue::Workload;

use super::cube::{Cube, Sharing};
use super::halves::Halves;
use super::sink::{AnswerSink, digest_of};
use crate::parallel::Submit;
use crate::sat::{Models, Problem};
use crate::tuning::{DEALT_CUBE_BLOCKS, OPEN_BLOCKS, OPEN_BLOCKS_PLAIN, SHARE_HALVES_FROM_BLOCKS, UNCUT_BLOCKS};
use crate::{Search, Stopped};

/// Whether the solver is asked for every single answer.
pub fn is_plain(problem: &Problem, search: &Search) -> bool {
    search.plain || problem.space.has_free_choices() || problem.space.size.blocks < 2
}

fn sharing(problem: &Problem, search: &Search, fixed_blocks: usize) -> Sharing {
    if fixed_blocks >= DEALT_CUBE_BLOCKS {
        Sharing::Dealt
    } else if problem.space.size.blocks >= SHARE_HALVES_FROM_BLOCKS && !is_plain(problem, search) {
        Sharing::ByBackHalf
    } else {
        Sharing::ByAnswer
    }
}

pub enum Cut {
    Whole(Cube),
    /// Into cubes that fix this many blocks.
    After(usize),
}

impl Cut {
    pub fn of(problem: &Problem, search: &Search) -> Cut {
        let blocks = match problem.space.size.blocks {
            blocks if is_plain(problem, search) => blocks.saturating_sub(OPEN_BLOCKS_PLAIN),
            ..=UNCUT_BLOCKS => 0,
            blocks => blocks - OPEN_BLOCKS,
        };
        if blocks == 0 {
            Cut::Whole(Cube { sharing: sharing(problem, search, 0), ..Cube::default() })
        } else {
            Cut::After(blocks)
        }
    }

    /// Submits cubes that together hold each answer once.
    pub fn cubes(self, problem: &Arc<Problem>, search: &Search, submit: &mut Submit<Cube>) -> Result<(), Stopped> {
        let blocks = match self {
            Cut::Whole(cube) => return Ok(submit(cube)?),
            Cut::After(blocks) => blocks,
        };
        let mut models = Models::new(problem, Workload::Enumerating, search);
        while models.solve(&[])? {
            let fixed = models.true_inputs(problem.space.inputs_of(0..blocks));
            models.exclude(&fixed);
            let cube = Cube { blocks, fixed, sharing: sharing(problem, search, blocks) };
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
    let open = problem.space.inputs_of(cube.blocks..problem.space.size.blocks);
    let mut models = cube.models(&Arc::new(problem.after(cube.blocks, &cube.fixed)), search);
    while models.solve(&[])? {
        let blocks = models.true_inputs(open.clone());
        let free_choices = models.true_inputs(open.end..problem.space.input_count());
        sink.answer(&[&cube.fixed[..], &blocks, &free_choices].concat());
        sink.checkpoint()?;
        models.exclude(&blocks);
    }
    Ok(())
}
