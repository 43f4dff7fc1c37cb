//! A validator's finding as a unit test for SPIRV-Tools.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Outcome, Witness};
use spirv_bmc_model::{Mode, Target};

/// How many words of a message go into the name of a test.
const NAME_WORDS: usize = 6;
const IDLE_WORDS: [&str; 7] = ["a", "an", "the", "is", "be", "id", "does"];

/// For `test/val/val_cfg_test.cpp`. It fails until the validator is changed.
/// The finding's number keeps the names of a run's tests apart.
pub fn unit_test(number: usize, finding: &Finding, assembly: &str) -> String {
    let Finding { cause, witness: Witness { broken, setting, .. }, .. } = finding;
    let kind = if setting.mode == Mode::Kernel { "Kernel" } else { "" };
    let topic = camel_case(&if broken.is_empty() { cause.detail.clone() } else { broken.join(" ") });
    let env = env_constant(setting.target);
    let validate = format!("ValidateInstructions({env})");
    let (name, check) = match (broken.is_empty(), cause.outcome) {
        (true, _) => (format!("NoFalse{topic}Good"), format!("EXPECT_EQ(SPV_SUCCESS, {validate});")),
        (false, Outcome::Accept) => (format!("{topic}Bad"), format!("EXPECT_NE(SPV_SUCCESS, {validate});")),
        // An internal error is a failure too, and must not pass for a proper rejection.
        (false, _) => (
            format!("{topic}NoInternalErrorBad"),
            format!(
                "EXPECT_THAT({validate},\n              ::testing::AnyOf(SPV_ERROR_INVALID_CFG, SPV_ERROR_INVALID_ID));"
            ),
        ),
    };
    let text = assembly.lines().filter(|line| !line.starts_with(';')).join("\n");
    format!(
        "TEST_F(ValidateCFG, {kind}{name}{number}) {{\n  const std::string text = R\"(\n{text}\n)\";\n\n  \
         CompileSuccessfully(text, {env});\n  {check}\n}}\n"
    )
}

fn camel_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    let words = words.filter(|word| !word.is_empty() && !IDLE_WORDS.contains(&&*word.to_lowercase()));
    words.take(NAME_WORDS).map(|word| word[..1].to_uppercase() + &word[1..]).join("")
}

/// The target's name in `libspirv.h`.
fn env_constant(target: Target) -> String {
    let name = match target.name() {
        "vulkan1.1spv1.4" => "vulkan1.1.spirv.1.4".into(),
        name if name.ends_with("embedded") => name.replace("embedded", "").replace("opencl", "opencl.embedded"),
        name => name.replace("spv", "universal"),
    };
    let (family, version) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    format!("SPV_ENV_{family}_{version}").replace('.', "_").to_uppercase()
}
