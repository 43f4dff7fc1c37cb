//! Cubes: shares of the answers of one size, by their first blocks.
//!
//! A solver call costs as much as running the circuit on thousands of assignments. So the open
//! blocks are cut into a front and a back half, and the solver is asked only for an answer with a
//! half that has not been seen. The circuit then tries every new half with every half of the other
//! side. When the solver has no more, every answer is a pair of seen halves, and each pair was tried once.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use spirv_bmc_encoder::{Input, Lanes, Program, Workspace};
use spirv_bmc_solver_glue::{Literal, Stopped, Workload};

use crate::Search;
use crate::models::{Models, literal};
use crate::problem::Problem;

/// Up to this many blocks, cubes fix none: answers that start differently share most back halves.
const UNCUT_BLOCKS: usize = 7;
/// Past that, how many of the last blocks a cube leaves open. More slow the solver down.
const OPEN_BLOCKS: usize = 6;
const OPEN_BLOCKS_PLAIN: usize = 4;
/// The most solver calls between two sweeps, so that results keep coming.
const CALLS_PER_SWEEP: usize = 16_384;

/// Takes an answer's true inputs in parts: the cube's, the front half's and the back half's.
pub type Emit<'a> = dyn FnMut([&[Input]; 3]) + 'a;

fn is_plain(problem: &Problem, search: &Search) -> bool {
    search.plain || problem.space.free_layout
}

/// A share of the answers of one size.
pub struct Cube {
    /// The spelling of the blocks that it fixes.
    fixed: Vec<Input>,
    /// Where it fixes none: the entry blocks that other cubes have.
    excluded: Vec<Vec<Input>>,
}

/// How many blocks a cube fixes.
fn depth(problem: &Problem, search: &Search) -> usize {
    match problem.space.size.blocks {
        blocks if is_plain(problem, search) => blocks.saturating_sub(OPEN_BLOCKS_PLAIN),
        ..=UNCUT_BLOCKS => 0,
        blocks => blocks - OPEN_BLOCKS,
    }
}

/// Passes on cubes that together hold each answer once.
pub fn split(
    problem: &Arc<Problem>,
    search: &Search,
    submit: &mut dyn FnMut(Cube) -> Result<(), Stopped>,
) -> Result<(), Stopped> {
    let depth = depth(problem, search);
    // The entry blocks of a small size are not worth a solver of their own.
    if problem.space.size.blocks <= OPEN_BLOCKS_PLAIN {
        return submit(Cube { fixed: Vec::new(), excluded: Vec::new() });
    }
    let (mut models, mut entries) = (Models::new(problem, Workload::Enumerating, search), Vec::new());
    while models.solve(&[])? {
        let spelling = models.true_inputs(problem.space.inputs_of(0..depth.max(1)));
        models.exclude(&spelling, None);
        if depth == 0 { entries.push(spelling) } else { submit(Cube { fixed: spelling, excluded: Vec::new() })? }
    }
    // Each cube finds most back halves anew, so there are no more cubes than it takes to keep the threads busy.
    let cubes = if search.ordered { 1 } else { search.jobs }.min(entries.len());
    entries.sort();
    (0..cubes).try_for_each(|own| {
        let others = entries.iter().enumerate().filter(|(place, _)| place % cubes != own);
        submit(Cube { fixed: Vec::new(), excluded: others.map(|(_, entry)| entry.clone()).collect() })
    })
}

/// Calls `emit` for each answer in the cube, and `pause` after each group of them.
pub fn complete(
    problem: &Problem,
    Cube { fixed: cube, excluded }: &Cube,
    search: &Search,
    emit: &mut Emit,
    pause: &mut dyn FnMut() -> Result<(), Stopped>,
) -> Result<(), Stopped> {
    let (space, depth) = (problem.space, depth(problem, search));
    let (fixed, open) = (space.inputs_of(0..depth), space.inputs_of(depth..space.size.blocks));
    let rest = problem.within(fixed.clone(), cube);
    let mut models = Models::new(&rest, Workload::Enumerating, search);
    // The solver would otherwise decide these afresh for each model.
    fixed.for_each(|input| models.add_clause(&[-literal(Input(input as u32))]));
    excluded.iter().for_each(|entry| models.exclude(entry, None));

    if is_plain(problem, search) || space.size.blocks < 2 {
        while models.solve(&[])? {
            let (blocks, layout) =
                (models.true_inputs(open.clone()), models.true_inputs(open.end..space.input_count()));
            emit([cube, &blocks, &layout]);
            pause()?;
            models.exclude(&blocks, None);
        }
        return Ok(());
    }

    let middle = depth.midpoint(space.size.blocks);
    let mut halves = [depth..middle, middle..space.size.blocks]
        .map(|blocks| Half::new(space.inputs_of(blocks), models.fresh_variable()));
    models.add_clause(&[halves[0].is_new, halves[1].is_new]);
    let (program, mut work) = (Program::new(&rest.circuit), Workspace::default());
    let (mut calls, mut exhausted) = (1, false);
    while !exhausted {
        for _ in 0..calls {
            exhausted = !models.solve(&[])?;
            if exhausted {
                break;
            }
            let found = halves.each_ref().map(|half| models.true_inputs(half.inputs.clone()));
            halves.iter_mut().zip(found).for_each(|(half, found)| half.add(found, &mut models));
        }
        calls = (4 * calls).min(CALLS_PER_SWEEP);
        let [front, back] = &halves;
        for (fronts, backs) in
            [(&front.seen[front.swept..], &back.seen[..]), (&front.seen[..front.swept], &back.seen[back.swept..])]
        {
            // Specializing the circuit costs more than a lane, so the shorter list is taken one by one.
            let by_front = fronts.len() <= backs.len();
            let (singles, many, inputs) =
                if by_front { (fronts, backs, &back.inputs) } else { (backs, fronts, &front.inputs) };
            let lanes = Lanes::new(
                inputs.clone(),
                many.iter().map(Vec::as_slice).take(if singles.is_empty() { 0 } else { many.len() }),
            );
            for single in singles {
                program.sweep(single, &lanes, &mut work, |lane| {
                    emit(if by_front { [cube, single, &many[lane]] } else { [cube, &many[lane], single] })
                });
                search.stop.check().and_then(|()| pause())?;
            }
        }
        halves.iter_mut().for_each(|half| half.swept = half.seen.len());
    }
    Ok(())
}

/// The spellings of some blocks that answers have shown so far.
struct Half {
    inputs: Range<usize>,
    /// A variable that is true only in models whose half is not among them.
    is_new: Literal,
    seen: Vec<Vec<Input>>,
    known: FxHashSet<Vec<Input>>,
    /// How many of `seen` have been tried with the other side's swept ones.
    swept: usize,
}

impl Half {
    fn new(inputs: Range<usize>, is_new: Literal) -> Half {
        Half { inputs, is_new, seen: Vec::new(), known: FxHashSet::default(), swept: 0 }
    }

    fn add(&mut self, spelling: Vec<Input>, models: &mut Models) {
        if self.known.insert(spelling.clone()) {
            models.exclude(&spelling, Some(self.is_new));
            self.seen.push(spelling);
        }
    }
}
