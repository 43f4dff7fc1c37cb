//! CFGs without merge instructions, and the tools that give them structure.
#![cfg(unix)]

mod common;

use std::collections::BTreeSet;

use common::{Folder, distinct};
use itertools::Itertools;
use spirv_bmc_model::Cfg;

/// A graph is reducible if dropping self-loops, and joining a block to its only parent, leaves one block.
fn is_reducible(cfg: &Cfg) -> bool {
    let edges = cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |&label| (id, label)));
    let mut edges: BTreeSet<_> = edges.filter(|(from, to)| from != to).collect();
    while let Some(&(parent, child)) = edges.iter().find(|edge| edges.iter().filter(|own| own.1 == edge.1).count() == 1)
    {
        let joined = edges.iter().map(|&(from, to)| (if from == child { parent } else { from }, to));
        edges = joined.filter(|&(from, to)| to != child && from != to).collect();
    }
    edges.is_empty()
}

#[test]
fn the_unstructured_cfgs_are_the_reducible_ones() {
    let folder = Folder::new();
    for scope in ["--blocks 1..5 --where 'no EndsInSwitch'", "--blocks 1..4 --switch-targets 1"] {
        let [reducible, all] = ["--unstructured", "--irreducible"]
            .map(|option| distinct(&folder.run(&format!("spirv-bmc generate {option} {scope}")).exits(0).out));
        assert!(reducible.len() < all.len() && all.iter().filter(|cfg| is_reducible(cfg)).eq(&reducible));
    }
    let sample = distinct(&folder.run("spirv-bmc generate --unstructured --blocks 30 --sample 50").out);
    assert!(sample.len() == 50 && sample.iter().all(is_reducible));
    let blocks = || sample.iter().flat_map(Cfg::blocks);
    assert!((100..750).contains(&blocks().filter(|block| block.ends_in_switch()).count()));
}

#[test]
fn a_command_is_held_to_giving_structure_and_may_refuse_an_irreducible_cfg() {
    let folder = Folder::new();
    let test = "spirv-bmc test --blocks 1..3 --patience 20 --irreducible --tool";
    let mend = "spirv-bmc repair {in} -o {out} --new-blocks 2 >/dev/null 2>&1";
    let ran = folder.run(&format!("echo 'cond 1 2 | br 2 | br 1\nbr 1 | cond 1 2 | ret' | spirv-bmc test - --irreducible --variant phi --patience 20 --tool '{mend}'"));
    ran.says(0, "irreducible control flow").says(0, "0 kinds of failure");
    let ran = folder.run(&format!("{test} 'cp {{in}} {{out}}' -o found"));
    ran.prints(0, "which breaks structured_selection").prints(0, "a fault of cp");
    folder.run("spirv-bmc check found/01*/output.cfg").exits(1);
    folder.run("sh found/01*/reproduce.sh").prints(0, "writes invalid output");
    folder.run(&format!("{test} optimizer")).says(2, "--tool llc");
}

#[test]
fn llvm_ir_has_a_phi_pair_for_each_edge_and_is_refused_for_other_ingredients() {
    let convert = "echo 'sel(1) switch 1 1 1 | ret' | spirv-bmc convert - --unstructured --format ll --variant";
    let out = Folder::new().run(&format!("{convert} phi")).exits(0).out;
    assert_eq!(out.lines().find(|line| line.contains("phi")).unwrap().matches("%block0").count(), 3);
    Folder::new().run(&format!("{convert} fragment")).says(2, "LLVM IR is written only");
}

#[test]
#[ignore = "needs llc of LLVM 22"]
fn llc_is_caught_and_keeps_the_behaviour_of_each_portable_variant() {
    let folder = Folder::new();
    let ran =
        folder.run("echo 'br 1 | cond 2 3 | br 1 | ret' | spirv-bmc test - --unstructured --tool llc --patience 20");
    assert!(ran.err.lines().any(|line| line.contains("passed")) && !ran.out.contains("wrong result"), "{ran:#?}");
    let found = folder
        .run("spirv-bmc test --unstructured --blocks 1..3 --variant plain --tool llc --patience 20 -o found --format jsonl")
        .records();
    let outcomes = found.iter().map(|finding| finding["outcome"].as_str().unwrap()).collect_vec();
    assert!(outcomes.contains(&"crash") && outcomes.contains(&"invalid-output"), "{outcomes:?}");
    let first_run_line =
        "sed -n '1s/; RUN: llc/llc-22/p' test.ll | sed 's/%s/test.ll/' | LLVM_DISABLE_SYMBOLIZATION=1 sh";
    assert!(folder.run(&format!("cd found/01-crash*; {first_run_line}")).status > 128);
}
