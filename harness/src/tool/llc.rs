//! What is particular to LLVM's `llc`.

use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;

use crate::{Outcome, Response};

/// The releases that distributions may have put in its name. Earlier ones lack the intrinsics that programs use.
const VERSIONS: RangeInclusive<u32> = 22..=40;

/// Whether a word of a command names it, as `llc` or as `llc-22`.
pub fn is_llc(word: &str) -> bool {
    let name = Path::new(word).file_stem().unwrap_or_default().to_string_lossy();
    name == "llc" || name.strip_prefix("llc-").is_some_and(|version| version.parse::<u32>().is_ok())
}

/// For the bare name, the newest `llc-N` on the PATH. Any other program is meant as it is.
pub fn newest(program: &str) -> String {
    let folders = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect_vec();
    let mut names = VERSIONS.rev().map(|version| format!("{program}-{version}")).filter(|_| program == "llc");
    names.find(|name| folders.iter().any(|folder| folder.join(name).is_file())).unwrap_or(program.into())
}

/// The same response without the parts of LLVM's crash report that differ from run to run. A fatal error is a refusal.
pub fn tidied(response: Response, printed: &str) -> Response {
    if let Some(error) = printed.lines().find(|line| line.starts_with("LLVM ERROR: ")) {
        return Response::new(Outcome::Reject, error);
    }
    let assertion = printed.lines().find_map(|line| Some(&line[line.find("Assertion `")?..]));
    let pass = printed.lines().rev().find_map(|line| line.split_once("Running pass '")?.1.split('\'').next());
    match pass.filter(|_| response.outcome == Outcome::Crash) {
        Some(pass) => {
            let frames = Some(format!("the pass `{pass}`"));
            Response { frames, ..Response::new(Outcome::Crash, assertion.unwrap_or_default()) }
        }
        None => response,
    }
}
