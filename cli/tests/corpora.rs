//! Other people's files and tools.
#![cfg(unix)]

mod common;

use common::{Folder, alloy, alloy_program, distinct, from_env, repository};
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Lineage};

#[test]
#[ignore = "needs the reference cases: set SPIRV_BMC_CASES to their folder"]
fn the_reference_cases_agree() {
    let folder = Folder::new();
    let cases = from_env("SPIRV_BMC_CASES");
    let expected = distinct(&std::fs::read_to_string(cases.join("valid-4-blocks.cfg")).unwrap());
    assert!(distinct(&folder.run("spirv-bmc generate --blocks 4 --switch-targets 2").out) == expected);
    folder.run(&format!("spirv-bmc check '{}/cts'", cases.display())).says(0, " 0 invalid");
}

#[test]
#[ignore = "needs the Vulkan CTS: set VULKAN_CTS_AMBER to its external/vulkancts/data/vulkan/amber"]
fn the_vulkan_cts_is_valid() {
    let ran = Folder::new().run(&format!("spirv-bmc check '{}'", from_env("VULKAN_CTS_AMBER").display()));
    assert!(
        ran.says(2, " 0 invalid").says(2, "could not read 1 input").says(2, "template.amber").out.lines().count()
            > 1000
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools: set SPIRV_TOOLS to the prefix that they are installed in"]
fn what_compilers_make_is_valid() {
    let folder = Folder::new();
    let tools = from_env("SPIRV_TOOLS");
    let script = format!(
        "PATH='{}/bin':$PATH; set -e
        glslang -V '{1}' -o plain.spv; glslang -V -gVS --target-env vulkan1.3 '{1}' -o debug.spv
        for made in plain debug; do spirv-opt -O $made.spv -o $made-O.spv; spirv-opt -Os $made.spv -o $made-Os.spv; done
        for binary in *.spv; do spirv-dis $binary -o ${{binary}}asm; spirv-bmc convert $binary > a; spirv-bmc convert ${{binary}}asm > b; cmp a b; done
        spirv-bmc check .",
        tools.display(),
        repository().join("examples/collatz.frag").display()
    );
    folder.run(&script).says(0, "(12 modules)");
}

#[test]
#[ignore = "needs Java and Alloy: set ALLOY_CLASSPATH and ALLOY_NATIVE"]
fn alloy_finds_the_same_cfgs_in_our_rule_files() {
    let folder = Folder::new();
    folder.run("spirv-bmc rules --export .").exits(0);
    for shipped in
        spirv_bmc_model::BUILT_IN.iter().filter(|shipped| shipped.is_rule_set() && shipped.lineage != Lineage::Data)
    {
        let module = shipped.module;
        let blocks = if shipped.name == "spirv" { 4 } else { 3 };
        folder.write(
            "all.als",
            format!("open {module}\nrun {{ {module}/Valid and Block = reachable }} for exactly {blocks} Block, 3 seq"),
        );
        let theirs = alloy(&folder.0.path().join("all.als"), 0, 600).output().unwrap();
        assert!(theirs.status.success(), "{module}: {}", String::from_utf8_lossy(&theirs.stderr));
        let ours =
            folder.run(&format!("spirv-bmc generate --blocks {blocks} --switch-targets 2 --rules {}", shipped.name));
        assert!(distinct(&String::from_utf8_lossy(&theirs.stdout)) == distinct(&ours.out), "{module}");
    }
}

/// Alloy lists the CFGs of 3 blocks, and then says for each of some larger ones whether the file allows it.
#[test]
#[ignore = "needs Java, ALLOY_CLASSPATH and ALLOY_NATIVE, and the reference cases in SPIRV_BMC_CASES"]
fn alloy_gives_the_same_answers_on_the_everyday_rule_files() {
    let folder = Folder::new();
    folder.run(&format!("spirv-bmc rules --export .; cp '{}'/rules/* .", from_env("SPIRV_BMC_CASES").display()));
    for name in ["enum", "receiver", "relaxation", "subset-by-iff", "sum", "util-relation"] {
        let text = std::fs::read_to_string(folder.0.path().join(format!("{name}.als"))).unwrap();
        let file = folder.0.path().join("asked.als");
        folder.write(
            "asked.als",
            format!("{text}\nrun {{ this/Valid and Block = reachable }} for exactly 3 Block, 3 seq"),
        );
        let theirs = String::from_utf8(alloy(&file, 0, 600).output().unwrap().stdout).unwrap();
        let ours = folder.run(&format!("spirv-bmc generate --blocks 3 --switch-targets 2 --rules {name}.als")).exits(0);
        assert!(distinct(&theirs) == distinct(&ours.out), "{name}");

        // The files differ from `spirv` only in larger CFGs, so those on which they do are among these.
        let sample = "spirv-bmc generate --blocks 6..7 --sample 6 --switch-targets 2";
        let list = format!(
            "{sample} --rules {name}.als; {sample} --where 'some s: SwitchBlock | some s.branches & (loops.s).(merge + continue)' \
             --rules relaxation.als; {sample} --where '#SwitchBlock > 1'"
        );
        let cfgs = folder.run(&list).out;
        folder.write("some.cfg", &cfgs);
        let verdicts = folder.run(&format!("spirv-bmc check some.cfg --rules {name}.als --format jsonl")).records();
        let commands: String = cfgs.lines().map(|cfg| command_for(&cfg.parse().unwrap())).collect();
        folder.write("asked.als", format!("{text}\n{commands}"));
        let mut java = alloy_program("Verdicts.java");
        let theirs =
            String::from_utf8(java.arg(&file).arg(verdicts.len().to_string()).output().unwrap().stdout).unwrap();
        let theirs = theirs.lines().map(|line| line.rsplit('\t').next().unwrap()).collect_vec();
        assert_eq!(theirs, verdicts.iter().map(|verdict| verdict["valid"].to_string()).collect_vec(), "{name}");
        assert!(theirs.contains(&"true") && (theirs.contains(&"false") || name == "relaxation"), "{name}");
    }
}

/// A command that has an instance if this CFG is valid.
fn command_for(cfg: &Cfg) -> String {
    let union = |parts: Vec<String>, empty: &str| if parts.is_empty() { empty.into() } else { parts.join(" + ") };
    let edges = |operand: fn(&Block) -> Option<BlockId>| {
        union(cfg.iter().filter_map(|(id, block)| Some(format!("b{id}->b{}", operand(block)?))).collect(), "none->none")
    };
    let labels = cfg.iter().flat_map(|(id, block)| {
        block.labels().iter().enumerate().map(move |(place, label)| format!("b{id}->{place}->b{label}"))
    });
    let switches = cfg.iter().filter(|(_, block)| block.ends_in_switch()).map(|(id, _)| format!("b{id}"));
    let order = cfg.ids().tuple_windows().map(|(earlier, later)| format!("b{earlier}->b{later}"));
    let mut facts = vec![
        format!("merge = {}", edges(Block::merge_block)),
        format!("continue = {}", edges(Block::continue_target)),
        format!("branch = {}", union(labels.collect(), "none->none->none")),
        format!("EndsInSwitch = {}", union(switches.collect(), "none")),
        format!("{} in precedes", union(order.collect(), "none->none")),
    ];
    facts.push("this/Valid".into());
    let blocks = cfg.ids().map(|id| format!("b{id}")).join(", ");
    format!(
        "run {{ some {blocks}: Block | {} }} for exactly {} Block, 3 seq, 5 Int\n",
        facts.join(" and "),
        cfg.block_count()
    )
}
