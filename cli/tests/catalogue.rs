//! The commands of the catalogue in `docs/findings.md` show what their rows say.
#![cfg(unix)]

mod common;

use common::{Folder, from_env, repository};

/// The outcome that the first word of a row stands for.
fn outcome(row: &str) -> &'static str {
    match row.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap() {
        "Misses" => "accept",
        "Rejects" => "reject",
        "Crash" | "Crashes" => "crash",
        "Hang" => "timeout",
        "Invalid" => "invalid-output",
        "Wrong" => "wrong-result",
        other => panic!("`{other}` names no outcome"),
    }
}

#[test]
#[ignore = "needs SPIRV_TOOLS, SWIFTSHADER_ICD, lavapipe, llc-22 and a debug build of naga, in the versions of the catalogue"]
fn each_current_row_of_the_catalogue_regenerates_its_report() {
    let page = std::fs::read_to_string(repository().join("docs/findings.md")).unwrap();
    let mut tried = 0;
    let mut stale = Vec::new();
    for section in page.split("\n## ").take_while(|section| !section.starts_with("Older releases")) {
        let mut setup = format!("export PATH='{}/bin':$PATH", from_env("SPIRV_TOOLS").display());
        if section.starts_with("SwiftShader") {
            setup += &format!(" VK_ICD_FILENAMES='{}'", from_env("SWIFTSHADER_ICD").display());
        }
        for row in section.lines() {
            let Some(command) = row.split('`').find(|part| part.ends_with(" -o report")) else { continue };
            let script = format!("{setup}; {} && ls report/*-{}*/report.md", command.replace("\\|", "|"), outcome(row));
            stale.extend((Folder::new().run(&script).status != 0).then_some(command));
            tried += 1;
        }
    }
    assert!(tried > 0 && stale.is_empty(), "{tried} tried: {stale:#?}");
}
