//! The rule files that have been loaded, and the terms that they come to.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::built_in::{BUILT_IN, BuiltIn, GENERATED_MODULE, Lineage, VALUES_MODULE};
use super::context::Context;
use super::declaration::{Declaration, ModuleId};
use super::loader::Loader;
use super::module::{AlloyModule, DefinitionId};
use super::rule::{RuleSet, Theory, Vocabulary};
use super::types::{Sort, Typed};
use crate::logic::{Rewriting, SigId, TermId, Terms};
use crate::syntax::ast::{Definition, Expr, ExprKind, Span};
use crate::{Source, SourceError, syntax};

/// Loaded rule files, and the terms that they come to. Rule sets from one book share terms.
pub struct Rulebook {
    pub terms: Terms,
    pub(super) prelude: Arc<AlloyModule>,
    shipped: FxHashMap<String, Arc<AlloyModule>>,
    spirv: Option<RuleSet>,
    /// Keeps the users' modules alive, and with them each [`DefinitionId`].
    theories: Vec<Theory>,
    pub(super) declarations: FxHashMap<ModuleId, Vec<Declaration>>,
    pub(super) enums: Vec<SigId>,
    /// Once a theory has opened the vocabulary of data.
    pub(super) data_premise: Option<TermId>,
    pub(super) calls: FxHashMap<Call, Typed>,
    /// The definitions being expanded, outermost first.
    pub(super) call_stack: Vec<DefinitionId>,
    /// What each definition calls. `None` stands for text outside every definition.
    pub(super) callees: FxHashMap<Option<DefinitionId>, FxHashSet<DefinitionId>>,
    /// How deep the expression being resolved is, with its calls expanded.
    pub(super) depth: usize,
}

/// A definition and its arguments, which decide the result.
#[derive(PartialEq, Eq, Hash)]
pub struct Call(DefinitionId, Vec<Typed>);

impl Call {
    pub fn of(definition: &Definition, arguments: &[(Typed, Span)]) -> Call {
        Call(DefinitionId::of(definition), arguments.iter().map(|(argument, _)| argument.clone()).collect())
    }
}

impl Default for Rulebook {
    fn default() -> Self {
        Rulebook::with_rewriting(Rewriting::On)
    }
}

impl Rulebook {
    pub fn with_rewriting(rewriting: Rewriting) -> Rulebook {
        let prelude = Source::new("prelude", include_str!("prelude.als"));
        let prelude = Loader::new(&|_| None, &mut FxHashMap::default()).load(prelude);
        let mut terms = Terms::default();
        terms.rewriting = rewriting;
        Rulebook {
            terms,
            prelude: prelude.expect("the prelude is well formed"),
            shipped: FxHashMap::default(),
            spirv: None,
            theories: Vec::new(),
            declarations: FxHashMap::default(),
            enums: Vec::new(),
            data_premise: None,
            calls: FxHashMap::default(),
            call_stack: Vec::new(),
            callees: FxHashMap::default(),
            depth: 0,
        }
    }

    /// `module` must be what `open` calls one of [`BUILT_IN`].
    pub(super) fn shipped_module(&mut self, module: &str) -> Arc<AlloyModule> {
        let source = BuiltIn::module_named(module).expect("the module is shipped").source();
        Loader::new(&|_| None, &mut self.shipped).load(source).expect("shipped modules are well formed")
    }

    /// The same, ready for its definitions to be called.
    pub(super) fn library(&mut self, module: &str) -> Arc<AlloyModule> {
        let theory = Theory { root: self.shipped_module(module) };
        self.declare_all(&theory).expect("shipped modules are well typed");
        theory.root
    }

    /// What an instance must meet for a module to be written of it. A search takes it for granted.
    pub fn premise(&self, vocabulary: Vocabulary) -> Option<TermId> {
        self.data_premise.filter(|_| vocabulary == Vocabulary::Data)
    }

    /// The shipped rule set of this name, such as `spirv` or `order-some`.
    pub fn built_in(&mut self, name: &str) -> Option<RuleSet> {
        let is_named = |shipped: &&BuiltIn| shipped.is_rule_set() && shipped.name.eq_ignore_ascii_case(name);
        let shipped = BUILT_IN.iter().find(is_named)?;
        let theory = Theory { root: self.shipped_module(shipped.module) };
        Some(self.collect_rules(shipped.name, &theory).expect("shipped rule sets are well typed"))
    }

    /// The rules on the instructions within blocks. Only a module has those, so no search uses these rules.
    pub fn value_rules(&mut self) -> RuleSet {
        let theory = Theory { root: self.shipped_module(VALUES_MODULE) };
        self.collect_rules(VALUES_MODULE, &theory).expect("shipped rule sets are well typed")
    }

    /// The readings that today's text allows, `spirv` first.
    pub fn plausible_readings(&mut self) -> Vec<RuleSet> {
        let is_plausible = |shipped: &&BuiltIn| matches!(shipped.lineage, Lineage::Default | Lineage::Plausible);
        let plausible = BUILT_IN.iter().filter(is_plausible);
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
        self.declare_all(&theory)?;
        for module in theory.root.and_opened().filter(|module| !module.is_shipped) {
            self.check_definitions(module)?;
        }
        Ok(theory)
    }

    /// A formula over the names of a rule set. A rule's bare name stands for that rule, and a
    /// name that the rule set does not define may be one of `measures.als`, or for data of `data_generated.als`.
    pub fn formula(&mut self, rules: &RuleSet, source: Source) -> Result<TermId, SourceError> {
        let formulas = syntax::parse_formulas(&source)?;
        let block = Expr { kind: ExprKind::Block(formulas), span: Span::default() };
        let measures = self.library(if rules.theory.root.opens_data() { GENERATED_MODULE } else { "measures" });
        let mut context = Context { source: &source, ..Context::of(&rules.theory.root) };
        for name in measures.definitions.iter().filter(|own| own.parameters.is_empty()).map(|own| &*own.name.text) {
            let is_taken = !context.module.definitions_named(name).is_empty()
                || self.declarations_named(context.module, name).next().is_some();
            if source.text.contains(name) && !is_taken {
                context
                    .locals
                    .push((name, self.resolve(&Expr::name(name, Span::default()), &mut Context::of(&measures))?));
            }
        }
        context.locals.extend(rules.rules.iter().map(|rule| (rule.name.as_str(), Typed::formula(rule.formula))));
        self.resolve_formula(&block, &mut context)
    }

    /// The relation between blocks that a module defines under this name, if there is one.
    pub fn block_relation(&mut self, theory: &Theory, name: &str) -> Option<TermId> {
        let expr = Expr::name(name, Span::default());
        let found = self.resolve(&expr, &mut Context::of(&theory.root)).ok()?;
        (found.columns[..] == [Sort::Block; 2]).then_some(found.term)
    }
}
