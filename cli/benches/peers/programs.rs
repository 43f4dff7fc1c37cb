//! Making programs, and putting them to tools.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use spirv_bmc_model::{Cfg, Mode, Setting};
use spirv_bmc_modules::{Recipe, Variant};

use crate::common::{Folder, from_env};
use crate::measure::measure;

const SCOPE: &str = "--blocks 1..4";
/// How many programs each side makes of the peer's example.
const PROGRAMS: u64 = 2000;
/// Prints the seconds that fleshout.py takes over its example, without Python's start-up.
const TIME_FLESHOUT: &str = "import sys, time, fleshout
start = time.perf_counter()
for seed in range(int(sys.argv[1])):
    fleshout.fleshout('test_0.xml', seed=seed, include_barriers=False)
print(time.perf_counter() - start)";

/// The trials a second of `test`, by the number that its summary gives.
fn trial_rate(tool: &str, options: &str, mode: Mode) -> f64 {
    let test = format!("spirv-bmc test {SCOPE} --mode {} --patience 0.5 {options} --tool '{tool}'", mode.name());
    let start = Instant::now();
    // A driver's cache would spare it the compiling.
    let summary = Folder::new().run(&format!("MESA_SHADER_CACHE_DISABLE=true {test}")).exits(0).err;
    let seconds = start.elapsed().as_secs_f64();
    let trials: f64 = summary.rsplit_once(" trials within").unwrap().0.rsplit(' ').next().unwrap().parse().unwrap();
    trials / seconds
}

pub fn trials() {
    println!("| Tool | `plain` | Random variants | `many` | With ballots | Ratio |\n|---|---|---|---|---|---|");
    let tools = from_env("SPIRV_TOOLS");
    for (name, tool) in [
        ("The embedded optimizer", "optimizer".into()),
        ("The optimizer's library", tools.join("lib/libSPIRV-Tools-opt.so").display().to_string()),
        ("spirv-opt", tools.join("bin/spirv-opt").display().to_string()),
        ("The Vulkan driver", "vulkan".into()),
    ] {
        let [plain, random, many] =
            ["--variant plain", "", "--variant many"].map(|options| trial_rate(&tool, options, Mode::Shader));
        let ballots = trial_rate(&tool, "--variant plain", Mode::MaximalReconvergence);
        println!("| {name} | {plain:.0} | {random:.0} | {many:.0} | {ballots:.0} | {:.1} |", plain / ballots);
    }
}

pub fn against_fleshout() {
    let mut python = Command::new("python3");
    python.current_dir(from_env("FLESHOUT")).args(["-B", "-c", TIME_FLESHOUT, &PROGRAMS.to_string()]);
    let theirs: f64 = measure(&mut python).text.lines().last().unwrap().parse().unwrap();
    let example = std::fs::read_to_string(from_env("FLESHOUT").join("test_0.xml")).unwrap();
    println!("| Maker | Amber scripts a second | Ratio |\n|---|---|---|");
    println!("| fleshout.py | {:.0} | |", PROGRAMS as f64 / theirs);
    let blocks = blocks_of(&example);
    let sample = Folder::new().run(&format!("spirv-bmc generate --blocks {blocks} --sample 20")).out;
    let cfgs: Vec<Cfg> = sample.lines().map(|line| line.parse().unwrap()).collect();
    let setting = Setting { target: "vulkan1.0".parse().unwrap(), mode: Mode::Shader };
    for name in ["phi", "phi-calls-counted-carried"] {
        let variant: Variant = name.parse().unwrap();
        let start = Instant::now();
        for (seed, cfg) in (0..PROGRAMS).zip(cfgs.iter().cycle()) {
            let program = Recipe { cfg: cfg.clone(), variant, seed }.program(setting.target, setting.mode).unwrap();
            black_box(program.amber(setting, ""));
        }
        let ours = start.elapsed().as_secs_f64();
        println!("| spirv-bmc, `{name}`, {blocks} blocks | {:.0} | {:.1} |", PROGRAMS as f64 / ours, theirs / ours);
    }
}

/// How many blocks an instance that Alloy has saved has.
fn blocks_of(instance: &str) -> usize {
    let signatures = instance.split("<sig ").skip(1).filter_map(|rest| rest.split("</sig>").next());
    signatures.filter(|signature| !signature.contains("<type ")).map(|own| own.matches("<atom ").count()).sum()
}
