//! Each ingredient of programs, from the recipe to the finding.
#![cfg(unix)]

mod common;

use common::{Folder, PROGRAM};
use itertools::Itertools;
use spirv_bmc_harness::Validator;
use spirv_bmc_model::{Env, Mode, Rulebook, Setting};
use spirv_bmc_modules::{Cases, Dispatch, Ingredient, Oracle, Recipe, Variant, interpret};
use spirv_bmc_search::{Question, Sampling, Scope, Search};

/// A loop around a switch, then a selection that leads into an endless loop.
const CFG: &str = "br 1 | loop(7,6) cond 2 7 | sel(5) switch 3 4 | br 5 | br 5 | br 6 | br 1 | sel(10) cond 8 10 | loop(9,8) br 8 | ret | ret";

#[test]
fn a_wrong_tool_is_caught_for_each_ingredient_and_the_finding_has_that_alone() {
    let folder = Folder::with_wrong_compiler();
    folder.write("a.cfg", CFG);
    let faults = [
        ("calls", "result"),
        ("twin", "result"),
        ("counted", "bound"),
        ("bounded", "bound"),
        ("hints", "unroll"),
        ("carried", "phi"),
        ("distant", "null"),
        ("aggregate", "null"),
        ("private", "private"),
        ("quiet", "empty"),
        ("int8", "narrow"),
        ("int16", "narrow"),
        ("int64", "narrow"),
        ("specialized", "specialize"),
        ("endless", "fold"),
        ("lines", "line"),
        ("fragment", "transpose"),
        ("fragment-kill", "discard"),
        ("fragment-terminate", "discard"),
        ("fragment-demote", "demote"),
        ("grid", "flat"),
        ("barriers", "barrier"),
    ];
    for (variant, fault) in faults {
        let test = format!(
            "spirv-bmc test a.cfg --rounds 3 --tool './compiler {fault} {{in}} {{out}}' --format jsonl --variant"
        );
        assert!(folder.run(&format!("{test} plain")).exits(0).records().is_empty(), "{fault}");
        let records = folder.run(&format!("{test} {variant}-scattered-length20")).exits(0).records();
        assert!(
            !records.is_empty() && records.iter().all(|found| found["variant"] == variant),
            "{variant}: {records:#?}"
        );
    }
}

#[test]
fn a_tool_that_lacks_a_need_is_skipped_and_not_blamed() {
    let folder = Folder::with_wrong_compiler();
    let ran = folder
        .run("spirv-bmc test --blocks 2 --variant int64,plain --rounds 4 --tool './compiler no-int64 {in} {out}'");
    ran.says(0, "skipped, as it lacks 64-bit integers").says(0, ": passed").says(0, "0 kinds of failure");
}

#[test]
fn every_mix_of_ingredients_passes_unchanged() {
    for options in ["--blocks 1..4 --switch-targets 1", "--blocks 8..24 --sample 200"] {
        for setting in ["", "--target-env vulkan1.3", "--mode maximal-reconvergence"] {
            let ran = Folder::new().run(&format!("spirv-bmc test {options} {setting} --tool 'cp {{in}} {{out}}'"));
            let ran = ran.says(0, "0 kinds of failure").says(0, ": passed");
            assert!(!ran.err.contains("skipped") && !ran.err.contains("unsupported"), "{ran:#?}");
        }
    }
}

#[test]
fn the_validator_objects_to_nothing_but_control_flow() {
    let mut book = Rulebook::default();
    let spirv = book.spirv();
    let valid = Question::valid(&mut book, &spirv);
    for setting in ["vulkan1.0 shader", "vulkan1.3 shader", "vulkan1.1 maximal-reconvergence"] {
        let setting: Setting = setting.parse().unwrap();
        let validator = Validator::open(None, PROGRAM.as_ref(), setting, Validator::AMPLE_TIME).unwrap();
        let mut session = validator.session();
        let search = Search::over(Scope { blocks: 7..=20, unreachable: 1, env: setting.env(), ..Scope::default() });
        let cfgs = search.sample(&book, &valid, Sampling::of(600, 0)).unwrap().cfgs;
        let mut accepted = 0;
        for ((cfg, variant), seed) in cfgs.into_iter().zip(Variant::assortment(setting.mode, 0)).zip(0..) {
            let recipe = Recipe { cfg, variant, seed };
            let program = recipe.program(setting.target, setting.mode).unwrap();
            let skeletons = session.judge(&[recipe.callees(), vec![program.cfg]].concat()).unwrap();
            if skeletons.iter().all(|response| response.agrees(true)) {
                let response = session.judge_module(&program.words).unwrap();
                assert!(response.agrees(true), "{} {variant} {seed}: {response:?}", recipe.cfg);
                accepted += 1;
            }
        }
        assert!(accepted > 300, "{accepted}");
    }
}

#[test]
fn tools_that_move_a_ballot_are_caught() {
    let folder = Folder::with_wrong_compiler();
    let diamond = "sel(3) cond 1 2 | br 3 | br 3 | ret";
    let faults = [
        ("hoist", diamond, "must not be there"),
        ("duplicate", diamond, "and lacks"),
        ("sink", "br 1 | loop(6,5) br 2 | sel(4) cond 3 4 | br 6 | br 5 | br 1 | ret", "must not be there"),
    ];
    for (fault, cfg, words) in faults {
        let test =
            format!("echo '{cfg}' | spirv-bmc test - --variant plain --tool './compiler {fault} {{in}} {{out}}'");
        folder.run(&format!("{test} --mode maximal-reconvergence")).prints(0, words).says(0, "1 kind of failure");
        folder.run(&test).says(0, "0 kinds of failure");
    }
}

/// A recipe fails unless the interpreter's tangles pass the oracle, which finds them from the paths.
#[test]
fn the_two_formulations_of_tangles_agree_on_all_small_cfgs() {
    let mode = Mode::MaximalReconvergence;
    let search = Search::over(Scope { blocks: 1..=5, env: Env { mode, ..Env::default() }, ..Scope::default() });
    let tried = search.for_each_valid(|cfg| {
        let seed = cfg.digest().0;
        let mix = Variant::random(mode, |own| own != Ingredient::Endless, &mut fastrand::Rng::with_seed(seed));
        for variant in [Variant::only(Ingredient::Ballots), mix].into_iter().take(1 + usize::from(seed % 4 == 0)) {
            let program =
                Recipe { cfg: cfg.clone(), variant, seed }.program("vulkan1.1".parse().unwrap(), mode).unwrap();
            let Some(dispatch @ Dispatch { oracle: Oracle::Ballots(tangles), .. }) = &program.dispatch else {
                continue;
            };
            let apart = interpret(&program.words, dispatch, Cases::Apart, None).unwrap();
            assert_eq!(dispatch.first_deviation(&apart), None, "{cfg}");
            // Without helpers, the finest tangles are exactly what the oracle requires.
            if !variant.has(Ingredient::Fragment) {
                for (row, bounds) in apart.output.chunks(dispatch.stride).zip(tangles.bounds()) {
                    let ballots = row.iter().skip(1).step_by(2).take(bounds.len()).map(|&word| u64::from(word));
                    assert_eq!(ballots.collect_vec(), bounds.iter().map(|own| own.must.0).collect_vec(), "{cfg}");
                }
            }
        }
    });
    assert!(tried.unwrap() > 40_000);
}
