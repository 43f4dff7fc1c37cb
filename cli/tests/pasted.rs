//! Code as people paste it, and what a diagnostic says of where it came from.
#![cfg(unix)]

mod common;

use common::{Folder, from_env, repository};
use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_modules::{Overrides, Piece};

const INVALID: &str = "sel(3) cond 1 2 | sel(2) switch 2 | br 3 | ret";
const FRAGMENT: &str = "Is this right?\n```\n...\n%head = OpLabel\nOpLoopMerge %after %next None
OpSwitch %x %body 1 %after\n%body = OpLabel\n%y = OpLoad %uint %p\n...\n```\n";
const LISTING: &str = "a.frag\n// Module Version 10300\n   Capability Shader\n 4(main):  2 Function None 3\n 5:  Label
  SelectionMerge 7 None\n  Switch 9(k) 7 \n     case 1: 6\n 6:  Label\n  Branch 7\n 7:  Label\n  Return\n  FunctionEnd\n";

fn cfgs(folder: &Folder, file: &str) -> String {
    folder.run(&format!("spirv-bmc convert {file}")).exits(0).out.trim().into()
}

#[test]
fn arrays_colours_and_fences_give_the_module_that_they_hold() {
    let folder = Folder::new();
    folder.run(&format!(
        "echo '{INVALID}' > a.cfg; spirv-bmc convert a.cfg -o a.spv; spirv-bmc convert a.cfg -o a.spvasm"
    ));
    let bytes = std::fs::read(folder.0.path().join("a.spv")).unwrap();
    let assembly = std::fs::read_to_string(folder.0.path().join("a.spvasm")).unwrap();
    let words = || spirv_bmc_modules::words_of(&bytes).unwrap().into_iter();
    for pasted in [
        format!(
            "/* 1, 2 */ const uint32_t a[90] = {{{}}};",
            words().map(|word| format!("{word:#010X}u")).join(",\r\n")
        ),
        format!("// 1115.1.0\n{}", words().join(", // next\n")),
        format!(
            "unsigned char a[] = {{\n{}\n}};\nint length = 7;",
            bytes.iter().map(|byte| format!("{byte:#04x}")).join(", ")
        ),
        assembly.replace('%', "\x1b[33m%").replace(" Op", "\x1b[0m Op"),
        format!("# Title\n```glsl\nvoid main() {{}}\n```\nIt's \"odd:\n```spirv\n{assembly}```\nThanks"),
    ] {
        folder.write("pasted", &pasted);
        assert_eq!(cfgs(&folder, "pasted"), INVALID, "{pasted}");
    }
}

#[test]
fn a_fragment_is_completed_and_says_how() {
    let folder = Folder::new();
    folder.write("a.md", FRAGMENT);
    assert_eq!(cfgs(&folder, "a.md"), "br 1 | loop(4,3) switch 2 4 | ret | br 1 | ret");
    let assumed = "that %body returns; that %next, which is not shown, branches to %head; that %after, which is not shown, returns";
    folder.run("spirv-bmc check a.md").prints(1, assumed).prints(1, "a.md:5:1");
    folder.run("spirv-bmc repair a.md -o b.md --rules irreducible").says(2, "make the edits by hand");
}

#[test]
fn a_listing_of_glslang_is_read_with_its_own_lines() {
    let folder = Folder::new();
    folder.write("a.txt", LISTING);
    assert_eq!(cfgs(&folder, "a.txt"), "sel(2) switch 2 1 | br 2 | ret");
    folder.run("grep -v Merge a.txt | spirv-bmc check -").prints(1, "Switch 9(k) 7").prints(1, "(spv1.3 shader)");
}

#[test]
fn no_damage_to_pasted_text_causes_a_panic() {
    let random = &mut Rng::with_seed(0);
    let array = "int a[] = { 0x07230203, 0x10000, 0, 9, 0, 0x3000e, 0, 1 }; /* é */";
    let judge = spirv_bmc_model::Judge::with_readings();
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(6000, |rounds| rounds.parse().unwrap());
    let mut judged = 0;
    for text in [FRAGMENT, LISTING, array].into_iter().cycle().take(rounds) {
        let mut words = text.split_inclusive([' ', '\n']).collect_vec();
        for _ in 0..random.usize(1..4) {
            let [from, to] = [(); 2].map(|()| random.usize(..words.len()));
            match random.u8(..3) {
                0 => _ = words.remove(from),
                1 => words.insert(to, words[from]),
                _ => words.swap(from, to),
            }
        }
        for piece in Piece::split("pasted", words.concat().into()) {
            for subject in piece.read(Overrides::default(), &|_| unreachable!()).subjects.into_iter().flatten() {
                let shown =
                    spirv_bmc_report::Painter { colour: false }.verdict(&subject, &subject.verdict(&judge), None);
                judged += usize::from(shown.contains("valid"));
            }
        }
    }
    assert!(judged > rounds / 20, "{judged}");
}

#[test]
fn a_binary_is_shown_by_its_own_instructions_and_offsets() {
    let folder = Folder::new();
    let out =
        folder.run(&format!("echo '{INVALID}' | spirv-bmc convert - -o a.spv; spirv-bmc check a.spv")).exits(1).out;
    let line = out.lines().find(|line| line.contains("| OpSelectionMerge %102 None ; 0x")).expect(&out);
    let offset: usize = line.split_whitespace().next().unwrap().parse().unwrap();
    let bytes = std::fs::read(folder.0.path().join("a.spv")).unwrap();
    assert_eq!(bytes[offset..offset + 8], [247, 0, 3, 0, 102, 0, 0, 0]);
    assert!(!out.contains(":::"), "{out}");
}

#[test]
fn a_diagnostic_gives_the_source_position_and_the_open_exits() {
    let folder = Folder::new();
    let cfg = "br 1 | loop(5,4) br 2 | sel(3) cond 3 6 | br 4 | cond 1 5 | br 6 | ret";
    let lines = r#"sed 's/.*OpMemoryModel.*/&\n%f = OpString "a.comp"/; s/%102 = OpLabel/&\nOpLine %f 12 3/'"#;
    let ran = folder.run(&format!("echo '{cfg}' | spirv-bmc convert - --format spvasm | {lines} | spirv-bmc check -"));
    ran.prints(1, "%102 ends at a.comp:12");
    let ran = folder.run("echo 'br 1 | loop(5,4) br 2 | sel(3) cond 3 1 | br 4 | cond 1 5 | ret' | spirv-bmc check -");
    ran.prints(1, "2 -> 1 leaves the selection or switch headed by 2").prints(1, "the exits open to 2 are 3, 4 and 5");
}

#[test]
fn a_folder_is_read_less_what_is_excluded_and_kernels_get_one_note() {
    let folder = Folder::new();
    folder.run("mkdir -p a/old; printf 'ret\\nret\\n' > a/x.cfg; echo no > a/y.cfg; echo no > a/old/z.cfg").exits(0);
    let out = folder.run("spirv-bmc check a --exclude 'y.*' --exclude old --mode kernel").says(0, "2 valid").out;
    assert_eq!(out.matches("they need the Shader capability").count(), 1);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools: set SPIRV_TOOLS to the prefix that they are installed in"]
fn what_compilers_make_is_read_in_each_form() {
    let folder = Folder::new();
    let script = format!(
        "PATH='{}/bin':$PATH; set -e; cp '{}' a.frag
        glslang -V -H a.frag -o a.spv > listing; glslang -V -x a.frag -o words; glslang -V --vn a a.frag -o header
        spirv-dis --color a.spv > coloured; glslang -V -gVS a.frag -o debug.spv",
        from_env("SPIRV_TOOLS").display(),
        repository().join("examples/collatz.frag").display()
    );
    folder.run(&script).exits(0);
    assert!(["a.spv", "listing", "words", "header", "coloured"].iter().map(|file| cfgs(&folder, file)).all_equal());
    let damaged = format!(
        "'{}/bin/spirv-dis' debug.spv | grep -v OpLoopMerge | spirv-bmc check -",
        from_env("SPIRV_TOOLS").display()
    );
    folder.run(&damaged).prints(1, "ends at a.frag");
}

#[test]
#[ignore = "needs the reference cases: set SPIRV_BMC_CASES to their folder"]
fn the_reference_cases_of_inputs_get_their_exit_status() {
    let inputs = from_env("SPIRV_BMC_CASES").join("inputs");
    for row in std::fs::read_to_string(inputs.join("expected.tsv")).unwrap().lines().skip(1) {
        let (file, statuses) = row.split('\t').next_tuple().unwrap();
        let ran = Folder::new().run(&format!("spirv-bmc check '{}'", inputs.join(file).display()));
        assert!(statuses.split(' ').contains(&&*ran.status.to_string()), "{row}: {ran:#?}");
    }
}

#[test]
fn a_fragment_whose_label_has_no_id_is_refused() {
    Folder::new().run("echo '!0x000100f8' | spirv-bmc check -").says(2, "OpLabel");
}
