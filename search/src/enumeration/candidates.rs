//! Spelled CFGs that wait for the exact circuit, which takes a batch at a time.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use spirv_bmc_encoder::{Circuit, GateProgram, Input, LANES, Lanes, Specialized};

use super::cube::Cube;
use super::sink::AnswerSink;
use crate::Stopped;
use crate::sat::Problem;
use crate::tuning::MAX_TRIED_CHOICES;

/// The ways to spell one block.
pub type Spellings = Rc<[Vec<Input>]>;

pub struct Candidates {
    exact: Specialized,
    /// Where the layout or the exits are free.
    choices: Option<Choices>,
    open: Range<usize>,
    /// How many inputs of each candidate are the cube's.
    fixed: usize,
    inputs: Vec<Input>,
    candidates: Vec<Range<usize>>,
}

struct Choices {
    /// Every layout and choice of exits. A candidate gets the first that makes it an answer.
    all: Vec<Vec<Input>>,
    /// Drops most candidates that no choice would make an answer.
    hopeful: Specialized,
}

fn ready(circuit: &Circuit, open: &Range<usize>) -> Specialized {
    let mut program = Specialized::default();
    GateProgram::new(circuit).specialize(&[], open, &mut program);
    program
}

impl Candidates {
    /// `rest` is the problem within the cube.
    pub fn new(rest: &Problem, cube: &Cube) -> Candidates {
        let open = rest.space.inputs_of(cube.parts..rest.space.part_count());
        let choices = rest.space.has_free_choices().then(|| {
            let known = (0..open.end as u32).map(|input| Some(Input(input).bit())).collect_vec();
            Choices {
                all: rest.space.free_choices(MAX_TRIED_CHOICES).expect("with more, the solver gives each answer"),
                hopeful: ready(&rest.circuit.coarsened(&known), &open),
            }
        });
        let exact = ready(&rest.circuit, &(open.start..rest.space.input_count()));
        Candidates { exact, choices, open, fixed: cube.fixed.len(), inputs: Vec::new(), candidates: Vec::new() }
    }

    /// Adds each way to go on from `spelled` with one spelling of each block.
    pub fn add_each(
        &mut self,
        spelled: &mut Vec<Input>,
        blocks: &[Spellings],
        sink: &mut dyn AnswerSink,
    ) -> Result<(), Stopped> {
        let Some((spellings, later)) = blocks.split_first() else {
            self.candidates.push(self.inputs.len()..self.inputs.len() + spelled.len());
            self.inputs.extend_from_slice(spelled);
            return if self.candidates.len() == LANES { self.flush(sink) } else { Ok(()) };
        };
        let length = spelled.len();
        for spelling in spellings.iter() {
            spelled.extend_from_slice(spelling);
            self.add_each(spelled, later, sink)?;
            spelled.truncate(length);
        }
        Ok(())
    }

    pub fn flush(&mut self, sink: &mut dyn AnswerSink) -> Result<(), Stopped> {
        let candidate = |lane: usize| &self.inputs[self.candidates[lane].clone()];
        let spelled = (0..self.candidates.len()).map(|lane| &candidate(lane)[self.fixed..]);
        let lanes = Lanes::new(self.open.clone(), spelled);
        match &mut self.choices {
            None => self.exact.passing(&lanes).into_iter().for_each(|lane| sink.answer(candidate(lane))),
            Some(Choices { all, hopeful }) => {
                let mut waiting = hopeful.passing(&lanes);
                for choice in all.iter() {
                    if waiting.is_empty() {
                        break;
                    }
                    let passing = self.exact.passing_beside(choice, &lanes);
                    for lane in waiting.extract_if(.., |lane| passing.binary_search(lane).is_ok()) {
                        sink.answer(&[candidate(lane), choice].concat());
                    }
                }
            }
        }
        self.inputs.clear();
        self.candidates.clear();
        sink.checkpoint()
    }
}
