//! From a CFG to a compute shader that checks itself: an input buffer steers its branches, and it
//! records the blocks that it visits in an output buffer.

mod routes;
mod shader;
mod variant;

use std::hash::BuildHasher;

use fastrand::Rng;
use itertools::Itertools;
use rspirv::binary::{Assemble, Disassemble};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Mode, Target, Terminator};

use crate::{EmitError, Interpreter, interpret};
use routes::Routes;
use shader::Plan;
pub use variant::{Conditions, Variant};

/// The storage buffers' bindings, in descriptor set 0.
pub const INPUT_BINDING: u32 = 0;
pub const OUTPUT_BINDING: u32 = 1;

/// The buffers grow with the square of this.
pub(crate) const MAX_EDGES: usize = 4096;
/// The most random steps of a path before it heads for a return.
const WANDER: usize = 12;

/// What a block writes when it is visited. The output starts as zeros.
fn mark(block: BlockId) -> u32 {
    block.0 + 1
}

/// One run of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dispatch {
    pub workgroups: u32,
    /// How many words of each buffer an invocation has.
    pub stride: usize,
    pub input: Vec<u32>,
    pub expected: Vec<u32>,
}

impl Dispatch {
    /// For the first invocation whose output is wrong: the blocks that it should visit, and those that it does.
    pub fn first_deviation(&self, output: &[u32]) -> Option<[Vec<BlockId>; 2]> {
        let visited = |marks: &[u32]| {
            let used = marks.iter().rposition(|&mark| mark != 0).map_or(0, |last| last + 1);
            marks[..used].iter().map(|mark| BlockId(mark.wrapping_sub(1))).collect()
        };
        let mut shares = self.expected.chunks(self.stride).zip(output.chunks(self.stride));
        shares.find(|(expected, found)| expected != found).map(|(expected, found)| [visited(expected), visited(found)])
    }
}

/// All that decides a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub cfg: Cfg,
    pub variant: Variant,
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// As it is in the module. Block `n` has the label `%(100 + n)`.
    pub cfg: Cfg,
    pub words: Vec<u32>,
    /// `None` if it cannot get to a return. It must then only be compiled.
    pub dispatch: Option<Dispatch>,
}

impl Program {
    /// Whether the interpreter gets the expected output, if there is one. The module must be valid.
    pub fn is_consistent(&self) -> bool {
        self.dispatch.as_ref().is_none_or(|dispatch| {
            (1..=dispatch.input.len()).contains(&dispatch.stride)
                && interpret(&self.words, dispatch, None).as_ref() == Ok(&dispatch.expected)
        })
    }

    /// Each step that the interpreter takes.
    pub fn trace(&self) -> String {
        let Some(dispatch) = &self.dispatch else { return "no path gets to a return\n".into() };
        let mut trace = String::new();
        if let Err(fault) = interpret(&self.words, dispatch, Some(&mut trace)) {
            trace += &format!("{fault}\n");
        }
        trace
    }

    pub fn assembly(&self) -> String {
        rspirv::dr::load_words(&self.words).expect("a program is well formed").disassemble() + "\n"
    }
}

impl Recipe {
    /// The CFG must be valid. `kill` and `terminate`, which a compute shader lacks, become `ret`.
    pub fn program(&self, target: Target, mode: Mode) -> Result<Program, EmitError> {
        if mode == Mode::Kernel {
            return Err(EmitError::KernelProgram);
        }
        if self.cfg.size().1.max(self.cfg.block_count()) > MAX_EDGES {
            return Err(EmitError::ProgramTooLarge);
        }
        if self.cfg.blocks().iter().any(|block| block.labels().contains(&BlockId::ENTRY)) {
            return Err(EmitError::EntryTargeted);
        }
        let variant = self.variant;
        let random = &mut Rng::with_seed(FxBuildHasher.hash_one((self.cfg.notation(), self.seed)));
        let cfg = self.arranged(&mut random.fork());
        let values = cfg.blocks().iter().map(|block| steering_values(block, variant, &mut random.fork())).collect_vec();
        let fixed = fixed_labels(&cfg, variant.conditions, &mut random.fork());

        let routes = Routes::new(&cfg, &fixed);
        let mut paths = routes.covering(WANDER, random);
        let workgroup_size = if variant.many { paths.len().next_power_of_two().clamp(8, 64) } else { 1 };
        let spare = paths.len().next_multiple_of(workgroup_size) - paths.len();
        paths.extend((0..spare).filter_map(|_| routes.random(WANDER, random)));
        // One word to spare shows an invocation that goes on for too long.
        let stride = paths.iter().map(Vec::len).max().unwrap_or(0) + 1;
        let steered = |&(id, label): &routes::Step| values[id.index()].get(label).copied().unwrap_or(0);
        let input = paths.iter().flat_map(|path| path.iter().map(steered).pad_using(stride, |_| 0)).collect_vec();

        let plan = Plan { cfg, variant, fixed, values, stride: stride as u32, workgroup_size: workgroup_size as u32 };
        let module = plan.module(target, mode)?;
        let dispatch = (!paths.is_empty()).then(|| {
            let workgroups = (paths.len() / workgroup_size) as u32;
            let mut dispatch = Dispatch { workgroups, stride, input, expected: Vec::new() };
            dispatch.expected = Interpreter::of(&module).run(&dispatch, None).expect("each path gets to a return");
            let planned = paths.iter().flat_map(|path| path.iter().map(|&(id, _)| mark(id)).pad_using(stride, |_| 0));
            assert!(
                planned.eq(dispatch.expected.iter().copied()),
                "the interpreter and the paths disagree on {}",
                plan.cfg
            );
            dispatch
        });
        Ok(Program { words: module.assemble(), cfg: plan.cfg, dispatch })
    }

    /// The CFG in the variant's layout, with exits that a compute shader can have.
    fn arranged(&self, random: &mut Rng) -> Cfg {
        let branched_to = self.cfg.branched_to();
        let cfg = self.cfg.with_exits(|id, exit| {
            let is_dead = exit == Exit::Unreachable || !branched_to[id.index()] && random.bool();
            if is_dead { Exit::Unreachable } else { Exit::Return }
        });
        if self.variant.shuffled { cfg.laid_out_by(|_| random.u64(..)) } else { cfg }
    }
}

/// For each label, an input that leads there. Past the first, those of a switch are its literals.
fn steering_values(block: &Block, variant: Variant, random: &mut Rng) -> Vec<u32> {
    let count = block.labels().len();
    match block.terminator {
        Terminator::Switch(_) if variant.scattered => {
            let edgy = [0, 1, 255, 1 << 16, (1 << 31) - 1, 1 << 31, u32::MAX];
            let literal = || if random.bool() { edgy[random.usize(..edgy.len())] } else { random.u32(..) };
            std::iter::repeat_with(literal).unique().take(count).collect()
        }
        Terminator::Switch(_) => [count as u32 - 1].into_iter().chain(0..count as u32 - 1).collect(),
        Terminator::Conditional(_) => vec![1, 0],
        _ => Vec::new(),
    }
}

/// For each block, the label that a constant sends it to. They leave a way to a return, if there was one.
fn fixed_labels(cfg: &Cfg, conditions: Conditions, random: &mut Rng) -> Vec<Option<usize>> {
    let mut fixed = vec![None; cfg.block_count()];
    if conditions != Conditions::Input {
        let way_out = Routes::new(cfg, &fixed).random(WANDER, random);
        fixed = cfg.blocks().iter().map(|block| random.choice(0..block.labels().len())).collect();
        // Where a path comes by twice, the later label wins, and skips the loop.
        way_out.into_iter().flatten().for_each(|(id, label)| fixed[id.index()] = Some(label));
        fixed
            .iter_mut()
            .for_each(|label| *label = label.filter(|_| conditions == Conditions::Constant || random.bool()));
    }
    fixed
}
