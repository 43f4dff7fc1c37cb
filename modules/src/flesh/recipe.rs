//! Makes the choices that turn a CFG into a program: its layout, its constants and its paths.

use fastrand::Rng;
use itertools::Itertools;
use rspirv::binary::Assemble;
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Mode, Setting, Target, Terminator};

use super::program::Program;
use super::routes::{Hop, Routes};
use super::shader::ShaderPlan;
use super::variant::{Conditions, Variant};
use crate::dispatch::{Dispatch, mark};
use crate::interpret::interpret_module;
use crate::write::frame::EmitError;

/// The buffers grow with the square of this.
const MAX_EDGES: usize = 4096;
/// The most random steps of a path before it heads for a return.
const RANDOM_STEPS: usize = 12;

/// All that decides a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub cfg: Cfg,
    pub variant: Variant,
    pub seed: u64,
}

impl Recipe {
    /// The CFG must be valid. `kill` and `terminate`, which a compute shader lacks, become `ret`.
    pub fn program(&self, target: Target, mode: Mode) -> Result<Program, EmitError> {
        self.refuse_if_unfit(mode)?;
        let variant = self.variant;
        let random = &mut Rng::with_seed(self.cfg.digest().0 ^ self.seed);
        let cfg = self.arranged(&mut random.fork());
        let values = cfg.blocks().iter().map(|block| steering_values(block, variant, &mut random.fork())).collect_vec();
        let fixed = fixed_labels(&cfg, variant.conditions, &mut random.fork());

        let routes = Routes::new(&cfg, &fixed);
        let mut paths = routes.covering(RANDOM_STEPS, random);
        let workgroup_size = if variant.many { paths.len().next_power_of_two().clamp(8, 64) } else { 1 };
        let spare = paths.len().next_multiple_of(workgroup_size) - paths.len();
        paths.extend((0..spare).filter_map(|_| routes.random(RANDOM_STEPS, random)));

        // One word to spare shows an invocation that goes on for too long.
        let stride = paths.iter().map(Vec::len).max().unwrap_or(0) + 1;
        let buffer = |word: &dyn Fn(&Hop) -> u32| {
            paths.iter().flat_map(|path| path.iter().map(word).pad_using(stride, |_| 0)).collect()
        };
        let dispatch = (!paths.is_empty()).then(|| Dispatch {
            workgroups: (paths.len() / workgroup_size) as u32,
            stride,
            input: buffer(&|hop| values[hop.block.index()].get(hop.label).copied().unwrap_or(0)),
            expected: buffer(&|hop| mark(hop.block)),
        });

        let plan =
            ShaderPlan { cfg, variant, fixed, values, stride: stride as u32, workgroup_size: workgroup_size as u32 };
        let module = plan.module(Setting { target, mode })?;
        if let Some(dispatch) = &dispatch {
            let output = interpret_module(&module, dispatch, None);
            assert!(
                output.as_ref() == Ok(&dispatch.expected),
                "the interpreter and the paths disagree on {}",
                plan.cfg
            );
        }
        Ok(Program { words: module.assemble(), cfg: plan.cfg, dispatch })
    }

    fn refuse_if_unfit(&self, mode: Mode) -> Result<(), EmitError> {
        let (blocks, edges) = self.cfg.size();
        if mode == Mode::Kernel {
            Err(EmitError::KernelProgram)
        } else if blocks.max(edges) > MAX_EDGES {
            Err(EmitError::ProgramTooLarge { limit: MAX_EDGES })
        } else if self.cfg.blocks().iter().any(|block| block.labels().contains(&BlockId::ENTRY)) {
            Err(EmitError::EntryTargeted)
        } else {
            Ok(())
        }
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

/// For each block, the label that a constant sends it to. The constants leave a way to a return, if there was one.
fn fixed_labels(cfg: &Cfg, conditions: Conditions, random: &mut Rng) -> Vec<Option<usize>> {
    let all_free = vec![None; cfg.block_count()];
    if conditions == Conditions::Input {
        return all_free;
    }
    let way_out = Routes::new(cfg, &all_free).random(RANDOM_STEPS, random);
    let mut fixed = cfg.blocks().iter().map(|block| random.choice(0..block.labels().len())).collect_vec();
    // Where the path comes by twice, the later label wins, and skips the loop.
    for hop in way_out.into_iter().flatten() {
        fixed[hop.block.index()] = Some(hop.label);
    }
    if conditions == Conditions::Mixed {
        for label in &mut fixed {
            *label = label.filter(|_| random.bool());
        }
    }
    fixed
}
