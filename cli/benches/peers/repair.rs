//! Mending real modules whose merge instructions have been damaged.

use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{BlockId, Judge, Mending, Merge};
use spirv_bmc_modules::{ModuleCode, Overrides, Piece, Subject};

use crate::common::{Folder, from_env};

const CASES: usize = 1000;

/// The module with this function changed, as a file's text.
fn written(code: &ModuleCode, subject: &Subject, mending: &Mending) -> Vec<u8> {
    let version = format!("; Version: 1.{}\n", subject.env.version.minor);
    [version.as_bytes(), code.mended(&[(subject, mending)]).unwrap().bytes()].concat()
}

/// The functions of 20 to 150 blocks, each with its module, where that is assembly which the validator accepts.
fn functions(folder: &Folder) -> Vec<(ModuleCode, Subject)> {
    let mut functions = Vec::new();
    let scripts = folder.run(&format!("find '{}' -name '*.amber' | sort", from_env("VULKAN_CTS_AMBER").display())).out;
    for piece in scripts.lines().flat_map(|file| Piece::split(file, std::fs::read(file).unwrap())) {
        let mut module = None;
        for subject in piece.read(Overrides::default(), &|path| std::fs::read(path)).subjects.into_iter().flatten() {
            module = subject.module.clone().or(module);
            let Some(code @ ModuleCode::Assembly(..)) = &module else { continue };
            if (20..=150).contains(&subject.cfg.block_count()) {
                folder.write("in.spvasm", written(code, &subject, &Mending::of(&subject.cfg)));
                let is_sound = folder.run("spirv-bmc repair in.spvasm -o out.spvasm --force").status == 0;
                functions.extend(is_sound.then(|| (code.clone(), subject)));
            }
        }
    }
    functions
}

/// With so many merge instructions dropped, or given any block as one operand.
fn damaged(subject: &Subject, count: usize, random: &mut Rng) -> Mending {
    let headers = subject.cfg.ids().filter(|&id| subject.cfg[id].merge != Merge::None);
    random.choose_multiple(headers, count).into_iter().fold(Mending::of(&subject.cfg), |mending, header| {
        let any = BlockId::from_index(random.usize(..subject.cfg.block_count()));
        let damaged = match (subject.cfg[header].merge, random.u8(..3)) {
            (_, 0) => Merge::None,
            (Merge::Loop { merge, .. }, 1) => Merge::Loop { merge, continue_target: any },
            (Merge::Loop { continue_target, .. }, _) => Merge::Loop { merge: any, continue_target },
            _ => Merge::Selection { merge: any },
        };
        mending.with_block(header, |block| block.merge = damaged)
    })
}

pub fn damaged_modules() {
    let folder = Folder::new();
    let functions = functions(&folder);
    let judge = Judge::with_readings();
    println!("The cases are drawn from {} functions.\n", functions.len());
    println!(
        "| Damaged | Cases | Mended | By no more edits | Pass spirv-val | Median | 95% | Slowest |\n|---|---|---|---|---|---|---|---|"
    );
    for count in [1, 3] {
        let random = &mut Rng::with_seed(count as u64);
        let cases = functions.iter().cycle().map(|(code, subject)| (code, subject, damaged(subject, count, random)));
        let cases = cases.filter(|(_, subject, damaged)| !judge.judge(&damaged.cfg, subject.env).is_valid());
        let [mut mended, mut as_few, mut passing] = [0; 3];
        let mut seconds = Vec::new();
        for (code, subject, damaged) in cases.take(CASES) {
            folder.write("in.spvasm", written(code, subject, &damaged));
            let start = Instant::now();
            let ran = folder.run("spirv-bmc repair in.spvasm -o out.spvasm --force --format jsonl");
            seconds.push(start.elapsed().as_secs_f64());
            let edits: usize = ran.records().iter().map(|record| record["edits"].as_array().unwrap().len()).sum();
            mended += usize::from(edits > 0);
            as_few += usize::from((1..=count).contains(&edits));
            passing += usize::from(ran.status == 0);
            if ran.status != 0 || edits > count {
                eprintln!("{edits} edits for {}\n{}", damaged.cfg, ran.err);
            }
        }
        seconds.sort_by(f64::total_cmp);
        let times = [CASES / 2, CASES * 95 / 100, CASES - 1].map(|place| format!("{:.2} s", seconds[place]));
        println!("| {count} | {CASES} | {mended} | {as_few} | {passing} | {} |", times.iter().join(" | "));
    }
}
