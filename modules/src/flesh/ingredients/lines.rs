//! Debug lines, which a compiler must carry along and must not take for the end of a block.

use rspirv::dr::Operand;
use rspirv::spirv::Op;

use super::site::Site;
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

/// Follows the OpPhis of a block.
pub fn mark_start(site: Site, code: &mut Code) {
    if site.shader.has(Ingredient::Lines) {
        add_line(site, 1, code);
    }
}

/// Stands just before the merge instruction, or before the terminator of a block without one.
pub fn mark_end(site: Site, code: &mut Code) {
    match site.shader.has(Ingredient::Lines).then(|| site.random(Ingredient::Lines).u8(..3)) {
        None | Some(0) => {}
        Some(1) => code.effect(Op::NoLine, Vec::new()),
        Some(_) => add_line(site, 2, code),
    }
}

/// The block's mark is the number of the line.
fn add_line(site: Site, column: u32, code: &mut Code) {
    let known = code.builder.module_ref().debug_string_source.first().and_then(|string| string.result_id);
    let file = known.unwrap_or_else(|| code.builder.string("cfg"));
    code.effect(Op::Line, vec![Operand::IdRef(file), site.mark().into(), column.into()]);
}
