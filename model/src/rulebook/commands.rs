//! `run` and `check` commands, with Alloy's scopes.

use std::ops::RangeInclusive;

use super::book::Rulebook;
use super::context::Context;
use super::module::{AlloyModule, Lookup};
use super::rule::Theory;
use super::scopes::Hierarchy;
use super::types::{Resolved, Sort, Typed};
use crate::SourceError;
use crate::logic::{Base, Op, TermId, Unary};
use crate::syntax::ast::{self, Comparator, Expr, ExprKind, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandKind {
    Run,
    Check,
}

#[derive(Clone, Debug)]
pub struct AlloyCommand {
    pub kind: CommandKind,
    /// Its own, or `run$1`, `check$2`, … as Alloy numbers them.
    pub label: String,
    /// Holds of an instance, or of a counterexample. Includes the facts.
    pub formula: TermId,
    pub blocks: RangeInclusive<usize>,
    /// The most labels on one terminator: the scope of `seq`.
    pub labels: usize,
    /// Whether an instance or counterexample is expected.
    pub expect: Option<bool>,
}

impl AlloyCommand {
    /// Whether finding, or not finding, something is what the command expects. A `check` without
    /// `expect` expects no counterexample; a `run` without it expects nothing.
    pub fn is_met_by(&self, found: bool) -> bool {
        self.expect.or((self.kind == CommandKind::Check).then_some(false)).is_none_or(|expected| expected == found)
    }
}

/// Alloy's scopes where a command gives none, and the longest `seq` that its 4-bit integers index.
const DEFAULT_SCOPE: usize = 3;
const DEFAULT_SEQ: usize = 4;
const LONGEST_IMPLIED_SEQ: usize = 7;

impl Rulebook {
    /// The commands of a theory's own module, in order.
    pub fn commands(&mut self, theory: &Theory) -> Result<Vec<AlloyCommand>, SourceError> {
        let facts: Vec<_> = self.facts(theory)?.iter().map(|fact| fact.formula).collect();
        let commands = theory.root.commands.iter().enumerate();
        commands.map(|(index, command)| self.command(&theory.root, command, index + 1, facts.clone())).collect()
    }

    fn command(
        &mut self,
        module: &AlloyModule,
        command: &ast::CommandParagraph,
        number: usize,
        mut demands: Vec<TermId>,
    ) -> Resolved<AlloyCommand> {
        let body = self.command_body(module, &command.body)?;
        demands.push(if command.is_check { self.terms.not(body) } else { body });

        let blocks = self.block_scope(module, &command.bounds, &mut demands)?;
        let labels = self.label_scope(module, &command.bounds, &mut demands)?;
        let (kind, keyword) = if command.is_check { (CommandKind::Check, "check") } else { (CommandKind::Run, "run") };
        Ok(AlloyCommand {
            kind,
            label: command.label.as_ref().map_or_else(|| format!("{keyword}${number}"), |label| label.text.to_string()),
            formula: self.terms.and(demands),
            blocks,
            labels,
            expect: command.expect,
        })
    }

    /// How many blocks a command allows. The scopes of other signatures are added to `demands`.
    fn block_scope(
        &mut self,
        module: &AlloyModule,
        bounds: &[ast::Bound],
        demands: &mut Vec<TermId>,
    ) -> Resolved<RangeInclusive<usize>> {
        let vocabulary = self.shipped_module("vocabulary");
        let declared = || module.and_opened().flat_map(|module| &module.sigs);
        let declares_blocks = declared().flat_map(|sig| &sig.names).any(|name| &*name.text == "Block");
        let mut hierarchy = Hierarchy::of(vocabulary.sigs.iter().filter(|_| !declares_blocks).chain(declared()));
        let mut least_overall = 1;
        for bound in bounds {
            match bound.name.as_ref().map(|name| (&*name.text, name.span)) {
                None | Some(("Block", _)) if bound.count == 0 => {
                    return Context::of(module).fail(bound.span, "a CFG has at least one block");
                }
                None | Some(("seq" | "int" | "Int", _)) => {}
                Some((name, span)) => match hierarchy.get_mut(name) {
                    Some(sig) => (sig.most, sig.is_exact) = (Some(bound.count), bound.exactly),
                    // Alloy refuses a scope on a subset signature. Here it limits the size of the subset.
                    None => {
                        least_overall = least_overall.max(if bound.exactly { bound.count } else { 1 });
                        demands.push(self.size_limit(module, name, span, bound.count, bound.exactly)?);
                    }
                },
            }
        }
        hierarchy.derive(overall_scope(bounds).unwrap_or(DEFAULT_SCOPE).max(least_overall));

        let Some(blocks) = hierarchy.get_mut("Block") else {
            return Context::of(module).fail(Span::default(), "`Block` cannot be a subset of another signature");
        };
        let most_blocks = blocks.most.unwrap_or(DEFAULT_SCOPE);
        let least_blocks = if blocks.is_exact { most_blocks } else { 1 };
        for sig in hierarchy.0.iter().filter(|sig| sig.name != "Block") {
            if let Some(most) = sig.most.filter(|&most| sig.is_exact || most < most_blocks) {
                demands.push(self.size_limit(module, sig.name, Span::default(), most, sig.is_exact)?);
            }
        }
        Ok(least_blocks..=most_blocks)
    }

    /// `#sig <= count`, or `#sig = count`.
    fn size_limit(
        &mut self,
        module: &AlloyModule,
        sig: &str,
        span: Span,
        count: usize,
        is_exact: bool,
    ) -> Resolved<TermId> {
        let size = Expr { kind: ExprKind::Prefix(Unary::Count, Expr::name(sig, span).into()), span };
        let mut context = Context::of(module);
        let size = self.resolve(&size, &mut context)?;
        let limit = Typed::new(self.terms.add(Op::Number(count as i32)), &[Sort::Int]);
        let comparison = if is_exact { Comparator::Equal } else { Comparator::AtMost };
        self.compare(comparison, size, limit, span, &context)
    }

    /// How many labels a command allows on one terminator.
    fn label_scope(
        &mut self,
        module: &AlloyModule,
        bounds: &[ast::Bound],
        demands: &mut Vec<TermId>,
    ) -> Resolved<usize> {
        let mut labels = overall_scope(bounds).map_or(DEFAULT_SEQ, |overall| overall.min(LONGEST_IMPLIED_SEQ));
        for bound in bounds {
            match bound.name.as_ref().map(|name| (&*name.text, name.span)) {
                Some(("seq", _)) => labels = bound.count,
                // Integers never wrap here, so their width matters only as the extent of `Int`.
                Some(("int" | "Int", span)) if bound.count != 4 && self.terms.mentions(demands, Base::Int) => {
                    return Context::of(module)
                        .fail(span, "this command ranges over `Int`, which has 4 bits in spirv-bmc");
                }
                _ => {}
            }
        }
        // A search limits only switches, so a `seq` too short for a conditional branch becomes a demand.
        if labels < 2 {
            let position = self.terms.add(Op::Number(labels as i32));
            let blocks = self.terms.base(Base::Block);
            let branch = self.terms.base(Base::Branch);
            let operands = self.terms.image(blocks, branch);
            let beyond = self.terms.image(position, operands);
            demands.push(self.multiplicity(ast::Quantity::No, beyond));
        }
        Ok(labels)
    }

    /// Running a predicate asks for any values of its parameters.
    fn command_body(&mut self, module: &AlloyModule, body: &Expr) -> Resolved<TermId> {
        if let ExprKind::Name(name) = &body.kind
            && let Lookup::Found(owner, definition) = module.lookup(name)
            && definition.kind == ast::DefinitionKind::Pred
        {
            let mut context = Context::of(owner);
            let mut variables = Vec::new();
            for (parameter, bound) in &definition.parameters {
                let bound = bound.as_ref().expect("a predicate's parameters have bounds");
                let domain = self.domain(bound, &mut context)?;
                variables.push(self.variable(&parameter.text, &domain, bound.span, &mut context)?);
            }
            let arguments: Vec<_> =
                variables.iter().map(|variable| (variable.member.clone(), definition.name.span)).collect();
            let holds = self.call(owner, definition, &arguments, definition.name.span, &context)?;
            return Ok(self.exists(&variables, holds.term));
        }
        self.resolve_formula(body, &mut Context::of(module))
    }
}

/// The `N` of `for N`.
fn overall_scope(bounds: &[ast::Bound]) -> Option<usize> {
    bounds.iter().find(|bound| bound.name.is_none()).map(|bound| bound.count)
}
