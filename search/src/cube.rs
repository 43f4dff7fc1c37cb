//! Cubes: shares of the answers of one size, by their first blocks.

use std::sync::Arc;

use spirv_bmc_encoder::{Input, Part};
use spirv_bmc_solver_glue::{Stopped, Workload};

use crate::Search;
use crate::halves::Halves;
use crate::models::{Models, literal};
use crate::problem::Problem;
use crate::sieve::Emit;

/// Up to this many blocks, a cube fixes none: answers that start differently share most back halves.
const UNCUT_BLOCKS: usize = 8;
/// Past that, how many of the last blocks a cube leaves open. More slow the solver down.
const OPEN_BLOCKS: usize = 7;
const OPEN_BLOCKS_PLAIN: usize = 4;

/// Whether the solver is asked for every single answer.
pub fn is_plain(problem: &Problem, search: &Search) -> bool {
    search.plain || problem.space.free_layout || problem.space.size.blocks < 2
}

/// The answers of one size that start alike.
#[derive(Default)]
pub struct Cube {
    /// How many blocks it fixes, and their spelling.
    pub blocks: usize,
    pub fixed: Vec<Input>,
    /// Whether it is this shard's alone. If not, each of its answers is one shard's.
    pub is_dealt: bool,
}

/// How the answers of one size are divided.
pub enum Cut {
    Whole(Cube),
    /// Into cubes that fix this many blocks.
    After(usize),
}

impl Cut {
    pub fn of(problem: &Problem, search: &Search) -> Cut {
        let blocks = match problem.space.size.blocks {
            blocks if is_plain(problem, search) => blocks.saturating_sub(OPEN_BLOCKS_PLAIN),
            _ if problem.space.size.part == Part::Padded => {
                let (blocks, fixed) = problem.space.padding();
                return Cut::Whole(Cube { blocks, fixed, is_dealt: false });
            }
            ..=UNCUT_BLOCKS => 0,
            blocks => blocks - OPEN_BLOCKS,
        };
        if blocks == 0 { Cut::Whole(Cube::default()) } else { Cut::After(blocks) }
    }
}

/// Passes on cubes that together hold each answer once.
pub fn split(
    problem: &Arc<Problem>,
    cut: Cut,
    search: &Search,
    submit: &mut dyn FnMut(Cube) -> Result<(), Stopped>,
) -> Result<(), Stopped> {
    let blocks = match cut {
        Cut::Whole(cube) => return submit(cube),
        Cut::After(blocks) => blocks,
    };
    let mut models = Models::new(problem, Workload::Enumerating, search);
    while models.solve(&[])? {
        let fixed = models.true_inputs(problem.space.inputs_of(0..blocks));
        models.exclude(&fixed);
        // With so few cubes that they would not come out even, every shard takes them all.
        let cube = Cube { blocks, fixed, is_dealt: blocks >= 3 };
        if !cube.is_dealt || search.shard.holds(&cube.fixed) {
            submit(cube)?;
        }
    }
    Ok(())
}

impl Cube {
    /// `rest` is what is left of the problem within this cube.
    pub fn models(&self, rest: &Arc<Problem>, search: &Search) -> Models {
        let mut models = Models::new(rest, Workload::Exhausting, search);
        // The solver would otherwise decide these afresh for each model.
        rest.space.inputs_of(0..self.blocks).for_each(|input| models.add_clause(&[-literal(Input(input as u32))]));
        models
    }

    /// Emits each of its answers, on this thread.
    pub fn complete(&self, problem: &Problem, search: &Search, emit: &mut Emit) -> Result<(), Stopped> {
        if !is_plain(problem, search) {
            let halves = Halves::new(problem, self);
            let mut sift = halves.sifter();
            return halves.list(search, &mut |pairs| sift(&pairs, emit));
        }
        let open = problem.space.inputs_of(self.blocks..problem.space.size.blocks);
        let mut models = self.models(&Arc::new(problem.within(self)), search);
        while models.solve(&[])? {
            let [blocks, layout] =
                [open.clone(), open.end..problem.space.input_count()].map(|part| models.true_inputs(part));
            emit(Some(&[&self.fixed[..], &blocks, &layout].concat()))?;
            emit(None)?;
            models.exclude(&blocks);
        }
        Ok(())
    }
}
