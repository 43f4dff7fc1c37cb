//! `run` and `check` commands, with Alloy's scopes.

use std::ops::RangeInclusive;

use super::expressions::Resolved;
use super::module::{Lookup, Module};
use super::scope::{Scope, Sort, Typed};
use super::{Rulebook, Theory};
use crate::SourceError;
use crate::logic::{Base, Op, TermId, Unary};
use crate::syntax::ast::{self, Comparison, Expr, ExprKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandKind {
    Run,
    Check,
}

#[derive(Clone, Debug)]
pub struct Command {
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

impl Command {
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
    pub fn commands(&mut self, theory: &Theory) -> Result<Vec<Command>, SourceError> {
        let facts: Vec<_> = self.facts(theory)?.iter().map(|fact| fact.formula).collect();
        let commands = theory.root.commands.iter().enumerate();
        commands.map(|(index, command)| self.command(&theory.root, command, index + 1, facts.clone())).collect()
    }

    fn command(
        &mut self,
        module: &Module,
        command: &ast::Command,
        number: usize,
        mut demands: Vec<TermId>,
    ) -> Resolved<Command> {
        let body = self.command_body(module, &command.body)?;
        demands.push(if command.is_check { self.terms.not(body) } else { body });

        let mut overall = None;
        let mut blocks = None;
        let mut labels = None;
        let mut needed = 1;
        for bound in &command.bounds {
            let up_to = if bound.exactly { bound.count } else { 1 }..=bound.count;
            match bound.name.as_ref().map(|name| (&*name.text, name.span)) {
                None | Some(("Block", _)) if bound.count == 0 => {
                    return Scope::of(module).fail(bound.span, "a CFG has at least one block");
                }
                None => overall = Some(bound.count),
                Some(("Block", _)) => blocks = Some(up_to),
                Some(("seq", _)) => labels = Some(bound.count),
                // Integers never wrap here, so their width matters only as the extent of `Int`.
                Some(("int" | "Int", span)) if bound.count != 4 && self.terms.mentions(&demands, Base::Int) => {
                    return Scope::of(module)
                        .fail(span, "this command ranges over `Int`, which has 4 bits in spirv-bmc");
                }
                Some(("int" | "Int", _)) => {}
                Some((name, span)) => {
                    needed = needed.max(*up_to.start());
                    let sig = Expr { kind: ExprKind::Name(name.into()), span };
                    let count = Expr { kind: ExprKind::Prefix(Unary::Count, sig.into()), span };
                    let mut scope = Scope::of(module);
                    let count = self.resolve(&count, &mut scope)?;
                    let limit = Typed::new(self.terms.add(Op::Number(bound.count as i32)), &[Sort::Int]);
                    let comparison = if bound.exactly { Comparison::Equal } else { Comparison::AtMost };
                    demands.push(self.compare(comparison, count, limit, bound.span, &scope)?);
                }
            }
        }
        let labels = labels.unwrap_or(overall.map_or(DEFAULT_SEQ, |overall| overall.min(LONGEST_IMPLIED_SEQ)));
        // Scopes limit only switches, so a `seq` too short for a conditional branch needs saying.
        if labels < 2 {
            let position = self.terms.add(Op::Number(labels as i32));
            let branch = self.vocabulary("branch").expect("in the vocabulary");
            let blocks = self.terms.base(Base::Block);
            let operands = self.terms.image(blocks, branch.term);
            let beyond = self.terms.image(position, operands);
            demands.push(self.multiplicity(ast::Quantity::No, beyond));
        }
        let (kind, keyword) = if command.is_check { (CommandKind::Check, "check") } else { (CommandKind::Run, "run") };
        Ok(Command {
            kind,
            label: command.label.as_ref().map_or_else(|| format!("{keyword}${number}"), |label| label.text.to_string()),
            formula: self.terms.and(demands),
            blocks: blocks.unwrap_or(1..=overall.unwrap_or(DEFAULT_SCOPE).max(needed)),
            labels,
            expect: command.expect,
        })
    }

    /// Running a predicate asks for any values of its parameters.
    fn command_body(&mut self, module: &Module, body: &Expr) -> Resolved<TermId> {
        if let ExprKind::Name(name) = &body.kind
            && let Lookup::Found(owner, definition) = module.lookup(name)
            && definition.kind == ast::DefinitionKind::Pred
        {
            let mut scope = Scope::of(owner);
            let mut variables = Vec::new();
            for (parameter, bound) in &definition.parameters {
                let bound = bound.as_ref().expect("a predicate's parameters have bounds");
                let domain = self.domain(bound, &mut scope)?;
                variables.push(self.variable(&parameter.text, &domain, bound.span, &mut scope)?);
            }
            let arguments: Vec<_> =
                variables.iter().map(|variable| (variable.member.clone(), definition.name.span)).collect();
            let holds = self.call(owner, definition, &arguments, definition.name.span, &scope)?;
            return Ok(self.exists(&variables, holds.term));
        }
        self.resolve_formula(body, &mut Scope::of(module))
    }
}
