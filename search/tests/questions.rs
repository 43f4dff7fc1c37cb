//! Comparing, auditing, sampling and reducing.

mod common;

use std::ops::ControlFlow;
use std::sync::Arc;

use common::{all, ask, search};
use itertools::Itertools;
use spirv_bmc_model::{BUILT_IN, Evaluator, Source};
use spirv_bmc_search::{
    Cfg, CombinationPlan, Difference, Env, Feature, Question, Rulebook, Sampling, Search, Side, Standing, Stopped,
    reduce,
};

#[test]
fn compare_finds_a_smallest_witness_for_each_pair_of_wordings() {
    let mut book = Rulebook::default();
    let names = BUILT_IN.iter().map(|shipped| shipped.name).filter(|name| name.starts_with("order-")).chain(["spirv"]);
    let sets = names.map(|name| book.built_in(name).unwrap()).collect_vec();
    let search = search(1..=4, 4, 0);
    let valid_in_any = sets.iter().flat_map(|set| {
        let valid = Question::valid(&mut book, set);
        all(&search, &book, &valid)
    });
    let candidates = valid_in_any.unique().map(|cfg| cfg.laid_out()).collect_vec();
    for [a, b] in sets.iter().array_combinations() {
        let found = search.compare(&mut book, [a, b], &[], drop).differences;
        let expected =
            candidates.iter().filter_map(|cfg| Difference::on(&book, [a, b], cfg, Env::default())).collect_vec();
        let smallest = |differences: &[Difference]| {
            Side::BOTH.map(|side| {
                differences.iter().filter(|found| found.valid_in == side).map(|found| found.cfg.size()).min()
            })
        };
        assert!(!found.is_empty(), "{} and {}", a.name, b.name);
        assert_eq!(smallest(&found), smallest(&expected), "{} and {}", a.name, b.name);
    }
}

#[test]
fn an_equivalence_is_certified_and_a_stop_claims_nothing() {
    let mut book = Rulebook::default();
    let sets = [&book.spirv(), &book.built_in("back-edge-by-search").unwrap()];
    let search = Search { proofs: Some(Arc::default()), ..search(1..=5, 2, 0) };
    let comparison = search.compare(&mut book, sets, &[], drop);
    assert!(comparison.differences.is_empty() && comparison.stopped_at.is_none());
    assert!(search.proofs.as_ref().unwrap().accepted() > 0);

    search.stop.raise();
    assert_eq!(search.compare(&mut book, sets, &[], drop).stopped_at, Some((1, Stopped::Interrupted)));
    let valid = ask(&mut book, "Valid");
    assert_eq!(
        (search.count(&book, &valid), search.first(&book, &valid)),
        (Err(Stopped::Interrupted), Err(Stopped::Interrupted))
    );
}

#[test]
fn audit_gives_lone_witnesses_and_minimal_implications() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let search = search(1..=5, 3, 0);
    let mut standings = Vec::new();
    search.audit(&mut book, &spirv, |rule, standing| standings.push((rule, standing))).unwrap();
    assert_eq!(standings.len(), spirv.rules.len());
    for (rule, standing) in standings {
        match standing {
            Standing::Independent(cfg) => {
                assert_eq!(Evaluator::new(&book, &cfg, Env::default()).broken(&spirv), [&rule.name])
            }
            Standing::ImpliedBy(needed) => {
                for dropped in 0..=needed.len() {
                    let kept =
                        needed.iter().enumerate().filter(|&(place, _)| place != dropped).map(|(_, rule)| rule.formula);
                    let question = Question::breaking(&mut book, &[rule]).and(&book, kept);
                    assert_eq!(
                        search.first(&book, &question).unwrap().is_some(),
                        dropped < needed.len(),
                        "{}",
                        rule.name
                    );
                }
            }
        }
    }
}

#[test]
fn samples_and_ordered_results_do_not_depend_on_threads() {
    let mut book = Rulebook::default();
    let valid = ask(&mut book, "Valid");
    let spirv = book.spirv();
    for blocks in [4..=5, 7..=7, 9..=9] {
        let sample = |jobs, seed| {
            Search { jobs, ..search(blocks.clone(), 1, 0) }.sample(&book, &valid, Sampling::of(200, seed)).unwrap().cfgs
        };
        let drawn = sample(1, 1);
        assert_eq!(drawn.iter().map(Cfg::canonical).unique().count(), 200);
        assert!(drawn.iter().all(|cfg| blocks.contains(&cfg.reachable_blocks().len())
            && Evaluator::new(&book, cfg, Env::default()).is_valid(&spirv)));
        assert!(drawn == sample(3, 1) && drawn != sample(3, 2));
    }
    let in_order = |jobs| {
        let mut cfgs = Vec::new();
        let collect = |batch: Vec<Cfg>| {
            cfgs.extend(batch);
            ControlFlow::Continue(())
        };
        Search { jobs, ordered: true, ..search(5..=5, 1, 0) }
            .enumerate(&book, &valid, |found| found.cfg(), collect)
            .map(|_| cfgs)
    };
    assert!(in_order(1) == in_order(4));
    assert!(search(1..=3, 2, 0).sample(&book, &valid, Sampling::of(100, 0)).unwrap().is_whole);
}

#[test]
fn a_sample_has_each_kind_of_block_about_as_often_as_its_population() {
    let mut book = Rulebook::default();
    let valid = ask(&mut book, "Valid");
    let search = search(6..=6, 2, 0);
    let shares = |cfgs: &[Cfg]| {
        let kind = |block: &spirv_bmc_model::Block| {
            (std::mem::discriminant(&block.merge), block.ends_in_switch(), block.labels().len())
        };
        let kinds = cfgs.iter().flat_map(|cfg| cfg.blocks().iter().map(kind).counts());
        kinds
            .counts()
            .into_iter()
            .map(|(kind, count)| (kind, count as f64 / cfgs.len() as f64))
            .collect::<std::collections::HashMap<_, _>>()
    };
    let sampled = shares(&search.sample(&book, &valid, Sampling::of(10_000, 0)).unwrap().cfgs);
    // A rarer feature is expected in too few samples to tell.
    for (feature, share) in shares(&common::all(&search, &book, &valid)).into_iter().filter(|(_, share)| *share > 0.002)
    {
        assert!((0.5..2.0).contains(&(sampled[&feature] / share)), "{feature:?}");
    }
}

#[test]
#[should_panic(expected = "a visitor's own")]
fn a_panic_in_a_visitor_ends_the_search() {
    let _ = search(10..=10, 2, 0).for_each_valid(|_| panic!("a visitor's own"));
}

#[test]
fn reduce_keeps_the_property_and_little_else() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let ifs = (0..400).step_by(2).map(|at| format!("sel({0}) cond {1} {0} | br {0} | ", at + 2, at + 1)).join("");
    let large = (ifs + "sel(404) switch 404 401 403 402 402 401 | br 404 | kill | br 404 | ret").parse().unwrap();
    let reduced = reduce(large, |cfg| {
        Ok::<_, ()>(Evaluator::new(&book, cfg, Env::default()).broken(&spirv) == ["consecutive_labels"])
    });
    assert_eq!(reduced.unwrap().size(), (3, 5));
}

#[test]
#[ignore = "needs the published Alloy model: set SPIRV_BMC_PUBLISHED_MODEL to its path"]
fn the_published_model_gives_alloys_counts_and_instances() {
    let path = std::env::var("SPIRV_BMC_PUBLISHED_MODEL").unwrap();
    let mut book = Rulebook::default();
    let theory = book.open(Source::decode(&path, &std::fs::read(&path).unwrap()), &|_| None).unwrap();
    let rules = book.rule_set("published", &theory).unwrap();
    let valid = Question::valid(&mut book, &rules);
    assert_eq!([3, 4].map(|blocks| search(blocks..=blocks, 2, 0).count(&book, &valid)), [Ok(96), Ok(2013)]);
    for command in book.commands(&theory).unwrap() {
        let question = Question::all_of(&mut book, [command.formula]);
        let cfg = search(command.blocks, command.labels - 1, 0).first(&book, &question).unwrap().unwrap();
        assert!(Evaluator::new(&book, &cfg, Env::default()).holds(command.formula));
    }
}

#[test]
fn a_misspelled_rule_is_an_error() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    assert_eq!(Question::violating(&mut book, &spirv, &["structured_exits"]).unwrap_err().name, "structured_exits");
}

#[test]
fn combinations_are_those_that_some_cfg_breaks() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let search = search(2..=2, 1, 0);
    let any = ask(&mut book, "some Block");
    let broken = |cfg: &Cfg| Evaluator::new(&book, cfg, Env::default()).broken(&spirv);
    let occurring = all(&search, &book, &any).iter().map(broken).unique().collect_vec();
    for most_rules in [2, 3, 99] {
        let mut found = Vec::new();
        let plan = CombinationPlan { most_rules, draws_per_pair: 3, seed: 0 };
        search.combinations(&book, &spirv, &any, plan, |more| found.extend(more)).unwrap();
        let found = found.iter().map(|combination| combination.cfgs.iter().map(broken).all_equal_value().unwrap());
        let expected = occurring.iter().filter(|rules| (2..=most_rules).contains(&rules.len())).cloned();
        assert_eq!(found.sorted().collect_vec(), expected.sorted().collect_vec());
    }
}

#[test]
fn each_form_of_feature_is_in_one_cfg_and_not_in_a_near_one() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let features = Feature::shipped(&mut book);
    let cases = include_str!("features.txt").lines().skip(1).map(|line| line.split("; ").collect_tuple().unwrap());
    let cases: Vec<(&str, &str, &str)> = cases.collect();
    for (name, with, without) in &cases {
        let feature = features.iter().find(|feature| feature.name == *name).unwrap();
        for (text, is_present) in [(with, true), (without, false)] {
            let cfg = text.parse().unwrap();
            let mut evaluator =
                Evaluator::new(&book, &cfg, "spv1.5 shader".parse::<spirv_bmc_model::Setting>().unwrap().env());
            assert_eq!(
                (evaluator.broken(&spirv), evaluator.holds(feature.present)),
                (vec![], is_present),
                "{name}: {cfg}"
            );
        }
    }
    let forms = features.iter().take_while(|feature| feature.name != "end_from_selection");
    assert_eq!(
        forms.map(|feature| &*feature.name).filter(|name| !cases.iter().any(|case| case.0 == *name)).collect_vec(),
        [""; 0]
    );
}
