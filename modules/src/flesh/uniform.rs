//! Paths on which a workgroup can wait at barriers.
//!
//! A workgroup shares one path, except within some *divergent* constructs. All enter such a construct
//! together, each finds its own way through, and all leave by its merge block.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::BlockId;

use super::plan::{FunctionPlan, RANDOM_STEPS};
use super::routes::{Hop, Routes};
use super::variant::Ingredient;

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
