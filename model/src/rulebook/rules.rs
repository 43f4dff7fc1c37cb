//! Rule sets: the named predicates that a module's `Valid` conjoins.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::calls::spine;
use super::expressions::Resolved;
use super::module::{Lookup, Module};
use super::scope::Scope;
use super::{Rulebook, Theory};
use crate::SourceError;
use crate::logic::TermId;
use crate::syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Infix, Span};

#[derive(Clone)]
pub struct RuleSet {
    pub name: String,
    /// What declarations and facts demand, then the conjuncts of `Valid`, in order.
    pub rules: Vec<Rule>,
    pub theory: Theory,
}

impl RuleSet {
    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub summary: String,
    pub section: String,
    /// True wherever the rule does not apply.
    pub formula: TermId,
    /// The environments in which it applies, as a formula and as written.
    pub condition: TermId,
    pub condition_text: String,
    pub dominance: Option<DominanceClaim>,
    /// Its definition as written.
    pub text: String,
}

/// A rule fails because one of its variables does not (post-)dominate another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DominanceClaim {
    pub post: bool,
    pub dominator: String,
    pub dominated: String,
}

/// A doc comment: a summary, then `@section`, `@dominance` and `@post-dominance` tags.
#[derive(Default)]
pub struct Doc {
    pub summary: String,
    section: String,
    dominance: Option<DominanceClaim>,
}

impl Doc {
    pub fn of(module: &Module, comment: Option<Span>) -> Doc {
        let mut doc = Doc::default();
        let text = comment.map_or("", |span| module.source.text[span.range()].trim_matches('/').trim_matches('*'));
        let lines = text.trim().lines().map(|line| line.trim_start().trim_start_matches('*').trim());
        let (tags, prose): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('@'));
        doc.summary =
            prose.into_iter().skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty()).join(" ");
        for (tag, value) in tags.into_iter().filter_map(|line| line.split_once(char::is_whitespace)) {
            match (tag, value.split_whitespace().collect_tuple()) {
                ("@section", _) => doc.section = value.trim().into(),
                ("@dominance" | "@post-dominance", Some((dominator, dominated))) => {
                    doc.dominance = Some(DominanceClaim {
                        post: tag != "@dominance",
                        dominator: dominator.into(),
                        dominated: dominated.into(),
                    });
                }
                _ => {}
            }
        }
        doc
    }
}

/// Where a rule is written.
#[derive(Clone, Copy)]
struct Origin<'a> {
    module: &'a Module,
    name: &'a str,
    doc: Option<Span>,
    span: Span,
}

impl<'a> Origin<'a> {
    fn of(module: &'a Module, definition: &'a Definition) -> Self {
        Origin { module, name: &definition.name.text, doc: definition.doc, span: definition.span }
    }
}

#[derive(Default)]
struct Collector {
    rules: Vec<Rule>,
    /// The conditions on the environment around the conjunct in hand.
    conditions: Vec<(TermId, String)>,
}

impl Rulebook {
    /// The rule set of a module that has, or opens, a `pred Valid`.
    pub fn rule_set(&mut self, name: &str, theory: &Theory) -> Result<RuleSet, SourceError> {
        let mut collector = Collector { rules: self.facts(theory)?, ..Collector::default() };
        match theory.root.lookup("Valid") {
            Lookup::Found(module, valid) if valid.kind == DefinitionKind::Pred && valid.parameters.is_empty() => {
                self.collect(&valid.body, Origin::of(module, valid), &mut Scope::of(module), &mut collector)?;
            }
            _ => return Err(theory.root.source.error(0..0, "a rule set needs one `pred Valid` without parameters")),
        }
        // Alloy has no overriding, so these would leave the rules as they are without a word.
        let root = &theory.root;
        let refuse = |at: &Definition, why: &str| {
            Err(root.source.error(at.name.span.range(), format!("`{}` has no effect: {why}", at.name.text)))
        };
        for own in root.definitions.iter().filter(|own| own.kind == DefinitionKind::Pred) {
            let is_used = collector.rules.iter().any(|rule| rule.text == root.source.text[own.span.range()]);
            if !is_used && collector.rules.iter().any(|rule| *rule.name == *own.name.text) {
                return refuse(
                    own,
                    "it does not replace the rule of that name; edit a copy of the rules, or open `all_but`",
                );
            }
            if root.own("Valid").is_none() && root.facts.is_empty() && root.commands.is_empty() {
                return refuse(own, "this module has no `pred Valid` of its own to call it");
            }
        }
        Ok(RuleSet { name: name.into(), rules: collector.rules, theory: theory.clone() })
    }

    /// What the declarations and facts of a theory demand. Every CFG meets the shipped vocabulary's.
    pub(super) fn facts(&mut self, theory: &Theory) -> Resolved<Vec<Rule>> {
        let mut collector = Collector::default();
        for module in theory.root.and_opened().filter(|module| !(module.is_shipped && module.is_vocabulary())) {
            if !module.sigs.is_empty() {
                let demands = self.declared_demands(module)?;
                self.add_rule(
                    Origin { module, name: "signatures", doc: None, span: Span::default() },
                    demands,
                    &mut collector,
                );
            }
            for fact in &module.facts {
                let by_line = format!("fact_at_line_{}", module.source.line_of(fact.span.start));
                let name = fact.name.as_ref().map_or(&*by_line, |name| &name.text);
                let formula = self.resolve_formula(&fact.body, &mut Scope::of(module))?;
                // A fact that defines a signature demands nothing.
                if !self.terms.conjuncts(formula).is_empty() {
                    self.add_rule(Origin { module, name, doc: fact.doc, span: fact.span }, formula, &mut collector);
                }
            }
        }
        Ok(collector.rules)
    }

    /// Splits a conjunction into rules. What is no call goes under the name of `group`.
    fn collect<'a>(
        &mut self,
        expr: &'a Expr,
        group: Origin,
        scope: &mut Scope<'a>,
        out: &mut Collector,
    ) -> Resolved<()> {
        match &expr.kind {
            ExprKind::Block(parts) => return parts.iter().try_for_each(|part| self.collect(part, group, scope, out)),
            ExprKind::Infix(Infix::And, left, right) => {
                return [left, right].iter().try_for_each(|part| self.collect(part, group, scope, out));
            }
            ExprKind::Let(bindings, body) => {
                let outer_locals = scope.locals.len();
                self.bind_lets(bindings, scope)?;
                self.collect(body, group, scope, out)?;
                scope.locals.truncate(outer_locals);
                return Ok(());
            }
            ExprKind::Infix(Infix::Implies, premise, conclusion) => {
                let condition = self.resolve_formula(premise, scope)?;
                if !self.terms[condition].reads_graph {
                    let text = scope.source.text[premise.span.range()].trim_matches(['(', ')']);
                    out.conditions.push((condition, text.into()));
                    self.collect(conclusion, group, scope, out)?;
                    out.conditions.pop();
                    return Ok(());
                }
            }
            _ => {}
        }
        let (head, arguments) = spine(expr);
        let mut origin = group;
        if let ExprKind::Name(name) = &head.kind
            && scope.local(name).is_none()
            && let Lookup::Found(module, definition) = scope.module.lookup(name)
            && definition.kind == DefinitionKind::Pred
            && definition.parameters.len() == arguments.len()
        {
            origin = Origin::of(module, definition);
            if origin.name == "Valid" || definition.doc.is_none() && only_calls(&definition.body) {
                let arguments = self.arguments(&arguments, 0, head.span, scope)?;
                return self.expanding(definition, head.span, scope, |book| {
                    let mut inner = book.enter(module, definition, &arguments, scope)?;
                    book.collect(&definition.body, origin, &mut inner, out)
                });
            }
        }
        let formula = self.resolve_formula(expr, scope)?;
        self.add_rule(origin, formula, out);
        Ok(())
    }

    fn add_rule(&mut self, origin: Origin, body: TermId, out: &mut Collector) {
        let condition = self.terms.and(out.conditions.iter().map(|(condition, _)| *condition));
        let formula = if out.conditions.is_empty() { body } else { self.terms.implies(condition, body) };
        let text = &origin.module.source.text[origin.span.range()];
        let is_taken = out.rules.iter().any(|rule| rule.name == origin.name && rule.text != text);
        let name = if is_taken { format!("{}/{}", origin.module.name, origin.name) } else { origin.name.into() };
        if let Some(namesake) = out.rules.iter_mut().find(|rule| rule.name == name) {
            if namesake.formula != formula {
                namesake.formula = self.terms.and([namesake.formula, formula]);
                namesake.condition = self.terms.or([namesake.condition, condition]);
            }
            return;
        }
        let Doc { summary, section, dominance } = Doc::of(origin.module, origin.doc);
        out.rules.push(Rule {
            name,
            summary,
            section,
            formula,
            condition,
            condition_text: out.conditions.iter().map(|(_, text)| text).join(" and "),
            dominance,
            text: text.into(),
        });
    }
}

/// Whether a body only gathers other predicates, which makes its own a group and not a rule.
fn only_calls(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Block(parts) => !parts.is_empty() && parts.iter().all(only_calls),
        ExprKind::Infix(Infix::And, left, right) => only_calls(left) && only_calls(right),
        ExprKind::Infix(Infix::Implies, _, body) | ExprKind::Let(_, body) | ExprKind::Apply(body, _) => {
            only_calls(body)
        }
        kind => matches!(kind, ExprKind::Name(_)),
    }
}
