//! The command line: arguments in, one call, output out.

mod commands;
mod findings;
mod format;
mod inputs;
mod mended_file;
mod options;
mod output;
mod signals;
mod status;
mod suites;
mod terminal;
mod writer;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{audit, check, compare, convert, crosscheck, generate, merge, reduce, repair, rules, run, suite, test};
use status::Status;

/// A bounded model checker for SPIR-V structured control flow.
#[derive(Parser)]
#[command(name = "spirv-bmc", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge the control flow of modules, scripts and CFGs
    #[command(after_help = "Example: spirv-bmc check shader.spv tests/")]
    Check(check::CheckArguments),
    /// Find the fewest edits that make each function valid, and write the mended file
    #[command(after_help = "Example: spirv-bmc repair shader.spv -o mended.spv")]
    Repair(repair::RepairArguments),
    /// Enumerate or sample CFGs
    #[command(after_help = "Example: spirv-bmc generate --blocks 5 --violate structured_exit --limit 10")]
    Generate(generate::GenerateArguments),
    /// Put valid and invalid modules to validators, and group the disagreements
    #[command(after_help = "Example: spirv-bmc crosscheck --blocks 1..4 --validator /usr/bin/spirv-val")]
    Crosscheck(crosscheck::CrosscheckArguments),
    /// Find the smallest CFGs on which two rule sets differ
    #[command(after_help = "Example: spirv-bmc compare spirv order-some")]
    Compare(compare::CompareArguments),
    /// Execute the `run` and `check` commands of an Alloy file
    #[command(after_help = "Example: spirv-bmc run examples/queries.als")]
    Run(run::RunArguments),
    /// Show which rules can be broken alone, and which follow from others
    #[command(after_help = "Example: spirv-bmc audit --blocks 1..7 --certify")]
    Audit(audit::AuditArguments),
    /// List rule sets and rules, or explain one
    #[command(after_help = "Example: spirv-bmc rules continue_exit")]
    Rules(rules::RulesArguments),
    /// Write conformance tests, chosen for coverage
    #[command(after_help = "Example: spirv-bmc suite -o new-tests --against vk-gl-cts/")]
    Suite(suite::SuiteArguments),
    /// Run self-checking programs through a compiler or a Vulkan driver
    #[command(after_help = "Example: spirv-bmc test --blocks 1..4 --tool optimizer --tool vulkan -o findings")]
    Test(test::TestArguments),
    /// Join the results of shards
    #[command(after_help = "Example: spirv-bmc merge part-1 part-2 part-3 -o whole")]
    Merge(merge::MergeArguments),
    /// Write the control flow of a file in another format, or draw it
    #[command(after_help = "Example: spirv-bmc convert shader.spv -o shader.svg")]
    Convert(convert::ConvertArguments),
    /// Shrink a function while it still fails in the same way
    #[command(after_help = "Example: spirv-bmc reduce shader.spv --rule structured_exit")]
    Reduce(reduce::ReduceArguments),
    /// Print a script that completes these commands in a shell
    #[command(
        after_help = "Example: spirv-bmc completions bash > ~/.local/share/bash-completion/completions/spirv-bmc"
    )]
    Completions { shell: clap_complete::Shell },
    #[command(name = spirv_bmc_harness::WORKER_ARGUMENT, hide = true)]
    Worker,
}

fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    // A reader that has seen enough is no fault, but a verdict that nobody read is no verdict.
    let on_closed_pipe = if matches!(
        command,
        Command::Generate(_) | Command::Convert(_) | Command::Rules(_) | Command::Completions { .. }
    ) {
        Status::Done
    } else {
        Status::Stopped
    };
    let result = match command {
        Command::Check(arguments) => check::run(arguments),
        Command::Repair(arguments) => repair::run(arguments),
        Command::Generate(arguments) => generate::run(arguments),
        Command::Crosscheck(arguments) => crosscheck::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Audit(arguments) => audit::run(arguments),
        Command::Rules(arguments) => rules::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Reduce(arguments) => reduce::run(arguments),
        Command::Suite(arguments) => suite::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "spirv-bmc", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
        }
        Command::Worker => spirv_bmc_harness::serve().map(|()| Status::Done).map_err(anyhow::Error::from_boxed),
    };
    let status = result.unwrap_or_else(|error| match error.downcast_ref::<std::io::Error>() {
        Some(error) if error.kind() == std::io::ErrorKind::BrokenPipe => on_closed_pipe,
        _ => {
            terminal::complain(&error);
            Status::Unusable
        }
    });
    ExitCode::from(status as u8)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// clap checks this only in a debug build, and two options of one name share their values.
    #[test]
    fn each_command_has_an_example_and_no_option_twice() {
        for command in CommandLine::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            assert!(command.get_arguments().map(clap::Arg::get_id).all_unique(), "{command}");
            assert!(
                command
                    .get_after_help()
                    .is_some_and(|help| help.to_string().contains(&format!("spirv-bmc {command} ")))
            );
        }
    }
}
