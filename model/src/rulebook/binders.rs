//! Declarations of variables: `let`, quantifiers, comprehensions and multiplicities.

use super::Rulebook;
use super::expressions::Resolved;
use super::scope::{Scope, Sort, Typed};
use crate::logic::{Base, Binary, Binder, Op, TermId, Var};
use crate::syntax::ast::{Comparison, Decl, Expr, ExprKind, Infix, Name, Quantity, Span};

pub struct Variable<'a> {
    name: &'a str,
    var: Var,
    pub member: Typed,
    domain: TermId,
}

impl Rulebook {
    pub(super) fn bind_lets<'a>(&mut self, bindings: &'a [(Name, Expr)], scope: &mut Scope<'a>) -> Resolved<()> {
        for (name, value) in bindings {
            let value = self.resolve(value, scope)?;
            scope.locals.push((&name.text, value));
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
        scope: &mut Scope<'a>,
    ) -> Resolved<Variable<'a>> {
        let visible = scope.locals.iter().fold(0, |free, (_, local)| free | self.terms[local.term].free);
        let var = Var((u64::BITS - visible.leading_zeros()) as u8);
        if usize::from(var.0) == Var::LIMIT {
            return scope.fail(span, "64 variables can be in scope at most");
        }
        if domain.columns.len() != 1 {
            return scope.fail(span, format!("a variable ranges over the members of a set, but this is {domain}"));
        }
        let member = Typed::new(self.terms.add(Op::Var(var)), &domain.columns);
        scope.locals.push((name, member.clone()));
        Ok(Variable { name, var, member, domain: domain.term })
    }

    /// The set that a variable declared with this bound ranges over.
    pub(super) fn domain<'a>(&mut self, bound: &'a Expr, scope: &mut Scope<'a>) -> Resolved {
        match &bound.kind {
            ExprKind::Multiplicity(Quantity::One, set) => self.resolve_relation(set, scope),
            ExprKind::Multiplicity(..) => {
                scope.fail(bound.span, "quantifying over sets is Alloy, but not in the subset that spirv-bmc reads")
            }
            _ => self.resolve_relation(bound, scope),
        }
    }

    pub(super) fn declare<'a>(&mut self, decls: &'a [Decl], scope: &mut Scope<'a>) -> Resolved<Vec<Variable<'a>>> {
        let mut variables = Vec::new();
        for decl in decls {
            let mut domain = self.domain(&decl.bound, scope)?;
            for name in &decl.names {
                let variable = self.variable(&name.text, &domain, decl.bound.span, scope)?;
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

    pub(super) fn exists(&mut self, variables: &[Variable], body: TermId) -> TermId {
        variables.iter().rev().fold(body, |body, &Variable { name, var, domain, ref member }| {
            let binder = self.terms.narrowed(Binder { var, domain, body });
            let term = self.terms.add(Op::Exists(binder));
            if member.columns[0] == Sort::Block {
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
        scope: &Scope,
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
            _ => return scope.fail(span, "expected `all`, `some`, `no`, or `one` or `lone` with at most 4 variables"),
        })
    }

    /// The relation that a declaration's bound allows at most, multiplicities aside.
    pub(super) fn upper_bound<'a>(&mut self, bound: &'a Expr, scope: &mut Scope<'a>) -> Resolved {
        let (left, right) = match &bound.kind {
            ExprKind::Multiplicity(Quantity::Seq, elements) => {
                (Typed::new(self.terms.base(Base::Int), &[Sort::Int]), self.upper_bound(elements, scope)?)
            }
            ExprKind::Multiplicity(_, set) => return self.upper_bound(set, scope),
            ExprKind::Infix(Infix::Arrow(..), left, right) => {
                (self.upper_bound(left, scope)?, self.upper_bound(right, scope)?)
            }
            _ => return self.resolve_relation(bound, scope),
        };
        self.relational(Binary::Product, left, right, bound.span, scope)
    }

    /// `value in bound`, with the multiplicities that the bound states.
    pub(super) fn conforms<'a>(
        &mut self,
        value: Typed,
        bound: &'a Expr,
        span: Span,
        scope: &mut Scope<'a>,
    ) -> Resolved<TermId> {
        let upper = self.upper_bound(bound, scope)?;
        let mut parts = vec![self.compare(Comparison::In, value.clone(), upper, span, scope)?];
        match &bound.kind {
            ExprKind::Multiplicity(Quantity::Seq, _) => {
                let prelude = self.prelude.clone();
                let is_sequence = prelude.own("is_sequence").expect("the prelude defines it");
                parts.push(self.call(&prelude, is_sequence, &[(value, span)], span, scope)?.term);
            }
            ExprKind::Multiplicity(quantity, _) => parts.push(self.multiplicity(*quantity, value.term)),
            ExprKind::Infix(Infix::Arrow(before, after), left, right) if has_multiplicity(bound) => {
                for (quantity, over, other, from_left) in [(after, left, right, true), (before, right, left, false)] {
                    if *quantity == Quantity::Set && !has_multiplicity(other) {
                        continue;
                    }
                    let domain = self.upper_bound(over, scope)?;
                    let variable = self.variable("", &domain, over.span, scope)?;
                    let member = variable.member.clone();
                    let whole = value.clone();
                    let (a, b) = if from_left { (member, whole) } else { (whole, member) };
                    let row = self.relational(Binary::Join, a, b, span, scope)?;
                    let demands = [self.multiplicity(*quantity, row.term), self.conforms(row, other, span, scope)?];
                    let demands = self.terms.and(demands);
                    parts.push(self.for_all(&[variable], demands));
                }
            }
            _ => {}
        }
        Ok(self.terms.and(parts))
    }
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
