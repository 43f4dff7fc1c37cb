//! Which rules a CFG breaks, and at which blocks.

use itertools::Itertools;

use super::Evaluator;
use crate::logic::{Binder, Op, TermId};
use crate::verdict::{Bypass, Culprits, MAX_PLACES, Violation};
use crate::{Cfg, Env, Rule, RuleSet, Rulebook};

impl Rule {
    /// Whether it demands anything in this environment.
    pub fn applies_in(&self, book: &Rulebook, env: Env) -> bool {
        // The condition reads only the environment, so any CFG will do.
        Evaluator::new(book, &Cfg::lone_return(), env).holds(self.condition)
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
            if self.holds(rule.formula) {
                continue;
            }
            let mut culprits = Vec::new();
            self.explain(rule.formula, false, &mut Vec::new(), &mut culprits);
            let mut violation = Violation::of_culprits(rule, culprits);
            if let Some(claim) = &rule.dominance {
                let bypass = |offence| Bypass::of(self.universe.cfg(), claim, offence);
                violation.bypasses = violation.offences.iter().filter_map(bypass).collect();
            }
            violations.push(violation);
        }
        violations
    }

    /// Finds the outer quantifiers that give `formula` the value `truth`.
    fn explain(&mut self, formula: TermId, truth: bool, bound: &mut Culprits<'a>, out: &mut Vec<Culprits<'a>>) {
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

    fn bind(&mut self, formula: TermId, bound: &mut Culprits<'a>, out: &mut Vec<Culprits<'a>>) {
        let Op::Exists(Binder { var, domain, body }) = self.terms[formula].op else {
            if !bound.is_empty() && !out.contains(bound) && self.holds(formula) {
                out.push(bound.clone());
            }
            return;
        };
        let name = self.terms.variable_names.get(&formula).map(|name| &**name);
        let mut atoms = self.value(domain).set().atoms().collect_vec();
        if name.is_some() {
            atoms.sort_by_key(|&atom| self.universe.name(atom));
        }
        for atom in atoms {
            if out.len() > MAX_PLACES {
                return;
            }
            let outer = bound.len();
            bound.extend(name.map(|name| (name, self.universe.name(atom))));
            self.with(var, atom, |this| this.bind(body, bound, out));
            bound.truncate(outer);
        }
    }
}
