//! Programs as Amber scripts.

use itertools::Itertools;
use spirv_bmc_model::Target;

use crate::{Dispatch, INPUT_BINDING, OUTPUT_BINDING, Program};

impl Program {
    /// A script that runs the program and checks its output; or, if it cannot end, one that runs nothing.
    pub fn amber(&self, target: Target, notes: &str) -> String {
        let notes = notes.lines().map(|line| format!("# {line}\n")).join("");
        let cfg = &self.cfg;
        let assembly = self.assembly();
        let shader = format!(
            "#!amber\n{notes}# {cfg}\n\nSHADER compute shader SPIRV-ASM TARGET_ENV {}\n{assembly}END\n\n",
            target.version()
        );
        let unused = Dispatch { workgroups: 0, stride: 1, input: vec![0], expected: Vec::new() };
        let Dispatch { workgroups, stride, input, expected } = self.dispatch.as_ref().unwrap_or(&unused);
        let rows = input.chunks(*stride).map(|row| row.iter().join(" ")).join("\n");
        let pipeline = format!(
            "BUFFER directions DATA_TYPE uint32 STD430 DATA\n{rows}\nEND\n\
             BUFFER visited DATA_TYPE uint32 STD430 SIZE {} FILL 0\n\n\
             PIPELINE compute pipeline\n  ATTACH shader\n  \
             BIND BUFFER directions AS storage DESCRIPTOR_SET 0 BINDING {INPUT_BINDING}\n  \
             BIND BUFFER visited AS storage DESCRIPTOR_SET 0 BINDING {OUTPUT_BINDING}\nEND\n\n",
            input.len()
        );
        // Amber's index counts bytes.
        let expectation = |(row, marks): (usize, &[u32])| {
            format!("EXPECT visited IDX {} EQ {}\n", 4 * row * stride, marks.iter().join(" "))
        };
        let run = match self.dispatch {
            Some(_) => format!(
                "RUN pipeline {workgroups} 1 1\n{}",
                expected.chunks(*stride).enumerate().map(expectation).join("")
            ),
            None => "# No path gets to a return, so this shader must never run.\n".into(),
        };
        shader + &pipeline + &run
    }
}
