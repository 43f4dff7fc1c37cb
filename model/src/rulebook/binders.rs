//! Declarations of variables: `let`, quantifiers, comprehensions and multiplicities.

use super::book::Rulebook;
use super::context::Context;
use super::types::{Resolved, Sort, Typed};
use crate::logic::{Base, Binary, Binder, Op, TermId, Var};
use crate::syntax::ast::{Comparator, Decl, Expr, ExprKind, Infix, Name, Quantity, Span};

const FOR_A_RELATION: &str = "to have a search choose a set or a relation, make it a field of a `one sig`";

pub struct Variable<'a> {
    pub name: &'a str,
    pub var: Var,
    pub member: Typed,
    domain: TermId,
}

impl Rulebook {
    pub(super) fn bind_lets<'a>(&mut self, bindings: &'a [(Name, Expr)], context: &mut Context<'a>) -> Resolved<()> {
        for (name, value) in bindings {
            let value = self.resolve(value, context)?;
            context.locals.push((&name.text, value));
        }
        Ok(())
    }

    /// Brings a variable over `domain` into scope. Its number depends only on the variables that
    /// the scope can see, so a call comes to the same term wherever it stands.
    pub(super) fn variable<'a>(
        &mut self,
        name: &'a str,
        domain: &Typed,
        span: Span,
        context: &mut Context<'a>,
    ) -> Resolved<Variable<'a>> {
        let visible = context.locals.iter().fold(0, |free, (_, local)| free | self.terms[local.term].free);
        let var = Var((u64::BITS - visible.leading_zeros()) as u8);
        if usize::from(var.0) == Var::LIMIT {
            return context.fail(span, "64 variables can be in scope at most");
        }
        if domain.columns.len() != 1 {
            let found = self.shown(domain);
            return context.fail(
                span,
                format!("a variable ranges over the members of a set, but this is {found}; {FOR_A_RELATION}"),
            );
        }
        let member = Typed::new(self.terms.add(Op::Var(var)), &domain.columns);
        context.locals.push((name, member.clone()));
        Ok(Variable { name, var, member, domain: domain.term })
    }

    /// The set that a variable declared with this bound ranges over.
    pub(super) fn domain<'a>(&mut self, bound: &'a Expr, context: &mut Context<'a>) -> Resolved {
        match &bound.kind {
            ExprKind::Multiplicity(Quantity::One, set) => self.resolve_relation(set, context),
            ExprKind::Multiplicity(..) => {
                let message = "quantifying over sets is Alloy, but not in the subset that spirv-bmc reads";
                context.fail(bound.span, format!("{message}; {FOR_A_RELATION}"))
            }
            _ => self.resolve_relation(bound, context),
        }
    }

    pub(super) fn declare<'a>(&mut self, decls: &'a [Decl], context: &mut Context<'a>) -> Resolved<Vec<Variable<'a>>> {
        let mut variables = Vec::new();
        for decl in decls {
            let mut domain = self.domain(&decl.bound, context)?;
            for name in &decl.names {
                let variable = self.variable(&name.text, &domain, decl.bound.span, context)?;
                if decl.disjoint {
                    domain.term = self.terms.binary(Binary::Difference, domain.term, variable.member.term);
                }
                variables.push(variable);
            }
        }
        Ok(variables)
    }

    pub(super) fn comprehension(&mut self, variables: &[Variable], condition: TermId) -> Typed {
        let mut term = condition;
        for (place, &Variable { var, domain, .. }) in variables.iter().rev().enumerate() {
            let binder = Binder { var, domain, body: term };
            term = if place == 0 { self.terms.filter(binder) } else { self.terms.add(Op::Collect(binder)) };
        }
        Typed { term, columns: variables.iter().map(|variable| variable.member.columns[0]).collect() }
    }

    pub(super) fn sum_over<'a>(&mut self, decls: &'a [Decl], body: &'a Expr, context: &mut Context<'a>) -> Resolved {
        let variables = self.declare(decls, context)?;
        let mut summand = self.resolve_relation(body, context)?;
        for &Variable { var, domain, .. } in variables.iter().rev() {
            let total = self.total(summand, body.span, context)?;
            // Arithmetic adds up the last column, so equal summands of different members all count.
            summand = Typed { term: self.terms.add(Op::Collect(Binder { var, domain, body: total.term })), ..total };
        }
        self.total(summand, body.span, context)
    }

    pub(super) fn exists(&mut self, variables: &[Variable], body: TermId) -> TermId {
        variables.iter().rev().fold(body, |body, &Variable { name, var, domain, ref member }| {
            let binder = self.terms.narrowed(Binder { var, domain, body });
            let term = self.terms.add(Op::Exists(binder));
            if member.columns[0] != Sort::Int {
                self.terms.variable_names.entry(term).or_insert_with(|| name.into());
            }
            term
        })
    }

    pub(super) fn for_all(&mut self, variables: &[Variable], body: TermId) -> TermId {
        let broken = self.terms.not(body);
        let counterexample = self.exists(variables, broken);
        self.terms.not(counterexample)
    }

    pub(super) fn quantified(
        &mut self,
        quantity: Quantity,
        variables: &[Variable],
        body: TermId,
        span: Span,
        context: &Context,
    ) -> Resolved<TermId> {
        Ok(match quantity {
            Quantity::All => self.for_all(variables, body),
            Quantity::Some => self.exists(variables, body),
            Quantity::No => {
                let some = self.exists(variables, body);
                self.terms.not(some)
            }
            Quantity::Lone | Quantity::One if variables.len() <= crate::logic::MAX_ARITY => {
                let tuples = self.comprehension(variables, body);
                self.multiplicity(quantity, tuples.term)
            }
            _ => {
                return context.fail(span, "expected `all`, `some`, `no`, or `one` or `lone` with at most 4 variables");
            }
        })
    }

    /// The relation that a declaration's bound allows at most, multiplicities aside.
    pub(super) fn upper_bound<'a>(&mut self, bound: &'a Expr, context: &mut Context<'a>) -> Resolved {
        let (left, right) = match &bound.kind {
            ExprKind::Multiplicity(Quantity::Seq, elements) => {
                (Typed::new(self.terms.base(Base::Int), &[Sort::Int]), self.upper_bound(elements, context)?)
            }
            ExprKind::Multiplicity(_, set) => return self.upper_bound(set, context),
            ExprKind::Infix(Infix::Arrow(..), left, right) => {
                (self.upper_bound(left, context)?, self.upper_bound(right, context)?)
            }
            _ => return self.resolve_relation(bound, context),
        };
        self.relational(Binary::Product, left, right, bound.span, context)
    }

    /// `value in bound`, with the multiplicities that the bound states.
    pub(super) fn conforms<'a>(
        &mut self,
        value: Typed,
        bound: &'a Expr,
        span: Span,
        context: &mut Context<'a>,
    ) -> Resolved<TermId> {
        let upper = self.upper_bound(bound, context)?;
        let mut parts = vec![self.compare(Comparator::In, value.clone(), upper, span, context)?];
        match &bound.kind {
            ExprKind::Multiplicity(Quantity::Seq, _) => {
                let prelude = self.prelude.clone();
                let is_sequence = prelude.own("is_sequence").expect("the prelude defines it");
                parts.push(self.call(&prelude, is_sequence, &[(value, span)], span, context)?.term);
            }
            ExprKind::Multiplicity(quantity, _) => parts.push(self.multiplicity(*quantity, value.term)),
            ExprKind::Infix(Infix::Arrow(before, after), left, right) if has_multiplicity(bound) => {
                let sides = [
                    ArrowSide { end: End::Left, tuples: left, rest: right, quantity: *after },
                    ArrowSide { end: End::Right, tuples: right, rest: left, quantity: *before },
                ];
                for side in sides {
                    if side.quantity != Quantity::Set || has_multiplicity(side.rest) {
                        parts.push(self.each_row_conforms(&value, side, span, context)?);
                    }
                }
            }
            _ => {}
        }
        Ok(self.terms.and(parts))
    }

    /// For each tuple on one side of an arrow, what `value` pairs it with meets the other side.
    fn each_row_conforms<'a>(
        &mut self,
        value: &Typed,
        side: ArrowSide<'a>,
        span: Span,
        context: &mut Context<'a>,
    ) -> Resolved<TermId> {
        let mut tuples = self.upper_bound(side.tuples, context)?;
        let mut row = value.clone();
        let mut variables = Vec::new();
        // Each column but the last gets a variable over its whole sort, and is joined away.
        loop {
            let domain = match (&tuples.columns[..], side.end) {
                ([_], _) => tuples.clone(),
                (&[sort, ..], End::Left) | (&[.., sort], End::Right) => self.all_of(sort),
                ([], _) => unreachable!("a bound is a relation"),
            };
            let variable = self.variable("", &domain, side.tuples.span, context)?;
            let member = variable.member.clone();
            variables.push(variable);
            let mut join = |relation: Typed| match side.end {
                End::Left => self.relational(Binary::Join, member.clone(), relation, span, context),
                End::Right => self.relational(Binary::Join, relation, member.clone(), span, context),
            };
            row = join(row)?;
            if tuples.columns.len() == 1 {
                break;
            }
            tuples = join(tuples)?;
        }
        let demands = [self.multiplicity(side.quantity, row.term), self.conforms(row, side.rest, span, context)?];
        let demands = self.terms.and(demands);
        Ok(self.for_all(&variables, demands))
    }
}

#[derive(Clone, Copy)]
enum End {
    Left,
    Right,
}

/// One operand of `A m -> n B`, with what is demanded of the other for each of its tuples.
struct ArrowSide<'a> {
    end: End,
    tuples: &'a Expr,
    rest: &'a Expr,
    quantity: Quantity,
}

fn has_multiplicity(bound: &Expr) -> bool {
    match &bound.kind {
        ExprKind::Infix(Infix::Arrow(Quantity::Set, Quantity::Set), left, right) => {
            has_multiplicity(left) || has_multiplicity(right)
        }
        ExprKind::Infix(Infix::Arrow(..), ..) => true,
        _ => false,
    }
}
