#![allow(dead_code, reason = "each test program uses a part")]

use std::ops::{ControlFlow, RangeInclusive};

use spirv_bmc_model::Source;
use spirv_bmc_search::{Cfg, Question, Rulebook, Scope, Search};

pub fn search(blocks: RangeInclusive<usize>, switch_targets: usize, unreachable: usize) -> Search {
    Search::over(Scope { blocks, switch_targets, unreachable, ..Scope::default() })
}

/// A formula over the names of `spirv`.
pub fn ask(book: &mut Rulebook, formula: &str) -> Question {
    let spirv = book.spirv();
    let formula =
        book.formula(&spirv, Source::new("test", formula)).unwrap_or_else(|error| panic!("{error}: {formula}"));
    Question::all_of(book, [formula])
}

/// In canonical form and sorted, with any repeats kept.
pub fn all(search: &Search, book: &Rulebook, question: &Question) -> Vec<Cfg> {
    let mut cfgs = Vec::new();
    let collect = |batch: Vec<Cfg>| {
        cfgs.extend(batch);
        ControlFlow::Continue(())
    };
    assert!(search.enumerate(book, question, |found| found.cfg().canonical(), collect).unwrap().is_continue());
    cfgs.sort();
    cfgs
}
