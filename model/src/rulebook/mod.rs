//! From rule files to formulas: modules, names, types and rules.

mod binders;
mod built_in;
mod calls;
mod commands;
mod expressions;
mod module;
mod rules;
mod scope;
mod signatures;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use built_in::{BUILT_IN, BuiltIn, Standing};
pub use commands::{Command, CommandKind};
pub use rules::{DominanceClaim, Rule, RuleSet};

use crate::logic::{TermId, Terms};
use crate::syntax::ast::{Expr, ExprKind, Span};
use crate::{Source, SourceError, syntax};
use module::{Loader, Module};
use scope::{Scope, Sort, Typed};

/// Loaded rule files, and the terms that they come to. Rule sets from one book share terms.
pub struct Rulebook {
    pub terms: Terms,
    prelude: Arc<Module>,
    built_ins: FxHashMap<String, Arc<Module>>,
    spirv: Option<RuleSet>,
    /// Keeps every module alive, since `calls` is keyed by the address of a definition.
    theories: Vec<Theory>,
    calls: FxHashMap<(usize, Vec<TermId>), Typed>,
    /// The definitions being expanded, outermost first.
    expanding: Vec<usize>,
    depth: usize,
}

/// A module together with all that it opens.
#[derive(Clone)]
pub struct Theory {
    root: Arc<Module>,
}

impl Theory {
    /// The doc comment of the `module` line.
    pub fn summary(&self) -> String {
        rules::Doc::of(&self.root, self.root.doc).summary
    }
}

impl Default for Rulebook {
    fn default() -> Self {
        let prelude = Source::new("prelude", include_str!("prelude.als"));
        let prelude = Loader::new(&|_| None, &mut FxHashMap::default()).load(prelude);
        Rulebook {
            terms: Terms::default(),
            prelude: prelude.expect("the prelude is well formed"),
            built_ins: FxHashMap::default(),
            spirv: None,
            theories: Vec::new(),
            calls: FxHashMap::default(),
            expanding: Vec::new(),
            depth: 0,
        }
    }
}

impl Rulebook {
    /// The shipped rule set of this name, such as `spirv` or `order-some`.
    pub fn built_in(&mut self, name: &str) -> Option<RuleSet> {
        let shipped =
            BUILT_IN.iter().find(|shipped| shipped.is_rule_set() && shipped.name.eq_ignore_ascii_case(name))?;
        let root = Loader::new(&|_| None, &mut self.built_ins).load(shipped.source());
        let theory = Theory { root: root.expect("shipped modules are well formed") };
        Some(self.rule_set(shipped.name, &theory).expect("shipped rule sets are well typed"))
    }

    /// The readings that today's text allows, `spirv` first.
    pub fn plausible_readings(&mut self) -> Vec<RuleSet> {
        let plausible =
            BUILT_IN.iter().filter(|shipped| matches!(shipped.standing, Standing::Default | Standing::Plausible));
        plausible.map(|shipped| self.built_in(shipped.name).expect("a reading is a rule set")).collect()
    }

    /// The default rule set, `spirv`.
    pub fn spirv(&mut self) -> RuleSet {
        let spirv = self.spirv.take().or_else(|| self.built_in("spirv")).expect("`spirv` is shipped");
        self.spirv.insert(spirv).clone()
    }

    /// Reads a user's module and checks every definition in it. `beside` supplies the modules
    /// that it opens, by path; those that it does not have come from the shipped ones.
    pub fn open(&mut self, source: Source, beside: &dyn Fn(&str) -> Option<Source>) -> Result<Theory, SourceError> {
        let theory = Theory { root: Loader::new(beside, &mut FxHashMap::default()).load(source)? };
        self.theories.push(theory.clone());
        for module in theory.root.and_opened().filter(|module| !module.is_shipped) {
            self.check_definitions(module)?;
        }
        Ok(theory)
    }

    /// A formula over the names of a rule set. A rule's bare name stands for that rule.
    pub fn formula(&mut self, rules: &RuleSet, source: Source) -> Result<TermId, SourceError> {
        let formulas = syntax::parse_formulas(&source)?;
        let block = Expr { kind: ExprKind::Block(formulas), span: Span::default() };
        let mut scope = Scope { source: &source, ..Scope::of(&rules.theory.root) };
        scope.locals.extend(rules.rules.iter().map(|rule| (rule.name.as_str(), Typed::formula(rule.formula))));
        self.resolve_formula(&block, &mut scope)
    }

    /// The relation between blocks that a module defines under this name, if there is one.
    pub fn block_relation(&mut self, theory: &Theory, name: &str) -> Option<TermId> {
        let expr = Expr { kind: ExprKind::Name(name.into()), span: Span::default() };
        let found = self.resolve(&expr, &mut Scope::of(&theory.root)).ok()?;
        (found.columns[..] == [Sort::Block; 2]).then_some(found.term)
    }
}
