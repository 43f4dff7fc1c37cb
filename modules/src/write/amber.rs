//! Programs as Amber scripts.

use itertools::Itertools;
use spirv_bmc_model::Setting;

use super::needs::VulkanNeeds;
use crate::dispatch::{Dispatch, INPUT_BINDING, OUTPUT_BINDING};
use crate::flesh::Program;

impl Program {
    /// A script that runs the program and checks its output. If the program cannot end, the script runs nothing.
    pub fn amber(&self, setting: Setting, notes: &str) -> String {
        let notes = notes.lines().map(|line| format!("# {line}\n")).join("");
        let version = setting.target.version();
        let assembly = self.assembly();
        let idle = Dispatch { workgroups: 0, stride: 1, input: vec![0], expected: Vec::new() };
        let run = match &self.dispatch {
            Some(dispatch) => run(dispatch),
            None => "# No path gets to a return, so this shader must never run.\n".into(),
        };
        [
            format!("#!amber\n{notes}# {}\n\n", self.cfg),
            declarations(&VulkanNeeds::of(setting)),
            format!("SHADER compute shader SPIRV-ASM TARGET_ENV {version}\n{assembly}END\n\n"),
            pipeline(self.dispatch.as_ref().unwrap_or(&idle)),
            run,
        ]
        .concat()
    }
}

/// AmberScript has no statement for a version of Vulkan, and no name for the feature of maximal
/// reconvergence. Those two are comments.
fn declarations(needs: &VulkanNeeds) -> String {
    let mut lines = Vec::new();
    if needs.minor > 0 {
        lines.push(format!("# Needs Vulkan 1.{0}: run it with `amber -v 1.{0}`.", needs.minor));
    }
    if needs.maximal_reconvergence {
        lines.push("# Needs the feature shaderMaximalReconvergence.".into());
    }
    lines.extend(needs.extensions.iter().map(|extension| format!("DEVICE_EXTENSION {extension}")));
    if lines.is_empty() { String::new() } else { lines.join("\n") + "\n\n" }
}

fn pipeline(Dispatch { stride, input, .. }: &Dispatch) -> String {
    let rows = input.chunks(*stride).map(|row| row.iter().join(" ")).join("\n");
    let size = input.len();
    format!(
        "BUFFER directions DATA_TYPE uint32 STD430 DATA\n{rows}\nEND\n\
         BUFFER visited DATA_TYPE uint32 STD430 SIZE {size} FILL 0\n\n\
         PIPELINE compute pipeline\n  ATTACH shader\n  \
         BIND BUFFER directions AS storage DESCRIPTOR_SET 0 BINDING {INPUT_BINDING}\n  \
         BIND BUFFER visited AS storage DESCRIPTOR_SET 0 BINDING {OUTPUT_BINDING}\nEND\n\n"
    )
}

fn run(Dispatch { workgroups, stride, expected, .. }: &Dispatch) -> String {
    let expectation = |(invocation, marks): (usize, &[u32])| {
        let byte_offset = 4 * invocation * stride;
        format!("EXPECT visited IDX {byte_offset} EQ {}\n", marks.iter().join(" "))
    };
    format!("RUN pipeline {workgroups} 1 1\n{}", expected.chunks(*stride).enumerate().map(expectation).join(""))
}
