//! Follows an invocation through all its calls, and notes what it reads and records.

use std::ops::ControlFlow;

use fastrand::Rng;
use spirv_bmc_model::{BlockId, Exit, Terminator};

use super::counting;
use super::plan::FunctionPlan;
use super::routes::{Hop, Routes};
use super::variant::Ingredient;
use crate::tangles::{Fate, Visit, Walk};

/// The random steps of a path through a callee. They multiply with those of its callers.
const CALLEE_STEPS: usize = 6;

/// One invocation's run.
#[derive(Default)]
pub struct Journey {
    pub walk: Walk,
    /// What steers it after each visit.
    pub inputs: Vec<u32>,
    /// How often it goes round a loop whose bound is an input.
    pub bound: u32,
}

/// Which earlier visit decides who is together in a block, by the way into that block.
#[derive(Clone, Copy)]
enum Relating {
    /// The one just before.
    Previous,
    /// The visit to this header by which its construct was entered.
    Entering(BlockId),
    /// The last visit to this loop header.
    Iteration(BlockId),
    /// The last visit to this switch, as far as the switch chooses.
    Case(BlockId),
}

pub struct Traveller<'a> {
    functions: &'a [FunctionPlan],
    routes: Vec<Routes<'a>>,
    /// For each block of each function, its relation when it is not entered by a back edge.
    relations: Vec<Vec<Relating>>,
}

fn relations(plan: &FunctionPlan) -> Vec<Relating> {
    let mut relations = vec![Relating::Previous; plan.cfg.block_count()];
    let live = || plan.live_blocks().map(|id| (id, &plan.cfg[id]));
    // A later line wins, so a merge block that is also a label of its switch is no case.
    let cases = live().filter(|(_, block)| block.ends_in_switch());
    let cases = cases.flat_map(|(id, block)| block.labels().iter().map(move |&label| (label, Relating::Case(id))));
    let continues = live()
        .filter_map(|(id, block)| Some((block.continue_target().filter(|&own| own != id)?, Relating::Iteration(id))));
    let merges = live().filter_map(|(id, block)| Some((block.merge_block()?, Relating::Entering(id))));
    for (block, relation) in cases.chain(continues).chain(merges) {
        relations[block.index()] = relation;
    }
    relations
}

impl<'a> Traveller<'a> {
    /// `None` if some function has no way out.
    pub fn new(functions: &'a [FunctionPlan]) -> Option<Traveller<'a>> {
        let routes: Vec<_> = functions.iter().map(FunctionPlan::routes).collect();
        let can_end = routes.iter().all(|routes| routes.leads_out(BlockId::ENTRY));
        can_end.then(|| Traveller { functions, routes, relations: functions.iter().map(relations).collect() })
    }

    /// The ways through the entry point.
    pub fn main_routes(&self) -> &Routes<'a> {
        &self.routes[0]
    }

    /// The run of an invocation that keeps to this path through the entry point, as far as counted loops let it.
    pub fn journey(&self, path: Vec<Hop>, random: &mut Rng) -> Journey {
        let mut journey = Journey { bound: random.u32(counting::BOUNDS), ..Journey::default() };
        let _ = self.follow(0, path, &mut journey, random);
        journey
    }

    /// Breaks if the invocation is terminated.
    fn follow(&self, function: usize, path: Vec<Hop>, journey: &mut Journey, random: &mut Rng) -> ControlFlow<()> {
        let plan = &self.functions[function];
        let path = counting::keep_to_counts(plan, &self.routes[function], path, journey.bound, random);
        // For each block: its last visit, and the last one that did not come by a back edge.
        let mut last = vec![0; plan.cfg.block_count()];
        let mut entering = last.clone();
        let mut source = None;
        for Hop { block, label } in path {
            let own = &plan.blocks[block.index()];
            let is_back_edge = source.is_some_and(|source| plan.dominators.dominates(block, source));
            let previous = journey.latest();
            let (related, selector) = match self.relations[function][block.index()] {
                _ if is_back_edge && plan.cfg[block].continue_target() == Some(block) => (last[block.index()], None),
                _ if is_back_edge => (previous, None),
                Relating::Previous => (previous, None),
                Relating::Entering(header) => (entering[header.index()], None),
                Relating::Iteration(header) => (last[header.index()], None),
                Relating::Case(switch) => (last[switch.index()], journey.inputs.last().copied()),
            };
            let site = plan.site(block).0;
            if !own.is_quiet {
                journey.visit(Visit { block: site, related, selector });
            }
            if let Some(callee) = own.callee {
                let related = journey.latest();
                self.call(callee, site, journey, random)?;
                journey.visit(Visit { block: site, related, selector: None });
            }
            if let (Some(&value), Some(input)) = (own.values.get(label), journey.inputs.last_mut()) {
                *input = value;
            }
            journey.walk.is_demoted |= own.demotes;
            last[block.index()] = journey.latest();
            if !is_back_edge {
                entering[block.index()] = journey.latest();
            }
            source = Some(block);
        }
        journey.walk.fate = match source.map(|block| &plan.cfg[block].terminator) {
            Some(Terminator::Exit(Exit::Kill)) => Fate::Killed,
            Some(Terminator::Exit(Exit::Terminate)) => Fate::Terminated,
            _ => return ControlFlow::Continue(()),
        };
        ControlFlow::Break(())
    }

    fn call(&self, callee: usize, site: u32, journey: &mut Journey, random: &mut Rng) -> ControlFlow<()> {
        let plan = &self.functions[callee];
        // Control flow is uniform after a call only if all took the same way through the callee.
        let mut common = Rng::with_seed(plan.dice.seed ^ u64::from(site));
        let random = if plan.variant.has(Ingredient::Barriers) { &mut common } else { random };
        let path = self.routes[callee].random(CALLEE_STEPS, random).expect("every function has a way out");
        self.follow(callee, path, journey, random)
    }
}

impl Journey {
    /// The place of the latest visit.
    fn latest(&self) -> u32 {
        self.walk.visits.len().saturating_sub(1) as u32
    }

    fn visit(&mut self, visit: Visit) {
        self.walk.visits.push(visit);
        self.walk.recorded += usize::from(!self.walk.is_demoted);
        self.inputs.push(0);
    }
}
