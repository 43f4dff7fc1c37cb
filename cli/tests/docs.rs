//! Runs the `console` blocks of the documentation. Each line shown must be among those printed. It also follows the links.
#![cfg(unix)]

mod common;

use std::path::PathBuf;

use common::{Folder, repository};
use itertools::Itertools;

/// `…` stands for any text.
fn fits(printed: &str, shown: &str) -> bool {
    match shown.split_once('…') {
        Some((start, end)) => printed.starts_with(start) && printed.ends_with(end),
        None => printed == shown,
    }
}

fn listed(folder: &str) -> Vec<PathBuf> {
    std::fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = ["", "docs", "examples"].into_iter().flat_map(listed);
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

#[test]
fn the_commands_in_the_docs_print_what_is_shown() {
    let mut commands = String::new();
    let mut stale = Vec::new();
    for page in pages() {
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

#[test]
fn each_link_between_pages_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            let leads_somewhere =
                target.exists() && (wanted.is_empty() || std::fs::read_to_string(target).is_ok_and(has_anchor));
            assert!(leads_somewhere, "{}: {link}", page.display());
        }
    }
}
