//! Reading and writing modules.

use itertools::Itertools;
use spirv_bmc_model::{Cfg, FormRule, Mode, Target};
use spirv_bmc_modules::{Contents, Overrides, Piece, Skeleton, Subject};

const CFG: &str = "br 1 | loop(5,4) cond 2 5 | sel(3) switch 3 3 6 | br 4 | br 1 | ret | unreachable";

const ASSEMBLY: &str = r#"; Version: 1.4
OpCapability Geometry
OpCapability SomethingNewEXT
OpMemoryModel Logical GLSL450
OpExecutionMode %main MaximallyReconvergesKHR
%file = OpString "an \" OpLabel ; in
a string"
%import = OpFunction %void None %fn
OpFunctionEnd
%main = OpFunction %void None %fn
%a = OpLabel
%r = OpFunctionCall %void %helper
OpLine %file 1 1
OpSelectionMerge %c None
OpSwitch %long %c 0x100000000 %b 4294967296 %b
%b = OpLabel
OpIgnoreIntersectionKHR
%c = OpLabel
OpEmitMeshTasksEXT %x %y %z
OpFunctionEnd
%helper = OpFunction %void None %fn
%d = OpLabel OpTerminateRayKHR
OpFunctionEnd
%unused = OpFunction %void None %fn
%e = OpLabel OpReturnValue %x
OpFunctionEnd
"#;

fn no_file(_: &std::path::Path) -> std::io::Result<Vec<u8>> {
    Err(std::io::ErrorKind::NotFound.into())
}

fn read(file: &str, bytes: &[u8]) -> Contents {
    Piece::split(file, bytes.into()).into_iter().exactly_one().ok().unwrap().read(Overrides::default(), &no_file)
}

fn subjects(file: &str, bytes: &[u8]) -> Vec<Subject> {
    read(file, bytes).subjects.into_iter().try_collect().unwrap()
}

fn error(file: &str, bytes: &[u8]) -> String {
    read(file, bytes).subjects.into_iter().find_map(Result::err).unwrap().to_string()
}

fn skeleton() -> Skeleton {
    Skeleton::new(&CFG.parse().unwrap(), Target::default(), Mode::Shader).unwrap()
}

fn binary(instructions: &[(u32, &[u32])]) -> Vec<u8> {
    let body = instructions.iter().flat_map(|&(opcode, operands)| {
        [(operands.len() as u32 + 1) << 16 | opcode].into_iter().chain(operands.iter().copied())
    });
    [0x0723_0203, 0x0001_0500, 0, 99, 0].into_iter().chain(body).flat_map(u32::to_le_bytes).collect()
}

#[test]
fn what_is_written_reads_back() {
    let cfg: Cfg = CFG.parse().unwrap();
    for (target, mode) in Target::all().cartesian_product(Mode::ALL).filter(|&(target, mode)| target.supports(mode)) {
        let module = Skeleton::new(&cfg, target, mode).unwrap();
        let big_endian = module.words().into_iter().flat_map(u32::to_be_bytes).collect();
        for bytes in
            [module.bytes(), big_endian, module.assembly().into(), module.assembly().replace('\n', "\r\n").into()]
        {
            let read = subjects("-", &bytes).remove(0);
            assert_eq!((&read.cfg, read.env.version, read.env.mode), (&cfg, target.version(), mode));
        }
    }
}

#[test]
fn a_module_declares_only_what_it_needs() {
    let declared = |cfg: &str, target: &str| {
        let target: Target = target.parse().unwrap();
        let text = Skeleton::new(&cfg.parse().unwrap(), target, target.default_mode())?.assembly();
        Ok::<_, spirv_bmc_modules::EmitError>(
            text.lines().filter(|line| line.starts_with("OpCap") || line.starts_with("OpExt")).join("; "),
        )
    };
    assert_eq!(declared("terminate", "spv1.6").unwrap(), "OpCapability Shader");
    assert_eq!(
        declared("terminate", "spv1.5").unwrap(),
        "OpCapability Shader; OpExtension \"SPV_KHR_terminate_invocation\""
    );
    assert_eq!(declared("ret", "opencl2.2").unwrap(), "OpCapability Kernel; OpCapability Addresses");
    assert!(declared("kill", "opencl2.2").is_err());
}

#[test]
fn assembly_may_hold_what_we_do_not_know() {
    let read = subjects("new.spvasm", ASSEMBLY.as_bytes());
    let summary = read
        .iter()
        .map(|function| format!("{} {}: {}", function.function.as_ref().unwrap(), function.env, function.cfg));
    assert_eq!(
        summary.collect_vec(),
        [
            "%main spv1.4 maximal-reconvergence: sel(2) switch 2 1 1 | terminate | terminate",
            "%helper spv1.4 maximal-reconvergence: terminate",
            "%unused spv1.4 shader: ret",
        ]
    );
    assert_eq!((read[0].line(), read[0].faults[0].rule.name()), (Some(11), "distinct_literals"));
}

#[test]
fn switch_literals_are_compared_at_the_selectors_width() {
    let repeats = |width| {
        let declarations = format!("%t = OpTypeInt {width} 1 %long = OpUndef %t %import =");
        let text =
            ASSEMBLY.replace("%import =", &declarations).replace("0x100000000 %b 4294967296", "-1 %b 0xffffffff");
        subjects("a", text.as_bytes())[0].faults.len()
    };
    assert_eq!([repeats(32), repeats(64)], [1, 0]);
}

#[test]
fn a_binary_may_hold_what_we_do_not_know() {
    let bytes = binary(&[
        (17, &[60_000]),
        (14, &[0, 1]),
        (5, &[11, u32::from_le_bytes(*b"a\"b\0")]),
        (21, &[2, 64, 0]),
        (54, &[3, 4, 0, 5]),
        (248, &[10]),
        (60_000, &[2, 6]),
        (8, &[1, 1, 1]),
        (247, &[12, 0]),
        (251, &[6, 12, 0, 1, 11, 0, 2, 12]),
        (248, &[11]),
        (5121, &[2, 6]),
        (248, &[12]),
        (4448, &[]),
        (56, &[]),
    ]);
    let read = subjects("new.spv", &bytes).remove(0);
    assert_eq!(read.cfg.notation(), "sel(2) switch 2 1 2 | terminate | terminate");
    assert_eq!((&*read.sites[1].name, read.env.to_string(), read.faults.len()), ("%a_b_11", "spv1.5 shader".into(), 0));
}

fn amber() -> String {
    let hex = skeleton().bytes().iter().map(|byte| format!("{byte:#04x}")).join(" ");
    let shaders = format!(
        "SHADER compute a SPIRV-ASM TARGET_ENV vulkan1.1\n{0}END\nSHADER compute b SPIRV-HEX\n{hex}\nEND\nVIRTUAL_FILE \"v w\"\n{0}END\n",
        skeleton().assembly()
    );
    format!(
        "#!amber\nSHADER vertex v PASSTHROUGH\nSHADER fragment f GLSL\nvoid main() {{}}\nEND\n{shaders}SHADER compute c SPIRV-ASM VIRTUAL_FILE \"v w\"\n"
    )
}

#[test]
fn scripts_yield_their_shaders_at_their_own_lines() {
    let vkscript = format!(
        "# note\n[vertex shader passthrough]\n[fragment shader]\nx\n[Compute Shader SPIRV] ; note\n{}[test]\n",
        skeleton().assembly()
    );
    for (text, versions) in [(amber(), &["spv1.3", "spv1.6", "spv1.0"][..]), (vkscript, &["spv1.0"])] {
        assert_eq!(read("a.amber", text.as_bytes()).passed_over, 1);
        let read = subjects("a.amber", text.as_bytes());
        assert!(read.iter().all(|function| function.cfg.notation() == CFG));
        assert_eq!(read.iter().map(|function| function.env.version.to_string()).collect_vec(), versions);
        assert_eq!(text.lines().nth(read[0].line().unwrap() - 1), Some("%100 = OpLabel"));
    }
}

#[test]
fn bad_input_is_named_with_its_place() {
    let (bytes, changed) = (skeleton().bytes(), |from, to| ASSEMBLY.replace(from, to).into_bytes());
    let table = [
        ("a.spv", vec![], "a.spv: the file is empty"),
        ("a.spv", b"text".into(), "a.spv: at byte 0: this does not start"),
        ("a.spv", bytes[..30].into(), "at byte 30: the module ends in the middle of a word"),
        ("a.spv", bytes[..32].into(), "at byte 28: this instruction has 3 words"),
        ("a.spv", bytes[..bytes.len() - 4].into(), "ends inside function %1"),
        (
            "a.spv",
            bytes[..bytes.windows(4).position(|word| word == [54, 0, 5, 0]).unwrap()].into(),
            "entry point or callee %1",
        ),
        ("a", changed("%c = OpLabel", "%z = OpLabel"), "a:14: %c is not the label of a block"),
        ("a", changed("OpEmitMeshTasksEXT", "OpStore"), "a:18: block %c has no terminator"),
        ("a", changed("%c = OpLabel", "%b = OpLabel"), "a:18: %b is defined twice"),
        (
            "a",
            changed("OpSelectionMerge", "OpSelectionMerg"),
            "a:14: this instruction is unknown, yet names the block %c",
        ),
        ("a", changed("OpTerminateRayKHR", "OpBrnch %d"), "a:22: this instruction is unknown"),
        ("a.amber", b"#!amber\nSHADER compute c SPIRV-ASM VIRTUAL_FILE v".into(), "a.amber:2: no VIRTUAL_FILE"),
        ("a", changed("%r = ", "%file = "), "a:12: %file is defined twice"),
        ("a", b"[link](to somewhere)\nand prose\nand more".into(), "a: this is in none of the forms"),
        ("a", changed("a string\"", "a string"), "a:6: this string never ends"),
        ("a.amber", b"#!amber\nSHADER compute c SPIRV-ASM\nOpNop".into(), "a.amber:2: no END"),
    ];
    for (file, bytes, expected) in table {
        assert!(error(file, &bytes).contains(expected), "{}", error(file, &bytes));
    }
}

#[test]
fn limits_are_reported_just_past_them() {
    let nested = |depth: usize| {
        let headers = (0..depth).map(|at| format!("sel({}) switch {} | ", 2 * depth - at, at + 1));
        headers.chain((depth..2 * depth).map(|at| format!("br {} | ", at + 1))).join("") + "ret"
    };
    let switch = |targets| format!("sel(1) switch 1{} | ret", " 1".repeat(targets));
    let breaches = [nested(1023), nested(1024), switch(16_383), switch(16_384)]
        .map(|text| subjects("a.cfg", text.as_bytes())[0].faults.first().map(|fault| fault.rule.name()));
    assert_eq!(breaches, [None, Some("nesting_depth"), None, Some("switch_pairs")]);
}

/// `FUZZ_ROUNDS` lengthens the run.
#[test]
fn garbled_input_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(2);
    for (file, clean) in [
        ("a.spv", skeleton().bytes()),
        ("a.spvasm", ASSEMBLY.into()),
        ("a.amber", amber().into()),
        ("a.cfg", CFG.into()),
    ] {
        let mut outcomes = [0; 2];
        for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap()) {
            let mut bytes = clean.clone();
            for _ in 0..random.usize(1..4) {
                let from = random.usize(..clean.len());
                let to = random.usize(..bytes.len());
                match random.u8(..8) {
                    0 => bytes.truncate(to + 1),
                    1 | 2 => bytes[to] = random.u8(..),
                    _ => bytes[to] = clean[from],
                }
            }
            for subject in
                Piece::split(file, bytes).iter().flat_map(|piece| piece.read(Overrides::default(), &no_file).subjects)
            {
                outcomes[usize::from(subject.is_ok())] += 1;
                match subject {
                    Ok(subject) => assert_eq!(subject.sites.len(), subject.cfg.block_count()),
                    Err(error) => assert!(error.to_string().starts_with(file)),
                }
            }
        }
        assert!(outcomes.iter().all(|&count| count > 50), "{file}: {outcomes:?}");
    }
}

#[test]
fn a_misplaced_merge_is_a_fault_of_its_function_alone() {
    for between in ["OpLine %file 1 1", "OpNoLine", "%x1 = OpExtInst %t %set 1", "OpNop", "OpSelectionMerge %c None"] {
        let text = ASSEMBLY.replace("OpSwitch", &format!("{between}\nOpSwitch"));
        let misplaced =
            subjects("a", text.as_bytes()).iter().map(|subject| subject.breaks(FormRule::MergePlacement)).collect_vec();
        assert_eq!(misplaced, [true, false, false], "{between}");
    }
}

#[test]
fn an_unknown_instruction_is_never_passed_over_in_silence() {
    let text = ASSEMBLY.replace("%r = ", "OpNovelEXT %x\n%r = ");
    assert!(subjects("a", text.as_bytes())[0].unknown.concat().contains("OpNovelEXT"));
    assert!(read("a", ASSEMBLY.replace("OpIgnoreIntersectionKHR", "OpNovelEXT").as_bytes()).subjects[0].is_err());
}

#[test]
fn a_script_is_read_as_amber_reads_it() {
    let code = Skeleton::new(&CFG.parse().unwrap(), "spv1.0".parse().unwrap(), Mode::Shader).unwrap().assembly();
    let table = [
        (format!("SHADER compute a SPIRV-ASM\n{} END\n", code.trim_end()), "spv1.0"),
        (format!("SHADER compute a SPIRV-ASM TARGET_ENV \"spv1.4\"\n{code}END\n"), "spv1.4"),
        (format!("SHADER compute a \\\n SPIRV-ASM TARGET_ENV spv1.3\n{code}END\n"), "spv1.3"),
        (format!("VIRTUAL_FILE \"./d/v\"\n{code}END\nSHADER compute a SPIRV-ASM VIRTUAL_FILE d/v\n"), "spv1.0"),
        (format!("SHADER ray_generation a SPIRV-ASM\n{code}END\n"), "spv1.4"),
    ];
    for (script, version) in table {
        let read = subjects("a.amber", format!("#!amber\n{script}").as_bytes());
        assert_eq!(
            (read.len(), read[0].cfg.notation(), read[0].env.version.to_string()),
            (1, CFG.into(), version.into()),
            "{script}"
        );
    }
    assert!(error("a.amber", b"#!amber\nSHADER compute a SPIRV-ASM FILE a.spvasm\n").contains("cannot read a.spvasm"));
    assert!(
        error("a.amber", b"#!amber\nSHADER compute a SPIRV-ASM FILE ../a.spvasm\n")
            .contains("below the script's folder")
    );
}
