//! Refuses to judge by a rule set that leaves a search something to choose.

use super::book::Rulebook;
use super::declaration::ModuleId;
use super::rule::RuleSet;
use crate::SourceError;
use crate::logic::Op;

/// Whether a rule set may read helpers, which are the signatures and fields that no module decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helpers {
    /// For listing the instances that some choice of helpers makes valid.
    Allowed,
    /// For judging an instance, or for negating a rule. One choice of helpers that fails shows nothing.
    Refused,
}

impl Rulebook {
    pub(super) fn refuse_helpers(&self, rules: &RuleSet) -> Result<(), SourceError> {
        if !rules.formulas().any(|formula| self.terms[formula].reads_helpers) {
            return Ok(());
        }
        let read = self.terms.bases(rules.formulas());
        for module in rules.theory.root.and_opened() {
            for own in self.declarations.get(&ModuleId::of(module)).into_iter().flatten() {
                let term = &self.terms[own.value.term];
                if term.reads_helpers && matches!(term.op, Op::Base(base) if read.contains(&base)) {
                    let message = format!(
                        "no module decides `{}`, so these rules can be searched with `run` or `generate`, but cannot \
                         judge or be broken; define it with a `fun`, or if it is a subset with `fact {{ {0} = … }}`",
                        own.name.text
                    );
                    return Err(module.source.error(own.name.span.range(), message));
                }
            }
        }
        Err(rules
            .theory
            .root
            .source
            .error(0..0, "these rules read a helper of another rule set, through `univ` or `iden`"))
    }
}
