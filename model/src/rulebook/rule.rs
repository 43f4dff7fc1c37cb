//! Rules and rule sets.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cfg_names::CFG_NAMES;
use super::doc::{Doc, DominanceClaim};
use super::explanation::Explanation;
use super::module::AlloyModule;
use crate::logic::TermId;
use crate::syntax;

/// A module together with all that it opens.
#[derive(Clone)]
pub struct Theory {
    pub(super) root: Arc<AlloyModule>,
}

/// What the instances of a theory are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Vocabulary {
    /// The CFG of a function.
    #[default]
    ControlFlow,
    /// The instructions of a module, as `data.als` describes them.
    Data,
    /// The theory's own signatures, and nothing else.
    Own,
}

impl Vocabulary {
    /// What an instance is called.
    pub fn instance(self) -> &'static str {
        match self {
            Vocabulary::ControlFlow => "CFG",
            Vocabulary::Data => "module",
            Vocabulary::Own => "instance",
        }
    }

    /// What the size of an instance counts.
    pub fn unit(self) -> &'static str {
        match self {
            Vocabulary::ControlFlow => "block",
            Vocabulary::Data => "instruction",
            Vocabulary::Own => "atom",
        }
    }
}

impl Theory {
    pub fn vocabulary(&self) -> Vocabulary {
        let modules = || self.root.and_opened();
        let speaks_of_cfgs = |module: &AlloyModule| syntax::mentions(&module.source.text, &CFG_NAMES.all());
        if self.root.opens_data() {
            Vocabulary::Data
        } else if modules().all(|module| module.sigs.is_empty()) || modules().any(speaks_of_cfgs) {
            Vocabulary::ControlFlow
        } else {
            Vocabulary::Own
        }
    }

    /// The text of the module itself, without those that it opens.
    pub fn text(&self) -> &str {
        &self.root.source.text
    }

    /// The doc comment of the `module` line.
    pub fn summary(&self) -> String {
        Doc::of(&self.root, self.root.doc).summary
    }
}

/// The named predicates that a module's `Valid` conjoins.
#[derive(Clone)]
pub struct RuleSet {
    pub name: String,
    /// What declarations and facts demand, then the conjuncts of `Valid`, in order.
    pub rules: Vec<Rule>,
    pub theory: Theory,
    /// The relation on blocks that its rules are first given for each name of a parameter, such as `loops`.
    pub(crate) arguments: Vec<(String, TermId)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rule_set} has no rule `{name}`; it has {}", known.join(", "))]
pub struct UnknownRule {
    pub rule_set: String,
    pub name: String,
    pub known: Vec<String>,
}

impl RuleSet {
    /// The rule of exactly this name.
    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    /// The rule that a user means by this name, which may differ in letter case and have `-` for `_`.
    pub fn find(&self, name: &str) -> Result<&Rule, UnknownRule> {
        let normal = name.trim().replace('-', "_");
        let similar = || self.rules.iter().find(|rule| rule.name.eq_ignore_ascii_case(&normal));
        self.rule(name).or_else(similar).ok_or_else(|| UnknownRule {
            rule_set: self.name.clone(),
            name: name.into(),
            known: self.rules.iter().map(|rule| rule.name.clone()).collect(),
        })
    }

    /// The rules that a user means by these names, each once, in the order of the rule set.
    pub fn find_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<&Rule>, UnknownRule> {
        let named: Vec<_> = names.iter().map(|name| self.find(name.as_ref())).try_collect()?;
        Ok(self.rules.iter().filter(|rule| named.iter().any(|found| found.name == rule.name)).collect())
    }

    /// The same less the rules that a user means by these names.
    pub fn without(&self, names: &[impl AsRef<str>]) -> Result<RuleSet, UnknownRule> {
        let dropped = self.find_all(names)?;
        let kept = self.rules.iter().filter(|rule| dropped.iter().all(|other| other.name != rule.name));
        Ok(RuleSet { rules: kept.cloned().collect(), ..self.clone() })
    }

    /// Whether it describes what a structurizer is given, as `irreducible.als` and all that open it do.
    pub fn is_unstructured(&self) -> bool {
        self.rule("no_merge_instructions").is_some()
    }

    pub fn formulas(&self) -> impl Iterator<Item = TermId> + Clone + '_ {
        self.rules.iter().map(|rule| rule.formula)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub summary: String,
    pub section: String,
    /// True wherever the rule does not apply.
    pub formula: TermId,
    /// The environments in which it applies, as a formula and as written.
    pub condition: TermId,
    pub condition_text: String,
    pub dominance: Option<DominanceClaim>,
    pub(crate) explanations: Vec<Explanation>,
    /// Its definition as written.
    pub text: String,
}
