//! Which rules and constraints a command uses.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{RuleSet, Rulebook, Source, Theory};

use crate::inputs;

#[derive(Args)]
pub struct RulesOption {
    /// A shipped rule set or an Alloy file
    #[arg(long, value_name = "NAME|FILE.als", default_value = "spirv")]
    pub rules: String,
}

impl RulesOption {
    pub fn load(&self, book: &mut Rulebook) -> Result<RuleSet> {
        load_rules(book, &self.rules, &[])
    }
}

/// A shipped rule set or a file. The file may have definitions that only these formulas use.
pub fn load_rules(book: &mut Rulebook, name: &str, formulas: &[Source]) -> Result<RuleSet> {
    if let Some(shipped) = book.built_in(name) {
        return Ok(shipped);
    }
    let path = Path::new(name);
    if !path.exists() && path.extension().is_none_or(|extension| extension != "als") {
        bail!("`{name}` is neither a file nor a rule set; `spirv-bmc rules` lists the rule sets");
    }
    let theory = load_theory(book, path)?;
    Ok(book.rule_set_for(name, &theory, formulas)?)
}

pub fn load_theory(book: &mut Rulebook, path: &Path) -> Result<Theory> {
    Ok(book.open(inputs::text(path)?, &|module| inputs::text(&path.with_file_name(format!("{module}.als"))).ok())?)
}

#[derive(Args)]
pub struct WhereOption {
    /// A further constraint, in the rule language; repeatable
    #[arg(long = "where", value_name = "FORMULA")]
    pub formulas: Vec<String>,
}

impl WhereOption {
    pub fn sources(&self) -> Vec<Source> {
        self.formulas.iter().map(|text| Source::new("--where", text)).collect()
    }

    pub fn resolve(&self, book: &mut Rulebook, rules: &RuleSet) -> Result<Vec<TermId>> {
        self.sources().into_iter().map(|source| Ok(book.formula(rules, source)?)).collect()
    }

    /// The rule set, and these constraints in its terms.
    pub fn load_with(&self, book: &mut Rulebook, rules: &RulesOption) -> Result<(RuleSet, Vec<TermId>)> {
        let rules = load_rules(book, &rules.rules, &self.sources())?;
        let constraints = self.resolve(book, &rules)?;
        Ok((rules, constraints))
    }
}
