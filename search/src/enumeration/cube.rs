//! Cubes: shares of the answers of one size, by their first parts.

use std::sync::Arc;

use spirv_bmc_encoder::Input;
use spirv_bmc_solver_glue::Workload;

use crate::sat::{Models, Problem, literal};
use crate::{Search, Shard};

/// The answers of one size that start alike.
#[derive(Default)]
pub struct Cube {
    /// How many of the first parts it fixes.
    pub parts: usize,
    /// The true inputs of those parts.
    pub fixed: Vec<Input>,
    pub sharing: Sharing,
}

/// How the shards divide a cube.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Sharing {
    /// Each finds all its answers, and keeps a share of them.
    #[default]
    ByAnswer,
    /// Each finds the answers whose back half is of one of its classes, or this part of them.
    ByBackHalf { part: Shard },
    /// One shard has all of it.
    Dealt,
}

impl Cube {
    /// A solver for the answers in this cube. `rest` is what is left of the problem within it.
    pub fn models<'a>(&self, rest: &Arc<Problem<'a>>, search: &Search) -> Models<'a> {
        let mut models = Models::new(rest, Workload::Exhausting, search);
        // The solver would otherwise decide these afresh for each model.
        for input in rest.space.inputs_of(0..self.parts) {
            models.add_clause(&[-literal(Input(input as u32))]);
        }
        models
    }
}
