//! The options that several commands share.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use itertools::Itertools;
use spirv_bmc_harness::Validator;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Env, Mode, Rule, RuleSet, Rulebook, Setting, Source, Target, Theory};
use spirv_bmc_modules::{EmitError, Overrides};
use spirv_bmc_report::text::counted;
use spirv_bmc_search::{CnfObserver, Engine, Scope, Search, Shard};

use crate::{Status, inputs, output, terminal};

#[derive(Args, Clone, Copy, Default)]
pub struct EnvOptions {
    /// As spirv-val names them [default: a module's own version, else spv1.6; for a program that runs, vulkan1.0]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<Target>,
    /// shader, kernel or maximal-reconvergence [default: a module's own, else shader]
    #[arg(long)]
    pub mode: Option<Mode>,
}

impl EnvOptions {
    pub fn overrides(self) -> Overrides {
        Overrides { target: self.target_env, mode: self.mode }
    }

    /// The environment of generated CFGs.
    pub fn env(self) -> Result<Env> {
        let target = self.target_env.unwrap_or_default();
        let env = self.overrides().env();
        if target.supports(env.mode) { Ok(env) } else { Err(EmitError::Unsupported(target, env.mode).into()) }
    }

    pub fn setting(self) -> Result<Setting> {
        Ok(Setting { target: self.target_env.unwrap_or_default(), mode: self.env()?.mode })
    }

    /// That of programs that run: unless a target is given, the oldest Vulkan that has the mode.
    pub fn program_setting(self) -> Result<Setting> {
        let mode = self.env()?.mode;
        let oldest = Target::all().find(|target| target.name().starts_with("vulkan") && target.supports(mode));
        Ok(Setting {
            target: self.target_env.or(oldest).filter(|_| mode != Mode::Kernel).ok_or(EmitError::KernelProgram)?,
            mode,
        })
    }

    /// The target to emit for: the one given, else the plain one of this version, else the newest.
    pub fn target(self, env: Env) -> Target {
        self.target_env.or(env.version.to_string().parse().ok()).unwrap_or_default()
    }
}

#[derive(Args)]
pub struct BoundOptions {
    /// Exactly N blocks, or A..B inclusive
    #[arg(long, value_name = "N|A..B", value_parser = parse_blocks)]
    blocks: Option<RangeInclusive<usize>>,
    /// At most K targets on a switch, besides the default
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = at_most(Scope::MAX_SWITCH_TARGETS))]
    switch_targets: usize,
    /// Up to U of the blocks may be structurally unreachable
    #[arg(long, value_name = "U", default_value_t = 0, value_parser = at_most(Scope::MAX_UNREACHABLE))]
    unreachable: usize,
}

#[derive(Args)]
pub struct ScopeOptions {
    #[command(flatten)]
    bounds: BoundOptions,
    #[command(flatten)]
    pub env: EnvOptions,
}

fn at_most(limit: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(0..=limit as u64)
}

fn parse_blocks(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match (least.trim().parse(), most.trim_start_matches('=').trim().parse()) {
        (Ok(least @ 1..), Ok(most @ ..=Scope::MAX_BLOCKS)) if least <= most => Ok(least..=most),
        _ => Err(format!("expected N or A..B, with 1 <= A <= B <= {}", Scope::MAX_BLOCKS)),
    }
}

impl BoundOptions {
    /// From 1 to `default_blocks` blocks, unless the user says otherwise.
    pub fn scope(&self, default_blocks: usize) -> Scope {
        let blocks = self.blocks.clone().unwrap_or(1..=default_blocks);
        Scope { blocks, switch_targets: self.switch_targets, unreachable: self.unreachable, env: Env::default() }
    }
}

impl ScopeOptions {
    pub fn scope(&self, default_blocks: usize) -> Result<Scope> {
        Ok(Scope { env: self.env.env()?, ..self.bounds.scope(default_blocks) })
    }
}

#[derive(Args)]
pub struct ShardOption {
    /// Do part K of N, counted from 1; with -o, `merge` can join the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl ShardOption {
    pub fn is_given(&self) -> bool {
        self.shard.is_some()
    }

    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }
}

#[derive(Args)]
pub struct JobOptions {
    /// Threads [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub jobs: Option<usize>,
}

#[derive(Args)]
pub struct SolverOptions {
    /// cadical or varisat
    #[arg(long, default_value = "cadical")]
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

pub fn parse_patience(text: &str) -> Result<Duration> {
    Some(parse_seconds(text)?).filter(|patience| !patience.is_zero()).context("every tool takes some time")
}

impl SolverOptions {
    /// Also makes Ctrl-C stop the search, so call it once.
    pub fn search(&self, scope: Scope) -> Result<Search> {
        let search = Search::over(scope);
        Ok(Search {
            engine: self.solver,
            jobs: self.jobs.jobs.unwrap_or(search.jobs),
            stop: terminal::stop_signal(self.timeout)?,
            ..search
        })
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
    pub fn apply(&self, force: bool, search: Search) -> Search {
        let observer = self.dimacs.clone().map(|folder| {
            CnfObserver(Arc::new(move |label, size, cnf| {
                let label = label.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
                let path = folder.join(format!("{label}-{}-blocks-{}-unreachable.cnf", size.blocks, size.unreachable));
                let mut text = Vec::new();
                if let Err(error) = cnf
                    .write_dimacs(&mut text)
                    .map_err(Into::into)
                    .and_then(|()| output::write_file(&path, &text, force))
                {
                    terminal::complain(&error);
                    std::process::exit(Status::Unusable as i32);
                }
            }))
        });
        Search { proofs: self.certify.then(Arc::default), observer, ..search }
    }
}

/// Says how a search ended, and what became of its proofs.
pub fn conclude(search: &Search, finished: bool) -> Status {
    match search.proofs.as_deref().map(|proofs| (proofs.rejected(), proofs.accepted())) {
        Some((Some(why), _)) => terminal::say(format!("the checker refused a proof: {why}")),
        Some((None, accepted)) => {
            terminal::say(format!("certified: the checker accepted {}", counted(accepted, "proof")))
        }
        None => {}
    }
    if finished {
        return Status::Done;
    }
    terminal::say(format!("stopped before the scope was covered ({})", search.scope));
    Status::Stopped
}

#[derive(Args)]
pub struct RulesOption {
    /// A shipped rule set or an Alloy file
    #[arg(long, value_name = "NAME|FILE.als", default_value = "spirv")]
    pub rules: String,
}

pub fn load_rules(book: &mut Rulebook, name: &str) -> Result<RuleSet> {
    if let Some(shipped) = book.built_in(name) {
        return Ok(shipped);
    }
    let path = Path::new(name);
    if !path.exists() && path.extension().is_none_or(|extension| extension != "als") {
        bail!("`{name}` is neither a file nor a rule set; `spirv-bmc rules` lists the rule sets");
    }
    let theory = load_theory(book, path)?;
    Ok(book.rule_set(name, &theory)?)
}

pub fn load_theory(book: &mut Rulebook, path: &Path) -> Result<Theory> {
    Ok(book.open(inputs::text(path)?, &|module| inputs::text(&path.with_file_name(format!("{module}.als"))).ok())?)
}

pub fn find_rule<'a>(rules: &'a RuleSet, name: &str) -> Result<&'a Rule> {
    let spelled = |rule: &&Rule| rule.name.eq_ignore_ascii_case(&name.trim().replace('-', "_"));
    let known = || rules.rules.iter().map(|rule| &rule.name).join(", ");
    rules
        .rule(name)
        .or_else(|| rules.rules.iter().find(spelled))
        .with_context(|| format!("{} has no rule `{name}`; it has {}", rules.name, known()))
}

/// Their proper names, each once, in the order of the rule set.
pub fn find_rules<'a>(rules: &'a RuleSet, names: &[String]) -> Result<Vec<&'a str>> {
    let named: Vec<_> = names.iter().map(|name| find_rule(rules, name).map(|rule| &*rule.name)).try_collect()?;
    Ok(rules.rules.iter().map(|rule| &*rule.name).filter(|name| named.contains(name)).collect())
}

#[derive(Args)]
pub struct WhereOption {
    /// A further constraint, in the rule language; repeatable
    #[arg(long = "where", value_name = "FORMULA")]
    formulas: Vec<String>,
}

impl WhereOption {
    pub fn resolve(&self, book: &mut Rulebook, rules: &RuleSet) -> Result<Vec<TermId>> {
        self.formulas.iter().map(|text| Ok(book.formula(rules, Source::new("--where", text))?)).collect()
    }

    /// To follow a statement of the scope.
    pub fn describe(&self) -> String {
        self.formulas.iter().map(|text| format!(", where {text}")).collect()
    }
}

#[derive(Args)]
pub struct ValidatorOptions {
    /// A spirv-val program or a SPIRV-Tools shared library; repeatable [default: the embedded one]
    #[arg(long = "validator", value_name = "PATH")]
    pub validators: Vec<PathBuf>,
}

impl ValidatorOptions {
    pub fn open_one(&self, setting: Setting) -> Result<Validator> {
        self.open(setting, Validator::PATIENCE)?
            .into_iter()
            .exactly_one()
            .ok()
            .context("this command takes one validator")
    }

    /// `None` is the embedded one.
    pub fn paths(&self) -> impl Iterator<Item = Option<&Path>> {
        self.validators.iter().unique().map(|path| Some(path.as_path())).pad_using(1, |_| None)
    }

    pub fn open(&self, setting: Setting, patience: Duration) -> Result<Vec<Validator>> {
        let host = std::env::current_exe()?;
        Ok(self.paths().map(|path| Validator::open(path, &host, setting, patience)).try_collect()?)
    }
}
