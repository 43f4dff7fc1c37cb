//! Assembly for a function that came as a binary: its labels, merges and terminators.

use std::fmt::Write;

use itertools::Itertools;
use spirv_bmc_model::{Exit, Merge, Source, Terminator};
use spirv_bmc_modules::{BlockSite, Subject};

pub fn listing(subject: &Subject) -> (Source, Vec<BlockSite>) {
    let name = |block| subject.block_name(block);
    let mut text = String::new();
    let mut sites = Vec::new();
    for (id, block) in subject.cfg.iter() {
        let merge = match block.merge {
            Merge::None => String::new(),
            Merge::Selection { merge } => format!("OpSelectionMerge {}\n    ", name(merge)),
            Merge::Loop { merge, continue_target } => {
                format!("OpLoopMerge {} {}\n    ", name(merge), name(continue_target))
            }
        };
        let opcode = match block.terminator {
            Terminator::Exit(Exit::Return) => "OpReturn",
            Terminator::Exit(Exit::Kill) => "OpKill",
            Terminator::Exit(Exit::Terminate) => "OpTerminateInvocation",
            Terminator::Exit(Exit::Unreachable) => "OpUnreachable",
            Terminator::Branch(_) => "OpBranch",
            Terminator::Conditional(_) => "OpBranchConditional _",
            Terminator::Switch(_) => "OpSwitch _",
        };
        let labels = block.labels().iter().map(|&label| format!(" {}", name(label))).join(if block.ends_in_switch() {
            " _"
        } else {
            ""
        });
        let mut line = |indent: &str, content: String| {
            let start = text.len() + indent.len();
            writeln!(text, "{indent}{content}").expect("writing to a string succeeds");
            start..start + content.len()
        };
        let label = line("", format!("{} = OpLabel", name(id)));
        sites.push(BlockSite { name: name(id), label, ending: line("    ", format!("{merge}{opcode}{labels}")) });
    }
    (Source::new(&subject.file, &text), sites)
}
