//! Which CFGs a command is about.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use spirv_bmc_model::{Mode, RuleSet, Setting, Target, Vocabulary};
use spirv_bmc_modules::Overrides;
use spirv_bmc_search::{Scope, Shard};

/// Enough for a write to an image, and for a rounded store.
pub const DEFAULT_INSTRUCTIONS: usize = 4;
const DEFAULT_SWITCH_TARGETS: usize = 3;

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
        Overrides { target: self.target_env, mode: self.mode, vocabulary: Vocabulary::ControlFlow }
    }

    /// For reading what rules of this vocabulary judge.
    pub fn overrides_for(self, vocabulary: Vocabulary) -> Overrides {
        Overrides { vocabulary, ..self.overrides() }
    }

    /// That of generated CFGs.
    pub fn setting(self) -> Result<Setting> {
        Ok(self.overrides().setting(self.overrides().env())?)
    }
}

#[derive(Args)]
pub struct BoundOptions {
    /// Exactly N blocks, or A..B inclusive
    #[arg(long, value_name = "N|A..B", value_parser = parse_blocks)]
    blocks: Option<RangeInclusive<usize>>,
    /// At most K targets on a switch, besides the default [default: 3]
    #[arg(long, value_name = "K", value_parser = at_most(Scope::MAX_SWITCH_TARGETS))]
    switch_targets: Option<usize>,
    /// Up to U of the blocks may be structurally unreachable
    #[arg(long, value_name = "U", default_value_t = 0, value_parser = at_most(Scope::MAX_UNREACHABLE))]
    unreachable: usize,
}

#[derive(Args)]
pub struct ScopeOptions {
    #[command(flatten)]
    bounds: BoundOptions,
    /// For data: exactly N instructions, or A..B inclusive [default: 1..4]
    #[arg(long, value_name = "N|A..B", value_parser = parse_instructions, conflicts_with_all = ["blocks", "switch_targets", "unreachable"])]
    instructions: Option<RangeInclusive<usize>>,
    #[command(flatten)]
    pub env: EnvOptions,
}

fn at_most(limit: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(0..=limit as u64)
}

fn parse_blocks(text: &str) -> Result<RangeInclusive<usize>, String> {
    parse_range(text, Scope::MAX_BLOCKS)
}

fn parse_instructions(text: &str) -> Result<RangeInclusive<usize>, String> {
    parse_range(text, Scope::MAX_INSTRUCTIONS)
}

fn parse_range(text: &str, limit: usize) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match (least.trim().parse(), most.trim_start_matches('=').trim().parse()) {
        (Ok(least @ 1..), Ok(most)) if least <= most && most <= limit => Ok(least..=most),
        _ => Err(format!("expected N or A..B, with 1 <= A <= B <= {limit}")),
    }
}

impl BoundOptions {
    /// From 1 to `default_blocks` blocks, unless the user says otherwise.
    pub fn scope(&self, default_blocks: usize) -> Scope {
        let blocks = self.blocks.clone().unwrap_or(1..=default_blocks);
        Scope {
            blocks,
            switch_targets: self.switch_targets.unwrap_or(DEFAULT_SWITCH_TARGETS),
            unreachable: self.unreachable,
            ..Scope::default()
        }
    }
}

impl ScopeOptions {
    pub fn has_size(&self) -> bool {
        self.bounds.blocks.is_some() || self.instructions.is_some()
    }

    pub fn asks_for_switches(&self) -> bool {
        self.bounds.switch_targets.is_some()
    }

    /// In the vocabulary of these rules.
    pub fn scope(&self, rules: &RuleSet, default_blocks: usize) -> Result<Scope> {
        let env = self.env.setting()?.env();
        let vocabulary = rules.theory.vocabulary();
        if vocabulary != Vocabulary::Data {
            ensure!(
                self.instructions.is_none(),
                "--instructions needs `--rules spirv-data`; a CFG is bounded by --blocks"
            );
            return Ok(Scope { env, ..self.bounds.scope(default_blocks) });
        }
        ensure!(self.bounds.blocks.is_none(), "{} is about data, which is bounded by --instructions", rules.name);
        Ok(Scope {
            vocabulary,
            env,
            blocks: self.instructions.clone().unwrap_or(1..=DEFAULT_INSTRUCTIONS),
            ..Scope::default()
        })
    }
}

#[derive(Args)]
pub struct ShardOption {
    /// Do part K of N, counted from 1; with -o, `merge` can join the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl ShardOption {
    pub fn given(&self) -> Option<Shard> {
        self.shard
    }

    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }
}
