//! The verdict on one function, and how firm it is.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::logic::{Op, TermId, Terms};
use crate::{Cfg, Env, Evaluator, Rule, RuleSet, Rulebook, Violation};

/// Needs no rule file once it is made, and can be stored.
#[derive(Serialize, Deserialize)]
pub struct Judge {
    terms: Terms,
    rules: Vec<Rule>,
    /// Each other reading, and its `Valid`.
    readings: Vec<(String, TermId)>,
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
    pub fn new(book: Rulebook, rules: RuleSet) -> Judge {
        Judge { terms: book.terms, rules: rules.rules, readings: Vec::new() }
    }

    /// Judges by `spirv`, and tries every other plausible reading of it.
    pub fn with_readings() -> Judge {
        let mut book = Rulebook::default();
        let spirv = book.spirv();
        let mut readings = Vec::new();
        for reading in book.plausible_readings().into_iter().skip(1) {
            let formulas = reading.rules.iter().map(|rule| match spirv.rule(&rule.name) {
                Some(namesake) => by_way_of(&mut book.terms, rule.formula, namesake.formula),
                None => rule.formula,
            });
            let formulas = formulas.collect_vec();
            readings.push((reading.name, book.terms.and(formulas)));
        }
        Judge { readings, ..Judge::new(book, spirv) }
    }

    pub fn judge<'a>(&'a self, cfg: &'a Cfg, env: Env) -> Judgement<'a> {
        let mut evaluator = Evaluator::over(&self.terms, cfg, env);
        let violations = evaluator.violations(&self.rules);
        let not_applied = self.rules.iter().filter(|rule| !evaluator.holds(rule.condition)).collect();
        let dissenting = self.readings.iter().filter(|(_, valid)| evaluator.holds(*valid) != violations.is_empty());
        Judgement { contested_by: dissenting.map(|(name, _)| name.as_str()).collect(), violations, not_applied }
    }
}

/// A formula equal to `own` that takes the answer of `known` wherever the relations in which they
/// differ have the same value. On most functions, a reading's parameters are the default ones.
fn by_way_of(terms: &mut Terms, own: TermId, known: TermId) -> TermId {
    let Some(pairs) = differences(terms, own, known).filter(|pairs| !pairs.is_empty()) else { return own };
    let equalities = pairs.into_iter().map(|(a, b)| terms.equal(a, b)).collect_vec();
    let same = terms.and(equalities);
    let arms = [terms.implies(same, known), terms.or([same, own])];
    terms.and(arms)
}

/// Closed relations such that two terms are equal if each pair is.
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
