//! Which rules and constraints a command uses.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Helpers, Judge, RuleSet, Rulebook, Source, Theory, Vocabulary};
use spirv_bmc_modules::{Capability, small_type_capability};

use crate::inputs;
use crate::writer::shipped_judge;

/// Joins the name of a rule set to the rules that are dropped from it, so that stored results can name both.
const WITHOUT: &str = " without ";

#[derive(Args)]
pub struct WithoutOption {
    /// Leave out this rule (for `compare`, of B); repeatable, or separated by commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    without: Vec<String>,
}

impl WithoutOption {
    /// The name of that rule set less these rules, as [`load_rules`] takes it.
    pub fn applied_to(&self, name: &str) -> String {
        if self.without.is_empty() { name.into() } else { format!("{name}{WITHOUT}{}", self.without.join(",")) }
    }
}

#[derive(Args)]
pub struct RulesOption {
    /// A shipped rule set or an Alloy file
    #[arg(long, value_name = "NAME|FILE.als", default_value = "spirv")]
    rules: String,
    #[command(flatten)]
    without: WithoutOption,
}

impl RulesOption {
    pub fn name(&self) -> String {
        self.without.applied_to(&self.rules)
    }

    pub fn load(&self, book: &mut Rulebook) -> Result<RuleSet> {
        load_rules(book, &self.name(), &[], Helpers::Refused)
    }

    /// It also knows the rules on values, so `--without` may name those.
    pub fn judge(&self) -> Result<Judge> {
        if self.name() == "spirv" {
            return Ok(shipped_judge());
        }
        let value_rules = Rulebook::default().value_rules();
        let value_rule = |name: &String| value_rules.find(name).map(|rule| &*rule.name).map_err(|_| name.clone());
        let (of_values, without): (Vec<_>, Vec<_>) = self.without.without.iter().map(value_rule).partition_result();
        let mut book = Rulebook::default();
        let name = WithoutOption { without }.applied_to(&self.rules);
        let rules = load_rules(&mut book, &name, &[], Helpers::Refused)?;
        Ok(Judge::new(book, rules).without_value_rules(&of_values))
    }
}

#[derive(Args)]
pub struct UnstructuredOptions {
    /// Reducible CFGs with no merge instructions, as a structurizer gets them
    #[arg(long, conflicts_with = "rules")]
    unstructured: bool,
    /// The same, and the irreducible ones too
    #[arg(long, conflicts_with = "rules")]
    irreducible: bool,
}

impl UnstructuredOptions {
    pub fn is_given(&self) -> bool {
        self.unstructured || self.irreducible
    }

    /// Each of these options stands for a rule set.
    pub fn choose(&self, rules: &mut RulesOption) {
        if self.irreducible {
            rules.rules = "irreducible".into();
        } else if self.unstructured {
            rules.rules = "unstructured".into();
        }
    }
}

/// A shipped rule set or a file. The file may have definitions that only these formulas use.
pub fn load_rules(book: &mut Rulebook, name: &str, formulas: &[Source], helpers: Helpers) -> Result<RuleSet> {
    if let Some(shipped) = book.built_in(name) {
        return Ok(shipped);
    }
    let path = Path::new(name);
    if let Some((whole, dropped)) = name.rsplit_once(WITHOUT).filter(|_| !path.exists()) {
        let mut rules = load_rules(book, whole, formulas, helpers)?.without(&dropped.split(',').collect_vec())?;
        rules.name = name.into();
        return Ok(rules);
    }
    if !path.exists() && path.extension().is_none_or(|extension| extension != "als") {
        bail!("`{name}` is neither a file nor a rule set; `spirv-bmc rules` lists the rule sets");
    }
    let theory = load_theory(book, path)?;
    ensure!(
        theory.vocabulary() != Vocabulary::Own,
        "{name} speaks neither of blocks nor of data, so only `run` can search it; a rule set opens `spirv` or `spirv_data`"
    );
    Ok(book.rule_set_for(name, &theory, formulas, helpers)?)
}

pub fn load_theory(book: &mut Rulebook, path: &Path) -> Result<Theory> {
    Ok(book.open(inputs::text(path)?, &|module| inputs::text(&path.with_file_name(format!("{module}.als"))).ok())?)
}

#[derive(Args)]
pub struct CapabilityOption {
    /// For data: the module declares just these capabilities of small types, separated by commas, or with no value none
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 0..=1, value_parser = small_type_capability)]
    capabilities: Option<Vec<Capability>>,
}

impl CapabilityOption {
    pub fn given(&self, vocabulary: Vocabulary) -> Result<Option<&[Capability]>> {
        ensure!(
            self.capabilities.is_none() || vocabulary == Vocabulary::Data,
            "--capabilities needs `--rules spirv-data`"
        );
        Ok(self.capabilities.as_deref())
    }
}

#[derive(Args)]
pub struct WhereOption {
    /// A further constraint, in the rule language; repeatable
    #[arg(long = "where", value_name = "FORMULA")]
    formulas: Vec<String>,
    #[command(flatten)]
    capabilities: CapabilityOption,
}

/// Formulas, and how they are written.
pub struct Constraints {
    pub formulas: Vec<TermId>,
    pub texts: Vec<String>,
}

impl Constraints {
    /// For commands that give helpers no scope, where a helper would always be empty.
    pub fn refuse_helpers(&self, book: &Rulebook) -> Result<()> {
        ensure!(
            !self.formulas.iter().any(|&formula| book.terms[formula].reads_helpers),
            "--where reads a helper signature or field, which only a `generate` of valid instances can choose"
        );
        Ok(())
    }
}

/// Whether a search lists its answers. A listing of data leaves out the modules that only repeat others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answers {
    Listed,
    Single,
}

impl WhereOption {
    pub fn is_given(&self) -> bool {
        !self.formulas.is_empty() || self.capabilities.capabilities.is_some()
    }

    pub fn add(&mut self, formula: &str) {
        self.formulas.push(formula.into());
    }

    pub fn sources(&self) -> Vec<Source> {
        self.formulas.iter().map(|text| Source::new("--where", text)).collect()
    }

    pub fn resolve(&self, book: &mut Rulebook, rules: &RuleSet, answers: Answers) -> Result<Constraints> {
        let vocabulary = rules.theory.vocabulary();
        let capabilities = self.capabilities.given(vocabulary)?;
        let mut texts = self.formulas.clone();
        texts.extend(capabilities.map(|own| {
            format!(
                "Module.capabilities = {}",
                own.iter().map(|own| format!("{own:?}")).pad_using(1, |_| "none".into()).join(" + ")
            )
        }));
        if vocabulary == Vocabulary::Data && answers == Answers::Listed {
            texts.push(if capabilities.is_some() { "connected" } else { "connected and no_idle_capability" }.into());
        }
        let formulas = texts.iter().map(|text| book.formula(rules, Source::new("--where", text))).try_collect()?;
        Ok(Constraints { formulas, texts })
    }

    /// The rule set, and these constraints of a listing in its terms.
    pub fn load_with(
        &self,
        book: &mut Rulebook,
        rules: &RulesOption,
        helpers: Helpers,
    ) -> Result<(RuleSet, Constraints)> {
        let rules = load_rules(book, &rules.name(), &self.sources(), helpers)?;
        let constraints = self.resolve(book, &rules, Answers::Listed)?;
        if helpers == Helpers::Refused {
            constraints.refuse_helpers(book)?;
        }
        Ok((rules, constraints))
    }
}
