//! One CFG that is to be mended, and how its mendings are judged.

use itertools::Itertools;
use spirv_bmc_model::logic::Terms;
use spirv_bmc_model::{BlockId, Cfg, Edit, Env, Evaluator, Mending, Rule};
use spirv_bmc_solver_glue::{Engine, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A few hundredths of a second, with no solver, for one answer.
    Glance,
    /// Some seconds at most.
    Thorough,
}

#[derive(Clone)]
pub struct Mender<'a> {
    pub original: &'a Cfg,
    pub env: Env,
    pub terms: &'a Terms,
    pub rules: &'a [Rule],
    pub effort: Effort,
    pub max_new_blocks: usize,
    pub engine: Engine,
    pub stop: Stop,
}

/// A new block is a last resort, so it counts for more than any other edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    pub new_blocks: usize,
    /// Those that add the blocks are among them.
    pub edits: usize,
}

impl<'a> Mender<'a> {
    pub const DEFAULT_NEW_BLOCKS: usize = 8;

    /// A thorough one, with the default solver.
    pub fn new(original: &'a Cfg, env: Env, terms: &'a Terms, rules: &'a [Rule]) -> Mender<'a> {
        Mender {
            original,
            env,
            terms,
            rules,
            effort: Effort::Thorough,
            max_new_blocks: Mender::DEFAULT_NEW_BLOCKS,
            engine: Engine::default(),
            stop: Stop::default(),
        }
    }

    pub(super) fn is_valid(&self, mending: &Mending) -> bool {
        let cfg = mending.laid_out();
        let mut evaluator = Evaluator::over(self.terms, &cfg, self.env);
        self.rules.iter().all(|rule| evaluator.holds(rule.formula))
    }

    pub(super) fn cost(&self, mending: &Mending) -> Cost {
        Cost { new_blocks: mending.new_blocks().len(), edits: mending.edits(self.original).len() }
    }

    /// Whether they differ at most in the numbers of new blocks, and in where new and moved blocks are put.
    pub(super) fn is_alike(&self, a: &Mending, b: &Mending) -> bool {
        let moved = |mending: &Mending| {
            let edits = mending.edits(self.original).into_iter();
            itertools::sorted(edits.filter(|edit| matches!(edit, Edit::Move { .. })).map(|edit| edit.block()))
        };
        let graph = |mending: &Mending| {
            let old = (0..mending.old_blocks).map(BlockId::from_index);
            let named = old.clone().chain(mending.new_blocks()).flat_map(|block| mending.cfg[block].successors());
            let order = old.chain(named).chain(mending.new_blocks()).unique();
            mending.cfg.reordered(&order.collect_vec())
        };
        graph(a) == graph(b) && moved(a).eq(moved(b))
    }
}
