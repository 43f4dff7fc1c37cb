//! Ballots. Each record is followed by the word of a ballot that holds the invocation's own lane.

use rspirv::spirv::{BuiltIn, Decoration, Op, Scope, Word};

use crate::flesh::plan::FunctionPlan;
use crate::flesh::shader::Shader;
use crate::flesh::variant::Ingredient;
use crate::tangles::LANE_BITS;
use crate::write::code::Code;

pub struct Ballots {
    quadruple: Word,
    /// Which of a ballot's four words is recorded.
    own_word: Word,
}

impl Ballots {
    /// The entry point also writes down the layout: its lane, and the first invocation of its subgroup.
    pub fn begin(shader: &Shader, plan: &FunctionPlan, code: &mut Code) -> Ballots {
        let (variable, is_new) = code.built_in(BuiltIn::SubgroupLocalInvocationId, code.uint);
        if is_new && shader.has(Ingredient::Fragment) {
            code.builder.decorate(variable, Decoration::Flat, []);
        }
        let lane = code.load(variable);
        if plan.is_entry_point() {
            let operands = [code.number(Scope::Subgroup as u32), shader.invocation(code)];
            let leader = code.compute(Op::GroupNonUniformBroadcastFirst, &operands);
            let raised = code.compute_with(Op::ShiftLeftLogical, leader, LANE_BITS);
            let seat = code.compute(Op::BitwiseOr, &[raised, lane]);
            let place = shader.last_word(code, shader.output);
            code.store(place, seat);
        }
        Ballots {
            quadruple: code.builder.type_vector(code.uint, 4),
            own_word: code.compute_with(Op::UDiv, lane, u32::BITS),
        }
    }

    pub fn record(&self, shader: &Shader, cursor: Word, code: &mut Code) {
        let operands = [code.number(Scope::Subgroup as u32), code.truth(true)];
        let ballot = code.typed(Op::GroupNonUniformBallot, self.quadruple, &operands);
        let word = code.compute(Op::VectorExtractDynamic, &[ballot, self.own_word]);
        let index = code.compute_with(Op::IAdd, cursor, 1);
        let place = shader.word(code, shader.output, index);
        code.store(place, word);
    }
}
