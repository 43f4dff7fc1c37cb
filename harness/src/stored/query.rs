//! What a run was asked. Shards fit together only if this is equal.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spirv_bmc_model::{Digest, Rulebook, Setting, Vocabulary};
use spirv_bmc_modules::Variant;
use spirv_bmc_search::Scope;

use crate::ToolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Activity {
    Generate,
    Crosscheck,
    Test,
}

/// How much was read from a user's paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputCount {
    /// Functions, and lines of `.cfg` files.
    pub subjects: usize,
    pub modules: usize,
    pub suite_tests: usize,
    /// Shaders in other languages.
    pub passed_over: usize,
    pub unreadable: usize,
    /// For data, each subject is a whole module.
    #[serde(default)]
    pub vocabulary: Vocabulary,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueryScope {
    /// The constraints are as they were typed.
    Bounds {
        #[serde(default)]
        vocabulary: Vocabulary,
        blocks: RangeInclusive<usize>,
        switch_targets: usize,
        unreachable: usize,
        constraints: Vec<String>,
    },
    Given(InputCount),
    /// Format 1 kept only this description.
    InWords(String),
}

impl QueryScope {
    pub fn vocabulary(&self) -> Vocabulary {
        match *self {
            QueryScope::Bounds { vocabulary, .. } | QueryScope::Given(InputCount { vocabulary, .. }) => vocabulary,
            QueryScope::InWords(_) => Vocabulary::ControlFlow,
        }
    }

    pub fn of(scope: &Scope, constraints: &[String]) -> QueryScope {
        let Scope { vocabulary, blocks, switch_targets, unreachable, .. } = scope.clone();
        QueryScope::Bounds { vocabulary, blocks, switch_targets, unreachable, constraints: constraints.into() }
    }
}

/// Which CFGs `generate` was to find.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sought {
    Valid,
    Invalid,
    BreakingOnly(Vec<String>),
}

/// The options that bear on the results. A `sample` or a `cap` of `None` takes all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueryOptions {
    Generate {
        sought: Sought,
        sample: Option<usize>,
        limit: Option<usize>,
        variant: Variant,
        seed: u64,
    },
    Crosscheck {
        violated: Vec<String>,
        sample: Option<usize>,
        cap: Option<usize>,
        combine: Option<usize>,
        mutants: usize,
        seed: u64,
    },
    /// With no variants, it takes random ones.
    Test {
        sample: Option<usize>,
        variants: Vec<Variant>,
        seed: u64,
        /// `None` is one round.
        #[serde(default)]
        rounds: Option<usize>,
    },
    /// Format 1 kept only this description.
    InWords(String),
}

/// A refusal to merge names the first field that differs, so each has a name that a user understands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    pub command: Activity,
    pub release: String,
    /// As it was typed.
    pub rule_set: String,
    pub scope: QueryScope,
    pub settings: Vec<Setting>,
    pub options: QueryOptions,
    /// It decides which CFGs a sample has. `None` where that has no bearing, or is not known.
    pub solver: Option<String>,
    pub tools: Vec<ToolId>,
    /// The one that judges programs, and what compilers make of them.
    pub validator: Option<ToolId>,
    pub time_limit: Option<Duration>,
    /// The digest of what the rules and constraints mean, and of any given CFGs.
    pub rules_or_inputs: Digest,
}

impl Query {
    /// A query with no settings, solver, tools or inputs yet. `book` holds the rules and the constraints.
    pub fn new(command: Activity, book: &Rulebook, rule_set: &str, scope: QueryScope, options: QueryOptions) -> Query {
        Query {
            command,
            release: env!("CARGO_PKG_VERSION").into(),
            rule_set: rule_set.into(),
            scope,
            settings: Vec::new(),
            options,
            solver: None,
            tools: Vec::new(),
            validator: None,
            time_limit: None,
            rules_or_inputs: book.terms.digest(),
        }
    }

    /// Adds a setting that was tried, with the tools that were used in it.
    pub fn add_setting<'a>(&mut self, setting: Setting, tools: impl IntoIterator<Item = &'a ToolId>) {
        self.settings.push(setting);
        for tool in tools {
            if !self.tools.contains(tool) {
                self.tools.push(tool.clone());
            }
        }
    }

    /// Adds one given CFG or test to the digest.
    pub fn add_input(&mut self, input: Digest, setting: Setting) {
        self.rules_or_inputs = self.rules_or_inputs.and_number(input.0).and(setting.to_string().as_bytes());
    }

    /// A digest of all that decides which cases are tried in a setting.
    pub(crate) fn cases_digest(&self) -> Digest {
        let deciding = (self.command, &self.release, &self.scope, &self.options, &self.solver);
        self.rules_or_inputs.and(&serde_json::to_vec(&deciding).expect("it is plain data"))
    }
}
