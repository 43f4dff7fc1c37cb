//! Runs a command, and measures it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::common::PROGRAM;

#[derive(Default)]
pub struct Measured {
    pub seconds: f64,
    pub first_line: f64,
    pub cpu: f64,
    pub megabytes: u64,
    pub lines: usize,
    /// The first 100,000.
    pub text: String,
}

pub fn measure(command: &mut Command) -> Measured {
    let start = Instant::now();
    let mut measured = Measured::default();
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    let mut line = String::new();
    while output.read_line(&mut line).unwrap() > 0 {
        measured.lines += 1;
        match measured.lines {
            1 => (measured.first_line, measured.text) = (start.elapsed().as_secs_f64(), line.clone()),
            ..100_000 => measured.text += &line,
            _ => {}
        }
        line.clear();
    }
    let usage = child.wait4().unwrap().rusage;
    Measured {
        seconds: start.elapsed().as_secs_f64(),
        cpu: (usage.utime + usage.stime).as_secs_f64(),
        megabytes: usage.maxrss >> 20,
        ..measured
    }
}

pub fn generate(options: &str, more: &[&str]) -> Measured {
    measure(Command::new(PROGRAM).arg("generate").args(options.split(' ')).args(more))
}

/// Prints a row, and gives the rate.
pub fn row(name: &str, cfgs: usize, Measured { seconds, first_line, cpu, megabytes, .. }: &Measured) -> f64 {
    let rate = cfgs as f64 / seconds;
    println!("| {name} | {cfgs} | {first_line:.2} s | {seconds:.2} s | {cpu:.1} s | {megabytes} MB | {rate:.0} |");
    rate
}

pub const RATE_HEADER: &str =
    "| Query | Distinct CFGs | First | Time | CPU | Memory | A second |\n|---|---|---|---|---|---|---|";
