//! The answers in a cube, as pairs of halves.
//!
//! A solver call costs as much as running the circuit on thousands of assignments. So the open
//! blocks are cut into a front and a back half, and the solver is asked only for an answer with a
//! half whose outline has not been seen. When it has no more, the outline of every answer is a pair
//! of seen ones, and a [`Sieve`] has tried each such pair once.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use spirv_bmc_encoder::Input;
use spirv_bmc_solver_glue::{Literal, Stopped};

use crate::Search;
use crate::cube::Cube;
use crate::models::{self, Models};
use crate::problem::Problem;
use crate::sieve::{Emit, Outline, Sieve};

/// The most solver calls between two uses of the sieve, so that results keep coming.
const CALLS_PER_ROUND: usize = 512;

/// One of the threads that work on a cube. Its solver looks only for the outlines whose last block
/// branches to a number of blocks that leaves the remainder `own`. A finer hash makes each solver search everywhere.
pub struct Share {
    own: usize,
    count: usize,
    /// The front and the back outlines that any of them has seen.
    pool: Arc<Mutex<[IndexSet<Outline, FxBuildHasher>; 2]>>,
}

impl Share {
    pub fn all(count: usize) -> impl Iterator<Item = Share> {
        let pool = Arc::default();
        (0..count).map(move |own| Share { own, count, pool: Arc::clone(&pool) })
    }

    /// Emits this share's part of the answers in the cube.
    pub fn complete(&self, problem: &Problem, cube: &Cube, search: &Search, emit: &mut Emit) -> Result<(), Stopped> {
        let (space, mut rest) = (problem.space, problem.within(cube));
        let middle = cube.blocks.midpoint(space.size.blocks);
        let (sides, outline) = ([cube.blocks..middle, middle..space.size.blocks], space.outline(&mut rest.circuit));
        let is_own = sides.clone().map(|blocks| {
            let edges = space.branch_targets(blocks.end - 1, &mut rest.circuit);
            rest.circuit.remainders(edges, self.count)[self.own]
        });
        let rest = Arc::new(rest);
        let mut models = cube.models(&rest, search);
        let mut halves = [0, 1].map(|side| {
            let inputs = space.inputs_of(sides[side].clone());
            let parts = inputs.clone().filter_map(|input| Some((Input(input as u32), models.extra(outline[input]?))));
            let (parts, is_new, is_own) = (parts.collect(), models.fresh_variable(), models.extra(is_own[side]));
            models.add_clause(&[-is_new, is_own]);
            Half { inputs, parts, is_new, known: FxHashSet::default(), unpooled: Vec::new() }
        });
        models.add_clause(&[halves[0].is_new, halves[1].is_new]);

        let (mut sieve, mut calls, mut exhausted) = (None, 1, false);
        while !exhausted {
            for _ in 0..calls {
                exhausted = !models.solve(&[])?;
                if exhausted {
                    break;
                }
                let found = halves.each_ref().map(|half| half.in_model(&mut models));
                halves.iter_mut().zip(found).for_each(|(half, found)| half.add(found, &mut models));
            }
            calls = (4 * calls).min(CALLS_PER_ROUND);
            let [(fronts, old_fronts), (backs, old_backs)] = self.pooled(&mut halves);
            for (fronts, backs) in [(&fronts[old_fronts..], &backs[..]), (&fronts[..old_fronts], &backs[old_backs..])] {
                if !fronts.is_empty() && !backs.is_empty() {
                    let sieve = sieve.get_or_insert_with(|| Sieve::new(&rest, &outline, cube));
                    sieve.sift([(fronts, &halves[0].inputs), (backs, &halves[1].inputs)], emit)?;
                }
            }
        }
        Ok(())
    }

    /// Adds to the pool. For each side: all its outlines, and how many were there before.
    fn pooled(&self, halves: &mut [Half; 2]) -> [(Vec<Outline>, usize); 2] {
        let mut pool = self.pool.lock().expect("nothing panics under this lock");
        [0, 1].map(|side| {
            let old = pool[side].len();
            pool[side].extend(halves[side].unpooled.drain(..));
            (pool[side].iter().cloned().collect(), old)
        })
    }
}

/// The outlines of some blocks that one solver has shown so far.
struct Half {
    inputs: Range<usize>,
    /// The inputs of an outline, each with the literal that decides it.
    parts: Vec<(Input, Literal)>,
    /// A variable that is true only in models whose half is not among them.
    is_new: Literal,
    known: FxHashSet<Outline>,
    unpooled: Vec<Outline>,
}

impl Half {
    fn in_model(&self, models: &mut Models) -> Outline {
        self.parts.iter().filter(|(_, literal)| models.holds(*literal)).map(|(input, _)| *input).collect()
    }

    fn add(&mut self, outline: Outline, models: &mut Models) {
        if self.known.insert(outline.clone()) {
            // An input that is false follows from those that are true, unless it stands for several.
            let differs = self.parts.iter().filter_map(|&(input, literal)| match outline.contains(&input) {
                true => Some(-literal),
                false => (literal != models::literal(input)).then_some(literal),
            });
            models.add_clause(&differs.chain([-self.is_new]).collect_vec());
            self.unpooled.push(outline);
        }
    }
}
