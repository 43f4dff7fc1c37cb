//! The verdict on one function, and how firm it is.

use crate::{BUILT_IN, Cfg, Env, Evaluator, Rule, RuleSet, Rulebook, Standing, Violation};

pub struct Judge {
    pub rules: RuleSet,
    readings: Vec<RuleSet>,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement<'a> {
    /// In the order of the rule set, which has root causes first.
    pub violations: Vec<Violation<'a>>,
    /// The rules that do not hold in this environment at all.
    pub not_applied: Vec<&'a Rule>,
    /// The plausible readings that give the other verdict.
    pub contested_by: Vec<&'a str>,
}

impl Judge {
    /// Judges by these rules alone.
    pub fn new(rules: RuleSet) -> Judge {
        Judge { rules, readings: Vec::new() }
    }

    /// Judges by `spirv`, and tries every other plausible reading of it.
    pub fn with_readings(book: &mut Rulebook) -> Judge {
        let plausible = BUILT_IN.iter().filter(|shipped| shipped.standing == Standing::Plausible);
        Judge { rules: book.spirv(), readings: plausible.filter_map(|shipped| book.built_in(shipped.name)).collect() }
    }

    pub fn judge<'a>(&'a self, book: &'a Rulebook, cfg: &'a Cfg, env: Env) -> Judgement<'a> {
        let mut evaluator = Evaluator::new(book, cfg, env);
        let violations = evaluator.violations(&self.rules);
        let not_applied = self.rules.rules.iter().filter(|rule| !evaluator.holds(rule.condition)).collect();
        let dissenting = self.readings.iter().filter(|reading| evaluator.is_valid(reading) != violations.is_empty());
        Judgement { contested_by: dissenting.map(|reading| reading.name.as_str()).collect(), violations, not_applied }
    }
}
