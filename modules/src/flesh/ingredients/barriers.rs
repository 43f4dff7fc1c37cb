//! Control barriers, wherever the core specification promises uniform control flow.
//!
//! A workgroup shares one path, except within some *divergent* constructs. All enter such a construct
//! together, each finds its own way through, and all leave by its merge block.

use fastrand::Rng;
use itertools::Itertools;
use rspirv::spirv::{MemorySemantics, Op, Scope, StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::{Payload, Site};
use crate::flesh::plan::{FunctionPlan, RANDOM_STEPS};
use crate::flesh::routes::{Hop, Routes};
use crate::flesh::shader::{Shader, local_index};
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;
use crate::write::frame::IN_ORDER;

struct Divergent<'a> {
    header: BlockId,
    merge: BlockId,
    /// The ways from the header to the merge block.
    routes: Routes<'a>,
}

pub struct UniformRoutes<'a> {
    plan: &'a FunctionPlan,
    /// None of them is within another.
    divergent: Vec<Divergent<'a>>,
}

impl<'a> UniformRoutes<'a> {
    pub fn of(plan: &'a FunctionPlan) -> UniformRoutes<'a> {
        let mut random = plan.dice.of(Ingredient::Barriers);
        let mut divergent = Vec::<Divergent>::new();
        for (header, merge) in plan.live_blocks().filter_map(|id| Some((id, plan.cfg[id].merge_block()?))) {
            if random.u8(..3) > 0 && divergent.iter().all(|outer| !outer.holds(header)) {
                let is_inside = |id| plan.dominators.dominates(header, id);
                let routes = Routes::between(&plan.cfg, &plan.fixed, header, |id| id == merge, is_inside);
                divergent.extend(routes.leads_out(header).then_some(Divergent { header, merge, routes }));
            }
        }
        UniformRoutes { plan, divergent }
    }

    /// The blocks that the whole workgroup enters together. A loop header is also entered by those that go round again.
    pub fn uniform_blocks(&self) -> Vec<BlockId> {
        let is_divergent = |block: BlockId| {
            let is_entered_once = self.plan.cfg[block].continue_target().is_none();
            self.divergent.iter().any(|own| own.holds(block) && !(block == own.header && is_entered_once))
        };
        self.plan.live_blocks().filter(|&block| !is_divergent(block)).collect()
    }

    /// The common path, with a random way through each divergent construct that it leaves by the merge block.
    pub fn varied(&self, common: &[Hop], random: &mut Rng) -> Vec<Hop> {
        let mut path = Vec::new();
        let mut rest = common;
        while let Some(&hop) = rest.first() {
            let divergent = self.divergent.iter().find(|own| own.header == hop.block);
            let inside = divergent.map_or(1, |own| rest.iter().take_while(|hop| own.holds(hop.block)).count());
            match divergent.filter(|own| rest.get(inside).is_some_and(|next| next.block == own.merge)) {
                Some(own) => {
                    path.extend(own.routes.random(RANDOM_STEPS, random).into_iter().flatten().dropping_back(1))
                }
                None => path.extend(&rest[..inside]),
            }
            rest = &rest[inside..];
        }
        path
    }
}

impl Divergent<'_> {
    /// Whether the block lies on a way from the header to the merge block.
    fn holds(&self, block: BlockId) -> bool {
        block != self.merge && self.routes.leads_out(block)
    }
}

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
