//! Programs, and the interpreter.

use std::collections::BTreeSet;

use itertools::Itertools;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::Op;
use spirv_bmc_model::{Mode, Setting, Target};
use spirv_bmc_modules::{Cases, Fault, Ingredient, Overrides, Piece, Program, Recipe, Variant, interpret};

/// A loop around a switch that falls through. Block 5 is an endless loop.
const CFG: &str =
    "br 1 | loop(9,8) cond 2 9 | sel(7) switch 7 3 3 4 5 | br 4 | br 7 | loop(6,5) br 5 | ret | br 8 | br 1 | ret";

fn program(cfg: &str, variant: Variant, seed: u64) -> Program {
    Recipe { cfg: cfg.parse().unwrap(), variant, seed }.program(Target::default(), Mode::Shader).unwrap()
}

/// Those that leave each path as it was chosen, and record all of it.
fn variants_of_paths() -> impl Iterator<Item = Variant> + Clone {
    use Ingredient::*;
    let mut random = fastrand::Rng::with_seed(1);
    let keeps_paths =
        |own| [Mixed, Constant, Specialized, Phi, Many, Scattered, Shuffled, Int8, Fragment, Grid].contains(&own);
    (0..60).map(|_| Variant::random(Mode::Shader, keeps_paths, &mut random)).collect_vec().into_iter()
}

#[test]
fn paths_take_every_edge_that_can_lead_to_a_return() {
    for (seed, variant) in (0..5).cartesian_product(variants_of_paths()) {
        let Program { cfg, dispatch, words } = program(CFG, variant, seed);
        let dispatch = dispatch.expect("constants leave a way out");
        assert_eq!(words, program(CFG, variant.to_string().parse().unwrap(), seed).words);
        for marks in dispatch.expected.chunks(dispatch.stride) {
            let last = marks.iter().rfind(|&&mark| mark != 0).unwrap();
            assert!(marks[0] == 1 && cfg.blocks()[*last as usize - 1].labels().is_empty());
        }
        if !variant.has_constants() {
            // A block and its input tell which label was taken. Of 13, one leads into the endless loop, and one is in it.
            let steps = dispatch.expected.iter().zip(&dispatch.input).filter(|&(&mark, _)| mark != 0);
            let labels: BTreeSet<_> =
                steps.filter(|&(&mark, _)| !cfg.blocks()[mark as usize - 1].labels().is_empty()).collect();
            assert_eq!(labels.len(), 11, "{variant}");
        }
    }
}

#[test]
fn what_cannot_return_is_never_run() {
    for (cfg, variant) in ["br 1 | loop(2,1) br 1 | ret", "unreachable"]
        .into_iter()
        .cartesian_product(Variant::assortment(Mode::Shader, 0).take(60).collect_vec())
    {
        let program = program(cfg, variant, 0);
        let script = program.amber(Setting::default(), "a note\nRUN");
        assert!(program.dispatch.is_none() && !script.contains("\nRUN"));
        let read = Piece::split("a.amber", script.into())[0].read(Overrides::default(), &|_| unreachable!());
        assert_eq!(read.subjects[0].as_ref().unwrap().cfg, program.cfg);
    }
}

#[test]
fn the_interpreter_tells_each_fault_from_what_it_does_not_know() {
    let Program { words, dispatch, .. } = program("br 1 | loop(3,2) cond 2 3 | br 1 | ret", Variant::default(), 0);
    let dispatch = dispatch.unwrap();
    let changed = |op: Op, change: &dyn Fn(&Instruction) -> (Op, Vec<Operand>)| {
        let mut module = dr::load_words(&words).unwrap();
        for found in module.all_inst_iter_mut().filter(|found| found.class.opcode == op) {
            let (op, operands) = change(found);
            *found = Instruction::new(op, found.result_type, found.result_id, operands);
        }
        interpret(&module.assemble(), &dispatch, Cases::default(), None)
    };
    assert_eq!(changed(Op::Return, &|_| (Op::Unreachable, vec![])), Err(Fault::Unreachable));
    assert_eq!(changed(Op::IEqual, &|_| (Op::Undef, vec![])), Err(Fault::Undefined("a condition")));
    assert_eq!(changed(Op::IAdd, &|add| (Op::FAdd, add.operands.clone())), Err(Fault::Unsupported("OpFAdd".into())));
    assert_eq!(
        changed(Op::BranchConditional, &|old| (Op::Branch, vec![old.operands[1].clone()])),
        Err(Fault::OutOfBounds)
    );
    assert_eq!(changed(Op::IMul, &|_| (Op::Undef, vec![])), Err(Fault::Undefined("an index")));

    let elsewhere = |old: &Instruction| {
        let moved = old.operands[1] == rspirv::spirv::Decoration::DescriptorSet.into();
        (Op::Decorate, if moved { [&old.operands[..2], &[3u32.into()]].concat() } else { old.operands.clone() })
    };
    assert_eq!(changed(Op::Decorate, &elsewhere), Err(Fault::Unsupported("another descriptor set".into())));

    let mut spinning = dr::load_words(&words).unwrap();
    spinning.functions[0].blocks[1].instructions =
        vec![Instruction::new(Op::Branch, None, None, vec![Operand::IdRef(101)])];
    assert_eq!(interpret(&spinning.assemble(), &dispatch, Cases::default(), None), Err(Fault::StepLimit));

    let mut trace = String::new();
    assert_eq!(interpret(&words, &dispatch, Cases::default(), Some(&mut trace)).unwrap().output, dispatch.expected);
    assert!(trace.starts_with("invocation 0\n") && trace.trim_end().ends_with("OpReturn"), "{trace}");
}

#[test]
fn a_script_declares_what_it_needs_of_a_device() {
    let script = |setting: &str| {
        let setting: Setting = setting.parse().unwrap();
        let recipe = Recipe { cfg: CFG.parse().unwrap(), variant: Variant::default(), seed: 0 };
        recipe.program(setting.target, setting.mode).unwrap().amber(setting, "")
    };
    let of_variant = |variant: &str| program(CFG, variant.parse().unwrap(), 0).amber(Setting::default(), "");
    assert!(of_variant("int64").contains("DEVICE_FEATURE shaderInt64"));
    assert!(of_variant("demote").contains("DEVICE_EXTENSION VK_EXT_shader_demote_to_helper_invocation"));
    assert!(!script("vulkan1.0 shader").contains("DEVICE_"));
    assert!(script("vulkan1.1spv1.4 shader").contains("DEVICE_EXTENSION VK_KHR_spirv_1_4"));
    assert!(script("vulkan1.1 maximal-reconvergence").contains("DEVICE_EXTENSION VK_KHR_shader_maximal_reconvergence"));
}

#[test]
fn a_seed_keeps_its_meaning() {
    let program = program(CFG, "scattered-shuffled".parse().unwrap(), 7);
    let input = spirv_bmc_model::Digest::default().and_words(program.dispatch.unwrap().input);
    assert_eq!(
        (program.cfg.digest().to_string(), input.to_string()),
        ("ed83a6ca5d55ccce".into(), "82e22a17ea63b694".into())
    );
}

#[test]
fn a_path_has_the_length_that_is_asked_for() {
    let longest = |cfg, variant: &str| program(cfg, variant.parse().unwrap(), 0).dispatch.unwrap().stride - 1;
    assert!(longest(CFG, "plain") < 30 && (500..510).contains(&longest(CFG, "length500")));
    assert_eq!(longest("br 1 | ret", "length500"), 2);
}

#[test]
fn a_counted_loop_goes_round_as_often_as_its_bound_says() {
    let rounds = |variant: &str, seed| {
        let dispatch =
            program("br 1 | loop(3,2) cond 2 3 | br 1 | ret", variant.parse().unwrap(), seed).dispatch.unwrap();
        let of_row = |row: &[u32]| row.iter().filter(|&&record| record & 0xffff == 3).count();
        dispatch.expected.chunks(dispatch.stride).map(of_row).collect::<BTreeSet<_>>()
    };
    assert!((0..20).all(|seed| rounds("counted-many", seed).len() == 1));
    assert!((0..20).flat_map(|seed| rounds("counted", seed)).sorted().dedup().eq(1..=3));
    assert!((0..20).any(|seed| rounds("bounded-many", seed).into_iter().eq(1..=3)));
}

#[test]
fn a_variant_is_read_as_it_is_written_and_a_clash_is_named() {
    for variant in Variant::assortment(Mode::MaximalReconvergence, 0).take(200) {
        assert_eq!(variant.to_string().parse(), Ok(variant));
    }
    assert_eq!(" Phi - KILL ".parse::<Variant>().unwrap().to_string(), "phi-fragment-kill");
    assert_eq!("grid-kill".parse::<Variant>(), Err("`kill` cannot go with `grid`".into()));
    for wrong in ["", "phi-", "plain-phi", "length0", "length99999", "int32"] {
        assert!(wrong.parse::<Variant>().is_err_and(|why| why.starts_with("expected")), "{wrong}");
    }
}
