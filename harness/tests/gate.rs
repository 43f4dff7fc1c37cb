//! Baselines and reviews, with no tool at hand.

use spirv_bmc_harness::{
    Activity, Baseline, Blame, CaseClass, CaseGroup, Cause, Conclusion, Coverage, Finding, Occurrences, Outcome, Query,
    QueryOptions, QueryScope, Results, Review, Survey, ToolId, Witness, Yield,
};
use spirv_bmc_model::{Cfg, Rulebook, Setting, Source};
use spirv_bmc_modules::SpecimenKind;
use spirv_bmc_search::{Scope, Shard};

fn query(seed: u64) -> Query {
    let options =
        QueryOptions::Crosscheck { violated: Vec::new(), sample: None, cap: None, combine: None, mutants: 0, seed };
    Query::new(Activity::Crosscheck, &Rulebook::default(), "spirv", QueryScope::of(&Scope::default(), &[]), options)
}

/// A sample of `tried` mutants, of which a validator wrongly accepts `missed`.
fn survey(missed: usize, tried: usize) -> Survey {
    let setting = Setting::default();
    let group = CaseGroup { setting, class: CaseClass::Mutants, blocks: Some(5) };
    let cause = Cause {
        tool: ToolId::Validator { path: None, version: Some("v1".into()) },
        outcome: Outcome::Accept,
        detail: "some_rule".into(),
        blame: Blame::Tool,
        is_unlike_model: false,
        is_unshared: false,
        origin: None,
        ingredients: None,
    };
    let witness = Witness {
        cfg: Cfg::lone_return(),
        setting,
        kind: SpecimenKind::Skeleton,
        broken: vec!["some_rule".into()],
        message: String::new(),
        readings: Vec::new(),
        others: Vec::new(),
        passes: Vec::new(),
        paths: None,
        structurizing: None,
    };
    let occurrences = vec![Occurrences { group: group.clone(), count: missed }];
    let finding = Finding { count: missed, occurrences, ..Finding::of_one_case(cause, witness, group.clone()) };
    Survey {
        coverage: vec![Coverage { group, tried, in_full: false }],
        findings: (missed > 0).then_some(finding).into_iter().collect(),
        ..Survey::default()
    }
}

fn conclusion(survey: &Survey, seed: u64, baseline: &Baseline) -> Conclusion {
    Review::new(survey, &query(seed), Shard::WHOLE, Some(baseline)).unwrap().conclusion
}

#[test]
fn the_same_cases_allow_no_increase_and_other_cases_allow_chance() {
    let baseline = Baseline::of(&survey(206, 10_000), &query(0));
    let table = [
        (206, 10_000, 0, Conclusion::Passed),
        (0, 10_000, 0, Conclusion::Passed),
        (207, 10_000, 0, Conclusion::Regressed),
        (260, 10_000, 1, Conclusion::Passed),
        (2300, 100_000, 1, Conclusion::Passed),
        (5556, 10_000, 1, Conclusion::Regressed),
        (100, 200, 1, Conclusion::Regressed),
        (0, 0, 0, Conclusion::NothingJudged),
    ];
    for (missed, tried, seed, expected) in table {
        assert_eq!(conclusion(&survey(missed, tried), seed, &baseline), expected, "{missed} of {tried}");
    }
    assert_eq!(conclusion(&survey(1, 10), 0, &Baseline::of(&survey(0, 10), &query(0))), Conclusion::Regressed);
    assert_eq!(conclusion(&Survey { lacks_tool: true, ..survey(0, 10) }, 0, &baseline), Conclusion::Incomplete);
}

#[test]
fn what_is_stored_reads_back() {
    let baseline = Baseline::of(&survey(206, 10_000), &query(0));
    assert_eq!(Baseline::read(&Source::new("known", &baseline.to_string())).unwrap(), baseline);
    let results = Results { query: query(0), shard: Shard::WHOLE, found: Yield::Survey(survey(3, 9)) };
    assert_eq!(Results::from_json(&results.to_json()).unwrap(), results);
}

#[test]
fn a_baseline_of_version_1_knows_its_causes_at_any_count() {
    let baseline =
        Baseline::read(&Source::new("known", "spirv-bmc baseline 1\nspv1.6 shader: accept some_rule\n")).unwrap();
    assert!(!baseline.has_counts());
    assert_eq!(conclusion(&survey(5556, 10_000), 0, &baseline), Conclusion::Passed);
}
