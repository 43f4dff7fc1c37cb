//! Large CFGs, and work that is divided.

mod common;

use std::ops::ControlFlow;

use common::{all, ask, search};
use itertools::Itertools;
use spirv_bmc_search::{Cfg, Env, Question, Rulebook, Sampling, Search, Shard, Stopped};

fn median(values: impl Iterator<Item = usize>) -> usize {
    let sorted = values.sorted().collect_vec();
    sorted[sorted.len() / 2]
}

#[test]
fn large_samples_mostly_run_and_have_every_kind_of_construct() {
    let mut book = Rulebook::default();
    let valid = ask(&mut book, "Valid");
    let cfgs = search(64..=64, 3, 0).sample(&book, &valid, Sampling::of(200, 1)).unwrap().cfgs;
    assert_eq!(cfgs.iter().map(Cfg::canonical).unique().count(), 200);
    assert!(
        cfgs.iter().all(|cfg| cfg.reachable_blocks().len() == 64 && valid.is_answered_by(&book, cfg, Env::default()))
    );
    assert!(median(cfgs.iter().map(|cfg| cfg.runnable().iter().filter(|&&runs| runs).count())) >= 58);
    let least_shares = [
        ("#forks >= 12", 100),
        ("#switch_headers >= 2", 100),
        ("some b: Block | #b.around >= 5", 100),
        ("some fall_throughs", 60),
        ("some loop_breaks", 60),
        ("some loop_continues", 10),
        ("some Block.merge - runnable", 10),
        ("some Block.continue - runnable", 5),
    ];
    for (formula, least) in least_shares {
        let question = ask(&mut book, formula);
        let count = cfgs.iter().filter(|cfg| question.is_answered_by(&book, cfg, Env::default())).count();
        assert!(count >= least, "{formula}: {count}");
    }
}

#[test]
fn growth_meets_goals_that_no_small_cfg_meets() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let mut questions = [
        "Valid and Block in runnable and #forks >= 14 and some b: Block | #loops.b >= 3 and #cases.b >= 2",
        "Valid and no Block - branches.Block",
        "Valid and some Block - branches.Block - EndsInReturn",
    ]
    .map(|formula| ask(&mut book, formula))
    .to_vec();
    for rule in ["entry_not_targeted", "block_order", "structured_exit", "one_fall_through_in"] {
        questions.push(Question::violating(&mut book, &spirv, &[rule]).unwrap());
    }
    for question in questions {
        let cfgs = search(40..=40, 3, 1).sample(&book, &question, Sampling::of(1, 0)).unwrap().cfgs;
        assert!(
            cfgs.len() == 1 && cfgs[0].block_count() == 40 && question.is_answered_by(&book, &cfgs[0], Env::default())
        );
    }
}

#[test]
fn a_sample_of_a_narrow_question_is_completed_by_the_solver() {
    let mut book = Rulebook::default();
    let narrow = ask(&mut book, "Valid and no EndsInSwitch + LoopHeader and lone HeaderBlock and #branch < 8");
    let search = search(7..=8, 0, 0);
    let sample = search.sample(&book, &narrow, Sampling::of(100_000, 0)).unwrap();
    assert!(sample.is_whole && sample.population == Some(sample.cfgs.len()));
    assert_eq!(sample.cfgs.iter().map(Cfg::canonical).sorted().collect_vec(), all(&search, &book, &narrow));
}

#[test]
fn a_stopped_sample_has_passed_on_what_it_had() {
    let mut book = Rulebook::default();
    let valid = ask(&mut book, "Valid");
    let search = search(30..=30, 3, 0);
    let mut count = 0;
    let outcome = search.sample_each(&book, &valid, Sampling::of(usize::MAX, 0), |_| {
        count += 1;
        search.stop.raise();
        ControlFlow::Continue(())
    });
    assert!(count > 0 && outcome.err() == Some(Stopped::Interrupted));
}

#[test]
fn shards_that_divide_the_listing_are_disjoint_balanced_and_whole() {
    let mut book = Rulebook::default();
    let question = ask(&mut book, "Valid and no EndsInSwitch");
    let search = search(7..=7, 0, 0);
    let whole = all(&search, &book, &question);
    for count in [2, 3] {
        let parts = (1..=count)
            .map(|number| all(&Search { shard: Shard { number, count }, ..search.clone() }, &book, &question));
        let parts = parts.collect_vec();
        assert!(parts.iter().all(|part| 2 * part.len() * (count as usize) < 3 * whole.len()));
        assert!(parts.concat().into_iter().sorted().eq(whole.iter().cloned()));
    }
}

#[test]
fn a_search_by_cases_misses_no_case() {
    let mut book = Rulebook::default();
    let line = "Valid and no HeaderBlock and #branch = 8";
    for steps in 0..=9 {
        // Only one block of the straight line has this many blocks before it, and none has 9.
        let question = ask(&mut book, &format!("{line} and some b: Block | #^branches.b = {steps}"));
        assert_eq!(search(9..=9, 0, 0).first(&book, &question).unwrap().is_some(), steps < 9, "{steps}");
    }
}
