//! Cross-checking, with the embedded validator and with stand-ins.
#![cfg(unix)]

mod common;

use common::{Folder, from_env};
use itertools::Itertools;
use serde_json::Value;
use spirv_bmc_harness::{Outcome, Validator};
use spirv_bmc_model::{Cfg, Mode, Setting, Target};

fn kinds(records: &[Value]) -> Vec<String> {
    records
        .iter()
        .map(|found| {
            format!("{} {}", found["outcome"].as_str().unwrap(), found["rules"][0].as_str().unwrap_or("valid"))
        })
        .sorted()
        .collect()
}

const KNOWN: [&str; 10] = [
    "accept consecutive_labels",
    "accept continue_entry",
    "accept default_fall_through_order",
    "accept fall_through_order",
    "accept header_dominates_continue",
    "accept structured_exit",
    "accept structured_selection",
    "accept structured_selection",
    "reject valid",
    "reject valid",
];

#[test]
fn the_default_run_finds_the_known_disagreements() {
    let records = Folder::new().run("spirv-bmc crosscheck --format jsonl").says(0, "45294").records();
    assert_eq!(kinds(&records), KNOWN);
    assert!(records.iter().all(|found| found["unlike_spirv_val"] == false));
    let readings = records.iter().filter_map(|found| found["reading"].as_str()).sorted().collect_vec();
    assert_eq!(readings, ["conditional-fall-through", "enclosing-merges-only", "post-dominance-needs-exit"]);
}

#[test]
#[ignore = "needs SPIRV-Tools 2026.4: set SPIRV_TOOLS to the prefix that it is installed in"]
fn the_stand_alone_validator_confirms_each_witness() {
    let folder = Folder::new();
    let tools = from_env("SPIRV_TOOLS");
    let crosscheck =
        format!("spirv-bmc crosscheck --format jsonl --validator '{}/lib/libSPIRV-Tools-shared.so'", tools.display());
    let records = folder.run(&crosscheck).records();
    assert_eq!(kinds(&records), KNOWN);
    for found in records {
        folder.write("a.cfg", found["cfg"].as_str().unwrap());
        let script = format!(
            "spirv-bmc convert a.cfg --format spvasm | '{0}/bin/spirv-as' -o - - | '{0}/bin/spirv-val' -",
            tools.display()
        );
        assert_eq!(folder.run(&script).status == 0, found["outcome"] == "accept", "{found}");
    }
}

#[test]
fn modules_are_valid_for_every_target() {
    for (target, mode) in Target::all().cartesian_product(Mode::ALL).filter(|&(target, mode)| target.supports(mode)) {
        let exits = if mode == Mode::Kernel { "ret | unreachable" } else { "kill | terminate" };
        let cfgs = ["ret".into(), format!("br 1 | loop(3,2) br 2 | cond 1 3 | sel(5) switch 5 4 | {exits}")]
            .map(|text| text.parse::<Cfg>().unwrap());
        let validator =
            Validator::open(None, common::PROGRAM.as_ref(), Setting { target, mode }, Validator::AMPLE_TIME).unwrap();
        for verdict in validator.session().judge(&cfgs).unwrap() {
            assert_eq!(verdict.outcome, Outcome::Accept, "{} {}: {}", target.name(), mode.name(), verdict.message);
        }
    }
}

#[test]
fn a_crash_is_a_finding_and_a_useless_validator_an_error() {
    let folder = Folder::new();
    folder.write("crashes", "#!/bin/sh\nspirv-bmc convert \"$3\" | grep -q 'switch 1 1 1 1' && kill -SEGV $$\nspirv-bmc check \"$3\" || exit 1\n");
    folder.write("lenient", "#!/bin/sh\n");
    folder.run("chmod +x crashes lenient").exits(0);
    let records = folder.run("spirv-bmc crosscheck --blocks 2 --cap 0 --validator ./crashes --format jsonl").records();
    assert_eq!((kinds(&records), &records[0]["count"]), (vec!["crash valid".into()], &1.into()));
    folder.run("spirv-bmc crosscheck --validator ./lenient").says(2, "does not reject");
    folder.run("spirv-bmc crosscheck --validator ./missing.so").says(2, "cannot use the validator");
}

#[test]
fn a_librarys_faults_are_pinned_to_their_modules_and_cost_no_other_result() {
    let folder = Folder::with_stand_ins();
    let faults = [
        ("crash", "crash", "validator"),
        ("hang", "timeout", "validator"),
        ("gave up", "crash", "validator"),
        ("bad block", "reject", "validator"),
        ("unknown capability", "reject", "emitter"),
    ];
    for (fault, outcome, blamed) in faults {
        let crosscheck = "spirv-bmc crosscheck --blocks 1..2 --mutants 0 --combine 0 --validator ./validator.so --patience 0.3 --format jsonl";
        let records =
            folder.run(&format!("FAULT='{fault}' {crosscheck} --where 'Valid or no EndsInSwitch'")).exits(0).records();
        let found = records.iter().filter(|found| found["outcome"] != "accept").exactly_one().unwrap();
        assert_eq!(
            [&found["cfg"], &found["outcome"], &found["fault"]],
            ["sel(1) switch 1 1 1 1 | ret", outcome, blamed]
        );
        assert!(found["count"] == 1 && kinds(&records).contains(&"accept entry_not_targeted".into()), "{records:?}");
    }
}

#[test]
fn a_baseline_passes_what_is_known_fails_what_is_new_and_mentions_what_is_gone() {
    let folder = Folder::with_stand_ins();
    let crosscheck = "spirv-bmc crosscheck --blocks 1..3 --cap 30";
    folder
        .run(&format!(
            "{crosscheck} --write-baseline known && {crosscheck} --jobs 1 --write-baseline again && cmp known again"
        ))
        .exits(0);
    folder.run(&format!("{crosscheck} --write-baseline known")).says(2, "exists");
    for other_cases in ["--seed 5", "--seed 6 --mutants 3000", "--switch-targets 4"] {
        folder.run(&format!("{crosscheck} {other_cases} --baseline known")).exits(0);
    }
    let known = folder.run("cat known").out;
    let resaved = format!("\u{feff}# ours\n\n{}", known.to_uppercase().replace(' ', " \t")).replace('\n', " \r\n");
    folder.write("known", resaved);
    folder.run(&format!("{crosscheck} --baseline known")).says(0, "0 findings not in the baseline, and 0 worse");
    folder
        .run(&format!("FAULT=crash {crosscheck} --baseline known --validator ./validator.so"))
        .prints(1, "NEW: ./validator.so v0 crashes");
    folder
        .run("spirv-bmc crosscheck --blocks 1..2 --baseline known")
        .says(0, "fixed, or outside this run's scope: spv1.6 shader: ACCEPT CONSECUTIVE_LABELS");
    folder.run("echo ret > good.cfg; cp known kept; spirv-bmc crosscheck good.cfg missing.cfg --write-baseline known --force -o part").says(2, "known was not written");
    folder.run("spirv-bmc crosscheck --shard 1/2 --write-baseline half").says(2, "to `merge`");
    folder.run("cmp known kept && spirv-bmc merge part").says(2, "unreadable");
    folder.run("spirv-bmc crosscheck --sample 0 --cap 0 --baseline known").says(2, "nothing was judged");
    folder.write("newer", known.replace("baseline 2", "baseline 3"));
    folder.run(&format!("{crosscheck} --baseline newer")).says(2, "newer:1");
}

#[test]
fn each_entry_of_a_new_baseline_is_shown_and_counted() {
    let folder = Folder::new();
    let ran = folder.run("spirv-bmc crosscheck --blocks 5 --switch-targets 0 --cap 100 --write-baseline known");
    let entries = folder.run("grep -c ^spv known").out;
    let shown = ran.says(0, &format!("{} kinds", entries.trim())).out.matches("smallest:").count();
    assert_eq!(entries.trim().parse(), Ok(shown));
}

#[test]
fn the_rule_set_spirv_val_agrees_with_the_validator() {
    let folder = Folder::new();
    folder.run("spirv-bmc crosscheck --rules spirv-val --blocks 1..4 --cap 50").says(0, "0 kinds of disagreement");
    folder
        .run("spirv-bmc crosscheck --rules spirv-val --blocks 1..3 --cap 20 --all-envs")
        .says(0, "opencl2.2")
        .says(0, "0 kinds of disagreement");
}

#[test]
fn a_given_module_is_tried_in_its_own_environment() {
    let folder = Folder::new();
    folder.run("echo 'cond 1 1 | ret' | spirv-bmc convert - --target-env opencl1.2 -o kernel.spv").exits(0);
    folder.run("spirv-bmc crosscheck kernel.spv").says(0, "spv1.0 kernel");
    folder
        .run("echo 'sel(1) switch 1 | kill' | spirv-bmc crosscheck - --all-envs --mutants 5")
        .says(0, "opencl2.2 kernel");
}

#[test]
fn a_known_cause_that_gets_worse_fails_the_gate() {
    let folder = Folder::new();
    // Both miss that the entry is a target, the first only where the entry is a conditional loop header.
    let script = |missed: &str| {
        format!(
            "#!/bin/sh\nspirv-bmc convert \"$3\" 2>&1 | grep -q '^{missed}' && exit 0\nspirv-bmc check \"$3\" || exit 1\n"
        )
    };
    folder.write("before", script("loop(1,0) cond 0 1"));
    folder.write("after", script("loop(1,0)"));
    let crosscheck = "spirv-bmc crosscheck --blocks 2 --violate entry_not_targeted";
    folder.run(&format!("chmod +x before after; {crosscheck} --validator ./before --write-baseline known")).exits(0);
    folder.run(&format!("{crosscheck} --validator ./before --baseline known --seed 3")).exits(0);
    folder
        .run(&format!("{crosscheck} --validator ./after --baseline known"))
        .prints(1, "WORSE")
        .prints(1, "from 1 of 4 to 4 of 4");
    folder.run(&format!("{crosscheck} --validator ./after --write-baseline worse; {crosscheck} --validator ./before --baseline worse")).exits(0);
}

#[test]
fn an_unusable_validator_costs_the_others_nothing() {
    let folder = Folder::with_stand_ins();
    for _ in 0..10 {
        let crosscheck =
            "FAULT=x spirv-bmc crosscheck --blocks 1..2 --cap 5 --validator ./missing.so --validator ./validator.so";
        let ran = folder.run(&format!("{crosscheck} --write-baseline known")).says(2, "No such file or directory");
        ran.prints(2, "./validator.so v0 accepts").says(2, "known was not written");
    }
}
