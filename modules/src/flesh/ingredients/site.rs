//! What an ingredient is given to add its instructions to one block.

use rspirv::spirv::{Op, Word};
use spirv_bmc_model::BlockId;

use crate::dispatch::mark;
use crate::flesh::plan::FunctionPlan;
use crate::flesh::shader::Shader;
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;
use crate::write::frame::label;

/// The block that is being written.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub shader: &'a Shader<'a>,
    pub plan: &'a FunctionPlan,
    pub block: BlockId,
    /// The blocks that branch to it, each once.
    pub sources: &'a [BlockId],
}

impl Site<'_> {
    /// Adds an OpPhi that takes the value which `from` gives for each source.
    pub fn phi(
        self,
        code: &mut Code,
        id: Option<Word>,
        of_type: Word,
        mut from: impl FnMut(&mut Code, BlockId) -> Word,
    ) -> Word {
        let pairs: Vec<_> =
            self.sources.iter().flat_map(|&source| [from(code, source), label(self.plan.site(source))]).collect();
        let id = id.unwrap_or_else(|| code.id());
        code.define(id, Op::Phi, of_type, &pairs)
    }

    pub fn mark(self) -> u32 {
        mark(self.plan.site(self.block))
    }

    pub fn is_quiet(self) -> bool {
        self.plan.blocks[self.block.index()].is_quiet
    }

    /// Random numbers for this block alone.
    pub fn random(self, ingredient: Ingredient) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.plan.dice.of(ingredient).u64(..).wrapping_add(self.block.0.into()))
    }
}

/// An ingredient that computes values in one function. Each block adds what it has computed to its record.
pub trait Payload {
    /// Adds the OpPhis of a block.
    fn phis(&mut self, _site: Site, _code: &mut Code) {}

    /// Adds the rest of a block's work, and gives the value to record. `at_hand` are numbers that the block can use.
    fn term(&mut self, site: Site, at_hand: [Word; 2], code: &mut Code) -> Option<Word>;
}
