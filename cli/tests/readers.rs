//! Text gets the verdict of the binary that it assembles to.
#![cfg(unix)]

mod common;

use common::{Folder, from_env, repository};
use fastrand::Rng;
use itertools::Itertools;

#[test]
fn awkward_inputs_get_their_exit_status() {
    let folder = Folder::new();
    for row in include_str!("inputs/expected.tsv").lines().skip(1) {
        let (file, statuses, why) = row.split('\t').collect_tuple().unwrap();
        let ran =
            folder.run(&format!("spirv-bmc check '{}'", repository().join("cli/tests/inputs").join(file).display()));
        assert!(statuses.split(' ').contains(&&*ran.status.to_string()), "{file}: {why}: {ran:#?}");
    }
}

/// Lines to put anywhere. `N` stands for a fresh id, and `L` for a label.
const STRAY_LINES: [&str; 14] = [
    "OpNop",
    "OpNoLine",
    "OpLine %file 1 1",
    "N = OpExtInst %float %glsl Sqrt %one",
    "OpSelectionMerge L None",
    "OpDemoteToHelperInvocationEXT",
    "OpTerminateRayNV",
    "OpReturn",
    "OpBranch L",
    "N = OpLabel",
    "!0x00010000",
    "!0x000200F9 L",
    "OpUnknown(247, 3) L 0",
    "OpUnknown(60000, 2) 1",
];

/// Other spellings of the same instruction, and a few changes of meaning.
const RESPELLINGS: [(&str, &str); 9] = [
    ("OpSelectionMerge", "!0x000300F7"),
    (" None", " !0"),
    ("OpBranch ", "OpUnknown(249, 2) "),
    ("OpReturn", "!0x000100FD"),
    (" 1 %", " +0x1 %"),
    (" 1 %", " 0 %"),
    (" 0 %", " !7 %"),
    ("OpReturn", "OpKill ; \"OpLabel"),
    ("OpCapability Shader", "OpCapability !6"),
];

fn garbled(assembly: &str, random: &mut Rng) -> String {
    let declarations = "%glsl = OpExtInstImport \"GLSL.std.450\"\n%file = OpString \"a\"\n%float = OpTypeFloat 32\n%one = OpConstant %float 1";
    let assembly = assembly.replace("OpMemoryModel", &format!("{declarations}\nOpMemoryModel"));
    let mut lines = assembly.lines().map(String::from).collect_vec();
    let body = lines.iter().position(|line| line.contains("OpLabel")).unwrap() + 1;
    for fresh in 0..random.usize(1..=3) {
        let at = random.usize(body..lines.len());
        match random.u8(..8) {
            0 => _ = lines.remove(at),
            1..=3 => {
                let word = |word| match word {
                    "N" => format!("%fresh{fresh}"),
                    "L" => format!("%{}", random.usize(101..104)),
                    word => word.to_string(),
                };
                let line = STRAY_LINES[at * (fresh + 7) % STRAY_LINES.len()].split(' ').map(word).join(" ");
                lines.insert(at, line);
            }
            _ => {
                let (from, to) = random.choice(RESPELLINGS).unwrap();
                if let Some(line) = random.choice(lines.iter_mut().filter(|line| line.contains(from)).collect_vec()) {
                    *line = line.replacen(from, to, 1);
                }
            }
        }
    }
    lines.join("\n")
}

/// `FUZZ_ROUNDS` lengthens the run.
#[test]
#[ignore = "needs spirv-as: set SPIRV_TOOLS to the prefix that it is installed in"]
fn text_gets_the_verdict_of_what_the_real_assembler_makes_of_it() {
    let folder = Folder::new();
    let assembler = from_env("SPIRV_TOOLS").join("bin/spirv-as");
    let modules = folder.run("spirv-bmc generate --blocks 5 --sample 50 --format spvasm").exits(0).out;
    let modules = modules.split_inclusive("OpFunctionEnd\n").collect_vec();
    let random = &mut Rng::with_seed(6);
    let mut statuses = [0; 3];
    for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap()) {
        let text = garbled(random.choice(&modules).unwrap(), random);
        folder.write("a.spvasm", &text);
        if folder.run(&format!("'{}' --target-env spv1.6 a.spvasm -o a.spv", assembler.display())).status != 0 {
            continue;
        }
        let [of_text, of_binary] = ["a.spvasm", "a.spv"].map(|file| {
            let ran = folder.run(&format!("spirv-bmc check {file} --format jsonl"));
            let essence = |record: &serde_json::Value| {
                let rules =
                    record["violations"].as_array().unwrap().iter().map(|violation| &violation["rule"]).join(",");
                format!("{} {} {rules} {}", record["cfg"], record["env"], record["assumed"].as_array().unwrap().len())
            };
            (ran.status, ran.records().iter().map(essence).collect_vec())
        });
        assert_eq!(of_text, of_binary, "{text}");
        statuses[of_text.0 as usize] += 1;
    }
    assert!(statuses.iter().all(|&count| count > 20), "{statuses:?}");
}
