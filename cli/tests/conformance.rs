//! Suites, and programs on real and on faulty tools.
#![cfg(unix)]

mod common;

use common::{Folder, from_env};
use itertools::Itertools;
use serde_json::Value;

fn outcomes(records: &[Value]) -> Vec<&str> {
    records.iter().map(|found| found["outcome"].as_str().unwrap()).sorted().dedup().collect()
}

#[test]
fn each_kind_of_wrong_compiler_is_caught_reduced_and_reproduced() {
    let folder = Folder::with_wrong_compiler();
    let faults = [
        ("swap", "wrong-result"),
        ("capability", "new-capability"),
        ("garble", "invalid-output"),
        ("crash", "crash"),
        ("refuse", "reject"),
        ("hang", "timeout"),
        ("hoard", "crash"),
    ];
    folder.write("a.cfg", "br 1 | sel(4) cond 2 3 | br 4 | br 4 | ret");
    for (fault, outcome) in faults.into_iter().filter(|&(fault, _)| fault != "hoard" || cfg!(target_os = "linux")) {
        let test = format!(
            "spirv-bmc test a.cfg --variant phi-many --tool './compiler {fault} {{in}} {{out}}' --patience 0.4 --format jsonl -o {fault}"
        );
        let records = folder.run(&test).exits(0).records();
        assert_eq!(outcomes(&records), [outcome]);
        assert!(
            records[0]["cfg"].as_str().unwrap().split('|').count() <= 3 && records[0]["variant"] == "plain",
            "{records:?}"
        );
        if fault != "hang" {
            folder.run(&format!("sh {fault}/01-*/reproduce.sh")).says(0, "1 kind of failure");
        }
    }
    folder
        .run("spirv-bmc test a.cfg --tool './compiler right {in} {out}'")
        .says(0, "0 kinds of failure")
        .says(0, ": passed");
    if cfg!(target_os = "linux") {
        let is_limited = "spirv-bmc test a.cfg --tool 'test $(ulimit -d) -le 2097152 && cp {in} {out}'";
        folder.run(is_limited).says(0, "0 kinds of failure");
    }
    let with_dead_merge =
        "echo 'sel(2) switch 1 | ret | ret' | spirv-bmc test - --variant plain --tool 'cp {in} {out}'";
    folder.run(with_dead_merge).says(0, "execute 2 of their 3 blocks");
    folder.run("spirv-bmc test a.cfg --tool 'true {in} {out}'").says(2, "writes no output");
    folder.run("spirv-bmc test --sample 0 --tool 'cp {in} {out}'").says(2, "nothing was judged");
    folder
        .run("spirv-bmc test a.cfg --variant plain --tool './compiler crash {in} {out}' --write-baseline known")
        .exits(0);
    folder
        .run("spirv-bmc test a.cfg --variant plain --tool \"$PWD/compiler crash {in} {out}\" --baseline known")
        .exits(0);
    folder
        .run("spirv-bmc test a.cfg --variant plain --tool './compiler crash {in} {out} more' --baseline known")
        .prints(1, "NEW");
    folder.run("spirv-bmc test a.cfg --tool 'missing {in}'").says(2, "simplest program");
    folder.run("spirv-bmc test a.cfg --tool /missing/naga").says(2, "cargo install naga-cli");
    folder.run("VK_ICD_FILENAMES=/missing spirv-bmc test a.cfg --tool vulkan").says(2, "mesa-vulkan-drivers");
    folder
        .run("printf 'ret\\ncond 1 1 | br 1' | spirv-bmc test - --tool 'cp {in} {out}'")
        .says(2, "<stdin>:2")
        .says(2, ": passed");
}

#[test]
fn a_suite_is_the_same_at_any_number_of_threads_and_covers_what_it_says() {
    let folder = Folder::new();
    let covers = folder.run("spirv-bmc suite --blocks 1..6 -o a --format jsonl").exits(0).records();
    folder.run("spirv-bmc suite --blocks 1..6 -o b --jobs 1 && diff -r a b").exits(0);
    folder.run("spirv-bmc suite --blocks 1..6 -o a").says(2, "exists");
    let having = |records: &[Value], wanted: &[&str]| {
        records
            .iter()
            .filter(|found| wanted.contains(&found["cover"].as_str().unwrap()))
            .map(|found| found["feature"].to_string())
            .collect_vec()
    };
    let claimed = having(&covers, &["executed", "present"]);
    assert!(claimed.contains(&"\"break_from_loop\"".into()) && !claimed.contains(&"\"return_from_continue\"".into()));
    // Callees and regression tests bring further features.
    let found = having(&folder.run("spirv-bmc suite --against a/amber --format jsonl").records(), &["in-corpus"]);
    assert!(claimed.iter().all(|feature| found.contains(feature)));
    folder.run("spirv-bmc suite --blocks 1..6 --against a/amber -o c").says(0, "wrote 0 positive tests");

    for verdict in folder.run("spirv-bmc check a/positive a/amber --format jsonl").exits(0).records() {
        assert_eq!(verdict["contested_by"], Value::Array(Vec::new()));
    }
    let negatives = folder.run("spirv-bmc check a/negative --format jsonl").exits(1).records();
    assert!(negatives.len() > 40);
    for verdict in negatives {
        let rule = verdict["violations"].as_array().unwrap().iter().exactly_one().unwrap()["rule"].as_str().unwrap();
        assert!(
            verdict["file"].as_str().unwrap().starts_with(&format!("a/negative/{rule}."))
                && verdict["contested_by"][0].is_null()
        );
    }

    // A test that was changed is not run, and one that is missing does not stop the others.
    folder.run("cd a/positive; mv $(ls *loop*.spv | head -1) equal_labels.spv").exits(0);
    let ran = folder.run("spirv-bmc test a --tool 'cp {in} {out}'").says(2, "cannot read a/positive/");
    ran.says(2, "do not give their stored output").says(2, ": passed").says(2, "1 more were skipped");
}

#[test]
#[ignore = "needs SPIRV-Tools 2026.4: set SPIRV_TOOLS to the prefix that it is installed in"]
fn spirv_opt_is_caught_hanging_and_writing_invalid_output() {
    let tool = format!("{}/bin/spirv-opt --eliminate-dead-branches", from_env("SPIRV_TOOLS").display());
    let test = format!(
        "spirv-bmc test --blocks 5 --switch-targets 0 --where '#LoopHeader = 2' --variant constant --tool '{tool}' --patience 0.5 --format jsonl"
    );
    assert_eq!(outcomes(&Folder::new().run(&test).records()), ["invalid-output", "timeout"]);
}

#[test]
#[ignore = "needs SPIRV_TOOLS, the lavapipe of Mesa 26.2, and the SwiftShader that SWIFTSHADER_ICD names"]
fn the_default_suite_passes_spirv_val_and_catches_each_tool() {
    let folder = Folder::new();
    let prefix = from_env("SPIRV_TOOLS");
    let tools = prefix.display();
    folder.run("spirv-bmc suite -o s").says(0, "265 executed");
    let validate = format!("'{tools}/bin/spirv-val' --target-env vulkan1.0");
    folder.run(&format!("for test in s/positive/*.spv; do {validate} $test || exit; done")).exits(0);

    let test = "spirv-bmc test s --patience 1 --format jsonl";
    let of_optimizer = folder.run(&format!("{test} --tool '{tools}/lib/libSPIRV-Tools-opt.so'")).records();
    let passes = of_optimizer.iter().map(|found| found["pass"].as_str().unwrap()).unique().collect_vec();
    assert!(passes.len() >= 4 && passes.contains(&"--loop-unroll"), "{passes:?}");

    let swiftshader = format!("VK_ICD_FILENAMES='{}'", from_env("SWIFTSHADER_ICD").display());
    for (driver, outcome) in [("", "wrong-result"), (&swiftshader, "crash")] {
        let ran = folder.run(&format!("{driver} {test} --tool vulkan")).says(0, ": passed");
        assert!(outcomes(&ran.records()).contains(&outcome), "{ran:#?}");
    }
}

#[test]
#[ignore = "needs lavapipe, and Vulkan's validation layers in the prefix VALIDATION_LAYERS"]
fn the_validation_layers_have_nothing_against_the_use_of_vulkan() {
    let prefix = from_env("VALIDATION_LAYERS");
    // A complaint stops the worker, and so shows as a crash.
    let with_layers = format!(
        "export VK_ADD_LAYER_PATH='{0}/share/vulkan/explicit_layer.d' LD_LIBRARY_PATH='{0}/lib' \
        VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_KHRONOS_VALIDATION_DEBUG_ACTION=VK_DBG_LAYER_ACTION_BREAK",
        prefix.display()
    );
    let folder = Folder::new();
    folder.write("a.cfg", "sel(2) switch 2 1 | br 2 | ret");
    let test = format!("{with_layers}; spirv-bmc test --tool vulkan --patience 10");
    let variants = "--variant plain,int8,int16,int64,grid,kill,terminate,calls";
    for setting in ["--variant barriers,demote", "--target-env vulkan1.3", "--mode maximal-reconvergence"] {
        folder.run(&format!("{test} a.cfg {variants} {setting}")).says(0, "0 kinds of failure").says(0, ": passed");
    }
    // The layers are really there, since they object to a module that the validator rejects.
    folder.write("b.cfg", "cond 1 2 | ret | loop(3,2) br 2 | ret");
    folder.run(&format!("{test} b.cfg --variant plain")).prints(0, "crashes");
}

#[test]
#[ignore = "needs naga, spirv-cross and glslangValidator on the PATH"]
fn translators_keep_the_behaviour_of_ordinary_code() {
    let folder = Folder::new();
    folder.write("a.cfg", "br 1 | loop(6,5) cond 2 6 | sel(4) cond 3 4 | br 4 | br 5 | br 1 | ret");
    let ran = folder
        .run("spirv-bmc test a.cfg --variant plain,many --tool naga --tool spirv-cross")
        .says(0, "0 kinds of failure");
    assert_eq!(ran.err.matches(": passed").count(), 2, "{ran:#?}");
    assert!(!ran.err.contains("unsupported"));
}

#[test]
#[ignore = "needs Amber on the PATH, and a Vulkan device"]
fn amber_runs_a_suite_and_minds_its_expectations() {
    let folder = Folder::new();
    folder.run("spirv-bmc suite --blocks 1..7 -o s").exits(0);
    folder
        .run("amber -p s/amber/*.amber s/amber/features/*.amber && amber -d s/amber/*_in_*.amber")
        .prints(0, " 0 fail");
    folder
        .run("sed 's/ EQ / EQ 7/' s/amber/equal_labels.amber > wrong.amber && amber -d wrong.amber")
        .prints(1, "1 fail");
}

#[test]
fn a_failure_that_does_not_repeat_is_listed_apart() {
    let folder = Folder::new();
    let fails_each_third_time = "echo >> runs; test $(($(wc -l < runs) % 3)) != 0 && cp {in} {out}";
    let ran = folder
        .run(&format!("spirv-bmc test --blocks 1..2 --jobs 1 --tool '{fails_each_third_time}' --write-baseline known"));
    assert_eq!(ran.says(0, "0 kinds of failure").says(0, "but not when tried again").out, "");
    assert!(!folder.run("cat known").out.contains("reject"));
}

#[test]
fn an_unusable_tool_costs_the_others_nothing() {
    let ran = Folder::new().run("spirv-bmc test --blocks 2 --tool 'missing {in}' --tool 'cp {in} {out}'");
    ran.says(2, "cannot use the tool `missing {in}`").says(2, "cp {in} {out}: passed");
}
