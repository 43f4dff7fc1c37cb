//! Gives the verdict on one function, and says how firm it is.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::logic::{Op, TermId, Terms};
use crate::{Annex, Cfg, Env, Evaluator, FormFault, FormRule, Rule, RuleSet, Rulebook, Verdict, Violation, Vocabulary};

/// A rule set that is ready to judge functions. It needs no rule file once it is made, and can be stored.
#[derive(Serialize, Deserialize)]
pub struct Judge {
    terms: Terms,
    rules: Vec<Rule>,
    /// The name of each other reading, and its `Valid`.
    readings: Vec<(String, TermId)>,
    pub vocabulary: Vocabulary,
    /// The rules of `values.als`. They have terms of their own, which keeps their signatures from the other rules.
    value_terms: Terms,
    value_rules: Vec<Rule>,
}

impl Judge {
    /// Judges by these rules. If they mean the same as `spirv`, it also tries the other plausible readings.
    pub fn new(mut book: Rulebook, rules: RuleSet) -> Judge {
        let mut readings = Vec::new();
        let spirv = book.spirv();
        if rules.formulas().sorted().eq(spirv.formulas().sorted()) {
            for reading in book.plausible_readings().into_iter().skip(1) {
                let formulas = reading.rules.iter().map(|rule| match spirv.rule(&rule.name) {
                    Some(namesake) => by_way_of(&mut book.terms, rule.formula, namesake.formula),
                    None => rule.formula,
                });
                let formulas = formulas.collect_vec();
                readings.push((reading.name, book.terms.and(formulas)));
            }
        }
        let mut value_book = Rulebook::default();
        Judge {
            terms: book.terms,
            vocabulary: rules.theory.vocabulary(),
            rules: rules.rules,
            readings,
            value_rules: value_book.value_rules().rules,
            value_terms: value_book.terms,
        }
    }

    /// The same less the rules of `values.als` that have these names.
    pub fn without_value_rules(mut self, names: &[&str]) -> Judge {
        self.value_rules.retain(|rule| !names.contains(&&*rule.name));
        self
    }

    /// The rules of `values.als` that a function breaks, if `values` are its instructions.
    pub fn value_violations<'a>(&'a self, cfg: &'a Cfg, values: &'a Annex, env: Env) -> Vec<Violation<'a>> {
        explained(&mut Evaluator::with_annex(&self.value_terms, cfg, Some(values), env), &self.value_rules)
    }

    /// Whether another layout can mend this rule of `values.als`.
    pub fn reads_layout(&self, value_rule: &str) -> bool {
        self.value_rules.iter().any(|rule| rule.name == value_rule && self.value_terms[rule.formula].reads_layout)
    }

    /// Judges by `spirv`, and tries every other plausible reading of it.
    pub fn with_readings() -> Judge {
        let mut book = Rulebook::default();
        let spirv = book.spirv();
        Judge::new(book, spirv)
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether its verdicts say which readings contest them.
    pub fn tries_readings(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn judge<'a>(&'a self, cfg: &'a Cfg, env: Env) -> Verdict<'a> {
        self.judge_function(cfg, env, &FormFault::in_cfg(cfg), None)
    }

    /// The verdict on a function that has these faults of form, and no others. `values` are the instructions
    /// within its blocks, where those are known.
    pub fn judge_function<'a>(
        &'a self,
        cfg: &'a Cfg,
        env: Env,
        faults: &[FormFault],
        values: Option<&'a Annex>,
    ) -> Verdict<'a> {
        let mut verdict = Verdict { violations: FormFault::violations(faults), ..Verdict::default() };
        if faults.iter().any(|fault| fault.rule == FormRule::NestingDepth) {
            return verdict;
        }
        let mut evaluator = Evaluator::over(&self.terms, cfg, env);
        verdict.violations.extend(explained(&mut evaluator, &self.rules));
        let of_values = values.map(|values| self.value_violations(cfg, values, env)).unwrap_or_default();
        verdict.not_applied = self.rules.iter().filter(|rule| !evaluator.holds(rule.condition)).collect();
        // No reading excuses a fault of form or of values.
        if faults.is_empty() && of_values.is_empty() {
            let is_valid = verdict.is_valid();
            let dissenting = self.readings.iter().filter(|(_, valid)| evaluator.holds(*valid) != is_valid);
            verdict.contested_by = dissenting.map(|(name, _)| name.as_str()).collect();
        }
        verdict.violations.extend(of_values);
        verdict
    }
}

fn explained<'a>(evaluator: &mut Evaluator<'a>, rules: &'a [Rule]) -> Vec<Violation<'a>> {
    let mut violations = evaluator.violations(rules);
    for violation in &mut violations {
        let rule = rules.iter().find(|rule| rule.name == violation.rule).expect("it is one of the rules");
        violation.notes = evaluator.notes(rule, violation);
    }
    violations
}

/// A formula that means `own`, but is quicker once `known` has been evaluated.
///
/// The two differ in a few relations, such as post-dominance. On most functions those have the same
/// value, and the formula then takes the value of `known` without evaluating `own`.
fn by_way_of(terms: &mut Terms, own: TermId, known: TermId) -> TermId {
    let Some(pairs) = differences(terms, own, known).filter(|pairs| !pairs.is_empty()) else { return own };
    let equalities = pairs.into_iter().map(|(a, b)| terms.equal(a, b)).collect_vec();
    let same = terms.and(equalities);
    let arms = [terms.implies(same, known), terms.or([same, own])];
    terms.and(arms)
}

/// The pairs of closed relations in which two terms differ. The terms are equal wherever each pair is.
/// `None` if they differ in some other way.
fn differences(terms: &Terms, a: TermId, b: TermId) -> Option<Vec<(TermId, TermId)>> {
    if a == b {
        return Some(Vec::new());
    }
    let left = &terms[a];
    let right = &terms[b];
    let same_operator = match (&left.op, &right.op) {
        (Op::Unary(x, _), Op::Unary(y, _)) => x == y,
        (Op::Binary(x, ..), Op::Binary(y, ..)) => x == y,
        (Op::Filter(x), Op::Filter(y)) | (Op::Collect(x), Op::Collect(y)) | (Op::Exists(x), Op::Exists(y)) => {
            x.var == y.var
        }
        (Op::And(x), Op::And(y)) => x.len() == y.len(),
        (x, y) => std::mem::discriminant(x) == std::mem::discriminant(y) && !x.children().is_empty(),
    };
    let within = || {
        let children = left.op.children().into_iter().zip(right.op.children());
        let pairs: Option<Vec<_>> = children.map(|(a, b)| differences(terms, a, b)).collect();
        pairs.map(|pairs| pairs.into_iter().flatten().unique().collect())
    };
    // Where one is built on the other, their parts do not correspond.
    let extends = |outer: &Op, inner| outer.children().contains(&inner);
    let is_relation = !matches!(
        left.op,
        Op::Flag(_)
            | Op::Not(_)
            | Op::And(_)
            | Op::Subset(..)
            | Op::Some(_)
            | Op::Lone(_)
            | Op::Less(..)
            | Op::Exists(_)
    );
    let comparable = same_operator && !extends(&left.op, b) && !extends(&right.op, a);
    comparable.then(within).flatten().or_else(|| (is_relation && left.free | right.free == 0).then(|| vec![(a, b)]))
}
