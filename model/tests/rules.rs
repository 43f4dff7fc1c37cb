//! The shipped rule sets on known CFGs.

use itertools::Itertools;
use spirv_bmc_model::{BUILT_IN, Cfg, Env, Evaluator, Judge, Lineage, Mode, Rulebook, Source, Version};

const SPV_1_3: Env = Env { version: Version { minor: 3 }, mode: Mode::Shader, client: None };

fn cfg(text: &str) -> Cfg {
    text.parse().unwrap()
}

fn is_valid(set: &str, text: &str, env: Env) -> bool {
    let mut book = Rulebook::default();
    let rules = book.built_in(set).unwrap();
    Evaluator::new(&book, &cfg(text), env).is_valid(&rules)
}

fn rule_cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str, &'static str)> {
    include_str!("cases/rules.txt").lines().skip(1).map(|line| line.split("; ").collect_tuple().unwrap())
}

fn reports() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("cases/reports.cfg").lines().skip(1).map(|line| line.split_once("  # ").unwrap())
}

#[test]
fn each_rule_accepts_one_case_and_rejects_another() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    assert_eq!(
        rule_cases().map(|case| case.0).dedup().sorted().collect_vec(),
        spirv.rules.iter().map(|rule| &*rule.name).sorted().collect_vec()
    );
    for (rule, accepted, rejected, blocks) in rule_cases() {
        let mode = if rule == "reconvergent_predecessors" { Mode::MaximalReconvergence } else { Mode::Shader };
        let env = Env { mode, ..Env::default() };
        let rejected = cfg(rejected);
        assert_eq!(Evaluator::new(&book, &cfg(accepted), env).broken(&spirv), [""; 0], "{accepted}");
        let violations = Evaluator::new(&book, &rejected, env).violations(&spirv.rules);
        let found = violations
            .iter()
            .find(|violation| violation.rule == rule)
            .unwrap_or_else(|| panic!("{rejected} meets {rule}"));
        assert_eq!(found.blocks().iter().join(" "), blocks, "{rule}");
        assert!(!found.summary.is_empty() && !found.section.is_empty(), "{rule}");
    }
}

#[test]
fn cases_from_bug_reports_get_their_verdicts() {
    assert_eq!(reports().count(), 30);
    for (text, label) in reports() {
        assert_eq!(is_valid("spirv", text, SPV_1_3), label.starts_with("valid"), "{label}");
    }
}

#[test]
fn rules_apply_by_environment() {
    let kernel = Env { mode: Mode::Kernel, ..Env::default() };
    assert!(is_valid("spirv", "cond 1 2 | br 2 | br 1", kernel));
    assert!(!is_valid("spirv", "br 0", kernel));
    assert!(
        is_valid("spirv", "sel(0) switch 1 | ret", kernel)
            && !is_valid("kernel-merges-bind", "sel(0) switch 1 | ret", kernel)
    );
    assert!(is_valid("kernel-merges-bind", "cond 1 2 | br 2 | br 1", kernel));
    assert!(is_valid("spirv", "cond 1 1 | ret", SPV_1_3));
    assert!(!is_valid("spirv", "cond 1 1 | ret", Env { mode: Mode::MaximalReconvergence, ..SPV_1_3 }));
}

#[test]
fn switch_order_wordings_differ_where_their_history_says() {
    let table: [(&str, bool, &[&str]); 5] = [
        ("sel(3) switch 1 2 1 | br 2 | br 3 | ret", false, &["order-default-counts"]),
        ("sel(3) switch 3 1 1 2 | br 2 | br 3 | ret", true, &["order-every"]),
        ("sel(3) switch 3 1 2 1 | br 2 | br 3 | ret", false, &["order-some", "order-default-counts"]),
        ("sel(3) switch 3 1 1 2 2 | br 2 | br 3 | ret", true, &["order-every"]),
        ("sel(5) switch 1 5 2 3 4 | br 5 | br 5 | br 5 | br 5 | ret", true, &["order-merge-counts"]),
    ];
    for (text, valid, differing) in table {
        assert_eq!(is_valid("spirv", text, Env::default()), valid, "{text}");
        let wordings = BUILT_IN.iter().map(|shipped| shipped.name).filter(|name| name.starts_with("order-"));
        assert_eq!(
            wordings.filter(|name| is_valid(name, text, Env::default()) != valid).collect_vec(),
            differing,
            "{text}"
        );
    }
}

#[test]
fn other_readings_turn_these_verdicts_round() {
    let table = [
        ("exits-every-construct", "br 1 | loop(6,5) br 2 | sel(4) cond 3 4 | br 6 | br 5 | br 1 | ret"),
        ("exits-any-construct", "sel(5) switch 5 1 4 | sel(3) cond 2 3 | br 4 | br 4 | br 5 | ret"),
        ("dead-blocks-bound", "ret | switch 2 | ret"),
        ("dead-blocks-free", "ret | br 0"),
        ("post-dominance-needs-exit", "br 1 | loop(2,1) br 1 | loop(3,2) br 3 | br 2"),
        ("back-edges-by-label", "br 1 | loop(3,2) br 2 | cond 1 1 | ret"),
        ("enclosing-merges-only", "cond 1 2 | ret | loop(3,2) br 2 | ret"),
        ("conditional-fall-through", "sel(4) switch 4 1 3 | cond 2 3 | br 4 | br 4 | ret"),
        ("fall-through-by-edge", "sel(5) switch 1 4 | cond 4 2 | loop(3,2) br 2 | br 4 | ret | ret"),
        ("switch-may-leave-loop", "br 1 | loop(5,4) br 2 | sel(3) switch 3 4 | br 4 | br 1 | ret"),
        ("spirv-1.5", "br 1 | loop(3,2) br 3 | br 1 | ret"),
    ];
    for (reading, text) in table {
        assert_ne!(is_valid(reading, text, SPV_1_3), is_valid("spirv", text, SPV_1_3), "{reading}");
    }
}

#[test]
fn a_verdict_is_contested_by_just_the_readings_that_differ() {
    let judge = Judge::with_readings();
    let mut book = Rulebook::default();
    let plausible = BUILT_IN.iter().filter(|shipped| shipped.lineage == Lineage::Plausible);
    let readings = plausible.map(|shipped| book.built_in(shipped.name).unwrap()).collect_vec();
    let texts = reports().map(|case| case.0).chain(rule_cases().flat_map(|case| [case.1, case.2]));
    let mut contested = 0;
    for (text, mode) in texts.chain(["br 1 | loop(2,1) br 1 | loop(3,2) br 3 | br 2"]).cartesian_product(Mode::ALL) {
        let cfg = cfg(text);
        let env = Env { mode, ..SPV_1_3 };
        let verdict = judge.judge(&cfg, env);
        let differing = readings
            .iter()
            .filter(|reading| Evaluator::new(&book, &cfg, env).is_valid(reading) != verdict.violations.is_empty());
        assert_eq!(verdict.contested_by, differing.map(|reading| &reading.name).collect_vec(), "{text}");
        contested += verdict.contested_by.len();
    }
    assert!(contested > 20);
}

#[test]
fn every_shipped_definition_is_well_typed() {
    for shipped in BUILT_IN {
        let as_users = Source::new(&shipped.source().name, &format!("{}\n-- changed", shipped.text));
        Rulebook::default().open(as_users, &|_| None).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn a_long_function_needs_no_deep_stack() {
    let ifs = (0..20_000).step_by(2).map(|at| format!("sel({0}) cond {1} {0} | br {0} | ", at + 2, at + 1)).join("");
    let cfg = cfg(&(ifs + "ret"));
    assert!(Judge::with_readings().judge(&cfg, Env::default()).violations.is_empty());
}

#[test]
fn the_rules_of_1_5_follow_its_text() {
    let table = [
        ("br 1 | loop(4,3) cond 2 4 | br 3 | br 1 | ret", true),
        // The merge block dominates the back-edge block, which is then in no construct of the loop.
        ("br 1 | loop(2,1) br 2 | br 1", false),
        // The inner loop's continue construct breaks out of the outer loop.
        ("br 1 | loop(6,5) br 2 | loop(4,3) cond 3 4 | cond 2 6 | br 5 | br 1 | ret", false),
        // One case has two branches to the next, and 1.5 counts branches.
        ("sel(4) switch 4 1 3 | sel(2) cond 3 2 | br 3 | br 4 | ret", false),
    ];
    for (text, valid) in table {
        assert_eq!(is_valid("spirv-1.5", text, SPV_1_3), valid, "{text}");
    }
    assert!(Rulebook::default().plausible_readings().iter().all(|reading| reading.name != "fall-through-by-edge"));
}

#[test]
fn a_copy_of_the_rules_is_as_good_as_the_shipped_ones() {
    let copy = |module: &str| {
        let shipped = BUILT_IN.iter().find(|shipped| shipped.module == module)?;
        Some(Source::new(&shipped.source().name, &format!("-- Our copy.\n{}", shipped.text)))
    };
    let mut book = Rulebook::default();
    let theory = book.open(copy("spirv").unwrap(), &copy).unwrap();
    let copied = book.rule_set("copy", &theory).unwrap();
    // Equal terms show that the native definitions were recognised too.
    assert_eq!(copied.formulas().collect_vec(), book.spirv().formulas().collect_vec());
    assert!(Judge::new(book, copied).tries_readings());
    let mut book = Rulebook::default();
    let other = book.built_in("order-some").unwrap();
    assert!(!Judge::new(book, other).tries_readings());
}
