//! The evaluator and the SAT encoder check each other.

mod common;

use std::collections::{BTreeMap, BTreeSet};

use common::{all, ask, search};
use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::logic::Rewriting;
use spirv_bmc_model::{BUILT_IN, Block, BlockId, Evaluator, Merge, Source, Terminator};
use spirv_bmc_search::{Cfg, Engine, Env, Question, Rulebook, Sampling, Search};

const RETURN: Block = Block::RETURN;

fn every_block(blocks: usize, switch_targets: usize) -> Vec<Block> {
    let lists = |length| std::iter::repeat_n((0..blocks).map(BlockId::from_index), length).multi_cartesian_product();
    let merges = (0..3).flat_map(lists).map(|named| match named[..] {
        [merge] => Merge::Selection { merge },
        [merge, continue_target] => Merge::Loop { merge, continue_target },
        _ => Merge::None,
    });
    let branches = (0..3).flat_map(lists).map(|labels| match labels[..] {
        [target] => Terminator::Branch(target),
        [a, b] => Terminator::Conditional([a, b]),
        _ => RETURN.terminator,
    });
    let terminators =
        branches.chain((1..=switch_targets + 1).flat_map(lists).map(|labels| Terminator::Switch(labels.into())));
    merges.cartesian_product(terminators.collect_vec()).map(|(merge, terminator)| Block { merge, terminator }).collect()
}

/// Every CFG that breaks one rule at most, by the rule.
fn brute_force(
    book: &mut Rulebook,
    blocks: usize,
    switch_targets: usize,
    unreachable: usize,
) -> BTreeMap<String, BTreeSet<Cfg>> {
    let spirv = book.spirv();
    let env = Env::default();
    let (order, others): (Vec<_>, Vec<_>) = spirv.rules.iter().partition(|rule| rule.name == "block_order");
    // What a block breaks of these it breaks in any company, so two such faults rule a graph out early.
    let local = ["entry_not_targeted", "merge_matches_terminator", "distinct_labels", "continue_is_not_merge"];
    let options = every_block(blocks, switch_targets).into_iter().map(|block| {
        let alone = Cfg::new([block.clone()].into_iter().pad_using(blocks, |_| RETURN).collect()).unwrap();
        let broken = Evaluator::new(book, &alone, env).broken(&spirv);
        (block, local.iter().positions(|rule| broken.contains(rule)).map(|place| 1u8 << place).sum::<u8>())
    });
    let options = options.filter(|(_, faults)| faults.count_ones() < 2).collect_vec();
    let mut classes: BTreeMap<String, BTreeSet<Cfg>> = BTreeMap::new();
    for chosen in std::iter::repeat_n(&options, blocks).multi_cartesian_product() {
        if chosen.iter().fold(0, |all, (_, faults)| all | faults).count_ones() > 1 {
            continue;
        }
        let cfg = Cfg::new(chosen.into_iter().map(|(block, _)| block.clone()).collect()).unwrap();
        if cfg.reachable_blocks().len() + unreachable < blocks {
            continue;
        }
        let mut evaluator = Evaluator::new(book, &cfg, env);
        let broken = others.iter().filter(|rule| !evaluator.holds(rule.formula)).take(2).collect_vec();
        let class = match (&broken[..], broken.len() < 2 && evaluator.holds(order[0].formula)) {
            ([], true) => "",
            ([], false) => "block_order",
            ([rule], true) => &rule.name,
            _ => continue,
        };
        classes.entry(class.into()).or_default().insert(cfg.canonical());
    }
    classes
}

fn assert_enumeration_is_brute_force(blocks: usize, switch_targets: usize, unreachable: usize) {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let mut expected = brute_force(&mut book, blocks, switch_targets, unreachable);
    assert!(expected.contains_key(""));
    for class in spirv.rules.iter().map(|rule| &*rule.name).chain([""]) {
        let broken = spirv.rule(class).into_iter().collect_vec();
        let question = Question::breaking_only(&mut book, &spirv, &broken);
        let found = all(&search(blocks..=blocks, switch_targets, unreachable), &book, &question);
        assert!(found.iter().eq(&expected.remove(class).unwrap_or_default()), "{blocks} blocks breaking `{class}`");
    }
}

#[test]
fn enumeration_equals_brute_force() {
    for (blocks, switch_targets, unreachable) in [(1, 3, 0), (2, 3, 1), (3, 1, 0), (3, 0, 2)] {
        assert_enumeration_is_brute_force(blocks, switch_targets, unreachable);
    }
}

#[test]
#[ignore = "takes two minutes"]
fn enumeration_equals_brute_force_with_longer_switches() {
    assert_enumeration_is_brute_force(3, 2, 0);
}

#[test]
fn both_solvers_give_the_known_counts() {
    let mut book = Rulebook::default();
    let valid = ask(&mut book, "Valid");
    for &engine in Engine::ALL {
        // varisat would take long over the last size.
        let counts = &[1, 4, 54, 943, 18_018, 374_182][..if engine == Engine::Varisat { 5 } else { 6 }];
        for (&count, blocks) in counts.iter().zip(1..) {
            assert_eq!(Search { engine, ..search(blocks..=blocks, 2, 0) }.count(&book, &valid), Ok(count));
        }
    }
}

#[test]
fn the_sieve_and_growth_find_what_the_plain_solver_finds() {
    let mut book = Rulebook::default();
    let table = [
        (search(5..=5, 1, 0), "Valid"),
        (search(4..=4, 0, 3), "Valid and no HeaderBlock"),
        (search(3..=3, 0, 0), "not structured_exit and merge_matches_terminator and entry_not_targeted"),
        (search(4..=4, 4, 0), "Valid and #branch < 8"),
        (search(3..=3, 5, 0), "Valid"),
        (search(5..=5, 1, 0), "Valid and some b: Block | b.merge in precedes.(b.branches)"),
        (search(5..=5, 1, 0), "Valid and one EndsInReturn and not lone Block - branches.Block"),
        (
            search(4..=4, 1, 1),
            "Valid and no EndsInReturn & reachable and some Block.merge & precedes.(Block - reachable)",
        ),
        (search(5..=5, 2, 0), "Valid and one SwitchBlock and all b: Block | #b.branch = #b.branches"),
        (search(9..=9, 0, 0), "Valid and no EndsInSwitch + LoopHeader and lone HeaderBlock and #branch < 9"),
        (search(8..=8, 0, 0), "Valid and no EndsInSwitch + LoopHeader and lone HeaderBlock and #branch < 8"),
        (
            search(12..=12, 0, 0),
            "Valid and no EndsInSwitch and one HeaderBlock & LoopHeader and one HeaderBlock and no Block.branch[1]",
        ),
    ];
    for (search, formula) in table {
        let question = ask(&mut book, formula);
        let plain = all(&Search { plain: true, jobs: 2, ..search.clone() }, &book, &question);
        assert!(plain.len() > 50 && plain.iter().all_unique(), "{formula}");
        for jobs in [1, 3, 5] {
            assert!(plain == all(&Search { jobs, ..search.clone() }, &book, &question), "{formula}");
        }
        let is_answer = |found: spirv_bmc_search::Found| question.is_answered_by(&book, &found.cfg(), search.scope.env);
        let _ = search.enumerate(&book, &question, is_answer, |batch| {
            assert!(!batch.contains(&false), "{formula}");
            std::ops::ControlFlow::Continue(())
        });
    }
}

/// Samples CFGs on each side of a formula, and has the evaluator confirm the side.
fn confirmed(
    search: &Search,
    book: &mut Rulebook,
    formula: spirv_bmc_model::logic::TermId,
    label: &str,
    seed: u64,
) -> [usize; 2] {
    [false, true].map(|truth| {
        let side = if truth { formula } else { book.terms.not(formula) };
        let question = Question::all_of(book, [side]);
        let sample = search.sample(book, &question, Sampling { count: 12, seed, uniform_up_to: 0 }).unwrap();
        for cfg in &sample.cfgs {
            let mut evaluator = Evaluator::new(book, cfg, search.scope.env);
            assert_eq!([evaluator.holds(formula), evaluator.distance(formula) == 0.0], [truth; 2], "{label} on {cfg}");
        }
        sample.cfgs.len()
    })
}

#[test]
fn the_engines_agree_on_every_shipped_rule() {
    let mut book = Rulebook::default();
    let sets = BUILT_IN.iter().filter_map(|shipped| book.built_in(shipped.name)).collect_vec();
    let mut search = search(6..=6, 3, 1);
    search.scope.env.mode = spirv_bmc_model::Mode::MaximalReconvergence;
    for (rule, seed) in sets.iter().flat_map(|set| &set.rules).unique_by(|rule| rule.formula).zip(0..) {
        assert_eq!(confirmed(&search, &mut book, rule.formula, &rule.name, seed)[1], 12);
    }
}

/// Random text of a sort: Formula, Set of blocks, Relation of blocks, Integer or seQuence.
fn random_text(sort: char, depth: usize, variables: usize, random: &mut Rng) -> String {
    let forms = match (sort, depth) {
        ('F', 0) => "some S;lone S;S in S;shader",
        ('S', 0) => "Block;EntryBlock;LoopHeader;SwitchBlock;HeaderBlock;EndsInSwitch;none;V;V;V;V",
        ('R', 0) => "merge;continue;branches;branches;structural_edges;iden;precedes",
        ('I', 0) => "0;1;2;-1",
        ('Q', 0) => "V.branch",
        ('F', _) => {
            "not F;F and F;F or F;F iff F;F implies F else F;all N: S | B;some N: S | B;one N: S | B;S in S;S = S;R in R;one S;lone R;no R;I < I;I = I;I >= I;Q.hasDups;V in S;V->V in R;V->V + V->V in R;R + S->S in R;no S - S + S;R in S -> lone S"
        }
        ('S', _) => {
            "S + S;S & S;S - S;S.R;R.S;S.^R;EntryBlock.*R;{ N: S | B };Q.elems;Q[I];Q.last;dom[R];ran[R];on_cycles[R];F implies S else S"
        }
        ('R', _) => {
            "R + R;R & R;R - R;R.R;~R;^R;*R;S -> S;S <: R;R :> S;dominance[R];post_dominance[R];immediate_dominance[R];{ N: S, y: Block | y in C }"
        }
        ('I', _) => {
            "#S;#R;#Q;#(S <: branch);I.add[I];I.sub[I];Q.idxOf[V];Q.lastIdx;Q.inds;{ i: Int | i < I and i > 0 };min[I + I]"
        }
        _ => "Q.rest;Q.butlast;Q.subseq[I, I];Q :> S;S.branch",
    };
    let form = random.choice(forms.split(';').collect_vec()).unwrap();
    let below = depth.saturating_sub(1);
    let pieces = form
        .chars()
        .chunk_by(|c| c.is_alphanumeric() || *c == '_')
        .into_iter()
        .map(|(_, piece)| piece.collect::<String>())
        .collect_vec();
    let filled = pieces.into_iter().map(|piece| match &*piece {
        "F" | "S" | "R" | "I" | "Q" => random_text(piece.chars().next().unwrap(), below, variables, random),
        "B" | "C" => random_text(if piece == "B" { 'F' } else { 'S' }, below, variables + 1, random),
        "N" => format!("v{variables}"),
        "V" if variables == 0 => "EntryBlock".into(),
        "V" => format!("v{}", random.usize(..variables)),
        _ => piece,
    });
    format!("({})", filled.collect::<String>())
}

#[test]
fn the_engines_agree_on_random_formulas() {
    let mut random = Rng::with_seed(3);
    let mut contingent = 0;
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    for seed in 0..std::env::var("FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap()) {
        let text = format!("some v0: Block | {}", random_text('F', 3, 1, &mut random));
        let formula =
            book.formula(&spirv, Source::new("random", &text)).unwrap_or_else(|error| panic!("{error}: {text}"));
        let blocks = random.usize(2..=4);
        let sides = confirmed(&search(blocks..=blocks, 2, 1), &mut book, formula, &text, seed);
        assert!(sides != [0, 0], "{text}");
        contingent += usize::from(!sides.contains(&0));
    }
    assert!(contingent > 60, "{contingent}");
}

/// Both engines take the same rewritten terms, so their agreement cannot show a wrong rewrite.
#[test]
fn rewriting_keeps_the_meaning_of_random_formulas() {
    let mut random = Rng::with_seed(4);
    let mut books = [Rewriting::On, Rewriting::Off].map(|rewriting| {
        let mut book = Rulebook::with_rewriting(rewriting);
        let spirv = book.spirv();
        (book, spirv)
    });
    let options = every_block(4, 2);
    let mut truths = [0; 2];
    for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap()) {
        let text = format!("some v0: Block | {}", random_text('F', 3, 1, &mut random));
        let formulas = books.each_mut().map(|(book, spirv)| book.formula(spirv, Source::new("random", &text)).unwrap());
        for _ in 0..8 {
            let cfg = Cfg::new((0..4).map(|_| random.choice(&options).unwrap().clone()).collect()).unwrap();
            let [rewritten, plain] =
                [0, 1].map(|side| Evaluator::new(&books[side].0, &cfg, Env::default()).holds(formulas[side]));
            assert_eq!(rewritten, plain, "{text} on {cfg}");
            truths[usize::from(plain)] += 1;
        }
    }
    assert!(truths.iter().all(|&count| count > 2000), "{truths:?}");
    assert_ne!(books[0].0.terms.digest(), books[1].0.terms.digest());
}

#[test]
fn native_relations_equal_their_definitions() {
    let mut book = Rulebook::default();
    // A definition is computed natively if it is the shipped one, so these are put in other words.
    let mut plain = BUILT_IN[0].text.replace("module vocabulary", "module plain");
    for name in ["dominance", "immediate_dominance", "post_dominance", "on_cycles"] {
        plain = plain.replace(&format!(" {name}["), &format!(" plain_{name}["));
    }
    let plain = Source::new("plain.als", &plain);
    let edge_sets = ["vocabulary/branches", "vocabulary/structural_edges", "merge + continue + ~(vocabulary/branches)"];
    let claims =
        ["dominance", "immediate_dominance", "post_dominance", "on_cycles"].iter().cartesian_product(edge_sets);
    let claims =
        claims.map(|(name, edges)| format!("vocabulary/{name}[{edges}] = plain/plain_{name}[{edges}]")).join("\n");
    let text = format!("open vocabulary open plain pred equal {{ {claims} }} pred Valid {{ equal }}");
    let theory = book.open(Source::new("both.als", &text), &|path| (path == "plain").then(|| plain.clone())).unwrap();
    // This includes the vocabulary's facts, which are otherwise taken for granted.
    let rules = book.rule_set("both", &theory).unwrap();
    assert_ne!(rules.rule("equal").unwrap().formula, book.terms.and([]), "both sides are the same term");
    for rule in &rules.rules {
        let differs = Question::breaking(&mut book, &[rule]);
        assert_eq!(search(1..=5, 2, 2).first(&book, &differs), Ok(None), "{}", rule.name);
    }
    let mut random = Rng::with_seed(5);
    for blocks in 1..=14 {
        let options = every_block(blocks, 1);
        for _ in 0..60 {
            let simplified = |block: &Block, random: &mut Rng| Block {
                merge: if random.u8(..4) == 0 { block.merge } else { Merge::None },
                ..block.clone()
            };
            let cfg = (0..blocks).map(|_| {
                if random.u8(..6) == 0 {
                    RETURN
                } else {
                    simplified(&options[random.usize(..options.len())], &mut random)
                }
            });
            let cfg = Cfg::new(cfg.collect()).unwrap();
            assert_eq!(Evaluator::new(&book, &cfg, Env::default()).broken(&rules), [""; 0], "{cfg}");
            let spirv = book.spirv();
            for layout in [cfg.laid_out(), cfg.laid_out_breadth_first()] {
                assert!(
                    !Evaluator::new(&book, &layout, Env::default()).broken(&spirv).contains(&"block_order"),
                    "{layout}"
                );
            }
        }
    }
}
