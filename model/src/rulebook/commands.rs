//! `run` and `check` commands, with Alloy's scopes.

use std::ops::RangeInclusive;

use super::book::Rulebook;
use super::context::Context;
use super::module::AlloyModule;
use super::rule::Theory;
use super::scopes::overall_scope;
use super::types::Resolved;
use crate::SourceError;
use crate::logic::{Base, Op, Pool, TermId};
use crate::syntax::ast::{self, Expr, ExprKind};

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
    /// For data, the instructions.
    pub blocks: RangeInclusive<usize>,
    pub pools: Vec<Pool>,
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

/// Alloy's scope of `seq` where a command gives none, and the longest `seq` that its 4-bit integers index.
const DEFAULT_SEQ: usize = 4;
const LONGEST_IMPLIED_SEQ: usize = 7;

impl Rulebook {
    /// The commands of a theory's own module, in order.
    pub fn commands(&mut self, theory: &Theory) -> Result<Vec<AlloyCommand>, SourceError> {
        let facts: Vec<_> = self.facts(theory)?.iter().map(|fact| fact.formula).collect();
        let commands = theory.root.commands.iter().enumerate();
        commands.map(|(index, command)| self.command(theory, command, index + 1, facts.clone())).collect()
    }

    fn command(
        &mut self,
        theory: &Theory,
        command: &ast::CommandParagraph,
        number: usize,
        mut demands: Vec<TermId>,
    ) -> Resolved<AlloyCommand> {
        let module = &*theory.root;
        let body = self.command_body(module, &command.body)?;
        demands.push(if command.is_check { self.terms.not(body) } else { body });

        let sizes = self.sizes(theory, &command.bounds, &Context::of(module))?;
        demands.push(sizes.helpers.demand);
        let labels = self.label_scope(module, &command.bounds, &mut demands)?;
        let (kind, keyword) = if command.is_check { (CommandKind::Check, "check") } else { (CommandKind::Run, "run") };
        Ok(AlloyCommand {
            kind,
            label: command.label.as_ref().map_or_else(|| format!("{keyword}${number}"), |label| label.text.to_string()),
            formula: self.terms.and(demands),
            blocks: sizes.principal,
            pools: sizes.helpers.pools,
            labels,
            expect: command.expect,
        })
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
                Some(("int" | "Int", span))
                    if bound.count != 4 && self.terms.bases(demands.iter().copied()).contains(&Base::Int) =>
                {
                    return Context::of(module)
                        .fail(span, "this command ranges over `Int`, which has 4 bits in spirv-bmc");
                }
                _ => {}
            }
        }
        demands.push(self.sequence_limits(module, labels)?);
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
            && let Some((owner, definition)) = module.lookup(name)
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
