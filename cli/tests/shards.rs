//! Shards, merging, and the files that later runs read.
#![cfg(unix)]

mod common;

use common::{Folder, repository};
use itertools::Itertools;

#[test]
fn the_shards_of_generate_are_disjoint_balanced_and_whole() {
    let folder = Folder::new();
    let queries = [
        "--blocks 1..5",
        "--blocks 6 --sample 600 --switch-targets 1",
        "--blocks 4 --violate block_order",
        "--blocks 10 --where 'no EndsInSwitch + LoopHeader and #HeaderBlock = 3 and #branch < 9'",
    ];
    for query in queries {
        let whole = folder.run(&format!("spirv-bmc generate {query}")).out;
        for shard in 1..=3 {
            let part = folder.run(&format!(
                "spirv-bmc generate {query} --shard {shard}/3 -o {shard}.cfg --force --jobs {shard} && cat {shard}.cfg"
            ));
            let share = part.out.lines().count() as f64 / whole.lines().count() as f64;
            // The last query is dealt in a few dozen cubes of unequal size.
            let fair = if query.contains("--where") { 0.2..0.5 } else { 0.25..0.42 };
            assert!(fair.contains(&share), "{query}: {share}");
        }
        let merged = folder.run("spirv-bmc merge 3.cfg 1.cfg 2.cfg").says(0, "from 3 shards").out;
        assert!(
            merged.lines().count() == whole.lines().count() && common::distinct(&merged) == common::distinct(&whole),
            "{query}"
        );
    }
    folder.run("for k in 1 2; do spirv-bmc generate --blocks 3 --shard $k/2 -o m$k; done; spirv-bmc merge m1 m2 -o all && spirv-bmc check all").says(0, "88 modules");
}

#[test]
fn merge_refuses_what_is_not_one_whole_run() {
    let folder = Folder::new();
    folder.run("for k in 1 2; do spirv-bmc generate --blocks 3 --shard $k/2 -o $k.cfg; done; spirv-bmc generate --blocks 4 --shard 2/2 -o other.cfg");
    folder.run("spirv-bmc merge 1.cfg").says(2, "missing, first 2/2");
    folder.run("spirv-bmc merge 1.cfg 2.cfg 1.cfg").says(2, "twice");
    folder.run("spirv-bmc merge 1.cfg other.cfg").says(2, "differ in their scope");
    folder.run("spirv-bmc merge 1.cfg 3.cfg").says(2, "no finished part");
    folder.run("spirv-bmc merge 1.cfg 2.cfg -o ./2.cfg --force").says(2, "one of the parts");
    folder.run("spirv-bmc merge 1.cfg 2.cfg -o all.jsonl").says(2, "in the format cfg");
    folder
        .run("for k in 1 2; do spirv-bmc crosscheck --blocks 3 --shard $k/2 -o $k.jsonl; done; spirv-bmc merge ?.jsonl")
        .prints(0, "smallest");
    folder.run("cp 2.cfg kept; sed 's/br 1/br 2/' kept > 2.cfg; spirv-bmc merge 1.cfg 2.cfg").says(2, "changed");
    folder.run("sed 's/$/\r/' kept > 2.cfg; spirv-bmc merge 1.cfg 2.cfg").says(0, "88 CFGs");
    folder.run("sed -i.old '$d' 2.cfg; spirv-bmc merge 1.cfg 2.cfg").says(2, "cut off");
    folder
        .run("head -c 90 2.cfg.results.json > cut; mv cut 2.cfg.results.json; spirv-bmc merge 1.cfg 2.cfg")
        .says(2, "cut off");
    let edited = "for k in 1 2; do echo \"open spirv pred Valid { spirv/Valid and #Block > $k }\" > r.als; spirv-bmc generate --rules r.als --blocks 3 --shard $k/2 -o r$k.cfg; done";
    folder.run(&format!("{edited}; spirv-bmc merge r1.cfg r2.cfg")).says(2, "rules or inputs");
    let crosscheck = "spirv-bmc crosscheck --blocks 2 --cap 5";
    folder
        .run(&format!(
            "{crosscheck} --shard 1/2 -o c1; {crosscheck} --shard 2/2 -o c2 --patience 3; spirv-bmc merge c1 c2"
        ))
        .says(2, "time limit");
    folder.write("val", "#!/bin/sh\nspirv-bmc check \"$3\" || exit 1\n");
    let test = "spirv-bmc test --blocks 2 --tool 'cp {in} {out}'";
    let shards = format!("chmod +x val; {test} --shard 1/2 -o t1; {test} --shard 2/2 -o t2 --validator ./val");
    folder.run(&format!("{shards}; spirv-bmc merge t1 t2")).says(2, "differ in their validator");
}

#[test]
fn a_killed_shard_run_again_merges_to_the_whole_run() {
    let folder = Folder::with_wrong_compiler();
    for run in ["crosscheck --blocks 1..4 --cap 20", "test --blocks 1..3 --tool './compiler swap {in} {out}'"] {
        folder.run(&format!("rm -rf whole merged part-*; spirv-bmc {run} -o whole")).exits(0);
        folder.run(&format!("for signal in KILL TERM; do timeout -s $signal 0.05 spirv-bmc {run} --shard 2/3 -o part-2; done; spirv-bmc merge part-2")).says(2, "part");
        folder
            .run(&format!("for k in 1 2 3; do spirv-bmc {run} --shard $k/3 -o part-$k --force || exit; done"))
            .says(0, "shard 3/3");
        folder.run("spirv-bmc merge part-* -o merged && diff -r whole merged").prints(0, "smallest:");
    }
}

#[test]
fn what_format_1_stored_still_opens() {
    let folder = Folder::new();
    let stored = repository().join("cli/tests/stored");
    let run = |script: &str| folder.run(&format!("cd '{}'; {script}", stored.display()));
    run("spirv-bmc merge part-1 part-2 --baseline baseline.txt")
        .prints(0, "consecutive_labels")
        .says(0, "0 findings not in the baseline");
    assert!(!run("spirv-bmc test suite --tool 'cp {in} {out}'").says(0, ": passed").err.contains("skipped"));
    let merged = run("spirv-bmc merge cfgs-1.cfg cfgs-2.cfg").says(0, "18 CFGs").out;
    assert_eq!(common::distinct(&merged), common::distinct(&run("cat cfgs-?.cfg").out));
    // The program is still the one that the stored seed gave.
    run("spirv-bmc merge test.txt")
        .prints(0, "laid out: sel(3) cond 1 2 | ret | ret | unreachable")
        .says(0, "in 1 trial");
    for shipped in std::fs::read_dir(stored.join("rules")).unwrap().map(|entry| entry.unwrap().path()) {
        if std::fs::read_to_string(&shipped).unwrap().contains("pred Valid ") {
            run(&format!("echo ret | spirv-bmc check - --rules '{}'", shipped.display())).exits(0);
        }
    }
    run("spirv-bmc generate --blocks 4 --switch-targets 2 --count --rules rules/spirv.als").prints(0, "943");
    let newer =
        std::fs::read_to_string(stored.join("part-1/results.json")).unwrap().replace("\"format\":1", "\"format\":4");
    folder.write("results.json", newer);
    folder.run("spirv-bmc merge .").says(2, "reads formats 1 to 3, not 4");
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_example_for_gnu_parallel_gives_the_whole_run() {
    let folder = Folder::new();
    let script = repository().join("examples/parallel.sh");
    let run = "crosscheck --blocks 1..4 --cap 20 --where 'some Block'";
    let whole = folder.run(&format!("spirv-bmc {run}")).out;
    let split = format!("sh '{}' 3 'my results' {run}", script.display());
    assert_eq!(folder.run(&split).exits(0).out, whole);
    folder.run(&split).says(2, "finished or different run");
    folder.run(&format!("rm -r my*/whole; {split} --seed 1")).says(2, "finished or different run");
    assert_eq!(folder.run(&split).exits(0).out, whole);
    assert_eq!(
        std::fs::read_to_string(folder.0.path().join("my results/jobs.log"))
            .unwrap()
            .lines()
            .skip(1)
            .collect_vec()
            .len(),
        3
    );
}

#[test]
fn shards_merge_whatever_their_outputs_are_called() {
    let folder = Folder::new();
    folder.run("for k in 1 2; do spirv-bmc generate --blocks 3 --shard $k/2 -o part.$k; done; spirv-bmc merge part.? -o all").says(0, "88 CFGs");
    folder.run("spirv-bmc crosscheck --blocks 1..2 --shard 1/1 -o one.txt; spirv-bmc merge one.txt").exits(0);
    let refused = folder.run("rm one.txt; spirv-bmc crosscheck --blocks 1..2 --shard 1/1 -o one.txt; test -e one.txt");
    refused.says(1, "one.txt.results.json exists");
    assert_eq!(
        folder.run("spirv-bmc crosscheck --blocks 7 --timeout 0.2 --shard 1/2 -o a.html > /dev/null; ls a.*").out,
        ""
    );
}

#[test]
fn what_format_2_stored_still_opens() {
    let folder = Folder::new();
    let stored = repository().join("cli/tests/stored/format-2");
    let run = |script: &str| folder.run(&format!("cd '{}'; {script}", stored.display()));
    let merged = run("spirv-bmc merge part-1.txt part-2.txt --baseline baseline.txt").prints(0, "consecutive_labels");
    assert!(!merged.says(0, "0 findings not in the baseline, and 0 worse").err.contains("no counts"));
    run("spirv-bmc merge cfgs.cfg").says(0, "5 CFGs");
    run("spirv-bmc merge test.txt").prints(0, "rejects 1 program");
    assert!(!run("spirv-bmc test suite --tool 'cp {in} {out}'").says(0, ": passed").err.contains("skipped"));
}

#[test]
fn what_format_3_stored_still_opens() {
    let folder = Folder::new();
    let stored = repository().join("cli/tests/stored/format-3");
    let run = |script: &str| folder.run(&format!("cd '{}'; {script}", stored.display()));
    let merged = run("spirv-bmc merge test.txt --baseline baseline.txt").prints(0, "--loop-unroll");
    merged.says(0, "0 findings not in the baseline, and 0 worse");
    for suite in ["suite", "ballots"] {
        let ran = run(&format!("spirv-bmc test {suite} --tool 'cp {{in}} {{out}}'"));
        assert!(!ran.says(0, ": passed").err.contains("skipped"));
    }
}
