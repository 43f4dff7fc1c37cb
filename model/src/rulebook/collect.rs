//! Splits a module's `Valid` into named rules.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::book::{Call, Rulebook};
use super::context::Context;
use super::doc::Doc;
use super::explanation::Explanation;
use super::module::AlloyModule;
use super::rule::{Rule, RuleSet, Theory};
use super::types::{Resolved, Sort};
use crate::logic::TermId;
use crate::syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Infix, Span};

/// Groups that call each other with new arguments can double the calls at each level.
const MAX_GROUP_CALLS: usize = 2_000;

/// Where a rule is written.
#[derive(Clone, Copy)]
struct Origin<'a> {
    module: &'a AlloyModule,
    name: &'a str,
    doc: Option<Span>,
    span: Span,
}

impl<'a> Origin<'a> {
    fn of(module: &'a AlloyModule, definition: &'a Definition) -> Self {
        Origin { module, name: &definition.name.text, doc: definition.doc, span: definition.span }
    }
}

#[derive(Default)]
struct Collector {
    rules: Vec<Rule>,
    arguments: Vec<(String, TermId)>,
    /// The conditions on the environment around the conjunct in hand.
    conditions: Vec<(TermId, String)>,
    /// The groups that have been split already, each with the conditions around it.
    groups: FxHashSet<(Call, Vec<TermId>)>,
}

impl Rulebook {
    pub(super) fn collect_rules(&mut self, name: &str, theory: &Theory) -> Resolved<RuleSet> {
        self.declare_all(theory)?;
        let mut collector = Collector { rules: self.facts(theory)?, ..Collector::default() };
        match theory.root.lookup("Valid") {
            Some((module, valid)) if valid.kind == DefinitionKind::Pred && valid.parameters.is_empty() => {
                self.collect(&valid.body, Origin::of(module, valid), &mut Context::of(module), &mut collector)?;
            }
            _ => return Err(theory.root.source.error(0..0, "a rule set needs one `pred Valid` without parameters")),
        }
        Ok(RuleSet {
            name: name.into(),
            rules: collector.rules,
            theory: theory.clone(),
            arguments: collector.arguments,
        })
    }

    /// What the declarations and facts of a theory demand. Every CFG meets the shipped vocabulary's.
    pub(super) fn facts(&mut self, theory: &Theory) -> Resolved<Vec<Rule>> {
        let mut collector = Collector::default();
        for module in theory
            .root
            .and_opened()
            .filter(|module| !(module.is_shipped && module.is_vocabulary() || module.is_read_from_modules()))
        {
            // Each demand, with the name that it gets as a rule, its doc comment and its text.
            let mut demands = Vec::new();
            if !module.sigs.is_empty() {
                demands.push((self.declared_demands(module)?, "signatures".into(), None, Span::default()));
            }
            for fact in &module.facts {
                let by_line = || format!("fact_at_line_{}", module.source.line_of(fact.span.start));
                let name = fact.name.as_ref().map_or_else(by_line, |name| name.text.to_string());
                demands.push((self.resolve_formula(&fact.body, &mut Context::of(module))?, name, fact.doc, fact.span));
            }
            let always_true = if module.is_vocabulary() { self.true_of_every_cfg()? } else { FxHashSet::default() };
            for (demand, name, doc, span) in demands {
                let mut parts = self.terms.conjuncts(demand);
                parts.retain(|part| !always_true.contains(part));
                // A fact that only defines a signature demands nothing.
                if !parts.is_empty() {
                    let formula = self.terms.and(parts);
                    self.add_rule(Origin { module, name: &name, doc, span }, formula, Vec::new(), &mut collector);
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
        context: &mut Context<'a>,
        out: &mut Collector,
    ) -> Resolved<()> {
        match &expr.kind {
            ExprKind::Block(parts) => return parts.iter().try_for_each(|part| self.collect(part, group, context, out)),
            ExprKind::Infix(Infix::And, left, right) => {
                return [left, right].iter().try_for_each(|part| self.collect(part, group, context, out));
            }
            ExprKind::Let(bindings, body) => {
                let outer_locals = context.locals.len();
                self.bind_lets(bindings, context)?;
                self.collect(body, group, context, out)?;
                context.locals.truncate(outer_locals);
                return Ok(());
            }
            ExprKind::Infix(Infix::Implies, premise, conclusion) => {
                let condition = self.resolve_formula(premise, context)?;
                if !self.terms[condition].reads_graph {
                    let text = context.source.text[premise.span.range()].trim_matches(['(', ')']);
                    out.conditions.push((condition, text.into()));
                    self.collect(conclusion, group, context, out)?;
                    out.conditions.pop();
                    return Ok(());
                }
            }
            _ => {}
        }
        let (head, arguments) = expr.head_and_arguments();
        let mut origin = group;
        let mut explanations = Vec::new();
        if let ExprKind::Name(name) = &head.kind
            && context.local(name).is_none()
            && let Some((module, definition)) = context.module.lookup(name)
            && definition.kind == DefinitionKind::Pred
            && definition.parameters.len() == arguments.len()
        {
            origin = Origin::of(module, definition);
            if origin.name == "Valid" || definition.doc.is_none() && only_calls(&definition.body) {
                let arguments = self.arguments(&arguments, context)?;
                let conditions = out.conditions.iter().map(|(condition, _)| *condition).collect();
                let is_new = out.groups.insert((Call::of(definition, &arguments), conditions));
                if out.groups.len() > MAX_GROUP_CALLS {
                    return context.fail(head.span, "`Valid` can make 2,000 different calls of groups at most");
                }
                return self.expanding(definition, head.span, context, |book| {
                    if !is_new {
                        return Ok(());
                    }
                    let mut inner = book.enter(module, definition, &arguments, context)?;
                    book.collect(&definition.body, origin, &mut inner, out)
                });
            }
            let arguments = self.arguments(&arguments, context)?;
            for ((parameter, _), (argument, _)) in definition.parameters.iter().zip(&arguments) {
                if argument.columns[..] == [Sort::Block; 2]
                    && out.arguments.iter().all(|(name, _)| **name != *parameter.text)
                {
                    out.arguments.push((parameter.text.to_string(), argument.term));
                }
            }
            let texts = Doc::of(module, definition.doc).explanations;
            if !texts.is_empty() {
                let mut inner = self.enter(module, definition, &arguments, context)?;
                explanations = self.explanations(&texts, &definition.body, &mut inner)?;
            }
        }
        let formula = self.resolve_formula(expr, context)?;
        self.add_rule(origin, formula, explanations, out);
        Ok(())
    }

    fn add_rule(&mut self, origin: Origin, body: TermId, explanations: Vec<Explanation>, out: &mut Collector) {
        let condition = self.terms.and(out.conditions.iter().map(|(condition, _)| *condition));
        let condition_text = out.conditions.iter().map(|(_, text)| text).join(" and ");
        let formula = if out.conditions.is_empty() { body } else { self.terms.implies(condition, body) };
        let text = &origin.module.source.text[origin.span.range()];
        let is_taken = out.rules.iter().any(|rule| rule.name == origin.name && rule.text != text);
        let name = if is_taken { format!("{}/{}", origin.module.name, origin.name) } else { origin.name.into() };
        if let Some(namesake) = out.rules.iter_mut().find(|rule| rule.name == name) {
            if namesake.formula != formula {
                namesake.formula = self.terms.and([namesake.formula, formula]);
                namesake.explanations.clear();
                if condition_text.is_empty() {
                    namesake.condition_text.clear();
                } else if namesake.condition != condition && !namesake.condition_text.is_empty() {
                    namesake.condition_text += &format!(" or {condition_text}");
                }
                namesake.condition = self.terms.or([namesake.condition, condition]);
            }
            return;
        }
        let Doc { summary, section, dominance, .. } = Doc::of(origin.module, origin.doc);
        out.rules.push(Rule {
            name,
            summary,
            section,
            formula,
            condition,
            condition_text,
            dominance,
            explanations,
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
