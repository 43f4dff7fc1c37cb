//! The answers in a cube, as pairs of halves.
//!
//! A solver call costs as much as running the circuit on thousands of assignments. So the open
//! blocks are cut into a front and a back half, and the solver is asked only for an answer with a
//! half whose outline has not been seen. When it has no more, the outline of every answer is a pair
//! of seen ones, and a [`Sieve`] is to try each such pair once.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use spirv_bmc_encoder::{Bit, Input};
use spirv_bmc_solver_glue::Literal;

use super::cube::{Cube, Sharing};
use super::share::keep_share;
use super::sieve::{Outline, Pairs, Sieve};
use crate::sat::{self, Models, Problem};
use crate::tuning::CALLS_PER_ROUND;
use crate::{Search, Stopped};

pub struct Halves<'a> {
    cube: &'a Cube,
    /// The problem within the cube, and what each input means in an outline.
    rest: Arc<Problem<'a>>,
    outline: Vec<Option<Bit>>,
    /// Of the front half and of the back.
    inputs: [Range<usize>; 2],
}

impl<'a> Halves<'a> {
    pub fn new(problem: &Problem<'a>, cube: &'a Cube) -> Self {
        let space = &problem.space;
        let mut rest = problem.after(cube.parts, &cube.fixed);
        // The last atom of an annex also has the tuples of the fixed ones, so its half gets fewer atoms.
        let middle = cube.parts.midpoint(space.part_count() + usize::from(space.lone_annex().is_some()));
        let outline = space.outline(&mut rest.circuit);
        let inputs = [cube.parts..middle, middle..space.part_count()].map(|blocks| space.inputs_of(blocks));
        Halves { cube, rest: Arc::new(rest), outline, inputs }
    }

    /// Passes on each pair of outlines once. Two solvers that split this take half as much time again.
    pub fn list(&self, search: &Search, submit: &mut dyn FnMut(Pairs) -> Result<(), Stopped>) -> Result<(), Stopped> {
        let mut models = self.cube.models(&self.rest, search);
        let mut halves = self.inputs.clone().map(|inputs| {
            let parts = inputs.filter_map(|input| Some((Input(input as u32), models.extra(self.outline[input]?))));
            Half { parts: parts.collect(), is_new: models.fresh_variable(), known: IndexSet::default() }
        });
        models.add_clause(&[halves[0].is_new, halves[1].is_new]);
        if let Sharing::ByBackHalf { part } = self.cube.sharing {
            keep_share(&mut models, &self.classifying(&halves[1]), search.shard, part);
        }

        let mut calls = 1;
        let mut exhausted = false;
        while !exhausted {
            let [old_fronts, old_backs] = halves.each_ref().map(|half| half.known.len());
            for _ in 0..calls {
                exhausted = !models.solve(&[])?;
                if exhausted {
                    break;
                }
                let found = halves.each_ref().map(|half| half.in_model(&mut models));
                halves.iter_mut().zip(found).for_each(|(half, found)| half.add(found, &mut models));
            }
            calls = (4 * calls).min(CALLS_PER_ROUND);
            let [fronts, backs] = halves.each_ref().map(|half| half.known.as_slice());
            for pairs in [[&fronts[old_fronts..], backs], [&fronts[..old_fronts], &backs[old_backs..]]] {
                if pairs.iter().all(|outlines| !outlines.is_empty()) {
                    submit(pairs.map(|outlines| outlines.iter().cloned().collect()))?;
                }
            }
        }
        Ok(())
    }

    /// The literals that decide the class of a back half: the outline of its first block, and the kind of its second.
    /// That block rules out most fronts, so a shard lists few of them. Classes by the whole half cost three times as much.
    fn classifying(&self, back: &Half) -> Vec<Literal> {
        let space = &self.rest.space;
        let second = space.part_of(back.parts[0].0) + 1;
        let deciding = back.parts.iter().take_while(|(input, _)| input.index() < space.kind_inputs(second).end);
        deciding.map(|&(_, literal)| literal).collect()
    }

    /// What finds the answers among the pairs, for one thread.
    pub fn sieve(&self) -> Sieve<'_> {
        Sieve::new(&self.rest, &self.outline, self.cube, self.inputs.clone())
    }
}

/// The outlines of some blocks that the solver has shown so far.
struct Half {
    /// The inputs of an outline, each with the literal that decides it.
    parts: Vec<(Input, Literal)>,
    /// A variable that is true only in models whose half is not among them.
    is_new: Literal,
    known: IndexSet<Outline, FxBuildHasher>,
}

impl Half {
    fn in_model(&self, models: &mut Models) -> Outline {
        self.parts.iter().filter(|(_, literal)| models.holds(*literal)).map(|(input, _)| *input).collect()
    }

    fn add(&mut self, outline: Outline, models: &mut Models) {
        if self.known.insert(outline.clone()) {
            // An input that is false follows from those that are true, unless it stands for several or is of an annex.
            let is_annex = models.spells_lone_annex();
            let differs = self.parts.iter().filter_map(|&(input, literal)| match outline.contains(&input) {
                true => Some(-literal),
                false => (literal != sat::literal(input) || is_annex).then_some(literal),
            });
            models.add_clause(&differs.chain([-self.is_new]).collect_vec());
        }
    }
}
