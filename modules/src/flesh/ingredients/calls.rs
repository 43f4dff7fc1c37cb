//! Calls. A callee takes the cursor and a pointer, and returns the cursor, on which its caller's next branch depends.

use itertools::Itertools;
use rspirv::spirv::Word;
use spirv_bmc_model::{BlockId, Cfg};

use super::site::Site;
use crate::flesh::plan::{Dice, FunctionPlan};
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

/// The CFGs of the callees of `calls`. They are what front ends write, and are valid in every version and mode.
const CALLEES: [&str; 10] = [
    // A straight line, an early return, and a return from each arm.
    "ret",
    "sel(2) cond 1 2 | ret | ret",
    "sel(3) cond 1 2 | ret | ret | unreachable",
    // An `if` with an `else`, and a switch that falls through and returns.
    "sel(3) cond 1 2 | br 3 | br 3 | ret",
    "sel(4) switch 4 1 2 3 | br 2 | br 4 | ret | ret",
    // Loops with the test in the header, after it, and at the end.
    "br 1 | loop(4,3) cond 2 4 | br 3 | br 1 | ret",
    "br 1 | loop(5,4) br 2 | cond 3 5 | br 4 | br 1 | ret",
    "br 1 | loop(3,2) br 2 | cond 1 3 | ret",
    // A return from a loop, and from two.
    "br 1 | loop(6,5) cond 2 6 | sel(4) cond 3 4 | ret | br 5 | br 1 | ret",
    "br 1 | loop(9,8) cond 2 9 | loop(7,6) cond 3 7 | sel(5) cond 4 5 | ret | br 6 | br 2 | br 8 | br 1 | ret",
];
/// How many callees `calls` adds. The first may call the second.
const CALLEE_COUNT: usize = 2;
/// A function calls each callee from at most this many blocks, since inlining and paths grow with them.
const MAX_CALL_SITES: usize = 3;

/// The entry point, and then the callees of its variant. A `twin` has the CFG `original`.
pub fn with_callees(main: FunctionPlan, original: &Cfg) -> Vec<FunctionPlan> {
    let FunctionPlan { variant, dice, .. } = main;
    let mut functions = vec![main];
    if variant.has(Ingredient::Calls) {
        let mut random = dice.of(Ingredient::Calls);
        for number in 0..CALLEE_COUNT {
            let cfg = CALLEES[random.usize(..CALLEES.len())].parse().expect("it is well formed");
            add_callee(&mut functions, random.usize(..=number), &cfg, Ingredient::Calls);
        }
    }
    if variant.has(Ingredient::Twin) {
        add_callee(&mut functions, 0, original, Ingredient::Twin);
    }
    functions
}

/// Adds nothing if every live block of the caller has a call already.
fn add_callee(functions: &mut Vec<FunctionPlan>, caller: usize, cfg: &Cfg, ingredient: Ingredient) {
    let place = functions.len();
    let first_site = functions.iter().map(|plan| plan.cfg.block_count() as u32).sum();
    let caller = &mut functions[caller];
    let dice = Dice { function: place, ..caller.dice };
    let mut random = dice.of(ingredient);
    let mut free = caller.live_blocks().filter(|block| caller.blocks[block.index()].callee.is_none()).collect_vec();
    random.shuffle(&mut free);
    free.truncate(random.usize(1..=MAX_CALL_SITES));
    free.iter().for_each(|block| caller.blocks[block.index()].callee = Some(place));
    if !free.is_empty() {
        let callee = FunctionPlan::new(cfg, caller.variant, dice, first_site, &mut random).with_counters();
        functions.push(callee);
    }
}

/// The variables through which callees leave a value behind.
pub struct Cell {
    /// The one that this function passes on, if it has calls.
    own: Option<Word>,
    /// The one that it is given.
    callers: Option<Word>,
}

impl Cell {
    pub fn new(plan: &FunctionPlan, callers: Option<Word>, code: &mut Code) -> Cell {
        let has_calls = plan.blocks.iter().any(|block| block.callee.is_some());
        Cell { own: has_calls.then(|| code.local(code.uint)), callers }
    }

    pub fn for_callees(&self) -> Word {
        self.own.expect("a function with calls has a cell")
    }

    /// Starts the function's own cell. In a callee, each block that returns also changes its caller's.
    pub fn term(&self, site: Site, code: &mut Code) -> Option<Word> {
        if let Some(own) = self.own.filter(|_| site.block == BlockId::ENTRY) {
            let one = code.number(1);
            code.store(own, one);
        }
        let callers = self.callers.filter(|_| site.plan.cfg[site.block].labels().is_empty())?;
        let old = code.load(callers);
        let new = code.stir(old, site.mark());
        code.store(callers, new);
        Some(old)
    }
}

#[cfg(test)]
mod tests {
    use spirv_bmc_model::{Env, Evaluator, Mode, Rulebook};

    #[test]
    fn the_callees_are_valid_under_every_reading() {
        let mut book = Rulebook::default();
        let env = Env { mode: Mode::MaximalReconvergence, ..Env::default() };
        for reading in book.plausible_readings() {
            for cfg in super::CALLEES {
                assert!(Evaluator::new(&book, &cfg.parse().unwrap(), env).is_valid(&reading), "{cfg}");
            }
        }
    }
}
