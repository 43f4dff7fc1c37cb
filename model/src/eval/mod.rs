//! The evaluator: the value of a formula on one CFG.

mod distance;
mod explanation;
mod own;
mod relation;
mod set;
pub(crate) mod tree;
mod universe;
mod violation;

use crate::logic::{Base, Binary, Binder, Op, TermId, Terms, Unary, Var};
use crate::{Annex, BlockId, Cfg, Env, Rulebook};
use relation::Relation;
use set::{AtomId, Set};
use universe::Universe;

/// Tells one binding of a variable from every other.
type Stamp = u64;
const NEVER: Stamp = 0;
const CLOSED: Stamp = 1;

/// Judges one CFG. What rules and rule sets have in common is computed once.
pub struct Evaluator<'a> {
    terms: &'a Terms,
    universe: Universe<'a>,
    env: Env,
    bindings: [(AtomId, Stamp); Var::LIMIT],
    latest: Stamp,
    /// Each term's last value, with the stamp of its innermost variable at the time. The outer
    /// variables cannot have changed while that stamp stands.
    values: Vec<(Stamp, Relation)>,
    /// Of the closed formulas.
    truths: Vec<Option<bool>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(book: &'a Rulebook, cfg: &'a Cfg, env: Env) -> Self {
        Evaluator::over(&book.terms, cfg, env)
    }

    /// For terms that have outlived their rulebook.
    pub fn over(terms: &'a Terms, cfg: &'a Cfg, env: Env) -> Self {
        Evaluator::with_annex(terms, cfg, cfg.annex(), env)
    }

    /// With this annex in place of the CFG's own.
    pub(crate) fn with_annex(terms: &'a Terms, cfg: &'a Cfg, annex: Option<&'a Annex>, env: Env) -> Self {
        Evaluator {
            terms,
            universe: Universe::new(cfg, annex, &terms.schema),
            env,
            bindings: [(0, NEVER); Var::LIMIT],
            latest: CLOSED,
            values: vec![(NEVER, Relation::EMPTY); terms.count()],
            truths: vec![None; terms.count()],
        }
    }

    /// The rows of a relation between blocks, in layout order.
    pub fn rows(&mut self, relation: TermId) -> Vec<(BlockId, Vec<BlockId>)> {
        let relation = self.value(relation);
        let blocks = |set: &Set| itertools::sorted(set.atoms().map(|atom| self.universe.block(atom))).collect();
        itertools::sorted(relation.rows().map(|(atom, row)| (self.universe.block(atom), blocks(row.set())))).collect()
    }

    #[inline]
    pub fn holds(&mut self, formula: TermId) -> bool {
        if self.terms[formula].free != 0 {
            return self.decide(formula);
        }
        let truth = self.truths[formula.index()].unwrap_or_else(|| self.decide(formula));
        *self.truths[formula.index()].insert(truth)
    }

    fn decide(&mut self, formula: TermId) -> bool {
        let terms = self.terms;
        match terms[formula].op {
            Op::Flag(flag) => flag.holds_in(self.env),
            Op::Not(inner) => !self.holds(inner),
            Op::And(ref parts) => parts.iter().all(|&part| self.holds(part)),
            Op::Subset(left, right) if terms[right].op == Op::Base(Base::Precedes) => {
                let edges = self.value(left);
                self.universe.all_go_forward(&edges)
            }
            Op::Subset(left, right) => {
                self.refresh(left).is_empty() || {
                    let (left, right) = self.both(left, right);
                    left.is_subset(right)
                }
            }
            Op::Some(relation) => !self.refresh(relation).is_empty(),
            Op::Lone(relation) => self.refresh(relation).is_lone(),
            Op::Less(left, right) => self.sum(left) < self.sum(right),
            Op::Exists(_) => !self.refresh(formula).is_empty(),
            _ => unreachable!("the term was typed as a formula"),
        }
    }

    /// A relation's value. A quantified formula has one too, non-empty if it holds.
    #[inline(always)]
    fn refresh(&mut self, id: TermId) -> &Relation {
        let innermost = self.terms[id].free.checked_ilog2();
        let stamp = innermost.map_or(CLOSED, |innermost| self.bindings[innermost as usize].1);
        if self.values[id.index()].0 != stamp {
            self.recompute(id, stamp);
        }
        &self.values[id.index()].1
    }

    #[inline(never)]
    fn recompute(&mut self, id: TermId, stamp: Stamp) {
        self.values[id.index()] = (stamp, self.compute(&self.terms[id].op));
    }

    fn value(&mut self, id: TermId) -> Relation {
        self.refresh(id).clone()
    }

    /// `left` must be fresh. It may occur in `right` under other bindings, and so need it again.
    #[inline(always)]
    fn both(&mut self, left: TermId, right: TermId) -> (&Relation, &Relation) {
        self.refresh(right);
        self.refresh(left);
        (&self.values[left.index()].1, &self.values[right.index()].1)
    }

    #[inline(always)]
    fn compute(&mut self, op: &Op) -> Relation {
        match *op {
            Op::Base(base) => self.universe.base(base),
            Op::Var(var) => Set::single(self.bindings[usize::from(var.0)].0).into(),
            Op::Empty => Relation::EMPTY,
            Op::Number(number) => Set::single(number).into(),
            Op::Unary(op, inner) => self.unary(op, inner),
            Op::Binary(op, left, right) => self.binary(op, left, right),
            _ => self.compute_binding(op),
        }
    }

    /// Kept apart from `compute`, whose small stack frame is what makes it quick.
    #[inline(never)]
    fn compute_binding(&mut self, op: &Op) -> Relation {
        match *op {
            Op::Choice(condition, then, otherwise) => {
                let chosen = if self.holds(condition) { then } else { otherwise };
                self.value(chosen)
            }
            Op::Filter(Binder { var, domain, body }) => {
                let domain = self.value(domain);
                domain
                    .set()
                    .atoms()
                    .filter(|&atom| self.with(var, atom, |this| this.holds(body)))
                    .collect::<Set>()
                    .into()
            }
            Op::Collect(Binder { var, domain, body }) => {
                let domain = self.value(domain);
                Relation::from_rows(
                    domain.set().atoms().map(|atom| (atom, self.with(var, atom, |this| this.value(body)))),
                )
            }
            Op::Exists(Binder { var, domain, body }) => {
                let domain = self.value(domain);
                // Inner constructs come later, and a search for the innermost one ends soonest from there.
                let found = domain.set().atoms().rfind(|&atom| self.with(var, atom, |this| this.holds(body)));
                found.map_or(Set::Empty, Set::single).into()
            }
            _ => unreachable!("the term was typed as a relation"),
        }
    }

    fn with<T>(&mut self, var: Var, atom: AtomId, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.latest += 1;
        let outer = std::mem::replace(&mut self.bindings[usize::from(var.0)], (atom, self.latest));
        let result = inside(self);
        self.bindings[usize::from(var.0)] = outer;
        result
    }

    fn sum(&mut self, integers: TermId) -> i64 {
        self.refresh(integers).sum()
    }

    #[inline(never)]
    fn unary(&mut self, op: Unary, inner: TermId) -> Relation {
        let inner = self.value(inner);
        match op {
            Unary::Transpose => inner.transposed().clone(),
            Unary::Closure => Relation::from_rows(
                inner.rows().map(|(atom, _)| (atom, self.universe.reached(&Set::single(atom), &inner).into())),
            ),
            Unary::FirstColumn => inner.first_column().into(),
            Unary::LastColumn => inner.last_column(),
            Unary::Count => integer(inner.count() as i64),
            Unary::Min => inner.set().runs().first().map_or(Set::Empty, |run| Set::single(run.start)).into(),
            Unary::Max => inner.set().runs().last().map_or(Set::Empty, |run| Set::single(run.end - 1)).into(),
            Unary::Dominance => self.universe.dominance(&inner),
            Unary::ImmediateDominance => self.universe.immediate_dominance(&inner),
            Unary::PostDominance => self.universe.post_dominance(&inner),
            Unary::OnCycles => self.universe.on_cycles(&inner).into(),
        }
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, left_term: TermId, right_term: TermId) -> Relation {
        if let Binary::Arithmetic(arithmetic) = op {
            return Set::single(arithmetic.apply(self.sum(left_term), self.sum(right_term))).into();
        }
        let terms = self.terms;
        // Most of all work is finding one row or column of a relation.
        match (op, &terms[left_term].op, &terms[right_term].op) {
            (Binary::Join, _, Op::Unary(Unary::Closure, _)) => {}
            (Binary::Join, &Op::Var(var), _) => {
                let atom = self.bindings[usize::from(var.0)].0;
                return self.refresh(right_term).row(atom);
            }
            (Binary::Join, _, &Op::Var(var)) => {
                let atom = self.bindings[usize::from(var.0)].0;
                return self.refresh(left_term).column(atom);
            }
            _ => {}
        }
        match (op, self.refresh(left_term), &terms[right_term].op) {
            (_, left, _) if left.is_empty() && op != Binary::Union => return Relation::EMPTY,
            (Binary::Join, Relation::Set(_), &Op::Unary(Unary::Closure, edges)) => {
                let start = self.value(left_term);
                let edges = self.value(edges);
                return self.universe.reached(start.set(), &edges).into();
            }
            _ => {}
        }
        let (left, right) = self.both(left_term, right_term);
        match op {
            Binary::Union => left.union(right),
            Binary::Intersection => left.intersection(right),
            Binary::Difference => left.difference(right),
            Binary::Join => left.join(right),
            Binary::Product => left.product(right),
            Binary::DomainRestriction => right.restrict_domain(left.set()),
            Binary::RangeRestriction => left.restrict_range(right.set()),
            Binary::Arithmetic(_) => unreachable!("handled above"),
        }
    }
}

fn integer(value: i64) -> Relation {
    Set::single(crate::logic::saturate(value)).into()
}
