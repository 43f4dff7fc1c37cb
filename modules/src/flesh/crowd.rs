//! The invocations of a program: how many there are, their paths, and the buffers that follow from those.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::BlockId;

use super::plan::{FunctionPlan, RANDOM_STEPS};
use super::uniform::UniformRoutes;
use super::variant::{Ingredient, Variant};
use super::walks::{Journey, Traveller};
use crate::dispatch::{Dispatch, Launch, Oracle, mark};
use crate::tangles::{MAX_GROUP, Tangles};

const SMALLEST_GROUP: usize = 8;
const LARGEST_GROUP: usize = 64;
/// How many workgroups a layer of a grid has.
const GRID_LAYER: usize = 4;

pub struct Crowd {
    variant: Variant,
    /// How many invocations a workgroup has.
    pub group: usize,
    /// None if the program cannot end.
    journeys: Vec<Journey>,
}

impl Crowd {
    /// `random` chooses the paths through the entry point. With barriers, `uniform` does.
    pub fn new(functions: &[FunctionPlan], uniform: Option<&UniformRoutes>, random: &mut Rng) -> Crowd {
        let FunctionPlan { variant, dice, .. } = functions[0];
        let Some(traveller) = Traveller::new(functions) else {
            return Crowd { variant, group: group_size(variant, 0), journeys: Vec::new() };
        };
        let routes = traveller.main_routes();
        let mut paths = if variant.has(Ingredient::Ballots) {
            routes.diverging(RANDOM_STEPS, random)
        } else {
            routes.covering(RANDOM_STEPS, random)
        };
        let another = |random: &mut Rng| match variant.path_length() {
            Some(length) => routes.lengthy(length, random),
            None => routes.random(RANDOM_STEPS, random),
        };
        // The paths that cover the labels keep their own lengths.
        let wanted = paths.len().max(1) + if variant.path_length().is_some() { 2 } else { 0 };
        let group = group_size(variant, wanted);
        let layer = if variant.has(Ingredient::Grid) { GRID_LAYER } else { 1 };
        let spare = wanted.next_multiple_of(group * layer) - paths.len();
        paths.extend((0..spare).filter_map(|_| another(random)));
        if let Some(uniform) = uniform {
            paths.truncate(GRID_LAYER);
            let workgroup = |common: Vec<_>| (0..group).map(|_| uniform.varied(&common, random)).collect_vec();
            paths = paths.into_iter().flat_map(workgroup).collect();
        }
        let mut random = dice.of(Ingredient::Many);
        // Neighbours get the same chances, so that those meant to part at a fork do not part before it.
        let is_paired = variant.has(Ingredient::Ballots);
        let journeys = paths.into_iter().chunks(if is_paired { 2 } else { 1 });
        let journeys = journeys.into_iter().flat_map(|neighbours| {
            let chances = random.fork();
            neighbours.map(|path| traveller.journey(path, &mut chances.clone())).collect_vec()
        });
        Crowd { variant, group, journeys: journeys.collect() }
    }

    pub fn invocations(&self) -> usize {
        self.journeys.len()
    }

    pub fn step_words(&self) -> usize {
        if self.variant.has(Ingredient::Ballots) { 2 } else { 1 }
    }

    /// How many words of each buffer an invocation has. A step to spare shows one that goes on for too long.
    /// Its last word holds the bound of loops in the input, and the invocation's lane in the output.
    pub fn stride(&self) -> usize {
        self.step_words() * (self.journeys.iter().map(|journey| journey.inputs.len()).max().unwrap_or(0) + 1)
    }

    pub fn launch(&self) -> Launch {
        match self.variant {
            variant if variant.has(Ingredient::Fragment) => Launch::Pixels { group: self.group as u32 },
            variant if variant.has(Ingredient::Grid) => Launch::Grid,
            _ => Launch::Row,
        }
    }

    /// Its records have marks alone. `None` if the program cannot end.
    pub fn into_dispatch(self) -> Option<Dispatch> {
        let [stride, step] = [self.stride(), self.step_words()];
        let mut input = vec![0; stride * self.journeys.len()];
        let mut expected = input.clone();
        for (row, Journey { walk, inputs, bound }) in (0..).step_by(stride).zip(&self.journeys) {
            for (place, (visit, &steering)) in walk.visits.iter().zip(inputs).enumerate() {
                input[row + step * place] = steering;
                expected[row + step * place] = if place < walk.recorded { mark(BlockId(visit.block)) } else { 0 };
            }
            if self.variant.has(Ingredient::Bounded) {
                input[row + stride - 1] = *bound;
            }
        }
        let workgroups = (self.journeys.len() / self.group) as u32;
        let launch = self.launch();
        let oracle = if self.variant.has(Ingredient::Ballots) {
            Oracle::Ballots(Tangles {
                group: self.group,
                walks: self.journeys.into_iter().map(|journey| journey.walk).collect(),
            })
        } else {
            Oracle::Records
        };
        (workgroups > 0).then_some(Dispatch { workgroups, launch, stride, input, expected, oracle })
    }
}

fn group_size(variant: Variant, paths: usize) -> usize {
    use Ingredient::{Ballots, Barriers, Fragment, Grid, Many};
    let largest = match variant {
        _ if variant.has(Barriers) || variant.has(Grid) => SMALLEST_GROUP,
        _ if variant.has(Ballots) => MAX_GROUP,
        _ if variant.has(Many) || variant.has(Fragment) => LARGEST_GROUP,
        _ => return 1,
    };
    paths.next_power_of_two().clamp(SMALLEST_GROUP, largest)
}
