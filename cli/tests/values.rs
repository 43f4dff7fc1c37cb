//! The rules on the instructions within blocks.
#![cfg(unix)]

mod common;

use std::path::Path;

use common::{Folder, PROGRAM};
use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_harness::{Validator, assemble};
use spirv_bmc_model::{Cfg, Judge, Mode, Setting};
use spirv_bmc_modules::{Overrides, Piece};

const KERNEL: &str = "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main \"main\"\n%void = OpTypeVoid\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0
%one = OpConstant %uint 1\n%c = OpUndef %bool\n%fn = OpTypeFunction %void\n%main = OpFunction %void None %fn\n";

/// A kernel in which each block defines a value. Most operands and parents are right, and some are any at all.
fn with_random_values(cfg: &Cfg, random: &mut Rng) -> String {
    let any_block = |random: &mut Rng| random.usize(..cfg.block_count());
    let value = |random: &mut Rng| if random.u8(..4) == 0 { format!("%v{}", any_block(random)) } else { "%one".into() };
    let mut text = KERNEL.to_string();
    for (id, block) in cfg.iter() {
        let mut parents =
            cfg.iter().filter(|(_, own)| own.labels().contains(&id)).map(|(own, _)| own.index()).collect_vec();
        match random.u8(..30) {
            0 => parents.push(any_block(random)),
            1 => _ = parents.pop(),
            _ => {}
        }
        let pairs = parents.iter().map(|parent| format!("{} %b{parent}", value(random))).join(" ");
        let phi = if pairs.is_empty() { String::new() } else { format!("%p{id} = OpPhi %uint {pairs}\n") };
        let sum = format!("%v{id} = OpIAdd %uint %one {}\n", value(random));
        let inside = if random.u8(..30) == 0 { sum + &phi } else { phi + &sum };
        let end = match block.labels() {
            [] => "OpReturn".into(),
            [target] => format!("OpBranch %b{target}"),
            labels => format!("OpBranchConditional %c %b{} %b{}", labels[0], labels[1]),
        };
        text += &format!("%b{id} = OpLabel\n{inside}{end}\n");
    }
    text + "OpFunctionEnd\n"
}

#[test]
fn the_validator_gives_the_same_verdicts() {
    let generate =
        "spirv-bmc generate --irreducible --blocks 2..6 --unreachable 2 --where 'no EndsInSwitch' --sample 300";
    let setting = Setting { target: "spv1.6".parse().unwrap(), mode: Mode::Kernel };
    let validator = Validator::open(None, Path::new(PROGRAM), setting, Validator::AMPLE_TIME).unwrap();
    let mut session = validator.session();
    let judge = Judge::with_readings();
    let random = &mut Rng::with_seed(0);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let mut verdicts = Vec::new();
    for cfg in Folder::new().run(generate).exits(0).out.lines().cycle().take(rounds) {
        let text = with_random_values(&cfg.parse().unwrap(), random);
        let piece = Piece::split("a.spvasm", text.clone().into()).remove(0);
        let subject = piece.read(Overrides::default(), &|_| unreachable!()).subjects.remove(0).unwrap();
        let words = assemble(subject.module.as_ref().unwrap(), subject.env, Path::new(PROGRAM)).unwrap();
        let response = session.judge_module(&words).unwrap();
        let broken =
            subject.verdict(&judge).violations.iter().map(|violation| violation.rule.to_string()).collect_vec();
        assert!(response.agrees(broken.is_empty()), "{broken:?}, but {response:?}\n{text}");
        verdicts.extend(broken.into_iter().at_most_one());
    }
    // Some are valid, and each of the four rules is broken alone.
    assert_eq!(verdicts.iter().unique().count(), 5);
}

#[test]
fn an_exit_must_suit_each_stage_that_reaches_it() {
    let folder = Folder::new();
    let module = |stage: &str| {
        format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint {stage} %main \"main\"
            %void = OpTypeVoid\n%fn = OpTypeFunction %void
            %main = OpFunction %void None %fn\n%a = OpLabel\n%r = OpFunctionCall %void %drop\nOpReturn\nOpFunctionEnd
            %drop = OpFunction %void None %fn\n%b = OpLabel\nOpKill\nOpFunctionEnd"
        )
    };
    folder.write("fragment.spvasm", module("Fragment"));
    folder.write("vertex.spvasm", module("Vertex"));
    folder.write("recursive.spvasm", module("Fragment").replace("OpKill", "%s = OpFunctionCall %void %drop\nOpKill"));
    folder.run("spirv-bmc check fragment.spvasm recursive.spvasm").exits(0);
    folder.run("spirv-bmc check vertex.spvasm").prints(1, "%drop: invalid, breaks exit_suits_stage");
    folder.run("spirv-bmc check vertex.spvasm --without exit_suits_stage").exits(0);
    folder.run("spirv-bmc repair vertex.spvasm").prints(1, "breaks exit_suits_stage, which no edit");
    folder.run("spirv-bmc check recursive.spvasm --target-env vulkan1.0").prints(1, "breaks no_recursion");
}

#[test]
fn a_phi_may_not_name_a_label_of_another_function() {
    let folder = Folder::new();
    let own = "%a = OpLabel\nOpBranch %b\n%b = OpLabel\n%p = OpPhi %uint %one %a %one %far\nOpReturn\nOpFunctionEnd\n";
    let other = "%other = OpFunction %void None %fn\n%far = OpLabel\nOpReturn\nOpFunctionEnd\n";
    folder.write("in.spvasm", [KERNEL, own, other].concat());
    folder.run("spirv-bmc check in.spvasm").prints(1, "breaks phi_parents");
}

#[test]
fn only_an_entry_point_that_reaches_a_cycle_of_calls_is_recursive() {
    let function = |name: &str, callees: &[&str]| {
        let calls =
            callees.iter().map(|callee| format!("%{name}_{callee} = OpFunctionCall %void %{callee}\n")).join("");
        format!("%{name} = OpFunction %void None %fn\n%{name}_label = OpLabel\n{calls}OpReturn\nOpFunctionEnd\n")
    };
    let entry_points =
        ["far", "own", "safe"].map(|name| format!("OpEntryPoint GLCompute %{name} \"{name}\"\n")).concat();
    let module = [
        format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\n{entry_points}%void = OpTypeVoid\n%fn = OpTypeFunction %void\n"
        ),
        function("far", &["leaf", "near"]),
        function("own", &["own"]),
        function("safe", &["leaf"]),
        function("near", &["ping"]),
        function("ping", &["pong", "leaf"]),
        function("pong", &["ping"]),
        function("leaf", &[]),
    ];
    let folder = Folder::new();
    folder.write("in.spvasm", module.concat());
    let records = folder.run("spirv-bmc check in.spvasm --target-env vulkan1.3 --format jsonl").exits(1).records();
    let invalid = records.iter().filter(|record| record["valid"] == false).map(|record| &record["function"]);
    assert_eq!(invalid.collect_vec(), ["%far", "%own"]);
}
