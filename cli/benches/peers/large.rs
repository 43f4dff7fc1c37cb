//! Large CFGs, hard questions, and runs that are divided.

use std::process::Command;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Env, Evaluator, Rulebook, Source};

use crate::common::{Folder, PROGRAM, repository};
use crate::measure::{Measured, RATE_HEADER, generate, measure, row};

/// Each is asked together with [`RICH`]. The search was not tuned on the last six.
const QUESTIONS: [&str; 14] = [
    "(some b: Block | #loops.b >= 3 and #cases.b >= 2) and some fall_throughs",
    "some b: Block | #b.around >= 8",
    "#switch_headers >= 4 and #fall_throughs >= 3 and no LoopHeader",
    "some h: LoopHeader | #(h.loops & loop_breaks.(h.merge)) >= 4",
    "some h: LoopHeader | some h.continues & SwitchBlock and some h.continues & LoopHeader - h",
    "#loop_headers = 5 and #if_headers = 4 and #switch_headers = 2 and one Block - branches.Block",
    "some a, b, c: Block | a->b + b->c in fall_throughs and some b.cases & LoopHeader and #loops.a >= 2",
    "some s: SwitchBlock | #s.heads = 4 and all t: s.heads | some t.cases & LoopHeader",
    "some b: loop_continues.Block | #cases.b >= 2 and #loops.b >= 2",
    "all h: LoopHeader | some h.loops & SwitchBlock and some loop_breaks.(h.merge) - h and #LoopHeader >= 3",
    "some h: LoopHeader | #(h.continues & forks) >= 5 and #h.around >= 3",
    "#(Block.merge & LoopHeader) >= 3 and #(Block.continue & HeaderBlock - LoopHeader) >= 2 and no Block - forks - branches.Block - Block.merge",
    "some h: LoopHeader | #(h.loops & switch_headers) >= 2 and some h.continues & fall_throughs.Block",
    "#loop_continues >= 3 and #loop_breaks >= 6 and no b: Block | #b.around > 4",
];
const RICH: &str = "Block in runnable and #forks >= 14";

/// The medians of the share of runnable blocks, and of the forks, the depth and the switches.
fn medians(lines: &str) -> String {
    let mut book = Rulebook::default();
    let theory = book
        .open(Source::new("all.als", "open measures fun forking: Block -> Block { forks <: iden }"), &|_| None)
        .unwrap();
    let [forking, around] = ["forking", "around"].map(|name| book.block_relation(&theory, name).unwrap());
    let measures = lines.lines().map(|line| {
        let cfg: Cfg = line.parse().unwrap();
        let runnable = cfg.ids().zip(cfg.runnable()).filter(|&(_, runs)| runs).map(|(id, _)| &cfg[id]).collect_vec();
        let mut evaluator = Evaluator::new(&book, &cfg, Env::default());
        let depth = evaluator.rows(around).iter().map(|(_, headers)| headers.len()).max().unwrap_or(0);
        let switches = runnable.iter().filter(|block| block.ends_in_switch()).count();
        [100 * runnable.len() / cfg.block_count(), evaluator.rows(forking).len(), depth, switches]
    });
    let measures = measures.collect_vec();
    let [runnable, forks, depth, switches] =
        [0, 1, 2, 3].map(|place| measures.iter().map(|own| own[place]).sorted().nth(measures.len() / 2).unwrap());
    format!("{runnable}% of the blocks runnable, {forks} forks, depth {depth} and {switches} switches")
}

pub fn samples() {
    println!("{RATE_HEADER}");
    let mut notes = Vec::new();
    for options in ["--blocks 16 --sample 1000", "--blocks 64 --sample 1000", "--blocks 1000 --sample 10"] {
        let measured = generate(options, &[]);
        row(&format!("`{options}`"), measured.lines, &measured);
        notes.push(format!("- `{options}` has medians of {}.", medians(&measured.text)));
    }
    for more in [
        "--violate structured_exit",
        "--violate block_order",
        "--rules spirv-val",
        "--mode kernel",
        "--mode maximal-reconvergence",
    ] {
        let options = format!("--blocks 64 --sample 100 {more}");
        let measured = generate(&options, &["--timeout", "20"]);
        row(&format!("`{options}`"), measured.lines, &measured);
    }
    println!("\n{}", notes.join("\n"));
}

pub fn features() {
    let folder = Folder::new();
    let having = |script: &str, covers: &[&str]| {
        let records = folder.run(script).exits(0).records().into_iter();
        records
            .filter(|record| covers.iter().any(|cover| record["cover"] == *cover))
            .map(|record| record["feature"].to_string())
            .collect_vec()
    };
    let in_suite = having("spirv-bmc suite -o suite --format jsonl", &["executed", "present"]);
    let sample = "spirv-bmc generate --blocks 16..64 --sample 10000 -o sample.cfg";
    let in_sample = having(&format!("{sample}; spirv-bmc suite --against sample.cfg --format jsonl"), &["in-corpus"]);
    let lacking = in_suite.iter().filter(|feature| !in_sample.contains(feature)).join(", ");
    println!(
        "The default suite has {} features, and the sample {}. Of the suite's it lacks [{lacking}].",
        in_suite.len(),
        in_sample.len()
    );
}

pub fn questions() {
    println!("| Question | 48 blocks | 128 blocks |\n|---|---|---|");
    for question in QUESTIONS {
        let times = [(48, 10), (128, 60)].map(|(blocks, seconds)| {
            let options = format!("--blocks {blocks} --limit 1 --verify --timeout {seconds}");
            let measured = generate(&options, &["--where", RICH, "--where", question]);
            if measured.lines == 1 {
                format!("{:.1} s", measured.first_line)
            } else {
                format!("none in {:.0} s", measured.seconds)
            }
        });
        println!("| `{}` | {} |", question.replace('|', "\\|"), times.join(" | "));
    }
}

pub fn shards() {
    println!("| Run | Whole | 16 shards | Ratio | Largest to mean |\n|---|---|---|---|---|");
    let runs = [
        "generate --blocks 7 --switch-targets 2 --count",
        "crosscheck --blocks 6 --switch-targets 2 --cap 0",
        "test --blocks 4 --tool true_{in}",
    ];
    for run in runs {
        let cpu = |shard: &str| {
            let words = run.split(' ').map(|word| word.replace('_', " "));
            measure(Command::new(PROGRAM).args(words).args(["--shard", shard])).cpu
        };
        let whole = cpu("1/1");
        let parts = (1..=16).map(|number| cpu(&format!("{number}/16"))).collect_vec();
        let total: f64 = parts.iter().sum();
        let largest = parts.iter().copied().fold(0.0, f64::max);
        println!(
            "| `{}` | {whole:.1} s | {total:.1} s | {:.1} | {:.2} |",
            run.replace("true_{in}", "'true {in}'"),
            total / whole,
            16.0 * largest / total
        );
    }
}

pub fn proofs() {
    println!("| Blocks | Time | CPU | Memory |\n|---|---|---|---|");
    for blocks in [10, 12] {
        let mut command = Command::new(PROGRAM);
        command.args(["compare", "spirv"]).arg(repository().join("examples/reworded.als"));
        let Measured { seconds, cpu, megabytes, .. } = measure(command.args(["--blocks", &blocks.to_string()]));
        println!("| {blocks} | {seconds:.1} s | {cpu:.1} s | {megabytes} MB |");
    }
}
