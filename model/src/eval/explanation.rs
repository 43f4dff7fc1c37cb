//! Fills in the `@explain` tags of a broken rule.

use itertools::Itertools;

use super::Evaluator;
use crate::logic::Var;
use crate::rulebook::Explanation;
use crate::{BlockId, Note, Offence, Rule, Violation};

impl<'a> Evaluator<'a> {
    /// What the rule's explanations say of its offences. One with an empty set says nothing.
    pub(crate) fn notes(&mut self, rule: &'a Rule, violation: &Violation) -> Vec<Note<'a>> {
        let cases = violation.offences.iter().cartesian_product(&rule.explanations);
        cases.filter_map(|(offence, explanation)| self.note(explanation, offence)).unique().collect()
    }

    fn note(&mut self, explanation: &'a Explanation, offence: &Offence) -> Option<Note<'a>> {
        let binding = |(name, var): &(String, Var)| Some((*var, offence.iter().find(|(own, _)| own == name)?.1));
        let bindings = explanation.variables.iter().filter_map(binding).collect_vec();
        let bound = bindings.iter().fold(0, |bound, (var, _)| bound | 1 << var.0);
        if explanation.sets.iter().any(|&set| self.terms[set].free & !bound != 0) {
            return None;
        }
        let sets = self.sets_under(&bindings, explanation);
        sets.iter().all(|set| !set.is_empty()).then_some(Note { words: &explanation.words, sets })
    }

    fn sets_under(&mut self, bindings: &[(Var, BlockId)], explanation: &Explanation) -> Vec<Vec<BlockId>> {
        if let [(var, block), inner @ ..] = bindings {
            return self.with(*var, self.universe.atom(*block), |this| this.sets_under(inner, explanation));
        }
        let blocks = |&set| self.value(set).set().atoms().map(|atom| self.universe.block(atom)).sorted().collect();
        explanation.sets.iter().map(blocks).collect()
    }
}
