//! From pairs of outlines to answers, with no solver.
//!
//! A coarse circuit, which does not know the order of labels, drops most pairs. Every spelling of
//! the others goes through the exact one.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv_bmc_encoder::{Bit, GateProgram, Input, Lanes, Specialized};

use super::candidates::{Candidates, Spellings};
use super::cube::Cube;
use super::sink::AnswerSink;
use crate::Stopped;
use crate::sat::Problem;
use crate::tuning::SPECIALIZE_FROM;

/// The true inputs of the outlines of some blocks.
pub type Outline = Arc<[Input]>;

/// Front outlines and back outlines. Each front is to be tried with each back.
pub type Pairs = [Vec<Outline>; 2];

pub struct Sieve<'a> {
    rest: &'a Problem<'a>,
    cube: &'a Cube,
    /// The inputs of the front half and of the back half.
    halves: [Range<usize>; 2],
    coarse: GateProgram,
    /// The same, with all the blocks past the cube's left open.
    unspecialized: Specialized,
    /// For each block, what can be told from its spelling alone.
    local: Vec<OnceCell<GateProgram>>,
    spellings: FxHashMap<Vec<Input>, Spellings>,
    candidates: Candidates,
}

impl<'a> Sieve<'a> {
    /// `rest` is the problem within the cube, and `outline` what each input means in an outline.
    pub fn new(rest: &'a Problem<'a>, outline: &[Option<Bit>], cube: &'a Cube, halves: [Range<usize>; 2]) -> Sieve<'a> {
        let open = rest.space.inputs_of(cube.parts..rest.space.part_count());
        let coarse = GateProgram::new(&rest.circuit.coarsened(outline));
        let mut unspecialized = Specialized::default();
        coarse.specialize(&[], &open, &mut unspecialized);
        Sieve {
            rest,
            cube,
            halves,
            coarse,
            unspecialized,
            local: (0..rest.space.part_count()).map(|_| OnceCell::new()).collect(),
            spellings: FxHashMap::default(),
            candidates: Candidates::new(rest, cube),
        }
    }

    /// Finds each answer whose halves have these outlines.
    pub fn sift(&mut self, [fronts, backs]: &Pairs, sink: &mut dyn AnswerSink) -> Result<(), Stopped> {
        let halves = self.halves.clone();
        let mut sides = [(fronts, &halves[0]), (backs, &halves[1])];
        // The shorter list is taken one by one.
        sides.sort_by_key(|(outlines, _)| outlines.len());
        let [(singles, _), (many, open)] = sides;
        let lanes = Lanes::new(open.clone(), many.iter().map(|outline| &**outline));
        let mut work = Specialized::default();
        let mut blocks = Vec::new();
        let mut spelled = self.cube.fixed.clone();
        for single in singles {
            let passing = if many.len() < SPECIALIZE_FROM {
                self.unspecialized.passing_beside(single, &lanes)
            } else {
                self.coarse.specialize(single, open, &mut work);
                work.passing(&lanes)
            };
            for other in passing.into_iter().map(|lane| &many[lane]) {
                blocks.clear();
                for half in if single[0] < other[0] { [single, other] } else { [other, single] } {
                    blocks.extend(self.rest.space.by_part(half).map(|block| self.remembered_spellings(block)));
                }
                self.candidates.add_each(&mut spelled, &blocks, sink)?;
            }
            sink.checkpoint()?;
        }
        self.candidates.flush(sink)
    }

    fn remembered_spellings(&mut self, outline: &[Input]) -> Spellings {
        self.spellings.get(outline).cloned().unwrap_or_else(|| {
            let found = Spellings::from(self.spellings(outline));
            self.spellings.insert(outline.into(), found.clone());
            found
        })
    }

    /// The spellings of one block's outline, less those that fail whatever the other blocks are.
    fn spellings(&self, outline: &[Input]) -> Vec<Vec<Input>> {
        let block = self.rest.space.part_of(outline[0]);
        let all = self.rest.space.spellings(outline);
        if all.len() == 1 {
            return all;
        }
        let own = self.rest.space.inputs_of(block..block + 1);
        let mut work = Specialized::default();
        let local = self.local[block].get_or_init(|| {
            let known = (0..own.end).map(|input| own.contains(&input).then(|| Input(input as u32).bit()));
            GateProgram::new(&self.rest.circuit.coarsened(&known.collect::<Vec<_>>()))
        });
        local.specialize(&[], &own, &mut work);
        work.passing(&Lanes::new(own, all.iter().map(Vec::as_slice)))
            .into_iter()
            .map(|lane| all[lane].clone())
            .collect()
    }
}
