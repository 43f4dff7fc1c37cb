//! Gives each operator its type and its term.

use itertools::Itertools;

use super::book::Rulebook;
use super::context::Context;
use super::types::{Columns, Resolved, Sort, Typed};
use crate::logic::{Arithmetic, Binary, MAX_ARITY, Op, TermId, Unary};
use crate::syntax::ast::{Comparator, Expr, ExprKind, Infix, Quantity, Span};

/// Bounds the recursion of everything that walks a term.
const MAX_DEPTH: usize = 500;
const MAX_TERMS: usize = 1_000_000;
/// Bounds the time that one binding of the variables can cost, where calls double the text at each level.
const MAX_UNSHARED_SIZE: u32 = 100_000;

const MISPLACED_MULTIPLICITY: &str = "this multiplicity belongs in a declaration, or to the right of `in`";

impl Rulebook {
    pub(super) fn resolve<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved {
        let too_deep = "with its calls expanded, this is nested more than 500 deep";
        if self.depth > MAX_DEPTH {
            return context.fail(expr.span, too_deep);
        }
        let outer_locals = context.locals.len();
        self.depth += 1;
        let resolved = self.resolve_kind(expr, context);
        self.depth -= 1;
        context.locals.truncate(outer_locals);
        match resolved? {
            typed if self.terms[typed.term].depth as usize > MAX_DEPTH => context.fail(expr.span, too_deep),
            typed if typed.columns.len() > MAX_ARITY => {
                context.fail(expr.span, "a relation can have 4 columns at most")
            }
            typed if self.terms[typed.term].unshared_size > MAX_UNSHARED_SIZE => {
                context.fail(expr.span, "with its calls expanded, this has more than 100,000 parts")
            }
            _ if self.terms.count() > MAX_TERMS => {
                context.fail(expr.span, "with their calls expanded, the rules exceed a million terms")
            }
            typed => Ok(typed),
        }
    }

    pub(super) fn resolve_formula<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved<TermId> {
        match self.resolve(expr, context)? {
            typed if typed.columns.is_empty() => Ok(typed.term),
            typed => context.fail(expr.span, format!("expected a formula, found {}", self.shown(&typed))),
        }
    }

    pub(super) fn resolve_relation<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved {
        match self.resolve(expr, context)? {
            typed if typed.columns.is_empty() => {
                context.fail(expr.span, "expected a set or a relation, found a formula")
            }
            typed => Ok(typed),
        }
    }

    fn resolve_kind<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved {
        match &expr.kind {
            ExprKind::Name(_)
            | ExprKind::WholeField(_)
            | ExprKind::Apply(..)
            | ExprKind::Infix(Infix::Relational(Binary::Join), ..) => self.application(expr, context),
            &ExprKind::Number(value) => Ok(Typed::new(self.terms.add(Op::Number(value)), &[Sort::Int])),
            ExprKind::Prefix(op, inner) => {
                let inner = self.resolve_relation(inner, context)?;
                self.unary(*op, inner, expr.span, context)
            }
            ExprKind::ReflexiveClosure(inner) => {
                let inner = self.resolve_relation(inner, context)?;
                let closure = self.unary(Unary::Closure, inner, expr.span, context)?;
                let is_of_blocks = closure.columns[..] == [Sort::Block; 2];
                let iden = if is_of_blocks { self.iden_of_blocks() } else { self.iden() };
                self.relational(Binary::Union, closure, iden, expr.span, context)
            }
            ExprKind::Infix(infix, left, right) => self.infix(*infix, [left, right], expr.span, context),
            ExprKind::IfElse(parts) => self.if_else(parts, expr.span, context),
            ExprKind::Let(bindings, body) => {
                self.bind_lets(bindings, context)?;
                self.resolve(body, context)
            }
            ExprKind::Comprehension(decls, body) => {
                let variables = self.declare(decls, context)?;
                let condition = self.resolve_formula(body, context)?;
                Ok(self.comprehension(&variables, condition))
            }
            ExprKind::Sum(decls, body) => self.sum_over(decls, body, context),
            ExprKind::Disjoint(parts) => self.disjoint(parts, expr.span, context),
            ExprKind::Block(parts) if parts.len() == 1 => self.resolve(&parts[0], context),
            ExprKind::Block(parts) => {
                let parts = parts.iter().map(|part| self.resolve_formula(part, context));
                let parts = parts.collect::<Resolved<Vec<_>>>()?;
                Ok(Typed::formula(self.terms.and(parts)))
            }
            ExprKind::Not(inner) => {
                let inner = self.resolve_formula(inner, context)?;
                Ok(Typed::formula(self.terms.not(inner)))
            }
            ExprKind::Multiplicity(Quantity::Set | Quantity::Seq | Quantity::All, _) => {
                context.fail(expr.span, MISPLACED_MULTIPLICITY)
            }
            ExprKind::Multiplicity(quantity, inner) => {
                let inner = self.resolve_relation(inner, context)?;
                Ok(Typed::formula(self.multiplicity(*quantity, inner.term)))
            }
            ExprKind::Quantified(quantity, decls, body) => {
                let variables = self.declare(decls, context)?;
                let body = self.resolve_formula(body, context)?;
                self.quantified(*quantity, &variables, body, expr.span, context).map(Typed::formula)
            }
        }
    }

    fn infix<'a>(
        &mut self,
        infix: Infix,
        [left, right]: [&'a Expr; 2],
        span: Span,
        context: &mut Context<'a>,
    ) -> Resolved {
        let op = match infix {
            Infix::Relational(op) => op,
            Infix::Override => return self.overridden([left, right], span, context),
            Infix::Arrow(Quantity::Set, Quantity::Set) => Binary::Product,
            Infix::Arrow(..) => return context.fail(span, MISPLACED_MULTIPLICITY),
            Infix::Compare(Comparator::In) => {
                let left = self.resolve_relation(left, context)?;
                return self.conforms(left, right, span, context).map(Typed::formula);
            }
            Infix::Compare(comparison) => {
                let left = self.resolve_relation(left, context)?;
                let right = self.resolve_relation(right, context)?;
                return self.compare(comparison, left, right, span, context).map(Typed::formula);
            }
            Infix::Or | Infix::Implies | Infix::Iff | Infix::And => {
                let left = self.resolve_formula(left, context)?;
                let right = self.resolve_formula(right, context)?;
                return Ok(Typed::formula(self.connect(infix, left, right)));
            }
        };
        let left = self.resolve_relation(left, context)?;
        let right = self.resolve_relation(right, context)?;
        self.relational(op, left, right, span, context)
    }

    fn overridden<'a>(&mut self, [left, right]: [&'a Expr; 2], span: Span, context: &mut Context<'a>) -> Resolved {
        let mut kept = self.resolve_relation(left, context)?;
        let right = self.resolve_relation(right, context)?;
        if right.columns.len() > 1 {
            let replaced = self.terms.add(Op::Unary(Unary::FirstColumn, right.term));
            let dropped = self.terms.binary(Binary::DomainRestriction, replaced, kept.term);
            kept.term = self.terms.binary(Binary::Difference, kept.term, dropped);
        }
        self.relational(Binary::Union, kept, right, span, context)
    }

    fn disjoint<'a>(&mut self, parts: &'a [Expr], span: Span, context: &mut Context<'a>) -> Resolved {
        let parts = parts.iter().map(|part| self.resolve_relation(part, context)).collect::<Resolved<Vec<_>>>()?;
        self.pairwise_disjoint(&parts, span, context).map(Typed::formula)
    }

    pub(super) fn pairwise_disjoint(&mut self, parts: &[Typed], span: Span, context: &Context) -> Resolved<TermId> {
        let mut demands = Vec::new();
        for [a, b] in parts.iter().array_combinations() {
            self.relational(Binary::Union, a.clone(), b.clone(), span, context)?;
            let shared = self.terms.binary(Binary::Intersection, a.term, b.term);
            demands.push(self.multiplicity(Quantity::No, shared));
        }
        Ok(self.terms.and(demands))
    }

    /// The sum of a set of integers.
    pub(super) fn total(&mut self, integers: Typed, span: Span, context: &Context) -> Resolved {
        let zero = Typed::new(self.terms.add(Op::Number(0)), &[Sort::Int]);
        self.relational(Binary::Arithmetic(Arithmetic::Add), integers, zero, span, context)
    }

    pub(super) fn shown(&self, typed: &Typed) -> String {
        typed.shown(&self.terms.schema)
    }

    fn connect(&mut self, connective: Infix, left: TermId, right: TermId) -> TermId {
        match connective {
            Infix::Or => self.terms.or([left, right]),
            Infix::Implies => self.terms.implies(left, right),
            Infix::Iff => {
                let both_ways = [self.terms.implies(left, right), self.terms.implies(right, left)];
                self.terms.and(both_ways)
            }
            _ => self.terms.and([left, right]),
        }
    }

    fn if_else<'a>(
        &mut self,
        [condition, then, otherwise]: &'a [Expr; 3],
        span: Span,
        context: &mut Context<'a>,
    ) -> Resolved {
        let condition = self.resolve_formula(condition, context)?;
        let then = self.resolve(then, context)?;
        let otherwise = self.resolve(otherwise, context)?;
        let Some(columns) = then.widened(&otherwise.columns) else {
            let [then, otherwise] = [then, otherwise].map(|arm| self.shown(&arm));
            return context.fail(span, format!("one arm is {then} and the other {otherwise}"));
        };
        let term = if columns.is_empty() {
            let arms = [self.terms.implies(condition, then.term), self.terms.or([condition, otherwise.term])];
            self.terms.and(arms)
        } else {
            self.terms.add(Op::Choice(condition, then.term, otherwise.term))
        };
        Ok(Typed { term, columns })
    }

    pub(super) fn multiplicity(&mut self, quantity: Quantity, relation: TermId) -> TermId {
        match quantity {
            Quantity::Some => self.terms.some(relation),
            Quantity::Lone => self.terms.add(Op::Lone(relation)),
            Quantity::No => {
                let some = self.terms.some(relation);
                self.terms.not(some)
            }
            Quantity::One => {
                let both = [self.terms.some(relation), self.terms.add(Op::Lone(relation))];
                self.terms.and(both)
            }
            Quantity::All | Quantity::Set | Quantity::Seq => self.terms.and([]),
        }
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparator,
        left: Typed,
        right: Typed,
        span: Span,
        context: &Context,
    ) -> Resolved<TermId> {
        let numeric = !matches!(comparison, Comparator::In | Comparator::Equal);
        if left.fits(&right.columns).is_none()
            || numeric && left.fits(&[Sort::Int]).and(right.fits(&[Sort::Int])).is_none()
        {
            let needs = if numeric { "integers" } else { "the same type" };
            let [left, right] = [left, right].map(|side| self.shown(&side));
            return context.fail(span, format!("cannot compare {left} with {right}: both sides must be {needs}"));
        }
        let left = left.term;
        let right = right.term;
        Ok(match comparison {
            Comparator::In => self.terms.subset(left, right),
            Comparator::Equal => self.terms.equal(left, right),
            Comparator::Less => self.terms.add(Op::Less(left, right)),
            Comparator::Greater => self.terms.add(Op::Less(right, left)),
            Comparator::AtMost | Comparator::AtLeast => {
                let beyond =
                    if comparison == Comparator::AtMost { Op::Less(right, left) } else { Op::Less(left, right) };
                let beyond = self.terms.add(beyond);
                self.terms.not(beyond)
            }
        })
    }

    pub(super) fn unary(&mut self, op: Unary, inner: Typed, span: Span, context: &Context) -> Resolved {
        let columns = match (op, &inner.columns[..]) {
            (_, []) => Err("a set or a relation"),
            (Unary::Count, _) => Ok(Columns::from([Sort::Int])),
            (Unary::Transpose, &[first, last]) => Ok(Columns::from([last, first])),
            (Unary::FirstColumn, &[sort, _]) | (Unary::LastColumn, &[_, sort]) => Ok(Columns::from([sort])),
            (Unary::Transpose | Unary::FirstColumn | Unary::LastColumn, _) => Err("a relation of two columns"),
            (Unary::Min | Unary::Max, _) => inner.fits(&[Sort::Int]).ok_or("a set of integers"),
            (Unary::Closure, &[first, last]) if first != Sort::Int && last != Sort::Int => Ok(inner.columns.clone()),
            (Unary::Closure, _) => {
                Err("a relation of two columns, such as `Block -> Block`, that is not over integers")
            }
            (Unary::OnCycles, _) => Ok(Columns::from([Sort::Block])),
            _ => inner.fits(&[Sort::Block; 2]).ok_or("`Block -> Block`"),
        };
        match columns {
            Ok(columns) => Ok(Typed { term: self.terms.add(Op::Unary(op, inner.term)), columns }),
            Err(needed) => context.fail(span, format!("expected {needed} here, found {}", self.shown(&inner))),
        }
    }

    pub(super) fn relational(
        &mut self,
        op: Binary,
        left: Typed,
        right: Typed,
        span: Span,
        context: &Context,
    ) -> Resolved {
        let meet = |a: &Sort, b: &Sort| a.unify(*b).is_some();
        let concat = |a: &[Sort], b: &[Sort]| a.iter().chain(b).copied().collect::<Columns>();
        let columns = match (op, &left.columns[..], &right.columns[..]) {
            (_, [], _) | (_, _, []) => None,
            (Binary::Union, _, other) => left.widened(other),
            (Binary::Intersection, _, other) => left.fits(other),
            (Binary::Difference, own, other) => left.fits(other).map(|_| own.into()),
            (Binary::Product, a, b) => Some(concat(a, b)),
            (Binary::Join, [a @ .., last], [first, b @ ..]) if meet(last, first) && a.len() + b.len() > 0 => {
                Some(concat(a, b))
            }
            (Binary::DomainRestriction, [set], [first, ..]) if meet(set, first) => Some(right.columns.clone()),
            (Binary::RangeRestriction, [.., last], [set]) if meet(set, last) => Some(left.columns.clone()),
            (Binary::Arithmetic(_), ..) => left.fits(&[Sort::Int]).and(right.fits(&[Sort::Int])),
            _ => None,
        };
        let Some(columns) = columns else {
            let verb = match op {
                Binary::Union => "unite",
                Binary::Intersection => "intersect",
                Binary::Difference => "take the difference of",
                Binary::Join => "join",
                Binary::Product => "pair",
                Binary::DomainRestriction | Binary::RangeRestriction => "restrict",
                Binary::Arithmetic(_) => "do arithmetic on",
            };
            let [left, right] = [left, right].map(|side| self.shown(&side));
            return context.fail(span, format!("cannot {verb} {left} and {right}"));
        };
        let term = match op {
            Binary::Join if left.columns.len() == 1 => self.terms.image(left.term, right.term),
            Binary::DomainRestriction | Binary::RangeRestriction if columns.len() == 1 => {
                self.terms.binary(Binary::Intersection, left.term, right.term)
            }
            _ => self.terms.binary(op, left.term, right.term),
        };
        Ok(Typed { term, columns })
    }
}
