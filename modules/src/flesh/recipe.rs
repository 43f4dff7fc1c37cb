//! From a CFG, a variant and a seed to a program.

use fastrand::Rng;
use rspirv::binary::Assemble;
use rspirv::dr;
use spirv_bmc_model::{BlockId, Cfg, Mode, Setting, Target};

use super::assembly::assemble;
use super::crowd::Crowd;
use super::ingredients::{self, calls};
use super::plan::{Dice, FunctionPlan};
use super::program::Program;
use super::uniform::UniformRoutes;
use super::variant::{Ingredient, Variant};
use crate::dispatch::{Dispatch, MARK_BITS, Oracle};
use crate::interpret::{Cases, interpret_module};
use crate::write::frame::EmitError;

/// The buffers grow with the square of this.
const MAX_EDGES: usize = 4096;
/// The most words of one buffer. The interpreter needs some forty bytes for each.
const MAX_BUFFER_WORDS: usize = 1 << 24;

/// All that decides a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub cfg: Cfg,
    pub variant: Variant,
    pub seed: u64,
}

impl Recipe {
    /// The CFG must be valid. In a compute shader, `kill` and `terminate` become `ret`.
    pub fn program(&self, target: Target, mode: Mode) -> Result<Program, EmitError> {
        let setting = Setting { target, mode };
        self.refuse_if_unfit(setting)?;
        let random = &mut self.random();
        let mut functions = self.functions(random);
        let has_barriers = self.variant.has(Ingredient::Barriers);
        let crowd = Crowd::new(&functions, has_barriers.then(|| UniformRoutes::of(&functions[0])).as_ref(), random);
        if crowd.invocations() * crowd.stride() > MAX_BUFFER_WORDS {
            return Err(EmitError::RunTooLong { limit: MAX_BUFFER_WORDS });
        }
        let module = assemble(&functions, &crowd, setting)?;
        let dispatch = crowd.into_dispatch().map(|dispatch| self.with_values(dispatch, &module)).transpose()?;
        Ok(Program { words: module.assemble(), cfg: functions.swap_remove(0).cfg, dispatch })
    }

    /// The blocks of the program's CFG that one of its ingredients has a hand in.
    pub fn blocks_with(&self, ingredient: Ingredient) -> Vec<BlockId> {
        let functions = self.functions(&mut self.random());
        functions[0].cfg.ids().filter(|&block| ingredients::is_in(ingredient, &functions, block)).collect()
    }

    /// The CFGs of the functions that the program calls.
    pub fn callees(&self) -> Vec<Cfg> {
        self.functions(&mut self.random()).into_iter().skip(1).map(|plan| plan.cfg).collect()
    }

    fn random(&self) -> Rng {
        Rng::with_seed(self.cfg.digest().0 ^ self.seed)
    }

    /// The entry point comes first.
    fn functions(&self, random: &mut Rng) -> Vec<FunctionPlan> {
        let mut main = FunctionPlan::new(&self.cfg, self.variant, Dice { seed: self.seed, function: 0 }, 0, random)
            .with_counters();
        if self.variant.has(Ingredient::Barriers) {
            let uniform = UniformRoutes::of(&main).uniform_blocks();
            uniform.into_iter().for_each(|block| main.blocks[block.index()].has_barrier = true);
        }
        let mut functions = calls::with_callees(main, &self.cfg);
        if self.variant.has(Ingredient::Quiet) {
            functions.iter_mut().for_each(FunctionPlan::quieten);
        }
        functions
    }

    /// Has the interpreter add the values to the records, and holds all else against the paths, which were found without it.
    fn with_values(&self, mut dispatch: Dispatch, module: &dr::Module) -> Result<Dispatch, EmitError> {
        let disagreement =
            |what: String| EmitError::NoBehaviour(format!("{}, variant {}: {what}", self.cfg, self.variant));
        let found = interpret_module(module, &dispatch, Cases::Together, None)
            .map_err(|fault| disagreement(fault.to_string()))?;
        let step = dispatch.step_words();
        for (expected, found) in dispatch.expected.iter_mut().zip(&found.output).step_by(step) {
            *expected |= found >> MARK_BITS << MARK_BITS;
        }
        match (dispatch.first_deviation(&found), &dispatch.oracle) {
            (None, _) => Ok(dispatch),
            (Some(_), Oracle::Ballots(_)) => Err(disagreement("its tangles can be read in two ways".into())),
            (Some(deviation), _) => panic!("the interpreter and the paths disagree on {}: {deviation:?}", self.cfg),
        }
    }

    fn refuse_if_unfit(&self, Setting { target, mode }: Setting) -> Result<(), EmitError> {
        let (blocks, edges) = self.cfg.size();
        let can_take_ballots = mode == Mode::MaximalReconvergence && target.version().minor >= 3;
        if mode == Mode::Kernel {
            Err(EmitError::KernelProgram)
        } else if self.variant.has(Ingredient::Ballots) && !can_take_ballots {
            Err(EmitError::BallotsWithoutMode)
        } else if blocks.max(edges) > MAX_EDGES {
            Err(EmitError::ProgramTooLarge { limit: MAX_EDGES })
        } else if self.cfg.blocks().iter().any(|block| block.labels().contains(&BlockId::ENTRY)) {
            Err(EmitError::EntryTargeted)
        } else {
            Ok(())
        }
    }
}
