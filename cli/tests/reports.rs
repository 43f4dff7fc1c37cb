//! What is written for people who do not use spirv-bmc.
#![cfg(unix)]

mod common;

use common::{Folder, from_env, repository};
use itertools::Itertools;

#[test]
fn a_page_on_a_proposal_has_its_counts_and_each_sides_constructs() {
    let folder = Folder::new();
    let draft = repository().join("examples/fall_through_draft.als");
    folder.write("<b>.cfg", "ret\nsel(4) switch 2 1 | cond 2 3 | ret | ret | ret\n");
    folder.run(&format!("spirv-bmc compare spirv '{}' --blocks 1..5 --on *.cfg -o a.html", draft.display())).exits(0);
    let page =
        folder.run("cat a.html").prints(0, "<td>5</td><td>0</td><td>660</td>").prints(0, "differ on 1 of 2 CFGs").out;
    assert!(page.contains("<ins>") && page.contains("&lt;b&gt;.cfg:2") && page.matches("<svg").count() == 2);

    // Under this reading a label that leaves the loop begins no case.
    folder.run("spirv-bmc compare spirv switch-may-leave-loop --blocks 1..6 -o b.html").exits(0);
    let page = folder.run("cat b.html").out;
    let cases = page.split("<figure>").skip(1).map(|figure| figure.matches(">case ").count()).collect_vec();
    assert!(cases[0] > cases[1], "{cases:?}");
}

#[test]
fn a_report_names_the_fault_the_rule_and_the_blocks() {
    let folder = Folder::new();
    folder.run("echo 'sel(2) switch 2 2 1 2 | ret | ret' | spirv-bmc crosscheck - --mutants 0 -o out").exits(0);
    let report = folder
        .run("cat out/01*/report.md")
        .prints(0, "# spirv-val accepts an invalid module: it misses the rule consecutive-labels");
    let report = report.prints(0, "(specification: 2.11.3)").prints(0, "%merge_2 = OpLabel").out;
    assert!(!report.contains("spirv-bmc") && !report.contains("sel("), "{report}");
    folder.run("cat out/01*/test.cpp").prints(0, "TEST_F(ValidateCFG, ConsecutiveLabelsBad1)");
    folder.run("spirv-bmc check out/01*/module.spvasm").prints(1, "breaks consecutive_labels");
}

#[test]
#[ignore = "needs SPIRV-Tools: set SPIRV_TOOLS to the prefix that it is installed in"]
fn the_stand_alone_validator_and_optimizer_show_what_a_report_says() {
    let folder = Folder::new();
    let path = format!("PATH='{}/bin':$PATH", from_env("SPIRV_TOOLS").display());
    let test = "spirv-bmc test - --tool spirv-opt --variant plain -o out";
    folder.run(&format!("{path}; echo 'br 1 | loop(4,2) br 2 | loop(3,2) br 2 | br 1 | ret' | {test}")).exits(0);
    let commands = "sed -n '/^## To reproduce/,/^## Expected/p' report.md | grep '^    ' | sh -e";
    folder.run(&format!("{path}; cd out/01*; {commands}")).says(1, "back-edge blocks");

    // The validator rejects this program, so the optimizer must not ask it.
    let test = "spirv-bmc test - --tool spirv-opt --variant phi-calls-counted-hints --seed 372047 -o contested";
    folder.run(&format!("{path}; echo 'cond 1 2 | ret | loop(3,2) cond 3 2 | ret' | {test}")).exits(0);
    folder.run(&format!("{path}; cd contested/01*; {commands}")).says(139, "Segmentation fault");
}

#[test]
fn a_page_counts_changes_of_layout_and_shows_changes_of_condition() {
    let folder = Folder::new();
    let count = folder.run("spirv-bmc generate --blocks 3 --violate block_order --count").out;
    let page = folder.run("spirv-bmc compare spirv spirv --without block_order --blocks 3 --format html");
    assert_ne!(count.trim(), "0");
    page.prints(0, &format!("<td>3</td><td>0</td><td>{}</td>", count.trim()));
    folder.run("spirv-bmc compare spirv kernel-merges-bind --blocks 1 --format html").prints(0, "<del>- -- Applies if");
}

#[test]
fn a_page_of_a_failed_run_replaces_none() {
    let folder = Folder::new();
    folder.write("old.html", "old");
    let compare = "spirv-bmc compare spirv examples.als -o old.html --force";
    std::fs::copy(repository().join("examples/reworded.als"), folder.0.path().join("examples.als")).unwrap();
    folder.run(&format!("{compare} --blocks 1..2 --on missing.spv")).exits(2);
    folder.run(&format!("{compare} --blocks 1..20 --timeout 0.5")).exits(3);
    assert_eq!(folder.run("cat old.html").out, "old");
}

#[test]
fn a_report_on_a_wrong_result_has_both_paths_and_no_local_folder() {
    let folder = Folder::with_wrong_compiler();
    let test = "spirv-bmc test - --variant plain --tool \"$PWD/compiler swap {in} {out}\" -o out";
    folder.run(&format!("echo 'sel(3) cond 1 2 | br 3 | br 3 | ret' | {test}")).exits(0);
    let report = folder.run("cat out/01*/report.md").prints(0, "goes the wrong way after a selection header");
    let report = report.prints(0, "    compiler swap module.spv out.spv").out;
    assert_eq!(report.lines().filter(|line| line.starts_with("    %entry -> ")).unique().count(), 2, "{report}");
    folder.run("cat out/01*/cfg.svg").prints(0, "expected path").prints(0, "actual path");
}
