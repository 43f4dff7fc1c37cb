//! Programs, and the interpreter.

use std::collections::BTreeSet;

use itertools::Itertools;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::Op;
use spirv_bmc_model::{Mode, Target};
use spirv_bmc_modules::{Conditions, Fault, Program, Recipe, Variant, interpret, read_script};

/// A loop around a switch that falls through. Block 5 is an endless loop.
const CFG: &str =
    "br 1 | loop(9,8) cond 2 9 | sel(7) switch 7 3 3 4 5 | br 4 | br 7 | loop(6,5) br 5 | ret | br 8 | br 1 | ret";

fn program(cfg: &str, variant: Variant, seed: u64) -> Program {
    Recipe { cfg: cfg.parse().unwrap(), variant, seed }.program(Target::default(), Mode::Shader).unwrap()
}

#[test]
fn paths_take_every_edge_that_can_lead_to_a_return() {
    for (seed, variant) in (0..5).cartesian_product(Variant::all()) {
        let Program { cfg, dispatch, words } = program(CFG, variant, seed);
        let dispatch = dispatch.expect("constants leave a way out");
        assert_eq!(words, program(CFG, variant.to_string().parse().unwrap(), seed).words);
        for marks in dispatch.expected.chunks(dispatch.stride) {
            let last = marks.iter().rfind(|&&mark| mark != 0).unwrap();
            assert!(marks[0] == 1 && cfg.blocks()[*last as usize - 1].labels().is_empty());
        }
        if variant.conditions == Conditions::Input {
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
    for (cfg, variant) in ["br 1 | loop(2,1) br 1 | ret", "unreachable"].into_iter().cartesian_product(Variant::all()) {
        let program = program(cfg, variant, 0);
        let script = program.amber(Target::default(), "a note\nRUN");
        assert!(program.dispatch.is_none() && !script.contains("\nRUN"));
        assert_eq!(read_script(&script).unwrap().shaders[0].module.as_ref().unwrap().functions[0].cfg, program.cfg);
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
        interpret(&module.assemble(), &dispatch, None)
    };
    assert_eq!(changed(Op::Return, &|_| (Op::Unreachable, vec![])), Err(Fault::Unreachable));
    assert_eq!(changed(Op::IEqual, &|_| (Op::Undef, vec![])), Err(Fault::Undefined("a condition")));
    assert_eq!(changed(Op::IAdd, &|add| (Op::SDiv, add.operands.clone())), Err(Fault::Unsupported("OpSDiv".into())));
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
    assert_eq!(interpret(&spinning.assemble(), &dispatch, None), Err(Fault::StepLimit));

    let mut trace = String::new();
    assert_eq!(interpret(&words, &dispatch, Some(&mut trace)).as_ref(), Ok(&dispatch.expected));
    assert!(trace.starts_with("invocation 0\n") && trace.trim_end().ends_with("OpReturn"), "{trace}");
}
