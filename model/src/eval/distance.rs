//! How far a formula is from holding, for a search that changes a CFG step by step.
//!
//! A distance is 0 exactly when the goal is met. Otherwise it is only a hint, which falls as parts of the goal are met.

use itertools::Itertools;

use super::Evaluator;
use crate::logic::{Binary, Binder, Op, TermId, Unary};

/// Maps any distance below 1 and keeps their order, so that a step towards a part never outweighs the whole.
fn squeezed(distance: f64) -> f64 {
    distance / (distance + 1.0)
}

impl Evaluator<'_> {
    pub fn distance(&mut self, formula: TermId) -> f64 {
        self.distance_to(formula, true)
    }

    fn distance_to(&mut self, formula: TermId, truth: bool) -> f64 {
        if self.holds(formula) == truth {
            return 0.0;
        }
        let terms = self.terms;
        let is_number = |term: TermId| {
            matches!(terms[term].op, Op::Number(_) | Op::Unary(Unary::Count, _) | Op::Binary(Binary::Arithmetic(_), ..))
        };
        match (&terms[formula].op, truth) {
            (&Op::Not(inner), _) => self.distance_to(inner, !truth),
            (Op::And(parts), true) => parts.iter().map(|&part| self.distance_to(part, true)).sum(),
            (Op::And(parts), false) => {
                parts.iter().map(|&part| self.distance_to(part, false)).reduce(f64::min).unwrap_or(1.0)
            }
            (&Op::Less(left, right), true) => (self.sum(left) - self.sum(right) + 1) as f64,
            (&Op::Less(left, right), false) => (self.sum(right) - self.sum(left)) as f64,
            (&Op::Subset(left, right), true) if is_number(left) && is_number(right) => {
                self.sum(left).abs_diff(self.sum(right)) as f64
            }
            (&Op::Subset(left, right), true) => self.value(left).difference(&self.value(right)).count() as f64,
            (&Op::Subset(relation, _), false) => 1.0 + self.emptiness(relation),
            (&Op::Some(relation), true) => self.emptiness(relation),
            (&Op::Some(relation), false) => self.refresh(relation).count() as f64,
            (&Op::Lone(relation), true) => (self.refresh(relation).count() - 1) as f64,
            (&Op::Lone(relation), false) => 1.0 + self.emptiness(relation),
            (&Op::Exists(binder), true) => self.least_over(binder, |this| this.distance_to(binder.body, true)),
            (&Op::Exists(Binder { var, domain, body }), false) => {
                let atoms = self.value(domain).set().atoms().collect_vec();
                atoms.into_iter().map(|atom| self.with(var, atom, |this| squeezed(this.distance_to(body, false)))).sum()
            }
            _ => 1.0,
        }
    }

    /// How far a relation is from having a member.
    fn emptiness(&mut self, relation: TermId) -> f64 {
        if !self.refresh(relation).is_empty() {
            return 0.0;
        }
        match self.terms[relation].op {
            Op::Unary(_, inner) => 1.0 + self.emptiness(inner),
            Op::Binary(Binary::Union, left, right) => self.emptiness(left).min(self.emptiness(right)),
            Op::Binary(Binary::Difference, left, _) => 1.0 + self.emptiness(left),
            Op::Binary(_, left, right) => 1.0 + self.emptiness(left) + self.emptiness(right),
            Op::Filter(binder) => self.least_over(binder, |this| this.distance_to(binder.body, true)),
            // Looking into the rows of a whole relation would cost far more than the hint is worth.
            Op::Collect(binder) => 1.0 + self.emptiness(binder.domain),
            _ => 1.0,
        }
    }

    /// The least distance of the body over the domain. An empty domain is further off than any member.
    fn least_over(&mut self, Binder { var, domain, .. }: Binder, of_body: impl Fn(&mut Self) -> f64) -> f64 {
        let atoms = self.value(domain).set().atoms().collect_vec();
        let least = atoms.into_iter().map(|atom| self.with(var, atom, &of_body)).reduce(f64::min);
        least.map_or_else(|| 1.0 + self.emptiness(domain), squeezed)
    }
}
