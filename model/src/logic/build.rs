//! Builds terms, in the forms that the engines handle best.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Base, Binary, Binder, MAX_ARITY, Op, Rewriting, TermId, Terms, Unary, Var};

impl Terms {
    fn is_literal(&self) -> bool {
        self.rewriting == Rewriting::Off
    }

    pub fn not(&mut self, formula: TermId) -> TermId {
        match self[formula].op {
            Op::Not(inner) if !self.is_literal() => inner,
            _ => self.add(Op::Not(formula)),
        }
    }

    pub fn and(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        if self.is_literal() {
            return self.add(Op::And(formulas.into_iter().collect()));
        }
        let parts: SmallVec<_, _> = formulas.into_iter().flat_map(|formula| self.conjuncts(formula)).unique().collect();
        if let [only] = parts[..] { only } else { self.add(Op::And(parts)) }
    }

    pub fn or(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        let negated: SmallVec<_, 4> = formulas.into_iter().map(|formula| self.not(formula)).collect();
        let none = self.and(negated);
        self.not(none)
    }

    pub fn implies(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        let denied = self.not(premise);
        self.or([denied, conclusion])
    }

    pub(crate) fn base(&mut self, base: Base) -> TermId {
        self.add(Op::Base(base))
    }

    pub(crate) fn binary(&mut self, op: Binary, left: TermId, right: TermId) -> TermId {
        self.add(Op::Binary(op, left, right))
    }

    /// `set.right`. Spreads `set.*r` into `set + set.^r`, which needs no whole closure.
    pub(crate) fn image(&mut self, set: TermId, right: TermId) -> TermId {
        match self[right].op {
            Op::Binary(Binary::Union, closure, iden) if self[iden].op == Op::Base(Base::Iden) && !self.is_literal() => {
                let further = self.binary(Binary::Join, set, closure);
                self.binary(Binary::Union, set, further)
            }
            _ => self.binary(Binary::Join, set, right),
        }
    }

    fn as_var(&self, term: TermId) -> Option<Var> {
        if let Op::Var(var) = self[term].op { Some(var) } else { None }
    }

    /// `left in right`, put so that a variable stands alone on the left where one can.
    pub(crate) fn subset(&mut self, left: TermId, right: TermId) -> TermId {
        match self[left].op {
            _ if self.is_literal() => self.add(Op::Subset(left, right)),
            _ if left == right => self.and([]),
            // Each pair can then narrow the domain of its own variables.
            Op::Binary(Binary::Union, first, last) if matches!(self[last].op, Op::Binary(Binary::Product, ..)) => {
                let parts = [self.subset(first, right), self.subset(last, right)];
                self.and(parts)
            }
            // The evaluator tests a pair against the layout without building its rows.
            Op::Binary(Binary::Product, first, rest) if self.as_var(first).is_some() && !self[right].reads_layout => {
                let row = self.image(first, right);
                self.subset(rest, row)
            }
            Op::Var(var) if self.as_var(right).is_some_and(|other| other > var) => self.add(Op::Subset(right, left)),
            _ => self.add(Op::Subset(left, right)),
        }
    }

    /// `some relation`. The parts of a union are asked one by one, which other formulas may have done.
    pub(crate) fn some(&mut self, relation: TermId) -> TermId {
        match self[relation].op {
            _ if self.is_literal() => self.add(Op::Some(relation)),
            Op::Binary(Binary::Union, left, right) => {
                let parts = [self.some(left), self.some_unsplit(right)];
                self.or(parts)
            }
            _ => self.some_unsplit(relation),
        }
    }

    fn some_unsplit(&mut self, relation: TermId) -> TermId {
        let Op::Binary(Binary::Difference, left, right) = self[relation].op else {
            return self.add(Op::Some(relation));
        };
        let covered = self.subset(left, right);
        self.not(covered)
    }

    pub(crate) fn equal(&mut self, left: TermId, right: TermId) -> TermId {
        let forward = self.subset(left, right);
        let backward = self.subset(right, left);
        let is_number =
            matches!(self[left].op, Op::Number(_) | Op::Unary(Unary::Count, _) | Op::Binary(Binary::Arithmetic(_), ..));
        let is_lone = matches!(
            self[right].op,
            Op::Number(_)
                | Op::Unary(Unary::Count | Unary::Min | Unary::Max, _)
                | Op::Binary(Binary::Arithmetic(_), ..)
        );
        let is_one_way_enough = forward == backward || is_number && is_lone;
        if is_one_way_enough && !self.is_literal() { forward } else { self.and([forward, backward]) }
    }

    /// Moves each `var in e` and `var not in e` of the body into the domain, so that an engine
    /// visits only the members that can matter.
    pub(crate) fn narrowed(&mut self, Binder { var, mut domain, body }: Binder) -> Binder {
        if self.is_literal() {
            return Binder { var, domain, body };
        }
        let mut rest = SmallVec::<TermId, 4>::new();
        for conjunct in self.conjuncts(body) {
            let (test, narrowing) = match self[conjunct].op {
                Op::Not(test) => (test, Binary::Difference),
                _ => (conjunct, Binary::Intersection),
            };
            match self[test].op {
                Op::Subset(member, set) if self.as_var(member) == Some(var) && self[set].free & (1 << var.0) == 0 => {
                    let is_of_blocks = self[domain].op == Op::Base(Base::Block) && !self[set].reads_own;
                    let whole = narrowing == Binary::Intersection && is_of_blocks;
                    domain = if whole { set } else { self.binary(narrowing, domain, set) };
                }
                _ => rest.push(conjunct),
            }
        }
        Binder { var, domain, body: self.and(rest) }
    }

    /// Holds where no outer `all` of the formula has more than one counterexample.
    pub fn nearly(&mut self, formula: TermId) -> TermId {
        self.at_most_one_reason(formula, false)
    }

    fn at_most_one_reason(&mut self, formula: TermId, truth: bool) -> TermId {
        match self[formula].op.clone() {
            Op::Not(inner) => self.at_most_one_reason(inner, !truth),
            Op::And(parts) => {
                let parts: Vec<_> = parts.into_iter().map(|part| self.at_most_one_reason(part, truth)).collect();
                self.and(parts)
            }
            Op::Exists(binder) if truth => {
                let witnesses = self.witnesses(binder, MAX_ARITY);
                self.add(Op::Lone(witnesses))
            }
            _ => self.and([]),
        }
    }

    fn witnesses(&mut self, binder: Binder, columns: usize) -> TermId {
        match self[binder.body].op {
            Op::Exists(inner) if columns > 1 => {
                let body = self.witnesses(inner, columns - 1);
                self.add(Op::Collect(Binder { body, ..binder }))
            }
            _ => self.filter(binder),
        }
    }

    pub(crate) fn filter(&mut self, binder: Binder) -> TermId {
        let binder = self.narrowed(binder);
        if self.conjuncts(binder.body).is_empty() && !self.is_literal() {
            binder.domain
        } else {
            self.add(Op::Filter(binder))
        }
    }
}
