//! The commands, as a shell user meets them.
#![cfg(unix)]

mod common;

use common::Folder;
use serde_json::json;

const WHILE_LOOP: &str = "br 1 | loop(4,3) cond 2 4 | br 3 | br 1 | ret";
const BREAKS_OUT: &str = "sel(3) cond 1 3 | sel(2) cond 2 3 | ret | ret";

#[test]
fn an_edited_copy_of_the_rules_changes_the_result() {
    let folder = Folder::new();
    let count = "spirv-bmc generate --count --blocks 3 --switch-targets 2 --rules mine/spirv.als";
    assert_eq!(folder.run(&format!("spirv-bmc rules --export mine && {count}")).out, "54\n");
    folder
        .run(
            "sed 's/no source.branch.0. & source.branch.1./some source/' mine/spirv.als > new && mv new mine/spirv.als",
        )
        .exits(0);
    let as_before_1_6 = folder.run("spirv-bmc generate --count --blocks 3 --switch-targets 2 --target-env spv1.5").out;
    assert!(folder.run(count).out == as_before_1_6 && as_before_1_6 != "54\n");
}

#[test]
fn generate_says_what_it_covered() {
    let folder = Folder::new();
    folder.run("spirv-bmc generate --blocks 3 --verify").says(0, "88 CFGs: all that are valid");
    assert_eq!(
        folder.run("spirv-bmc generate --blocks 6 --limit 7").says(0, "7 CFGs: the first").out.lines().count(),
        7
    );
    folder.run("spirv-bmc generate --blocks 4 --sample 5").says(0, "5 CFGs: a sample");
    assert_eq!(folder.run("spirv-bmc generate --blocks 10 --count --timeout 0.2").says(3, "stopped before").out, "");
    assert_eq!(folder.run("spirv-bmc generate --blocks 10 --timeout 0.2 -o all.cfg; ls -A").out, "");
    folder
        .run("spirv-bmc generate --violate unique_merge --blocks 1..4")
        .says(0, "one minimal set is header_dominates_merge");
    folder.run("spirv-bmc generate --blocks 2 --where 'some LoopHeader' --certify").says(0, "accepted 1 proof");
    folder.run("spirv-bmc generate --blocks 2 --invalid --verify | spirv-bmc check -").says(1, ": 0 valid");
    folder.run("spirv-bmc generate --blocks 200 --sample 999999 --timeout 1.5 -o some.cfg").exits(3);
    folder.run("spirv-bmc check some.cfg").says(0, "0 invalid");
    folder.run("spirv-bmc generate --where 'some Blok'").says(2, "^^^^");
    folder.run("spirv-bmc generate --violate nonsense").says(2, "no rule `nonsense`");
    folder.run("spirv-bmc generate --target-env vulkan1.0 --mode kernel").says(2, "no kernel mode");
}

#[test]
fn a_closed_pipe_and_an_interrupt_end_the_search() {
    let folder = Folder::new();
    assert_eq!(folder.run("(spirv-bmc generate --blocks 9; echo $? >&2) | head -n 1").err, "0\n");
    folder
        .run("(until [ -s out ]; do sleep 0.1; done; kill -INT $$) & exec spirv-bmc generate --blocks 9 > out")
        .says(3, "stopped before");
}

#[test]
fn check_judges_every_file_and_names_each_fault() {
    let folder = Folder::new();
    folder.write("a.cfg", format!("{WHILE_LOOP}\nbr 7\n{BREAKS_OUT}\n"));
    folder.write("b.spv", "");
    let records = folder
        .run("spirv-bmc check . missing.spv --format jsonl")
        .says(2, "could not read 3 inputs")
        .says(2, "a.cfg:2:1")
        .records();
    assert_eq!((records.len(), &records[0]["valid"], &records[0]["cfg"]), (2, &json!(true), &json!(WHILE_LOOP)));
    assert_eq!(records[1]["env"], json!({"version": "spv1.6", "mode": "shader"}));
    assert_eq!(
        (&records[1]["violations"][0]["rule"], &records[1]["violations"][0]["blocks"]),
        (&json!("structured_exit"), &json!([1, 3]))
    );
    folder
        .run("echo 'cond 1 2 | br 2 | br 1' | spirv-bmc check - --mode kernel")
        .prints(0, "need the Shader capability: unique_merge");
}

#[test]
fn diagnostics_underline_the_assembly() {
    let folder = Folder::new();
    folder.write("a.cfg", "sel(3) cond 1 2 | sel(2) switch 2 | br 3 | ret");
    for file in ["a.spv", "a.spvasm"] {
        let ran = folder.run(&format!("spirv-bmc convert a.cfg -o {file} && spirv-bmc check {file}"));
        ran.prints(1, "OpSelectionMerge %102")
            .prints(1, "merge block %102")
            .prints(1, "reaches %102 without %101: %100 -> %102");
    }
}

#[test]
fn no_file_is_overwritten_unasked() {
    let folder = Folder::new();
    folder.write("a.cfg", WHILE_LOOP);
    folder.write("a.spv", "mine");
    folder.run("spirv-bmc convert a.cfg -o a.spv").says(2, "exists");
    folder.run("cat a.spv").prints(0, "mine");
    folder.run("spirv-bmc convert a.cfg -o a.spv --force && spirv-bmc convert a.spv").prints(0, WHILE_LOOP);
    folder.run("spirv-bmc generate --blocks 2 -o out && spirv-bmc check out").says(0, "5 valid");
    folder.run("spirv-bmc generate --blocks 2 -o out").says(2, "exists");
    folder.run("spirv-bmc generate --blocks 1 -o out --force").says(0, "is left from an earlier run");
    folder
        .run("spirv-bmc convert a.spv missing.spv missing.cfg -o a.cfg --force --mode kernel")
        .says(2, "a.cfg is left as it is");
    folder.run("spirv-bmc convert missing.spv -o a.cfg --force; cat a.cfg").prints(0, WHILE_LOOP);
    folder.run("spirv-bmc convert a.cfg -o a.html").says(2, "for a folder, end it with /");
    folder.run("spirv-bmc check a.cfg --format jsonl -o a.json && cat a.json").prints(0, "\"valid\":true");
    folder.run("spirv-bmc generate --blocks 2 -o one.spv").says(2, "several results");
}

#[test]
fn drawings_mark_faults_and_keep_names_as_text() {
    let folder = Folder::new();
    folder.write("a.cfg", BREAKS_OUT);
    folder.run(r#"spirv-bmc convert a.cfg --format spvasm | sed 's/%101/%<b>\&"/g' > a.spvasm"#).exits(0);
    let svg = folder
        .run("spirv-bmc check a.spvasm --format svg")
        .prints(1, "%&lt;b&gt;&amp;")
        .prints(1, "stroke-dasharray")
        .out;
    assert!(!svg.contains("<b>") && svg.matches("#ffd9d9").count() == 2 && svg.contains("selection %100"));
    folder.run("spirv-bmc check a.spvasm --format dot").prints(1, r#"label="%<b>&amp;\"\nsel cond""#);
    folder.run("spirv-bmc generate --blocks 1..5 --unreachable 2 --invalid --sample 150 --format svg -o odd").exits(0);
    assert_eq!(folder.run("ls odd").out.lines().count(), 150);
}

#[test]
fn reduce_keeps_a_rule_a_disagreement_or_a_failing_command() {
    let folder = Folder::new();
    folder.write("a.cfg", "br 1 | loop(3,2) br 2 | cond 1 3 | sel(6) switch 6 4 5 4 | br 6 | kill | ret");
    folder
        .run("spirv-bmc reduce a.cfg | spirv-bmc check -")
        .says(1, "from 7 to 3 blocks")
        .prints(1, "invalid, breaks consecutive_labels (");
    folder.run("spirv-bmc reduce a.cfg --disagree").says(0, "from 7 to 3 blocks");
    folder
        .run("spirv-bmc reduce a.cfg --command '! spirv-bmc convert {in} | grep -q loop'")
        .prints(0, "br 1 | loop(2,1) br 1 | ret");
    folder.run("spirv-bmc reduce a.cfg --rule one_back_edge").says(2, "nothing to reduce");
}

#[test]
fn compare_run_and_audit_report_and_export() {
    let folder = Folder::new();
    let records = folder.run("spirv-bmc compare spirv order-every --blocks 1..4 --format jsonl --dimacs cnf").records();
    assert_eq!((&records[1]["valid_in"], &records[1]["rules"]), (&json!("spirv"), &json!(["every_use_precedes"])));
    folder.run("head -n 1 cnf/valid-in-A-not-every_use_precedes-4-blocks-0-unreachable.cnf").prints(0, "p cnf ");
    folder.write("a.cfg", format!("{WHILE_LOOP}\n{}", records[1]["cfg"].as_str().unwrap()));
    folder.run("spirv-bmc compare spirv order-every --on a.cfg").prints(0, "a.cfg:2").says(0, "differ on 1 of 2");
    folder.write("q.als", "open spirv run Valid expect 1 check { Valid implies no LoopHeader }");
    folder.run("spirv-bmc run q.als").prints(1, "check$2: counterexample found, contrary to expectation");
    folder.run("spirv-bmc run q.als --command Valid").prints(0, "instance found\n  ret");
    folder
        .run("spirv-bmc audit --blocks 1..3 --certify --solver varisat")
        .prints(0, "implied in scope by")
        .says(0, "certified");
}

#[test]
fn every_rule_has_a_failing_example() {
    let folder = Folder::new();
    folder.run("spirv-bmc rules unique_merge").prints(0, "which also breaks header_dominates_merge");
    for rule in spirv_bmc_model::Rulebook::default().spirv().rules {
        let shown = folder.run(&format!("spirv-bmc rules {}", rule.name)).exits(0).out;
        let field =
            |label: &str| shown.lines().find_map(|line| line.strip_prefix(label)).unwrap_or_else(|| panic!("{shown}"));
        let check = |cfg: &str| {
            folder.run(&format!(
                "echo '{cfg}' | spirv-bmc check - --mode {}",
                field("scope:").rsplit(' ').next().unwrap()
            ))
        };
        check(field("fails:")).prints(1, &rule.name);
        if shown.contains("passes:") {
            check(field("passes:")).exits(0);
        }
    }
}

#[test]
fn a_command_that_judges_nothing_fails_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("glsl.amber", "#!amber\nSHADER compute a GLSL\nvoid main() {}\nEND\n");
    folder.write("kept.jsonl", "mine");
    for command in ["check", "convert", "crosscheck", "test --tool 'cp {in} {out}'", "compare spirv order-some --on"] {
        folder.run(&format!("spirv-bmc {command} glsl.amber -o kept.jsonl --force")).says(2, "nothing was judged");
    }
    folder
        .run("spirv-bmc crosscheck --blocks 1 --where 'no Block' -o kept.jsonl --force")
        .says(2, "nothing was judged");
    assert_eq!(folder.run("cat kept.jsonl").out, "mine");
}

#[test]
fn reduce_replaces_no_input_that_it_could_not_read_whole() {
    let folder = Folder::new();
    let text = format!("{BREAKS_OUT}\nbr 7\n");
    folder.write("a.cfg", &text);
    folder.run("spirv-bmc reduce a.cfg -o a.cfg --force").says(2, "a.cfg is left as it is");
    assert_eq!(folder.run("cat a.cfg").out, text);
}

#[test]
fn a_module_keeps_its_own_mode() {
    let folder = Folder::new();
    folder.write("a.cfg", WHILE_LOOP);
    folder.run("spirv-bmc convert a.cfg --mode maximal-reconvergence -o a.spv; spirv-bmc convert a.cfg --mode kernel -o k.spv").exits(0);
    folder.run("spirv-bmc convert a.spv --format amber").prints(0, "MaximallyReconvergesKHR");
    folder
        .run("spirv-bmc test a.spv --variant plain --tool 'cp {in} {out}'")
        .says(0, "vulkan1.1 maximal-reconvergence");
    folder.run("spirv-bmc convert k.spv --format amber").exits(2);
}

#[test]
fn any_spelling_or_copy_of_the_rules_tries_the_readings() {
    let folder = Folder::new();
    folder.write("a.cfg", "sel(4) switch 4 1 3 | cond 2 3 | br 4 | br 4 | ret");
    folder.run("spirv-bmc rules --export mine").exits(0);
    for rules in ["spirv", "SPIRV", "mine/spirv.als"] {
        assert!(folder.run(&format!("spirv-bmc check a.cfg --rules {rules}")).out.contains("contested"), "{rules}");
    }
    assert!(folder.run("spirv-bmc check a.cfg --rules order-some").err.contains("by no other reading"));
}

#[test]
fn a_user_adds_a_feature_in_a_file() {
    let folder = Folder::new();
    folder.write("mine.als", "open features\n/** @feature */\nfun two_returns: Block -> Block { #(Block - branches.Block) = 2 implies iden else none -> none }");
    folder.run("spirv-bmc suite --blocks 1..3 --features mine.als -o suite").prints(0, "executed       two_returns");
}
