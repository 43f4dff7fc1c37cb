//! Each interface on a small and a large input, where there is no peer.

use std::hint::black_box;
use std::time::Instant;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Env, Evaluator, Merge, Rulebook, Target};
use spirv_bmc_modules::{Recipe, Skeleton, Variant};
use spirv_bmc_search::{Effort, Mender, Scope, Search};

use crate::common::Folder;

pub fn rust_api() {
    println!("| Rust API, for each valid CFG | 4 blocks | 6 blocks |\n|---|---|---|");
    let variants = Variant::assortment(spirv_bmc_model::Mode::Shader, 0).take(100).collect_vec();
    let mut book = Rulebook::default();
    let env = Env::default();
    let spirv = book.spirv();
    let flesh = |cfg: Cfg| {
        Recipe { variant: variants[cfg.size().1 * 7 % variants.len()], cfg, seed: 0 }
            .program(Target::default(), env.mode)
    };
    let mend = |cfg: Cfg| {
        let mut blocks = cfg.blocks().to_vec();
        blocks
            .iter_mut()
            .filter(|block| block.merge != Merge::None)
            .take(1)
            .for_each(|block| block.merge = Merge::None);
        let damaged = Cfg::new(blocks).unwrap();
        Mender { effort: Effort::Glance, ..Mender::new(&damaged, env, &book.terms, &spirv.rules) }.repair().unwrap()
    };
    let jobs: [(&str, &(dyn Fn(Cfg) + Sync)); 5] = [
        ("nothing", &|cfg| drop(black_box(cfg))),
        ("`Evaluator::is_valid`", &|cfg| assert!(Evaluator::new(&book, &cfg, env).is_valid(&spirv))),
        ("`Skeleton::bytes`", &|cfg| {
            drop(black_box(Skeleton::new(&cfg, Target::default(), env.mode).unwrap().bytes()))
        }),
        ("`Mender::repair` at a glance, without its first merge instruction", &|cfg| drop(black_box(mend(cfg)))),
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
const COMMANDS: [&str; 27] = [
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
    "test --blocks 2|4 --mode maximal-reconvergence --variant plain",
    "test --unstructured --blocks 2|4 --tool 'cp {in} {out}'",
    "generate --unstructured --blocks 3|5 --switch-targets 1",
    "convert few.cfg|long.cfg --unstructured --format ll -o out",
    "generate --rules spirv-data --instructions 2|3",
    "repair bad.cfg|long-bad.cfg",
    "repair few.cfg|many.cfg",
    "compare spirv conditional-fall-through --blocks 1..4|1..7 --format html",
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

/// Inputs that are cheap to write, and would be ruinous to handle without a limit.
pub fn limits() {
    println!("| Under a cap of 4 GB | Exit status | Time |\n|---|---|---|");
    let folder = Folder::new();
    let doubling = (1..=32).map(|level| format!("pred p{level} {{ p{0} and p{0} }}\n", level - 1)).join("");
    folder.write("doubling.als", format!("pred p0 {{ no LoopHeader }}\n{doubling}pred Valid {{ p32 }}"));
    let nested = (0..2000).map(|at| format!("sel(2000) switch {} | ", at + 1)).join("");
    folder.write("2000-deep.cfg", format!("{nested}ret"));
    folder.write(
        "2000-deep-merge-first.cfg",
        format!("br 2 | ret | {}br 1", (3..2003).map(|next| format!("sel(1) switch {next} | ")).join("")),
    );
    let breaks = (3..303).map(|next| format!("cond {next} 304 | ")).join("");
    folder.write("300-breaks.cfg", format!("br 1 | loop(304,303) br 2 | {breaks}br 303 | br 1 | ret"));
    folder.write(
        "990-cases.cfg",
        format!("sel(991) switch 991 {} | {}ret", (1..=990).join(" "), "br 991 | ".repeat(990)),
    );
    let commands = [
        "generate --blocks 128 --where 'no Block'",
        "generate --rules doubling.als --blocks 1",
        "test --blocks 1 --tool 'yes {in}'",
        "test --blocks 1 --tool 'head -c 1500M /dev/zero > {out} # {in}'",
        "check 2000-deep.cfg",
        "check 2000-deep-merge-first.cfg",
        "convert 300-breaks.cfg --format svg",
        "convert 990-cases.cfg --format svg",
    ];
    for command in commands {
        let start = Instant::now();
        let status = folder.run(&format!("ulimit -v 4000000; spirv-bmc {command}")).status;
        println!("| `{command}` | {status} | {:.2} s |", start.elapsed().as_secs_f64());
    }
}
