//! Refuses a definition that its author meant to change the rules, and that does not.
//!
//! Alloy has no overriding and runs no predicate unasked. Such a definition would leave the rules as
//! they were, and `compare` would report that nothing differs.

use rustc_hash::FxHashSet;

use super::book::Rulebook;
use super::built_in::BuiltIn;
use super::doc::Doc;
use super::helpers::Helpers;
use super::module::{AlloyModule, DefinitionId};
use super::rule::{RuleSet, Theory};
use crate::syntax::ast::{Definition, DefinitionKind};
use crate::{Source, SourceError, syntax};

/// The definitions that each part of a question calls, directly or not.
struct Uses {
    in_rules: FxHashSet<DefinitionId>,
    in_formulas: FxHashSet<DefinitionId>,
    in_commands: FxHashSet<DefinitionId>,
}

impl Rulebook {
    /// The rule set of a module that has, or opens, a `pred Valid`.
    /// A module is refused if it has a definition that was meant to change the rules and does not.
    pub fn rule_set(&mut self, name: &str, theory: &Theory) -> Result<RuleSet, SourceError> {
        self.rule_set_for(name, theory, &[], Helpers::Refused)
    }

    /// The same, where the definitions that these formulas call are there for their sake.
    pub fn rule_set_for(
        &mut self,
        name: &str,
        theory: &Theory,
        formulas: &[Source],
        helpers: Helpers,
    ) -> Result<RuleSet, SourceError> {
        let (rules, in_rules) = self.recording_calls(|book| book.collect_rules(name, theory));
        let rules = rules?;
        if helpers == Helpers::Refused {
            self.refuse_helpers(&rules)?;
        }
        // An error in a formula or a command shows when that is used.
        let ((), in_formulas) = self.recording_calls(|book| {
            for formula in formulas {
                _ = book.formula(&rules, formula.clone());
            }
        });
        let (_, in_commands) = self.recording_calls(|book| book.commands(theory));
        self.refuse_idle_definitions(theory, &Uses { in_rules, in_formulas, in_commands })?;
        Ok(rules)
    }

    /// The result of `resolve`, and every definition that the text which it resolves depends on.
    fn recording_calls<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> (T, FxHashSet<DefinitionId>) {
        self.callees.remove(&None);
        let result = resolve(self);
        let mut called = FxHashSet::default();
        let mut callers = vec![None];
        while let Some(caller) = callers.pop() {
            for &callee in self.callees.get(&caller).into_iter().flatten() {
                if called.insert(callee) {
                    callers.push(Some(callee));
                }
            }
        }
        (result, called)
    }

    fn refuse_idle_definitions(&mut self, theory: &Theory, uses: &Uses) -> Result<(), SourceError> {
        for module in theory.root.and_opened().filter(|module| !module.is_shipped) {
            let original = BuiltIn::module_named(&module.name).map(|shipped| self.shipped_module(shipped.module));
            for definition in &module.definitions {
                if let Some(why) = why_idle(theory, module, original.as_deref(), definition, uses) {
                    let message = format!("`{}` has no effect: {why}", definition.name.text);
                    return Err(module.source.error(definition.name.span.range(), message));
                }
            }
        }
        Ok(())
    }
}

/// Why a definition must be refused, with the way to get its effect. `original` is the shipped module
/// that `module` is an edited copy of.
fn why_idle(
    theory: &Theory,
    module: &AlloyModule,
    original: Option<&AlloyModule>,
    definition: &Definition,
    uses: &Uses,
) -> Option<&'static str> {
    let name = &*definition.name.text;
    let id = DefinitionId::of(definition);
    let is_root = std::ptr::eq(module, &*theory.root);
    let is_unedited = |original: &AlloyModule| {
        let shipped = original.own(name).map(|shipped| original.text_of(shipped.span));
        shipped.is_some_and(|shipped| syntax::has_same_tokens(shipped, module.text_of(definition.span)))
    };
    if uses.in_rules.contains(&id)
        || uses.in_formulas.contains(&id)
        || definition.kind == DefinitionKind::Assert
        || name == "Valid"
        || original.is_some_and(is_unedited)
    {
        return None;
    }
    let is_for_commands = uses.in_commands.contains(&id) && Doc::of(module, definition.doc).section.is_empty();
    let changes_no_rule = module.own("Valid").is_none() && module.facts.is_empty();
    if module.opened.iter().any(|opened| opened.own(name).is_some() && !opened.is_of_alloy()) {
        Some(
            "it does not replace the rule or definition of that name in the modules that this one opens; \
             edit a copy (`spirv-bmc rules --export DIR`), or pass it to `all_rules` in your `Valid`",
        )
    } else if original.is_some_and(|original| original.own(name).is_some()) {
        Some("it is edited, but `Valid` does not use it; edit the definition that `Valid` does use, or undo the edit")
    } else if !is_root && original.is_none()
        || !module.sigs.is_empty() && module.opened.iter().all(|opened| opened.is_of_alloy())
    {
        // A library, or a whole model that opens nothing, may offer more than one rule set uses.
        None
    } else if is_root && changes_no_rule {
        Some("this module has no `pred Valid` of its own to call it; add one, as in `pred Valid { spirv/Valid and … }`")
    } else if is_for_commands {
        None
    } else {
        Some("`Valid` does not call it; call it there, or delete it")
    }
}
