//! Conditions and selectors: from the input, constant or specialized, and of any width.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, Word};
use spirv_bmc_model::Terminator;

use super::site::Site;
use crate::flesh::plan::selector_width;
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

/// The condition or the selector of a block that has a choice, and the literals of a switch.
pub fn write(site: Site, cursor: Word, code: &mut Code) -> (Option<Word>, Vec<Operand>) {
    let fixed = site.plan.fixed[site.block.index()];
    match site.plan.cfg[site.block].terminator {
        Terminator::Exit(_) | Terminator::Branch(_) => (None, Vec::new()),
        Terminator::Conditional(_) => (Some(condition(site, fixed, cursor, code)), Vec::new()),
        Terminator::Switch(_) => {
            let (selector, literals) = selector(site, fixed, cursor, code);
            (Some(selector), literals)
        }
    }
}

fn read(site: Site, cursor: Word, code: &mut Code) -> Word {
    let place = site.shader.word(code, site.shader.input, cursor);
    code.load(place)
}

/// A specialization constant, which keeps its default value in every run.
fn specialized(site: Site, op: Op, of_type: Word, value: Option<Operand>, code: &mut Code) -> Word {
    let constant = code.declare(op, of_type, value.into_iter().collect());
    code.builder.decorate(constant, Decoration::SpecId, [site.plan.site(site.block).0.into()]);
    constant
}

fn condition(site: Site, fixed: Option<usize>, cursor: Word, code: &mut Code) -> Word {
    match fixed.map(|label| label == 0) {
        Some(holds) if site.shader.has(Ingredient::Specialized) => specialized(
            site,
            if holds { Op::SpecConstantTrue } else { Op::SpecConstantFalse },
            code.boolean,
            None,
            code,
        ),
        Some(holds) => code.truth(holds),
        None => {
            let operands = [read(site, cursor, code), code.number(1)];
            code.typed(Op::IEqual, code.boolean, &operands)
        }
    }
}

fn selector(site: Site, fixed: Option<usize>, cursor: Word, code: &mut Code) -> (Word, Vec<Operand>) {
    let width = selector_width(&site.plan.cfg[site.block], site.plan.variant);
    let of_type = if width == u32::BITS { code.uint } else { code.builder.type_int(width, 0) };
    // Half of the wide switches have literals that differ only in their upper words.
    let is_raised = width == u64::BITS && site.random(Ingredient::Int64).bool();
    let literal = |value: u32| match width {
        u64::BITS => Operand::LiteralBit64(u64::from(value) << if is_raised { u32::BITS } else { 0 }),
        _ => Operand::LiteralBit32(value),
    };
    let values = &site.plan.blocks[site.block.index()].values;
    let selector = match fixed.map(|label| values[label]) {
        Some(value) if site.shader.has(Ingredient::Specialized) => {
            specialized(site, Op::SpecConstant, of_type, Some(literal(value)), code)
        }
        Some(value) if width == u32::BITS => code.number(value),
        Some(value) => code.declare(Op::Constant, of_type, vec![literal(value)]),
        None => {
            let word = read(site, cursor, code);
            let resized = if width == u32::BITS { word } else { code.typed(Op::UConvert, of_type, &[word]) };
            let shift = is_raised.then(|| code.number(u32::BITS));
            shift.map_or(resized, |shift| code.typed(Op::ShiftLeftLogical, of_type, &[resized, shift]))
        }
    };
    // The first value leads to the default, which has no literal.
    (selector, values[1..].iter().copied().map(literal).collect())
}
