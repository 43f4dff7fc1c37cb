//! Runs the `console` blocks of the documentation. Each line shown must be among those printed.
#![cfg(unix)]

mod common;

use common::{Folder, repository};
use itertools::Itertools;

/// `…` stands for any text.
fn fits(printed: &str, shown: &str) -> bool {
    match shown.split_once('…') {
        Some((start, end)) => printed.starts_with(start) && printed.ends_with(end),
        None => printed == shown,
    }
}

#[test]
fn the_commands_in_the_docs_print_what_is_shown() {
    let listed = |folder: &str| {
        std::fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect_vec()
    };
    let pages = ["", "docs", "examples"]
        .into_iter()
        .flat_map(listed)
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut commands = String::new();
    let mut stale = Vec::new();
    for page in pages {
        let folder = Folder::new();
        let text = std::fs::read_to_string(&page).unwrap();
        std::os::unix::fs::symlink(repository().join("examples"), folder.0.path().join("examples")).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        for (command, shown) in
            blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|step| step.split_once('\n').unwrap_or((step, "")))
        {
            let ran = folder.run(command);
            assert!(ran.status < 2, "{command}: {ran:#?}");
            let missing = shown
                .lines()
                .filter(|line| {
                    !line.is_empty() && !ran.out.lines().chain(ran.err.lines()).any(|printed| fits(printed, line))
                })
                .join("\n");
            if !missing.is_empty() {
                stale.push(format!("`{command}` does not print\n{missing}\nbut\n{}{}", ran.out, ran.err));
            }
            commands += command;
        }
    }
    assert!(stale.is_empty(), "{}", stale.join("\n"));
    for example in listed("examples")
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "als" || extension == "spvasm"))
    {
        assert!(
            commands.contains(example.file_name().unwrap().to_str().unwrap()),
            "no page runs {}",
            example.display()
        );
    }
}
