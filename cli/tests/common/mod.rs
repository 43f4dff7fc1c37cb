#![allow(dead_code, reason = "each test program uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spirv-bmc");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn from_env(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")).into()
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks the exit status alone.
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert!(self.status == status, "expected {status}: {self:#?}");
        self
    }

    /// Checks the exit status, and that standard output has these whole words.
    #[track_caller]
    pub fn prints(self, status: i32, words: &str) -> Ran {
        assert!(has_words(&self.out, words), "expected `{words}` on standard output: {self:#?}");
        self.exits(status)
    }

    /// The same for standard error.
    #[track_caller]
    pub fn says(self, status: i32, words: &str) -> Ran {
        assert!(has_words(&self.err, words), "expected `{words}` on standard error: {self:#?}");
        self.exits(status)
    }
}

/// Whether the words stand in the text, and not as part of a longer word or number.
fn has_words(text: &str, words: &str) -> bool {
    let is_joined =
        |before: &str, after: &str| before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
    let stands_alone =
        |start: usize| !is_joined(&text[..start], words) && !is_joined(words, &text[start + words.len()..]);
    !words.is_empty() && text.match_indices(words).any(|(start, _)| stands_alone(start))
}

/// An empty folder in which shell commands find `spirv-bmc` on the PATH.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// With `./validator.so`, which is built from `stand_in.cpp`.
    pub fn with_stand_ins() -> Folder {
        Folder::new().building("stand_in.cpp", "-fPIC -shared -o validator.so")
    }

    /// With `./compiler`, which is built from `wrong_compiler.cpp`.
    pub fn with_wrong_compiler() -> Folder {
        Folder::new().and_wrong_compiler()
    }

    pub fn and_wrong_compiler(self) -> Folder {
        self.building("wrong_compiler.cpp", "-o compiler")
    }

    fn building(self, source: &str, options: &str) -> Folder {
        let source = repository().join("cli/tests/common").join(source);
        self.run(&format!("c++ -std=c++17 '{}' {options}", source.display())).exits(0);
        self
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn run(&self, script: &str) -> Ran {
        let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let output = Command::new("sh").args(["-c", script]).env("PATH", path).current_dir(&self.0).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Ran { status: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

/// Prints the instances of an Alloy command, for at most this long. `ALLOY_CLASSPATH` holds Alloy 4
/// or Alloy*, and `ALLOY_NATIVE` is the folder of its MiniSat library.
pub fn alloy(model: &Path, command: usize, seconds: u32) -> Command {
    let mut java = alloy_program("Instances.java");
    java.arg(model).args([command.to_string(), seconds.to_string()]);
    java
}

/// One of the programs in `tests/alloy`, without its arguments.
pub fn alloy_program(source: &str) -> Command {
    let mut java = Command::new("java");
    java.arg("-cp").arg(from_env("ALLOY_CLASSPATH")).env("LD_LIBRARY_PATH", from_env("ALLOY_NATIVE"));
    java.arg(repository().join("cli/tests/alloy").join(source));
    java
}

/// The different CFGs among these lines.
pub fn distinct(lines: &str) -> std::collections::BTreeSet<spirv_bmc_model::Cfg> {
    lines
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.parse::<spirv_bmc_model::Cfg>().unwrap().canonical())
        .collect()
}
