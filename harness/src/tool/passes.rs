//! The passes that an optimizer is asked to run, as flags of spirv-opt.

use fastrand::Rng;
use itertools::Itertools;

use crate::tuning::{RANDOM_PASSES, SEEDS_WHEN_REDUCING};

/// What `-O` runs in SPIRV-Tools 2026.4. It is spelled out only to find the pass at which a run of `-O` goes wrong.
const PERFORMANCE: &str = "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
    eliminate-dead-functions eliminate-dead-code-aggressive private-to-local eliminate-local-single-block
    eliminate-local-single-store eliminate-dead-code-aggressive scalar-replacement=0 convert-local-access-chains
    eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
    eliminate-dead-code-aggressive ccp eliminate-dead-code-aggressive loop-unroll eliminate-dead-branches
    redundancy-elimination combine-access-chains simplify-instructions scalar-replacement=0 convert-local-access-chains
    eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
    eliminate-dead-code-aggressive vector-dce eliminate-dead-inserts eliminate-dead-branches simplify-instructions
    if-conversion copy-propagate-arrays reduce-load-size eliminate-dead-code-aggressive merge-blocks
    redundancy-elimination eliminate-dead-branches merge-blocks simplify-instructions";

/// Further passes that must keep the behaviour of any module.
const OTHERS: &str = "cfg-cleanup code-sink local-redundancy-elimination loop-invariant-code-motion loop-peeling
    loop-unswitch loop-unroll-partial=2 strength-reduction freeze-spec-const";

fn flags(names: &str) -> impl Iterator<Item = String> {
    names.split_whitespace().map(|name| format!("--{name}"))
}

#[derive(Clone, Debug)]
pub enum Passes {
    Given(Vec<String>),
    /// A few passes in an order that the program's seed chooses.
    Random,
}

impl Passes {
    /// With no arguments, `-O`.
    pub fn of(arguments: &[String]) -> Passes {
        match arguments {
            [] => Passes::Given(vec!["-O".into()]),
            [only] if only == "random" => Passes::Random,
            _ => Passes::Given(arguments.into()),
        }
    }

    pub fn flags(&self, seed: u64) -> Vec<String> {
        match self {
            Passes::Given(flags) => flags.clone(),
            Passes::Random => {
                // The seeds that reduction tries share one order.
                let mut random = Rng::with_seed(seed / SEEDS_WHEN_REDUCING);
                let pool = flags(PERFORMANCE).unique().chain(flags(OTHERS)).collect_vec();
                let drawn = (0..random.usize(RANDOM_PASSES)).map(|_| pool[random.usize(..pool.len())].clone());
                // This pass is documented to refuse a module with dead blocks.
                let prepared = |flag: String| {
                    (flag == "--merge-return").then(|| "--eliminate-dead-branches".into()).into_iter().chain([flag])
                };
                drawn.flat_map(prepared).collect()
            }
        }
    }

    /// The same flags with one for each pass, so that any first few can be run. `None` if some flag takes a word of its own.
    pub fn one_by_one(&self, seed: u64) -> Option<Vec<String>> {
        let given = self.flags(seed);
        let spell_out = |flag: &String| if flag == "-O" { flags(PERFORMANCE).collect() } else { vec![flag.clone()] };
        given.iter().all(|flag| flag.starts_with('-')).then(|| given.iter().flat_map(spell_out).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_random_order_removes_dead_blocks_before_it_merges_returns() {
        let flags = (0..1000).flat_map(|seed| Passes::Random.flags(seed)).collect_vec();
        let before =
            flags.iter().tuple_windows().filter(|(_, flag)| *flag == "--merge-return").map(|(earlier, _)| earlier);
        assert_eq!(before.dedup().collect_vec(), ["--eliminate-dead-branches"]);
    }
}
