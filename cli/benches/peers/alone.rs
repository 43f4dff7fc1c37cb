//! Each interface on a small and a large input, where there is no peer.

use std::hint::black_box;
use std::time::Instant;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Env, Evaluator, Rulebook, Target};
use spirv_bmc_modules::{Recipe, Skeleton, Variant};
use spirv_bmc_search::{Scope, Search};

use crate::common::Folder;

pub fn rust_api() {
    println!("| Rust API, for each valid CFG | 4 blocks | 6 blocks |\n|---|---|---|");
    let variants = Variant::all().collect_vec();
    let mut book = Rulebook::default();
    let env = Env::default();
    let spirv = book.spirv();
    let flesh = |cfg: Cfg| {
        Recipe { variant: variants[cfg.size().1 * 7 % variants.len()], cfg, seed: 0 }
            .program(Target::default(), env.mode)
    };
    let jobs: [(&str, &(dyn Fn(Cfg) + Sync)); 4] = [
        ("nothing", &|cfg| drop(black_box(cfg))),
        ("`Evaluator::is_valid`", &|cfg| assert!(Evaluator::new(&book, &cfg, env).is_valid(&spirv))),
        ("`Skeleton::bytes`", &|cfg| {
            drop(black_box(Skeleton::new(&cfg, Target::default(), env.mode).unwrap().bytes()))
        }),
        ("`Recipe::program`", &|cfg| drop(black_box(flesh(cfg).unwrap()))),
    ];
    for (name, job) in jobs {
        let rates = [4, 6].map(|blocks| {
            let start = Instant::now();
            let search = Search::over(Scope { blocks: blocks..=blocks, switch_targets: 2, ..Scope::default() });
            format!("{:.0} a second", search.for_each_valid(job).unwrap() as f64 / start.elapsed().as_secs_f64())
        });
        println!("| {name} | {} |", rates.join(" | "));
    }
}

/// `SMALL|LARGE` in a command stands for either.
const COMMANDS: [&str; 19] = [
    "generate --blocks 3|6 --format jsonl",
    "generate --blocks 3|6 --format spvasm",
    "generate --blocks 3|5 --format dot",
    "generate --blocks 3|5 -o out",
    "generate --blocks 3|4 --format svg -o out",
    "generate --blocks 3|5 --format amber -o out",
    "check few.cfg|many.cfg",
    "check few.cfg|many.cfg --format jsonl",
    "convert few.cfg|many.cfg --format spvasm",
    "convert few.cfg|long.cfg --format trace -o out",
    "reduce bad.cfg|long-bad.cfg",
    "compare spirv conditional-fall-through|spirv-val --blocks 1..6",
    "audit --blocks 1..4|1..7",
    "rules unique_merge|structured_exit",
    "crosscheck --blocks 1..3|1..5 -o out",
    "suite --blocks 1..5|1..12 -o out",
    "suite --against few.cfg|many.cfg",
    "test few.cfg|long.cfg --variant phi-many --tool 'cp {in} {out}'",
    "merge few.part.cfg|many.part.cfg",
];

pub fn commands() {
    println!("| Command | Small | Large |\n|---|---|---|");
    let folder = Folder::new();
    let inputs =
        "generate --blocks 3 --shard 1/1 -o few.part.cfg; spirv-bmc generate --blocks 5 --shard 1/1 -o many.part.cfg";
    folder.run(&format!("spirv-bmc {inputs}; cp few.part.cfg few.cfg; cp many.part.cfg many.cfg")).exits(0);
    let ifs = (0..600).step_by(2).map(|at| format!("sel({0}) cond {1} {0} | br {0} | ", at + 2, at + 1)).join("");
    folder.write("long.cfg", format!("{ifs}ret"));
    folder.write("long-bad.cfg", format!("{ifs}cond 601 602 | ret | ret"));
    folder.write("bad.cfg", "br 1 | cond 2 3 | ret | ret");
    for command in COMMANDS {
        let times = [0, 1].map(|size| {
            let words = command.split(' ').map(|word| word.split('|').nth(size).unwrap_or(word)).join(" ");
            folder.run("rm -rf out");
            let start = Instant::now();
            assert!(folder.run(&format!("spirv-bmc {words} > /dev/null")).status < 2, "{words}");
            format!("{:.2} s", start.elapsed().as_secs_f64())
        });
        println!("| `{}` | {} |", command.replace('|', "\\|"), times.join(" | "));
    }
}
