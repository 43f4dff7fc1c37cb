//! One module for each ingredient that needs instructions of its own.

mod aggregate;
pub mod ballots;
pub mod barriers;
pub mod calls;
mod carried;
pub mod counted;
mod distant;
pub mod hints;
pub mod lines;
mod private;
pub mod site;
pub mod steering;

use rspirv::spirv::Capability;
use spirv_bmc_model::{BlockId, Exit, Merge, Terminator};

use super::plan::FunctionPlan;
use super::shader::Shader;
use super::variant::{Ingredient, Variant};
use crate::write::code::Code;
use site::Payload;

/// The payloads of the variant, for a function whose first block has just been begun.
pub fn payloads(shader: &Shader, plan: &FunctionPlan, code: &mut Code) -> Vec<Box<dyn Payload>> {
    let payload = |ingredient| -> Option<Box<dyn Payload>> {
        Some(match ingredient {
            Ingredient::Carried => Box::new(carried::Carried::new(plan, code)),
            Ingredient::Distant => Box::new(distant::Distant::new(plan, code)),
            Ingredient::Private => Box::new(private::Private::new(code)),
            Ingredient::Aggregate => Box::new(aggregate::Aggregate::new(code)),
            Ingredient::Barriers if plan.is_entry_point() => Box::new(barriers::Exchange::new(shader, code)),
            _ => return None,
        })
    };
    plan.variant.ingredients().iter().filter_map(payload).collect()
}

/// Declares the capabilities and extensions of the variant, whether or not the CFG gives them a use.
pub fn declare_needs(variant: Variant, code: &mut Code) {
    let capabilities = [
        (Ingredient::Int8, Capability::Int8),
        (Ingredient::Int16, Capability::Int16),
        (Ingredient::Int64, Capability::Int64),
        (Ingredient::Demote, Capability::DemoteToHelperInvocation),
        (Ingredient::Ballots, Capability::GroupNonUniform),
        (Ingredient::Ballots, Capability::GroupNonUniformBallot),
    ];
    for (_, capability) in capabilities.into_iter().filter(|&(ingredient, _)| variant.has(ingredient)) {
        code.builder.capability(capability);
    }
    if let Some(width) = variant.selector_width() {
        code.builder.type_int(width, 0);
    }
    if variant.has(Ingredient::Demote) && !code.is_at_least(6) {
        code.builder.extension("SPV_EXT_demote_to_helper_invocation");
    }
}

/// Whether an ingredient of the variant has a hand in this block of the entry point.
pub fn is_in(ingredient: Ingredient, functions: &[FunctionPlan], block: BlockId) -> bool {
    use Ingredient::*;
    let plan = &functions[0];
    let own = &plan.blocks[block.index()];
    let code = &plan.cfg[block];
    match ingredient {
        Mixed | Constant | Specialized | Endless => code.labels().len() > 1 && plan.fixed[block.index()].is_some(),
        Scattered | Int8 | Int16 | Int64 => code.ends_in_switch(),
        Calls | Twin => own.callee.is_some(),
        Counted | Bounded => plan.counted.iter().any(|counted| counted.holds(plan, block)),
        Hints => code.merge != Merge::None,
        Quiet => own.is_quiet,
        Kill | Terminate => matches!(code.terminator, Terminator::Exit(Exit::Kill | Exit::Terminate)),
        Demote => own.demotes,
        Barriers => own.has_barrier,
        Phi | Many | Shuffled | Carried | Distant | Private | Aggregate | Lines | Fragment | Grid | Ballots => true,
    }
}
