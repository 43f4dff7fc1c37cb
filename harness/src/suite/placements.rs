//! Chooses programs that put each ingredient in each kind of place.

use std::collections::BTreeSet;

use enumset::EnumSet;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Evaluator, Rulebook, Setting};
use spirv_bmc_modules::{Ingredient, Recipe, Variant};
use spirv_bmc_search::Place;

use crate::tuning::PLACEMENT_SEEDS;

/// Ingredients that give an optimizer work only together. The first is the one that is placed.
const PARTNERS: [&[Ingredient]; 7] = {
    use Ingredient::*;
    [
        &[Counted, Hints, Carried],
        &[Quiet, Carried],
        &[Calls, Kill],
        &[Calls, Terminate],
        &[Calls, Demote],
        &[Calls, Counted, Hints, Phi],
        &[Twin, Distant],
    ]
};

pub struct Placement {
    /// With no regard to the mode.
    pub variant: Variant,
    pub recipe: Recipe,
    /// The places that no earlier program of its variant has, as places in the list of them.
    pub places: BTreeSet<usize>,
}

/// For each ingredient, and each set of partners, a few of the CFGs that have it in every kind of place that any of them can.
pub fn placements(book: &Rulebook, places: &[Place], cfgs: &[&Cfg], setting: Setting, seed: u64) -> Vec<Placement> {
    let located = cfgs.iter().map(|&cfg| (cfg, places_by_block(book, places, cfg, setting))).collect_vec();
    let alone = (EnumSet::all() - Ingredient::Ballots).iter().map(|ingredient| vec![ingredient]);
    let mut chosen = Vec::new();
    for ingredients in alone.chain(PARTNERS.map(Vec::from)) {
        let variant =
            ingredients.iter().try_fold(Variant::default(), |variant, &own| variant.with(own)).expect("they fit");
        let candidate = |((cfg, by_block), step): (&(&Cfg, Vec<Vec<usize>>), u64)| {
            let seed = (cfg.digest().and_number(seed).0 >> 48) + step;
            let recipe = Recipe { cfg: (*cfg).clone(), variant: variant.in_mode(setting.mode), seed };
            let places = recipe
                .blocks_with(ingredients[0])
                .into_iter()
                .flat_map(|block| by_block[block.index()].clone())
                .collect();
            Placement { variant, recipe, places }
        };
        let mut candidates = located.iter().cartesian_product(0..PLACEMENT_SEEDS).map(candidate).collect_vec();
        // Of those that have most, the first is the smallest.
        while let Some(best) = candidates.iter().position_min_by_key(|own| std::cmp::Reverse(own.places.len())) {
            let best = candidates.remove(best);
            candidates.retain_mut(|own| {
                own.places.retain(|place| !best.places.contains(place));
                !own.places.is_empty()
            });
            chosen.extend((!best.places.is_empty()).then_some(best));
        }
    }
    chosen
}

/// For each block that can run, the kinds of place that it is.
fn places_by_block(book: &Rulebook, places: &[Place], cfg: &Cfg, setting: Setting) -> Vec<Vec<usize>> {
    let mut evaluator = Evaluator::new(book, cfg, setting.env());
    let runnable = cfg.runnable();
    let mut by_block = vec![Vec::new(); cfg.block_count()];
    for (number, place) in places.iter().enumerate() {
        let blocks = evaluator.rows(place.blocks).into_iter().map(|(block, _)| block.index());
        blocks.filter(|&block| runnable[block]).for_each(|block| by_block[block].push(number));
    }
    by_block
}
