//! The semantics of maximal reconvergence on worked examples, and what the oracle lets pass.

use itertools::Itertools;
use rspirv::binary::Assemble;
use rspirv::dr;
use rspirv::spirv::Op;
use spirv_bmc_model::Mode;
use spirv_bmc_modules::{Buffers, Cases, Deviation, Dispatch, Fault, Program, Recipe, interpret};

fn program(cfg: &str, variant: &str, seed: u64) -> Program {
    let mode = if variant.contains("ballots") { Mode::MaximalReconvergence } else { Mode::Shader };
    Recipe { cfg: cfg.parse().unwrap(), variant: variant.parse().unwrap(), seed }
        .program("vulkan1.1".parse().unwrap(), mode)
        .unwrap()
}

/// The ballots that each invocation takes, each after its block, where its inputs are these. Those of a
/// conditional branch are 1 or 0, and a switch has one literal for each target, from 0.
fn ballots(cfg: &str, inputs: [&[u32]; 4], cases: Cases) -> Vec<String> {
    let Program { words, dispatch, .. } = program(cfg, "ballots-length40", 0);
    let mut dispatch = Dispatch { workgroups: 1, ..dispatch.unwrap() };
    for (row, own) in dispatch.input.chunks_mut(dispatch.stride).zip(inputs.iter().cycle()) {
        row.iter_mut().step_by(2).zip(*own).for_each(|(word, &input)| *word = input);
    }
    let output = interpret(&words, &dispatch, cases, None).unwrap().output;
    let visit = |(mark, ballot): (&u32, &u32)| {
        format!("{}:{}", mark - 1, (0..4).filter(|lane| ballot >> lane & 1 == 1).join(""))
    };
    let of_row = |row: &[u32]| row.iter().tuples().take_while(|&(&mark, _)| mark != 0).map(visit).join(" ");
    output.chunks(dispatch.stride).take(4).map(of_row).collect()
}

/// The first example of the extension's proposal: those with one material leave a loop together, one material an iteration.
#[test]
fn a_break_block_is_executed_within_its_iteration() {
    let cfg = "br 1 | loop(6,5) br 2 | sel(4) cond 3 4 | br 6 | br 5 | br 1 | ret";
    let [first, second]: [&[u32]; 2] = [&[0, 0, 1], &[0, 0, 0, 0, 0, 0, 1]];
    let found = ballots(cfg, [first, second, first, second], Cases::Together);
    assert_eq!(found[0], "0:0123 1:0123 2:0123 3:02 6:0123");
    assert_eq!(found[1], "0:0123 1:0123 2:0123 4:13 5:13 1:13 2:13 3:13 6:0123");
}

/// Its second example: one of those that need space is elected, and all of them are together again after that.
#[test]
fn a_selection_reconverges_within_divergent_control_flow() {
    let cfg = "sel(4) cond 1 4 | sel(3) cond 2 3 | br 3 | br 4 | ret";
    let found = ballots(cfg, [&[0], &[1, 1], &[1, 0], &[1, 0]], Cases::Together);
    assert_eq!(found[..3], ["0:0123 4:0123", "0:0123 1:123 2:1 3:123 4:0123", "0:0123 1:123 3:123 4:0123"]);
}

/// The Vulkan Guide's compaction under subgroup-uniform control flow. One invocation is elected under a uniform
/// condition, all are together again for the broadcast, and then those that need space part from the others.
#[test]
fn the_compaction_of_the_vulkan_guide_broadcasts_to_the_whole_subgroup() {
    let cfg = "sel(6) cond 1 6 | sel(3) cond 2 3 | br 3 | sel(5) cond 4 5 | br 5 | br 6 | ret";
    let found = ballots(cfg, [&[1, 1, 0, 0], &[1, 0, 1], &[1, 0, 0], &[1, 0, 1]], Cases::Together);
    assert_eq!(found[0], "0:0123 1:0123 2:0 3:0123 5:0123 6:0123");
    assert_eq!(found[1], "0:0123 1:0123 3:0123 4:13 5:0123 6:0123");
}

#[test]
fn a_continue_misses_the_merge_block_and_meets_the_others_at_the_continue_target() {
    let cfg = "br 1 | loop(6,5) br 2 | sel(4) cond 3 4 | br 5 | br 5 | cond 1 6 | ret";
    let found = ballots(
        cfg,
        [&[0, 0, 1, 0, 0], &[0, 0, 0, 0, 0], &[0, 0, 0, 0, 1, 0, 1, 0, 0], &[0, 0, 1, 0, 0]],
        Cases::Together,
    );
    assert_eq!(found[0], "0:0123 1:0123 2:0123 3:03 5:0123 6:0123");
    assert_eq!(found[2], "0:0123 1:0123 2:0123 4:12 5:0123 1:2 2:2 3:2 5:2 6:0123");
}

#[test]
fn a_return_escapes_the_merge_block() {
    let found = ballots("sel(2) cond 1 2 | ret | ret", [&[1], &[0], &[0], &[1]], Cases::Together);
    assert_eq!(found[..2], ["0:0123 1:03", "0:0123 2:12"]);
}

const SWITCH: &str = "sel(3) switch 3 1 2 2 | br 2 | br 3 | ret";

#[test]
fn a_switch_may_keep_its_selectors_apart_or_not() {
    let inputs: [&[u32]; 4] = [&[0], &[1], &[2], &[1]];
    assert_eq!(ballots(SWITCH, inputs, Cases::Together)[..2], ["0:0123 1:0 2:0123 3:0123", "0:0123 2:0123 3:0123"]);
    assert_eq!(
        ballots(SWITCH, inputs, Cases::Apart)[..3],
        ["0:0123 1:0 2:0 3:0123", "0:0123 2:13 3:0123", "0:0123 2:2 3:0123"]
    );
}

/// What a device with subgroups of this size would write.
fn in_subgroups(mut buffers: Buffers, stride: usize, size: usize) -> Buffers {
    for (invocation, row) in buffers.output.chunks_mut(stride).enumerate() {
        let first = invocation / size * size;
        row.iter_mut().skip(1).step_by(2).for_each(|ballot| *ballot = *ballot >> first & ((1 << size) - 1));
        row[stride - 1] = (first << 8 | (invocation - first)) as u32;
    }
    buffers
}

#[test]
fn the_oracle_takes_each_choice_at_each_subgroup_size_and_no_ballot_that_is_one_lane_off() {
    let cfg = "sel(4) switch 4 1 2 2 | br 2 | br 3 | br 4 | ret";
    let Program { words, dispatch, .. } = program(cfg, "ballots", 0);
    let dispatch = dispatch.unwrap();
    let [together, apart] =
        [Cases::Together, Cases::Apart].map(|cases| interpret(&words, &dispatch, cases, None).unwrap());
    assert_ne!(together, apart);
    for (buffers, size) in [together, apart].into_iter().cartesian_product([1, 2, 4, 8]) {
        let buffers = in_subgroups(buffers, dispatch.stride, size);
        assert_eq!(dispatch.first_deviation(&buffers), None, "{size}");
        let recorded = (0..buffers.output.len()).step_by(2).filter(|&place| buffers.output[place] != 0);
        for (place, lane) in recorded.cartesian_product(0..9) {
            let mut wrong = buffers.clone();
            wrong.output[place + 1] ^= 1 << lane;
            std::assert_matches!(dispatch.first_deviation(&wrong), Some(Deviation::Ballot(_)), "{size} {place} {lane}");
        }
    }
}

/// Each ballot is within its bounds here, but a plain branch cannot join or part tangles.
#[test]
fn the_oracle_holds_a_switch_to_its_choice() {
    let Program { words, dispatch, .. } = program("sel(4) switch 4 1 2 2 | br 2 | br 3 | br 4 | ret", "ballots", 0);
    let dispatch = dispatch.unwrap();
    let outputs = [Cases::Together, Cases::Apart].map(|cases| interpret(&words, &dispatch, cases, None).unwrap());
    for (before, after) in [(&outputs[0], &outputs[1]), (&outputs[1], &outputs[0])] {
        let mut mixed = before.clone();
        for place in (0..mixed.output.len()).step_by(2).filter(|&place| before.output[place] == 4) {
            mixed.output[place + 1] = after.output[place + 1];
        }
        std::assert_matches!(dispatch.first_deviation(&mixed), Some(Deviation::Ballot(_)));
    }
}

#[test]
fn a_barrier_follows_a_divergent_construct_and_is_refused_within_one() {
    let cfg = "sel(3) cond 1 2 | br 3 | br 3 | ret";
    let barriers = |module: &dr::Module| {
        let has_barrier =
            |block: &dr::Block| block.instructions.iter().any(|own| own.class.opcode == Op::ControlBarrier);
        module.functions[0].blocks.iter().positions(has_barrier).collect_vec()
    };
    let programs = (0..10).map(|seed| program(cfg, "barriers", seed));
    let mut modules = programs.map(|own| (dr::load_words(&own.words).unwrap(), own.dispatch.unwrap()));
    let (mut module, dispatch) = modules.find(|(module, _)| barriers(module) == [0, 3]).unwrap();
    assert_eq!(dispatch.deviation_of(&module.assemble()), Ok(None));

    let blocks = &mut module.functions[0].blocks;
    let barrier = blocks[0].instructions.iter().find(|own| own.class.opcode == Op::ControlBarrier).unwrap().clone();
    blocks[1].instructions.insert(0, barrier);
    assert_eq!(dispatch.deviation_of(&module.assemble()), Err(Fault::NotUniform("a barrier")));
}
