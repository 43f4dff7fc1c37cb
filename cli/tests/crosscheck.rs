//! Cross-checking, with the embedded validator and with stand-ins.
#![cfg(unix)]

mod common;

use common::{Folder, from_env};
use itertools::Itertools;
use serde_json::Value;
use spirv_bmc_harness::{Outcome, Validator};
use spirv_bmc_model::{Cfg, Mode, Target};

fn kinds(records: &[Value]) -> Vec<String> {
    records
        .iter()
        .map(|found| {
            format!("{} {}", found["outcome"].as_str().unwrap(), found["rules"][0].as_str().unwrap_or("valid"))
        })
        .sorted()
        .collect()
}

const KNOWN: [&str; 7] = [
    "accept consecutive_labels",
    "accept continue_entry",
    "accept fall_through_order",
    "accept header_dominates_continue",
    "accept structured_selection",
    "reject valid",
    "reject valid",
];

#[test]
fn the_default_run_finds_the_known_disagreements() {
    assert_eq!(kinds(&Folder::new().run("spirv-bmc crosscheck --format jsonl").expect(0, "45294").records()), KNOWN);
}

#[test]
#[ignore = "needs SPIRV-Tools 2026.4: set SPIRV_TOOLS to the prefix that it is installed in"]
fn the_stand_alone_validator_confirms_each_witness() {
    let (folder, tools) = (Folder::new(), from_env("SPIRV_TOOLS"));
    let crosscheck =
        format!("spirv-bmc crosscheck --format jsonl --validator '{}/lib/libSPIRV-Tools-shared.so'", tools.display());
    let mut records = folder.run(&crosscheck).records();
    assert_eq!(kinds(&records), KNOWN);
    records.extend(folder.run(&format!("{crosscheck} --violate structured_exit,continue_exit --exhaustive")).records());
    assert_eq!(records.len(), 8);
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
        let validator = Validator::open(None, common::PROGRAM.as_ref(), target, mode).unwrap();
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
    folder.run("chmod +x crashes lenient").expect(0, "");
    let records = folder.run("spirv-bmc crosscheck --blocks 2 --cap 0 --validator ./crashes --format jsonl").records();
    assert_eq!((kinds(&records), &records[0]["count"]), (vec!["crash valid".into()], &1.into()));
    folder.run("spirv-bmc crosscheck --validator ./lenient").expect(2, "does not reject");
    folder.run("spirv-bmc crosscheck --validator ./missing.so").expect(2, "cannot use the validator");
}
