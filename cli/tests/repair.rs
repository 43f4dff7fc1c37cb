//! `repair`, and the help that `check` gives.
#![cfg(unix)]

mod common;

use common::{Folder, repository};
use itertools::Itertools;
use spirv_bmc_model::Mode;
use spirv_bmc_modules::{Recipe, bytes_of, words_of};

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.0.path().join(name)).unwrap()
}

#[test]
fn a_mended_program_is_valid_and_behaves_as_before() {
    let folder = Folder::new();
    let mut cfgs =
        folder.run("spirv-bmc generate --unstructured --blocks 3..6 --sample 40 --where 'no EndsInSwitch'").out;
    cfgs += "br 1 | cond 2 3 | cond 1 4 | cond 1 4 | ret\nsel(4) switch 4 2 1 | br 2 | br 4 | ret | ret\n";
    let mut kinds = Vec::new();
    for (seed, cfg) in (0..).zip(cfgs.lines()) {
        let recipe = Recipe { cfg: cfg.parse().unwrap(), variant: "phi-carried-int64".parse().unwrap(), seed };
        let program = recipe.program("vulkan1.1".parse().unwrap(), Mode::Shader).unwrap();
        let swapped = program.words.iter().map(|word| word.swap_bytes()).collect_vec();
        folder.write("in.spv", bytes_of(if seed % 2 == 0 { &program.words } else { &swapped }));
        folder.write("in.spvasm", program.assembly());
        let ran = folder.run("spirv-bmc repair in.spv -o out.spv --force --format jsonl");
        let record = ran.records().remove(0);
        // The validator has its own idea of a few valid CFGs.
        if record["cfg"].is_null() || ran.err.contains("spirv-val says") && !ran.err.contains("OpPhi") {
            continue;
        }
        ran.says(0, "passes spirv-val");
        let words = words_of(&read(&folder, "out.spv")).unwrap();
        assert!(program.dispatch.iter().all(|dispatch| dispatch.deviation_of(&words) == Ok(None)), "{cfg}");
        folder.run("spirv-bmc repair in.spvasm -o out.spvasm --force").says(0, "passes spirv-val");
        let mended = folder.run("spirv-bmc convert out.spv out.spvasm").out;
        assert_eq!(mended.lines().collect_vec(), [record["laid_out"].as_str().unwrap(); 2]);
        kinds.extend(record["edits"].as_array().unwrap().iter().map(|edit| edit["kind"].to_string()));
    }
    assert!(kinds.len() > 50 && kinds.iter().unique().count() >= 3, "{kinds:?}");
}

#[test]
fn only_the_edits_change_a_text() {
    let folder = Folder::new();
    let example = std::fs::read_to_string(repository().join("examples/shared_else.spvasm")).unwrap();
    let script = format!("#!amber\nSHADER compute s SPIRV-ASM\n{example}END\n# the end\n").replace('\n', "\r\n");
    folder.write("in.amber", &script);
    folder.run("spirv-bmc repair in.amber -o out.amber").prints(0, "mended by 2 edits (the fewest with no new block)");
    let expected =
        script.replace("               OpSelectionMerge %else None\r\n", "").replace("Merge %end", "Merge %else");
    assert_eq!(String::from_utf8(read(&folder, "out.amber")).unwrap(), expected);
    folder.run("spirv-bmc repair in.amber -o out.amber").says(2, "is left as it is");
}

#[test]
fn a_file_of_cfgs_keeps_its_comments_and_is_written_only_if_all_is_mended() {
    let folder = Folder::new();
    folder.write("in.cfg", "# two\nbr 2 | ret | br 1  # late\nret\n");
    folder.run("spirv-bmc repair in.cfg -o out.cfg").prints(0, "move block");
    assert_eq!(read(&folder, "out.cfg"), b"# two\nbr 1 | br 2 | ret  # late\nret\n");
    let ran = folder.run("echo 'cond 1 2 | br 2 | br 1' | spirv-bmc repair - -o none.cfg --new-blocks 1");
    ran.prints(1, "there is no repair with up to 1 new block").says(1, "none.cfg is not written");
}

#[test]
fn a_misplaced_merge_is_put_back() {
    let inputs = repository().join("cli/tests/inputs");
    for file in ["line-between-merge-and-branch.spvasm", "two-merges-in-one-block.s"] {
        let script =
            format!("spirv-bmc repair '{}' -o out.spvasm; spirv-bmc check out.spvasm", inputs.join(file).display());
        Folder::new().run(&script).prints(0, "directly before the terminator");
    }
}

#[test]
fn the_repair_follows_the_rule_set() {
    let repair = "echo 'cond 1 2 | ret | ret' | spirv-bmc repair -";
    Folder::new().run(repair).prints(0, "add `sel(2)`").prints(0, "add `sel(1)`");
    Folder::new().run(&format!("{repair} --without structured_selection")).prints(0, "valid as it is");
}

#[test]
fn check_underlines_the_damaged_instruction_first_and_ends_with_help() {
    let folder = Folder::new();
    let cfg = "sel(5) switch 1 4 | sel(3) cond 2 3 | br 3 | br 5 | br 5 | ret";
    let damage = "sed 's/OpSelectionMerge %105/OpSelectionMerge %102/'";
    let out = folder
        .run(&format!("echo '{cfg}' | spirv-bmc convert - --format spvasm | {damage} | spirv-bmc check -"))
        .exits(1)
        .out;
    assert!(out.lines().nth(3).unwrap().contains("OpSelectionMerge %102"), "{out}");
    assert_eq!(out.lines().filter(|line| line.contains('^')).count(), 1, "{out}");
    let help = "help: in block %100, change `OpSelectionMerge %102` to `OpSelectionMerge %105`";
    assert_eq!(out.lines().last(), Some(help));
}

#[test]
fn a_line_that_is_not_edited_keeps_its_bytes_also_from_a_pipe() {
    let folder = Folder::new();
    folder.write("in.cfg", b"\xef\xbb\xbfcond 1 2 | ret | ret\r\n# caf\xe9\nret\r# \x1b[1mend");
    folder.run("spirv-bmc repair - -o out.cfg < in.cfg").exits(0);
    assert_eq!(read(&folder, "out.cfg"), b"\xef\xbb\xbfsel(2) cond 1 2 | ret | ret\r\n# caf\xe9\nret\r# \x1b[1mend");
}

#[test]
fn a_module_that_is_spelled_in_numbers_is_not_written_as_a_binary() {
    let folder = Folder::new();
    folder.run("echo 'cond 1 2 | ret | ret' | spirv-bmc convert - -o in.spv").exits(0);
    let bytes = read(&folder, "in.spv").iter().map(|byte| format!("{byte:#04x}")).collect_vec();
    let example = std::fs::read_to_string(repository().join("examples/shared_else.spvasm")).unwrap();
    let hexadecimal = format!("SHADER compute h SPIRV-HEX\n{}\nEND\n", bytes.join(" "));
    let script = format!("#!amber\nSHADER compute s SPIRV-ASM\n{example}END\n{hexadecimal}");
    for text in [script, format!("char code[] = {{{}}};", bytes.join(", "))] {
        folder.write("in.txt", text);
        folder.run("spirv-bmc repair - -o out.txt < in.txt").says(2, "make the edits by hand");
        folder.run("test -e out.txt").exits(1);
    }
}
