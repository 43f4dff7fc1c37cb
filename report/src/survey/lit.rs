//! A structurizer's finding as a test for LLVM's test runner, lit.

use spirv_bmc_harness::{Finding, Outcome, ToolId};
use spirv_bmc_modules::LLVM_TRIPLE;

/// For `llvm/test/CodeGen/SPIRV/structurizer`. It fails while `llc` crashes, or its output is invalid.
pub fn lit_test(Finding { cause, witness, .. }: &Finding, llvm_ir: &str) -> String {
    let words = if let ToolId::Tool { command, .. } = &cause.tool { command.as_str() } else { "" };
    let is_level = |word: &&str| ["-O0", "-O1", "-O2", "-O3"].contains(word);
    let llc = format!("llc {} -mtriple={LLVM_TRIPLE} %s", words.split_whitespace().find(is_level).unwrap_or("-O2"));
    let caveat = match cause.outcome {
        Outcome::WrongResult => {
            "; The output is valid, but behaves wrongly. Add CHECK lines for the code that is right.\n"
        }
        _ => "",
    };
    let target = witness.setting.target;
    format!(
        "; RUN: {llc} -o /dev/null\n\
         ; RUN: %if spirv-tools %{{ {llc} -o - -filetype=obj | spirv-val --target-env {target} %}}\n{caveat}\n{llvm_ir}"
    )
}
