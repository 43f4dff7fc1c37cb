//! Control barriers, wherever the core specification promises uniform control flow.

use rspirv::spirv::{MemorySemantics, Op, Scope, StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::site::{Payload, Site};
use crate::flesh::shader::{Shader, local_index};
use crate::write::code::Code;
use crate::write::frame::IN_ORDER;

/// At each barrier an invocation passes a value to its neighbour, through workgroup memory.
pub struct Exchange {
    shared: Word,
    /// That of the invocation in its workgroup, once the first block has been written.
    index: Word,
}

impl Exchange {
    pub fn new(shader: &Shader, code: &mut Code) -> Exchange {
        let length = code.number(shader.crowd.group as u32);
        let array = code.builder.type_array(code.uint, length);
        Exchange { shared: code.global(StorageClass::Workgroup, array), index: 0 }
    }
}

fn wait(code: &mut Code) {
    let scope = code.number(Scope::Workgroup as u32);
    let semantics = code.number((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits());
    code.builder.control_barrier(scope, scope, semantics).expect(IN_ORDER);
}

impl Payload for Exchange {
    fn term(&mut self, site: Site, [cursor, _]: [Word; 2], code: &mut Code) -> Option<Word> {
        if site.block == BlockId::ENTRY {
            self.index = local_index(code);
        }
        if !site.plan.blocks[site.block.index()].has_barrier {
            return None;
        }
        let own = code.element(StorageClass::Workgroup, &[self.shared, self.index]);
        code.store(own, cursor);
        wait(code);
        let next = code.compute_with(Op::IAdd, self.index, 1);
        let neighbour = code.compute_with(Op::UMod, next, site.shader.crowd.group as u32);
        let place = code.element(StorageClass::Workgroup, &[self.shared, neighbour]);
        let received = code.load(place);
        // No invocation may write again before its neighbour has read.
        wait(code);
        Some(received)
    }
}
