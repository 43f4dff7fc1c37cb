//! How a command searches, and how it says that the search has ended.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use spirv_bmc_report::words::counted;
use spirv_bmc_search::{Cnf, CnfObserver, Engine, Scope, Search, Size, Stopped};

use crate::status::Status;
use crate::{output, signals, terminal};

#[derive(Args, Clone, Copy)]
pub struct JobOptions {
    /// Threads [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub jobs: Option<usize>,
}

#[derive(Args)]
pub struct SolverOptions {
    /// cadical or varisat
    #[arg(long, default_value = Engine::default().name())]
    solver: Engine,
    #[command(flatten)]
    pub jobs: JobOptions,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn parse_time_limit(text: &str) -> Result<Duration> {
    Some(parse_seconds(text)?).filter(|limit| !limit.is_zero()).context("every tool takes some time")
}

impl SolverOptions {
    /// A search that signals stop. The timeout starts now.
    pub fn search(&self, scope: Scope) -> Search {
        let search = Search::over(scope);
        Search {
            engine: self.solver,
            jobs: self.jobs.jobs.unwrap_or(search.jobs),
            stop: signals::stop_signal(self.timeout),
            ..search
        }
    }
}

#[derive(Args)]
pub struct ProofOptions {
    /// Back each "none exists" with a proof that an independent checker accepts
    #[arg(long)]
    certify: bool,
    /// Write the CNF behind each answer into DIR
    #[arg(long, value_name = "DIR")]
    dimacs: Option<PathBuf>,
}

impl ProofOptions {
    pub fn is_given(&self) -> bool {
        self.certify || self.dimacs.is_some()
    }

    pub fn apply(&self, force: bool, search: Search) -> Search {
        let observer = self.dimacs.clone().map(|folder| {
            CnfObserver(Arc::new(move |label, size, cnf| {
                if let Err(error) = write_dimacs(folder.join(dimacs_name(label, size)), cnf, force) {
                    terminal::complain(&error);
                    std::process::exit(Status::Unusable as i32);
                }
            }))
        });
        Search { proofs: self.certify.then(Arc::default), observer, ..search }
    }
}

fn dimacs_name(label: &str, size: Size) -> String {
    let label = label.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    if size.instructions > 0 {
        return format!("{label}-{}-instructions.cnf", size.instructions);
    }
    format!("{label}-{}-blocks-{}-unreachable.cnf", size.blocks, size.unreachable)
}

fn write_dimacs(path: PathBuf, cnf: &Cnf, force: bool) -> Result<()> {
    let mut text = Vec::new();
    cnf.write_dimacs(&mut text)?;
    output::write_file(&path, &text, force)
}

/// How many proofs were checked, unless none was asked for or one was rejected.
pub fn certification(search: &Search, outcome: &Result<(), Stopped>) -> Option<String> {
    let proofs = search.proofs.as_ref().filter(|_| !matches!(outcome, Err(Stopped::ProofRejected(_))))?;
    Some(format!("certified: the checker accepted {}", counted(proofs.accepted(), "proof")))
}

/// Says how a search has ended, and how many proofs were checked.
pub fn conclude(search: &Search, outcome: Result<(), Stopped>) -> Result<Status> {
    certification(search, &outcome).into_iter().for_each(terminal::say);
    match outcome {
        Ok(()) => Ok(Status::Done),
        Err(why @ (Stopped::TooLarge { .. } | Stopped::TooManyAtoms)) => Err(why.into()),
        Err(why) => {
            terminal::say(format!("{why} ({})", search.scope));
            Ok(Status::Stopped)
        }
    }
}
