//! Helper signatures, models with no blocks, and the rules on data.
#![cfg(unix)]

mod common;

use common::{Folder, alloy_program, from_env};
use itertools::Itertools;

const BYTE_TO_FLOAT: &str = r#"OpCapability Shader
OpCapability StorageBuffer8BitAccess
OpMemoryModel Logical GLSL450
%float = OpTypeFloat 32
%byte = OpTypeInt 8 0
%pointer = OpTypePointer StorageBuffer %byte
%buffer = OpVariable %pointer StorageBuffer
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%entry = OpLabel
%unused = OpUndef %float
%loaded = OpLoad %byte %buffer
%converted = OpConvertUToF %float %loaded
OpReturn
OpFunctionEnd
"#;

#[test]
fn a_cfg_is_listed_once_however_its_helpers_are_filled_in() {
    let folder = Folder::new();
    folder.write("a.als", "open spirv sig Token { at: Block } pred Valid { spirv/Valid and Token.at = HeaderBlock }");
    for (scope, most) in [("3", 3), ("1", 1), ("3 but 0 Token", 0), ("0", 0)] {
        let with_helpers =
            folder.run(&format!("spirv-bmc generate --blocks 4 --rules a.als --helpers '{scope}' --verify")).exits(0);
        let plain = folder.run(&format!("spirv-bmc generate --blocks 4 --where '#HeaderBlock <= {most}'")).out;
        assert_eq!(with_helpers.out.lines().count(), plain.lines().count());
        assert_eq!(common::distinct(&with_helpers.out), common::distinct(&plain));
        assert_eq!(with_helpers.out.contains(" with Token$0{at=Block$"), most > 0);
    }
    for command in
        ["generate --invalid --rules a.als", "audit --rules a.als", "compare spirv a.als", "check - --rules a.als"]
    {
        folder.run(&format!("echo ret | spirv-bmc {command}")).says(2, "no module decides `Token`");
    }
}

#[test]
fn a_constraint_on_a_helper_is_refused_where_nothing_chooses_it() {
    let folder = Folder::new();
    folder.write("a.als", "open spirv sig Token {} pred Valid { spirv/Valid }");
    for command in ["compare a.als spirv", "crosscheck --rules a.als", "test --rules a.als"] {
        folder.run(&format!("spirv-bmc {command} --where 'some Token'")).says(2, "--where reads a helper");
    }
}

#[test]
fn a_model_with_no_blocks_has_alloys_verdicts() {
    let folder = Folder::new();
    folder.write(
        "a.als",
        "open util/ordering[Time]
        sig Time {}  sig Hole {}  abstract sig Bird { home: Hole, log: seq Time }  sig Dove, Crow extends Bird {}
        one sig Oldest extends Dove {}  sig Ringed in Bird {}
        pred apart { all disj a, b: Bird | a.home != b.home }
        run apart for exactly 4 Bird, 4 Hole, 2 Time expect 1
        run apart for exactly 5 Bird, 4 Hole, 2 Time expect 0
        run { #Crow = 3 } for 3 expect 0
        run { #Crow = 2 and Ringed = Crow } for 3 expect 1
        run { #Oldest.log = 3 } for 3 but 2 seq expect 0
        run { Oldest.log[1] = last and Oldest.log[0] = first } for 3 expect 1
        check { #Time = 3 and first.*next = Time and univ = Time + Hole + Bird and no Dove & Crow } for 3",
    );
    let ran = folder.run("spirv-bmc run a.als").prints(0, "Ringed home=Hole$0}");
    assert_eq!(ran.out.matches("instance found").count(), 3, "{ran:#?}");
    folder.run("spirv-bmc generate --rules a.als").says(2, "only `run` can search it");
}

#[test]
fn without_drops_a_rule() {
    let folder = Folder::new();
    let count = |options: &str| {
        folder.run(&format!("spirv-bmc generate --blocks 3 --count {options}")).out.trim().parse::<usize>().unwrap()
    };
    assert_eq!(count("--without structured_selection"), count("") + count("--violate structured_selection"));
    folder
        .run("spirv-bmc compare spirv spirv --without structured_selection")
        .prints(0, "breaks structured_selection in spirv");
    folder.run("spirv-bmc generate --without nothing").says(2, "has no rule `nothing`");
}

#[test]
fn check_says_which_instruction_needs_which_capability() {
    let folder = Folder::new();
    folder.write("a.spvasm", BYTE_TO_FLOAT);
    let check = "spirv-bmc check --rules spirv-data";
    folder.run(&format!("{check} a.spvasm")).prints(1, "instruction %converted, needed Int8");
    folder.run(&format!("{check} a.spvasm --capabilities int8")).prints(0, ": valid");
    folder.run(&format!("{check} a.spvasm --capabilities StoragePushConstant8")).prints(1, "small_type_storage");
    // What an extension may allow is not called invalid.
    folder.write("b.spvasm", BYTE_TO_FLOAT.replace("OpMemoryModel", "OpCapability Int8ArithmeticXYZ\nOpMemoryModel"));
    folder.run(&format!("{check} b.spvasm")).prints(0, "or of an extension: OpCapability Int8ArithmeticXYZ");

    folder.write("c.spvasm", format!("OpDecorate %converted FPRoundingMode rtz\n{BYTE_TO_FLOAT}"));
    folder.run(&format!("{check} c.spvasm --capabilities Int8")).prints(0, "extension: OpDecorate %converted");

    folder.run("spirv-bmc reduce a.spvasm --rules spirv-data -o small.spvasm").says(0, "from 4 to 3 instructions");
    folder.run(&format!("{check} small.spvasm")).prints(1, "invalid, breaks small_type_use (");
    folder.write(
        "marked.als",
        "open spirv_data sig Marked in Instruction {} pred Valid { spirv_data/Valid and some Marked }",
    );
    folder.run("spirv-bmc generate --rules marked.als --limit 1 --format spvasm").prints(0, "OpEntryPoint");
    folder.run(&format!("echo ret | {check} -")).says(2, "this is a CFG");
    folder
        .run(&format!("echo 'with Instruction$0{{opcode=OpLaod}}' | {check} -"))
        .says(2, "cannot have `opcode=OpLaod`");
    folder.run("echo 'with Instruction$0' | spirv-bmc check -").says(2, "--rules spirv-data");
    folder.run("spirv-bmc generate --rules spirv-data --blocks 2").says(2, "--instructions");
}

#[test]
fn a_generated_module_reads_back_with_its_verdict() {
    let folder = Folder::new();
    let classes = ["", "--violate small_type_use", "--violate read_only_storage", "--violate rounded_value_is_stored"];
    for ((number, class), format) in classes.into_iter().enumerate().cartesian_product(["spv", "spvasm", "cfg"]) {
        let out = format!("{format}{number}");
        folder
            .run(&format!(
                "spirv-bmc generate --rules spirv-data --instructions 3 --sample 60 {class} --format {format} -o {out}"
            ))
            .exits(0);
        let verdicts = folder.run(&format!("spirv-bmc check --rules spirv-data {out} --format jsonl")).records();
        assert_eq!(verdicts.len(), 60);
        for verdict in verdicts {
            let broken = verdict["violations"].as_array().unwrap().iter().map(|own| own["rule"].as_str().unwrap());
            assert_eq!(broken.collect_vec(), class.split(' ').skip(1).collect_vec(), "{verdict}");
        }
    }
    let listed = folder.run("spirv-bmc generate --rules spirv-data --instructions 2 --verify").out;
    assert!(listed.lines().all_unique() && listed.lines().count() > 1000);
    let sampled =
        folder.run("spirv-bmc generate --rules spirv-data --instructions 2 --where 'some rounding' --count").out;
    assert_eq!(sampled.trim(), listed.matches("rounding=").count().to_string());
}

#[test]
fn crosscheck_finds_what_the_validator_misses_on_data_and_reproduces_it() {
    let folder = Folder::new();
    let run = "spirv-bmc crosscheck --rules spirv-data --instructions 1..3";
    let found = folder.run(&format!("{run} --format jsonl -o out --write-baseline known")).exits(0).records();
    let missed = found
        .iter()
        .filter(|own| own["outcome"] == "accept")
        .map(|own| own["rules"][0].as_str().unwrap())
        .collect_vec();
    assert!(missed.contains(&"read_only_storage") && missed.contains(&"rounded_value_is_stored"), "{missed:?}");
    // The emitter writes nothing else that the validator objects to.
    assert!(found.iter().all(|own| own["outcome"] == "accept" || own["reading"].is_string()), "{found:#?}");
    folder.run("sh out/*read-only-storage/reproduce.sh").prints(0, "breaking read_only_storage");
    folder.run(&format!("{run} --baseline known")).says(0, "0 findings not in the baseline");
}

#[test]
#[ignore = "needs the folder that SPIRV_BMC_CASES names"]
fn the_reference_cases_of_data_and_of_rule_files_get_their_verdicts() {
    let cases = from_env("SPIRV_BMC_CASES");
    let folder = Folder::new();
    let expected = std::fs::read_to_string(cases.join("data/expected.tsv")).unwrap();
    for (file, verdict) in expected.lines().skip(1).map(|line| line.split('\t').next_tuple().unwrap()) {
        let check = format!("spirv-bmc check --rules spirv-data '{}'", cases.join("data").join(file).display());
        folder.run(&check).exits(i32::from(verdict == "invalid"));
    }
    for file in std::fs::read_dir(cases.join("rules")).unwrap().map(|entry| entry.unwrap().path()) {
        let generate = format!("spirv-bmc generate --blocks 1..4 --count --verify --rules '{}'", file.display());
        folder.run(&generate).exits(if file.ends_with("no-effect.als") { 2 } else { 0 });
    }
}

#[test]
#[ignore = "needs Java, ALLOY_CLASSPATH and ALLOY_NATIVE, and the `models` of Alloy in ALLOY_MODELS"]
fn the_models_that_ship_with_alloy_get_its_verdicts() {
    let folder = Folder::new();
    let mut java = alloy_program("Verdicts.java");
    let mut ours = Vec::new();
    for file in folder.run(&format!("find '{}' -name '*.als'", from_env("ALLOY_MODELS").display())).out.lines() {
        let records = folder.run(&format!("spirv-bmc run '{file}' --format jsonl --timeout 2")).records();
        if !records.is_empty() {
            java.args([file, &records.len().to_string()]);
            ours.extend(records.iter().map(|record| format!("{file}\t{}", record["cfg"].is_string())));
        }
    }
    let theirs = String::from_utf8(java.output().unwrap().stdout).unwrap();
    let refused = theirs.lines().filter_map(|line| line.strip_suffix("refused")).collect_vec();
    ours.retain(|line| !refused.iter().any(|file| line.starts_with(file)));
    assert_eq!(ours, theirs.lines().filter(|line| !line.ends_with("refused")).collect_vec());
    println!("{} commands have the same verdict", ours.len());
    assert!(ours.len() > 100, "{}", ours.len());
}
