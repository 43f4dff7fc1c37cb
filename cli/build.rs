//! Resolves the shipped rule files now, because that takes longer than judging a module by them.

use std::path::Path;

use spirv_bmc_model::Judge;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let judge = postcard::to_vec(&Judge::with_readings())?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("judge"), judge)?)
}
