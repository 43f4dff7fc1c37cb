//! Which rules a CFG breaks, and at which blocks.

use itertools::Itertools;

use super::Evaluator;
use crate::logic::{Binder, Op, TermId};
use crate::{BlockId, Rule, RuleSet};

/// How many places are kept for one rule.
const MAX_WITNESSES: usize = 8;

/// Values of a rule's outer variables that falsify it, by the variables' names.
pub type Witness<'a> = Vec<(&'a str, BlockId)>;

#[derive(Clone, Debug)]
pub struct Violation<'a> {
    pub rule: &'a Rule,
    /// The first few places in layout order; none if the rule has no outer `all` over blocks.
    pub witnesses: Vec<Witness<'a>>,
    /// Whether there are further places.
    pub truncated: bool,
}

impl Violation<'_> {
    /// The blocks of all witnesses, each once.
    pub fn blocks(&self) -> Vec<BlockId> {
        self.witnesses.iter().flatten().map(|&(_, block)| block).unique().collect()
    }
}

impl<'a> Evaluator<'a> {
    pub fn is_valid(&mut self, rules: &RuleSet) -> bool {
        rules.rules.iter().all(|rule| self.holds(rule.formula))
    }

    /// The names of the broken rules, in the order of the rule set.
    pub fn broken<'r>(&mut self, rules: &'r RuleSet) -> Vec<&'r str> {
        rules.rules.iter().filter(|rule| !self.holds(rule.formula)).map(|rule| rule.name.as_str()).collect()
    }

    /// The broken rules with their places, in the order of the rule set.
    pub fn violations(&mut self, rules: &'a [Rule]) -> Vec<Violation<'a>> {
        let mut violations = Vec::new();
        for rule in rules {
            if !self.holds(rule.formula) {
                let mut witnesses = Vec::new();
                self.explain(rule.formula, false, &mut Vec::new(), &mut witnesses);
                let truncated = witnesses.len() > MAX_WITNESSES;
                witnesses.truncate(MAX_WITNESSES);
                violations.push(Violation { rule, witnesses, truncated });
            }
        }
        violations
    }

    /// Finds the outer quantifiers that give `formula` the value `truth`.
    fn explain(&mut self, formula: TermId, truth: bool, bound: &mut Witness<'a>, out: &mut Vec<Witness<'a>>) {
        match self.terms[formula].op {
            Op::Not(inner) => self.explain(inner, !truth, bound, out),
            Op::And(ref parts) => {
                for &part in parts {
                    if self.holds(part) == truth {
                        self.explain(part, truth, bound, out);
                    }
                }
            }
            Op::Exists(_) if truth => self.bind(formula, bound, out),
            _ => {}
        }
    }

    fn bind(&mut self, formula: TermId, bound: &mut Witness<'a>, out: &mut Vec<Witness<'a>>) {
        let Op::Exists(Binder { var, domain, body }) = self.terms[formula].op else {
            if !bound.is_empty() && !out.contains(bound) && self.holds(formula) {
                out.push(bound.clone());
            }
            return;
        };
        let name = self.terms.variable_names.get(&formula).map(|name| &**name);
        let mut atoms = self.value(domain).set().atoms().collect_vec();
        if name.is_some() {
            atoms.sort_by_key(|&atom| self.universe.block(atom));
        }
        for atom in atoms {
            if out.len() > MAX_WITNESSES {
                return;
            }
            let outer = bound.len();
            bound.extend(name.map(|name| (name, self.universe.block(atom))));
            self.with(var, atom, |this| this.bind(body, bound, out));
            bound.truncate(outer);
        }
    }
}
