//! Hostile conditions: each must give the right result or a clear error, and leave nothing behind.
#![cfg(target_os = "linux")]

mod common;

use common::Folder;
use itertools::Itertools;

#[test]
fn ctrl_c_leaves_no_child_no_temporary_file_and_no_file_that_looks_whole() {
    let folder = Folder::with_stand_ins().and_wrong_compiler();
    let runs = [
        "test --blocks 3 --patience 600 --tool \"$PWD/compiler hang {in} {out}\" -o out.jsonl",
        "crosscheck --blocks 2 --patience 600 --validator $PWD/validator.so -o out.jsonl",
        "generate --blocks 8 -o out.cfg",
        "suite -o suite",
    ];
    for (run, signal) in runs.into_iter().zip(["INT", "TERM", "INT", "HUP"]) {
        folder
            .run(&format!(
                "mkdir -p tmp; TMPDIR=$PWD/tmp FAULT=hang timeout --preserve-status -s {signal} 1 spirv-bmc {run}"
            ))
            .says(3, "stopped");
        let left = folder.run("grep -l \"^TMPDIR=$PWD/tmp\" -z /proc/[0-9]*/environ 2>/dev/null; find . -mindepth 1 ! -name compiler ! -name validator.so ! -name tmp ! -name suite");
        assert_eq!(left.out, "", "{run}");
    }
}

#[test]
fn a_folder_of_results_is_marked_until_it_is_whole() {
    let folder = Folder::new();
    let interrupt = "(until [ -e out/000001.spv ]; do sleep 0.1; done; kill -INT $$) &";
    folder.run(&format!("{interrupt} exec spirv-bmc generate --blocks 7 -o out")).says(3, "stopped");
    folder.run("ls out").prints(0, "spirv-bmc.unfinished");
    folder.run("touch out/000002.spv; spirv-bmc generate --blocks 1 -o out --force; ls out").prints(0, "unfinished");
    folder.run("spirv-bmc generate --blocks 2 -o whole; spirv-bmc generate --blocks 2 -o whole").says(2, "exists");
    assert_eq!(folder.run("ls whole | grep -v spv").out, "");
}

#[test]
fn a_full_disk_is_an_error_and_leaves_no_result() {
    let folder = Folder::new();
    // Past this limit a write fails as it does on a full disk.
    for run in ["generate --blocks 5 -o out.cfg", "suite --blocks 1..5 -o out", "crosscheck --blocks 3 -o out"] {
        folder.run(&format!("rm -rf out; trap '' XFSZ; ulimit -f 8; spirv-bmc {run}")).says(2, "cannot write");
        assert_eq!(folder.run("find . -name '*.part' -o -name '*.json' -o -name out.cfg").out, "");
    }
    folder.run("spirv-bmc generate --blocks 4 > /dev/full").says(2, "No space left");
    folder.run("spirv-bmc crosscheck -o /proc/out").says(2, "cannot write");
}

#[test]
fn a_validators_message_and_name_stay_text() {
    let folder = Folder::with_stand_ins();
    folder.write("message", "</pre><script>document.title='run'</script> ``` \u{1b}[31m block $(touch run)");
    folder.run("mv validator.so \"it's <b>\\$(touch run).so\"");
    let fault = "export FAULT=\"$(cat message)\";";
    let ran = folder
        .run(&format!("{fault} spirv-bmc crosscheck --blocks 2 --cap 0 --validator ./it*.so -o 'my report'"))
        .prints(0, "<script>");
    assert!(!ran.out.contains('\u{1b}'));
    let page = folder.run("cat 'my report/index.html'").prints(0, "&lt;script&gt;").out;
    assert!(!page.contains("<script") && !page.contains("<b>"));
    assert!(
        folder
            .run("cat my*/01*/report.md")
            .out
            .lines()
            .filter(|line| line.contains('<'))
            .all(|line| line.starts_with("    "))
    );
    folder.run(&format!("{fault} sh my*/01*/reproduce.sh && test ! -e run")).prints(0, "rejects 1 valid CFG");
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn a_browser_shows_each_finding_with_its_picture() {
    let folder = Folder::new();
    let findings = folder.run("spirv-bmc crosscheck --blocks 1..4 --cap 50 -o report --format jsonl").records().len();
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let browser = format!(
        "chromium --headless {quiet} $([ $(id -u) = 0 ] && echo --no-sandbox) --user-data-dir=profile --dump-dom file://$PWD/report/index.html"
    );
    let page = folder.run(&browser).prints(0, "What was tried").out;
    assert!(findings > 2 && page.matches("<figure><svg").count() == findings && !page.contains(" src="), "{page}");
    assert!(page.split(" id=\"").skip(1).map(|rest| rest.split('"').next()).all_unique(), "{page}");
}

#[test]
fn two_runs_do_not_mix_unmarked() {
    let folder = Folder::new();
    let first = "spirv-bmc generate --blocks 7 -o out & until [ -e out/000001.spv ]; do sleep 0.1; done";
    let ran = folder
        .run(&format!("{first}; spirv-bmc generate --blocks 1 -o out --force; status=$?; kill $!; wait; exit $status"));
    ran.says(2, "another run is writing to out");
    folder.run("spirv-bmc check out > /dev/null").says(2, "this folder holds part of a run");
    for (large, small) in
        [("suite --blocks 1..4", "suite --blocks 1..2"), ("crosscheck --blocks 3 --cap 9", "crosscheck --blocks 1")]
    {
        folder
            .run(&format!(
                "rm -r out; spirv-bmc {large} -o out; spirv-bmc {large} -o out --force; test ! -e out/*.unfinished"
            ))
            .exits(0);
        folder
            .run(&format!("spirv-bmc {small} -o out --force; test -e out/spirv-bmc.unfinished"))
            .says(0, "left from an earlier run");
    }
}

#[test]
fn sigkill_leaves_no_tool_running_and_no_part_file() {
    let folder = Folder::with_stand_ins().and_wrong_compiler();
    let runs = [
        "test --blocks 3 --patience 600 --tool \"$PWD/compiler hang {in} {out}\" -o out.txt",
        "generate --blocks 8 -o out.cfg",
    ];
    for run in runs {
        folder.run(&format!("mkdir -p tmp; TMPDIR=$PWD/tmp timeout -s KILL 1 spirv-bmc {run}; sleep 0.5")).exits(0);
        assert_eq!(
            folder.run("grep -l \"^TMPDIR=$PWD/tmp\" -z /proc/[0-9]*/environ 2>/dev/null; ls -A").out,
            "compiler\ntmp\nvalidator.so\n"
        );
    }
}

#[test]
fn what_would_blow_up_is_answered_or_refused_within_4_gb() {
    let folder = Folder::new();
    let capped = |script: &str| folder.run(&format!("ulimit -v 4000000; {script}"));
    capped("spirv-bmc generate --blocks 128 --where 'no Block'").says(2, "too large for the solver");
    capped("spirv-bmc test --blocks 1 --tool 'yes {in}'").says(2, "it prints more than 128 MiB");
    capped("spirv-bmc test --blocks 1 --tool 'head -c 1500M /dev/zero > {out} # {in}'").says(2, "cannot use the tool");
    let nested = (1..=2000).map(|next| format!("sel(2000) switch {next} | ")).join("");
    folder.write("shared.cfg", format!("{nested}ret"));
    let shown = capped("spirv-bmc check shared.cfg").exits(1).out;
    assert!(shown.lines().all(|line| line.len() < 1100));
    folder.write("long.spvasm", format!("OpCapability Shader\n{}", "x".repeat(200_000)));
    assert!(capped("spirv-bmc check long.spvasm").exits(2).err.lines().all(|line| line.len() < 1100));
}

#[test]
fn force_replaces_only_what_the_user_means() {
    let folder = Folder::new();
    folder
        .run("echo mine > kept.txt; echo ret > a.cfg; spirv-bmc crosscheck a.cfg missing.cfg -o kept.txt --force")
        .says(2, "kept.txt is left as it is");
    let crosscheck = "spirv-bmc crosscheck a.cfg --force";
    folder.run(&format!("{crosscheck} -o kept.txt --write-baseline ./kept.txt")).says(2, "name one file");
    folder.run(&format!("mkfifo pipe; {crosscheck} --write-baseline pipe")).says(2, "no ordinary file");
    assert_eq!(folder.run("cat kept.txt").out, "mine\n");
    folder
        .run(&format!("ln -s kept.txt link; {crosscheck} --write-baseline link; cat kept.txt"))
        .prints(0, "spirv-bmc baseline");
}

#[test]
fn a_hangup_under_nohup_is_ignored_and_a_stopped_run_marks_its_folder() {
    let folder = Folder::new();
    folder
        .run("spirv-bmc crosscheck --blocks 1..7 --timeout 0.5 -o out > /dev/null; ls out")
        .prints(0, "spirv-bmc.unfinished");
    assert_eq!(folder.run("nohup spirv-bmc generate --blocks 9 --count & sleep 0.5; kill -HUP $!; sleep 1; kill -KILL $!; wait $!; echo $?").out, "137\n");
}
