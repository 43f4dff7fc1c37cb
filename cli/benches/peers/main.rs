//! Times the program beside its peers, in one run: `cargo bench --bench peers [SECTION…]`.
//! docs/benchmarks.md says which environment variables each section needs.

mod alone;
#[path = "../../tests/common/mod.rs"]
mod common;
mod large;
mod measure;
mod programs;
mod repair;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use common::{Folder, PROGRAM, alloy, distinct, from_env};
use itertools::Itertools;
use measure::{RATE_HEADER, generate, measure, row};
use spirv_bmc_harness::Validator;
use spirv_bmc_model::{Mode, Setting, Target};
use spirv_bmc_modules::Skeleton;
use spirv_bmc_search::{Scope, Search};

fn timed(options: &str) -> f64 {
    let measured = generate(options, &[]);
    let cfgs = if options.ends_with("--count") { measured.text.trim().parse().unwrap() } else { measured.lines };
    row(&format!("`{options}`"), cfgs, &measured)
}

fn enumeration() {
    println!("{RATE_HEADER}");
    let [cadical, varisat] =
        ["cadical", "varisat"].map(|solver| timed(&format!("--blocks 5 --switch-targets 2 --solver {solver}")));
    let [two, one] = [2, 1].map(|jobs| timed(&format!("--blocks 7 --switch-targets 2 --jobs {jobs}")));
    for options in [
        "--blocks 6",
        "--blocks 6 --switch-targets 2",
        "--blocks 7 --switch-targets 2 --count",
        "--blocks 8 --limit 10000000",
        "--blocks 14 --limit 1",
        "--blocks 5 --rules spirv-val",
        "--blocks 5 --violate block_order",
    ] {
        timed(options);
    }
    println!(
        "\nCaDiCaL is {:.1} times as fast as varisat, and two threads {:.2} times as fast as one.",
        cadical / varisat,
        two / one
    );
}

fn against_alloy() {
    println!("{RATE_HEADER}");
    let model = from_env("SPIRV_BMC_PUBLISHED_MODEL");
    let theirs = measure(&mut alloy(&model, 0, 30));
    let theirs = row("Alloy, command 0", distinct(&theirs.text).len(), &theirs);
    let ours = generate("--blocks 8 --timeout 30 --where Vibrant&&MoreInteresting --rules", &[model.to_str().unwrap()]);
    println!("\nspirv-bmc is {:.0} times as fast as Alloy.", row("spirv-bmc, the same", ours.lines, &ours) / theirs);
}

/// Alloy's instances are not checked for repeats, which can only flatter it.
fn against_alloy_on_data() {
    println!("{RATE_HEADER}");
    let folder = Folder::new();
    folder.run("spirv-bmc rules --export .").exits(0);
    let command = "run { Valid and well_typed and connected and no_idle_capability } for 3";
    folder.write("bench.als", format!("open spirv_data\nopen data_generated\n{command}\n"));
    let theirs = measure(&mut alloy(&folder.0.path().join("bench.als"), 0, 15));
    assert!(theirs.lines > 0, "Alloy has found no instance, so it cannot read the exported files");
    let theirs = row("Alloy, 3 instructions", theirs.lines, &theirs);
    let ours = generate("--rules spirv-data --instructions 3", &[]);
    println!("\nspirv-bmc is {:.0} times as fast as Alloy.", row("spirv-bmc, the same", ours.lines, &ours) / theirs);
}

fn shapes() -> Vec<(&'static str, String)> {
    let ifs = |blocks: usize| {
        (0..blocks - 1).step_by(2).map(|at| format!("sel({0}) cond {1} {0} | br {0} | ", at + 2, at + 1)).join("")
            + "ret"
    };
    let loops = |blocks: usize| {
        format!(
            "br 1 | {}ret",
            (1..blocks - 1)
                .step_by(2)
                .map(|at| format!("loop({0},{1}) cond {1} {0} | br {at} | ", at + 2, at + 1))
                .join("")
        )
    };
    let headers = (0..1000).map(|at| format!("sel({0}) cond {1} {0} | ", 2000 - at, at + 1));
    vec![
        ("a small module", loops(32)),
        ("40,001 blocks of ifs", ifs(40_001)),
        ("10,002 blocks of loops", loops(10_002)),
        ("selections 1,000 deep", headers.chain((1000..2000).map(|at| format!("br {} | ", at + 1))).join("") + "ret"),
        (
            "a 10,000-case switch",
            format!("sel(10001) switch 10001 {} | {}ret", (1..=10_000).join(" "), "br 10001 | ".repeat(10_000)),
        ),
        ("alone: 10,001 blocks of ifs", ifs(10_001)),
        ("alone: 100,001 blocks of ifs", ifs(100_001)),
        ("alone: 100,002 blocks of loops", loops(100_002)),
    ]
}

fn against_spirv_val() {
    println!("| Input | check | Memory | spirv-val | Ratio |\n|---|---|---|---|---|");
    let folder = Folder::new();
    let validator = from_env("SPIRV_TOOLS").join("bin/spirv-val");
    // The two take turns for a second or two, and the medians are compared.
    let compare = |name: &str, input: &Path, modules: &[PathBuf]| {
        let start = Instant::now();
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        while start.elapsed().as_secs() < 2 {
            ours.push(measure(Command::new(PROGRAM).arg("check").arg(input)));
            theirs.push(modules.iter().map(|module| measure(Command::new(&validator).arg(module)).seconds).sum());
        }
        assert!(ours[0].text.contains(": valid") && !ours[0].text.contains(": invalid,"));
        let median =
            |times: Vec<f64>| 1000.0 * times.iter().copied().sorted_by(f64::total_cmp).nth(times.len() / 2).unwrap();
        let megabytes = ours[0].megabytes;
        let ours = median(ours.iter().map(|run| run.seconds).collect());
        let theirs = median(theirs);
        let peer = if modules.is_empty() { " | ".into() } else { format!("{theirs:.1} ms | {:.2}", theirs / ours) };
        println!("| {name} | {ours:.1} ms | {megabytes} MB | {peer} |");
    };
    for (name, cfg) in shapes() {
        folder.write("shape.cfg", cfg);
        folder.run("spirv-bmc convert shape.cfg -o shape.spv --force").exits(0);
        let module = [folder.0.path().join("shape.spv")];
        compare(name, &module[0], if name.starts_with("alone") { &[] } else { &module });
    }
    if let Some(binaries) = std::env::var_os("SPIRV_BINARIES") {
        let modules = std::fs::read_dir(&binaries).unwrap().map(|entry| entry.unwrap().path()).collect_vec();
        compare(&format!("a folder of {} binaries", modules.len()), binaries.as_ref(), &modules);
    }
}

/// The validator alone gets ready-made modules, in as many worker processes as `crosscheck` has.
fn against_the_validator_alone() {
    let search = Search::over(Scope { blocks: 6..=6, switch_targets: 2, ..Scope::default() });
    let modules = Mutex::new(Vec::new());
    let skeleton = |cfg| Skeleton::new(&cfg, Target::default(), Mode::Shader).unwrap().words();
    let count = search.for_each_valid(|cfg| modules.lock().unwrap().push(skeleton(cfg))).unwrap();
    let modules = modules.into_inner().unwrap();
    let library = from_env("SPIRV_TOOLS").join("lib/libSPIRV-Tools-shared.so");
    let validator =
        Validator::open(Some(&library), PROGRAM.as_ref(), Setting::default(), Validator::AMPLE_TIME).unwrap();
    let start = Instant::now();
    std::thread::scope(|threads| {
        for own in modules.chunks(count.div_ceil(search.jobs)) {
            threads.spawn(|| {
                let mut session = validator.session();
                own.chunks(4096).for_each(|batch| drop(session.judge_modules(batch).unwrap()));
            });
        }
    });
    let alone = start.elapsed().as_secs_f64();
    let ours = measure(
        Command::new(PROGRAM)
            .args("crosscheck --blocks 6 --switch-targets 2 --cap 0 --validator".split(' '))
            .arg(library),
    )
    .seconds;
    println!(
        "{count} valid CFGs: crosscheck {ours:.1} s, the validator alone {alone:.1} s, so {:.0}% of its rate.",
        100.0 * alone / ours
    );
}

fn main() {
    let chosen = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect_vec();
    let sections: [(&str, &str, fn()); 16] = [
        ("enumerate", "PATH", enumeration),
        ("samples", "PATH", large::samples),
        ("features", "PATH", large::features),
        ("questions", "PATH", large::questions),
        ("shards", "PATH", large::shards),
        ("proofs", "PATH", large::proofs),
        ("limits", "PATH", alone::limits),
        ("alloy", "ALLOY_CLASSPATH", against_alloy),
        ("data", "ALLOY_CLASSPATH", against_alloy_on_data),
        ("check", "SPIRV_TOOLS", against_spirv_val),
        ("repair", "VULKAN_CTS_AMBER", repair::damaged_modules),
        ("crosscheck", "SPIRV_TOOLS", against_the_validator_alone),
        ("trials", "SPIRV_TOOLS", programs::trials),
        ("fleshout", "FLESHOUT", programs::against_fleshout),
        ("api", "PATH", alone::rust_api),
        ("commands", "PATH", alone::commands),
    ];
    for (name, needs, run) in
        sections.into_iter().filter(|(name, ..)| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}\n");
        if std::env::var_os(needs).is_some() { run() } else { println!("Skipped: set {needs}.") }
    }
}
