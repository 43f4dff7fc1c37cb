//! Moves work out of start-up, which is most of the time that `check` takes on one module.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use spirv_bmc_model::Judge;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    // Reading and resolving the shipped rule files takes longer than judging a module by them.
    std::fs::write(Path::new(&env::var("OUT_DIR")?).join("judge"), postcard::to_stdvec(&Judge::with_readings())?)?;

    // So does loading the C++ library, where the toolchain offers it as an archive instead.
    if env::var("TARGET")? == env::var("HOST")?
        && env::var("TARGET")?.ends_with("linux-gnu")
        && let Ok(answer) = Command::new("cc").arg("-print-file-name=libstdc++.a").output()
        && let archive = PathBuf::from(String::from_utf8(answer.stdout)?.trim())
        && let Some(folder) = archive.parent().filter(|_| archive.is_file())
    {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static=stdc++");
        // And so does relocating the validator's tables, which a fixed address spares.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}
