//! Formula to circuit.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv_bmc_model::Env;
use spirv_bmc_model::logic::{Base, Binary, Binder, Op, TermId, Terms, Unary, Var};

use crate::instances::Instances;
use crate::matrix::{AtomNumber, Matrix};
use crate::{Bit, Circuit, Size, Space, Vicinity, integer, paths};

/// A term and the values of its free variables.
type Instance = (TermId, [AtomNumber; 2]);

/// Builds the circuit of formulas over one space.
pub struct Encoder<'a> {
    terms: &'a Terms,
    space: &'a dyn Instances,
    size: Size,
    env: Env,
    pub circuit: Circuit,
    bindings: [AtomNumber; Var::LIMIT],
    relations: FxHashMap<Instance, Rc<Matrix>>,
    formulas: FxHashMap<Instance, Bit>,
}

impl<'a> Encoder<'a> {
    pub fn new(terms: &'a Terms, space: &'a Space, env: Env) -> Self {
        Encoder::over(terms, space, env)
    }

    /// For formulas over the mendings of one CFG.
    pub fn near(terms: &'a Terms, vicinity: &'a Vicinity, env: Env) -> Self {
        Encoder::over(terms, vicinity, env)
    }

    fn over(terms: &'a Terms, space: &'a dyn Instances, env: Env) -> Self {
        Encoder {
            terms,
            space,
            size: space.size(),
            env,
            circuit: space.circuit(),
            bindings: [0; Var::LIMIT],
            relations: FxHashMap::default(),
            formulas: FxHashMap::default(),
        }
    }

    /// `None` for a term of more than two variables, whose instances seldom recur.
    fn instance(&self, id: TermId) -> Option<Instance> {
        let free = self.terms[id].free;
        let value = |var: u32| self.bindings.get(var as usize).copied().unwrap_or(0);
        (free.count_ones() <= 2)
            .then(|| (id, [value(free.trailing_zeros()), value(free.checked_ilog2().unwrap_or(u32::MAX))]))
    }

    /// A bit that equals the formula on each assignment that meets the circuit's demands.
    pub fn formula(&mut self, id: TermId) -> Bit {
        let instance = self.instance(id);
        if let Some(&known) = instance.and_then(|instance| self.formulas.get(&instance)) {
            return known;
        }
        if self.circuit.is_too_large() {
            return Bit::FALSE;
        }
        let bit = self.translate_formula(&self.terms[id].op);
        self.formulas.extend(instance.map(|instance| (instance, bit)));
        bit
    }

    fn relation(&mut self, id: TermId) -> Rc<Matrix> {
        let instance = self.instance(id);
        if let Some(known) = instance.and_then(|instance| self.relations.get(&instance)) {
            return known.clone();
        }
        let matrix = Rc::new(self.translate_relation(&self.terms[id].op));
        if !self.circuit.has_room_for(matrix.tuple_count()) {
            return Rc::default();
        }
        self.relations.extend(instance.map(|instance| (instance, matrix.clone())));
        matrix
    }

    fn translate_formula(&mut self, op: &Op) -> Bit {
        match *op {
            Op::Flag(flag) => flag.holds_in(self.env).into(),
            Op::Not(inner) => !self.formula(inner),
            Op::And(ref parts) => {
                let mut bits = Vec::new();
                for &part in parts {
                    match self.formula(part) {
                        Bit::FALSE => return Bit::FALSE,
                        bit => bits.push(bit),
                    }
                }
                self.circuit.all(bits)
            }
            Op::Subset(left, right) => self.relation(left).is_subset(&self.relation(right), &mut self.circuit),
            Op::Some(relation) => self.is_inhabited(relation),
            Op::Lone(relation) => {
                let relation = self.relation(relation);
                let bits = self.space.condensed(relation.bits().collect(), &mut self.circuit);
                self.circuit.at_most_one(bits)
            }
            Op::Less(left, right) => integer::less(&self.sum(left), &self.sum(right), &mut self.circuit),
            Op::Exists(binder) if self.terms.conjuncts(binder.body).is_empty() => self.is_inhabited(binder.domain),
            Op::Exists(binder) => {
                let witnesses = self.filter(binder);
                self.circuit.any_factored(witnesses.bits())
            }
            _ => unreachable!("the term was typed as a formula"),
        }
    }

    fn is_inhabited(&mut self, relation: TermId) -> Bit {
        if let Op::Unary(Unary::OnCycles, edges) = self.terms[relation].op {
            return paths::has_cycle(self.grid(edges), &mut self.circuit);
        }
        let relation = self.relation(relation);
        self.circuit.any(relation.bits())
    }

    fn translate_relation(&mut self, op: &Op) -> Matrix {
        match *op {
            Op::Base(base) => self.space.base(base, &mut self.circuit).guarded(&mut self.circuit, |_| Bit::TRUE),
            Op::Var(var) => integer::constant(self.bindings[usize::from(var.0)]),
            Op::Empty => Matrix::default(),
            Op::Number(number) => integer::constant(number),
            Op::Unary(op, inner) => self.unary(op, inner),
            Op::Binary(op, left, right) => self.binary(op, left, right),
            Op::Choice(condition, then, otherwise) => {
                let condition = self.formula(condition);
                let then = self.relation(then).guarded(&mut self.circuit, |_| condition);
                self.relation(otherwise).guarded(&mut self.circuit, |_| !condition).union(&then, &mut self.circuit)
            }
            Op::Filter(binder) => self.filter(binder),
            Op::Collect(Binder { var, domain, body }) => {
                let mut tuples = Matrix::default();
                for (atom, present) in self.relation(domain).members() {
                    let row = self.with(var, atom, |this| this.relation(body));
                    tuples.append(Matrix::set([(atom, present)]).product(&row, &mut self.circuit));
                }
                tuples
            }
            _ => unreachable!("the term was typed as a relation"),
        }
    }

    fn filter(&mut self, Binder { var, domain, body }: Binder) -> Matrix {
        Matrix::set(self.relation(domain).members().map(|(atom, present)| {
            let holds = self.with(var, atom, |this| this.formula(body));
            (atom, self.circuit.and(present, holds))
        }))
    }

    fn with<T>(&mut self, var: Var, atom: AtomNumber, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.bindings[usize::from(var.0)], atom);
        let result = inside(self);
        self.bindings[usize::from(var.0)] = outer;
        result
    }

    fn sum(&mut self, integers: TermId) -> Rc<Matrix> {
        let set = self.relation(integers);
        match self.terms[integers].op {
            Op::Number(_) | Op::Var(_) | Op::Unary(Unary::Count, _) | Op::Binary(Binary::Arithmetic(_), ..) => set,
            Op::Unary(Unary::Min | Unary::Max, _) => integer::sum_of_lone(&set, &mut self.circuit).into(),
            _ => integer::sum(&set, &mut self.circuit).into(),
        }
    }

    fn grid(&mut self, edges: TermId) -> paths::Grid {
        self.relation(edges).grid(self.size.blocks)
    }

    fn dominance(&mut self, edges: TermId) -> Matrix {
        let edges = self.grid(edges);
        Matrix::from_grid(&if self.space.structural_rows(&edges, &mut self.circuit) == self.size.reachable() {
            paths::dominance_when_numbered(edges, self.size.reachable(), &mut self.circuit)
        } else {
            paths::dominance(edges, &mut self.circuit)
        })
    }

    fn unary(&mut self, op: Unary, inner_term: TermId) -> Matrix {
        let inner = self.relation(inner_term);
        let blocks = self.size.blocks;
        let circuit = &mut self.circuit;
        match op {
            Unary::Transpose => inner.map_pairs(circuit, |a, b| [b, a]),
            Unary::FirstColumn => inner.first_column(circuit),
            Unary::LastColumn => inner.map_pairs(circuit, |_, b| [b]),
            Unary::Count => integer::count(self.space.condensed(inner.bits().collect(), circuit), circuit),
            Unary::Min => integer::first(inner.members(), circuit),
            Unary::Max => integer::first(inner.members().rev(), circuit),
            Unary::Closure if self.terms[inner_term].reads_own => {
                let atoms = inner.atoms();
                let packed = inner.renumbered(|atom| atoms.partition_point(|&own| own < atom) as AtomNumber);
                Matrix::from_grid(&paths::closure(packed.grid(atoms.len()), circuit))
                    .renumbered(|place| atoms[place as usize])
            }
            Unary::Closure => Matrix::from_grid(&paths::closure(inner.grid(blocks), circuit)),
            Unary::OnCycles => Matrix::set(
                (0..).zip(paths::closure(inner.grid(blocks), circuit)).map(|(node, row)| (node, row[node as usize])),
            ),
            Unary::Dominance => self.dominance(inner_term),
            Unary::ImmediateDominance => {
                let dominance = self.dominance(inner_term);
                let circuit = &mut self.circuit;
                let strict = dominance.difference(&self.space.base(Base::Iden, circuit), circuit);
                strict.difference(&strict.join(&strict, circuit), circuit)
            }
            Unary::PostDominance => {
                let reversed = inner.map_pairs(circuit, |a, b| [b, a]).grid(blocks);
                let escapes = paths::reached_avoiding(reversed, self.space.exits(), circuit);
                Matrix::from_grid(
                    &escapes.iter().map(|row| row.iter().map(|&escapes| !escapes).collect()).collect::<Vec<_>>(),
                )
            }
        }
    }

    /// `start.^edges`
    fn reached(&mut self, start: &Matrix, edges: TermId) -> Matrix {
        let size = self.size;
        let mut grid = self.grid(edges);
        let mut starts = vec![Bit::FALSE; size.blocks];
        start.members().for_each(|(atom, present)| starts[atom as usize] = present);
        // Each reachable block has a structural edge from a lower one, so the numbering settles some.
        let intact = if starts[0] == Bit::TRUE { self.space.structural_rows(&grid, &mut self.circuit) } else { 0 };
        let settled = 1..size.reachable().min(intact + 1);
        starts[settled.clone()].fill(Bit::TRUE);
        grid.iter_mut().for_each(|row| row[settled.clone()].fill(Bit::FALSE));
        let mut reached = paths::reached_from(grid, &starts, &mut self.circuit);
        reached[settled].fill(Bit::TRUE);
        Matrix::set((0..).zip(reached))
    }

    fn binary(&mut self, op: Binary, left_term: TermId, right_term: TermId) -> Matrix {
        if let Binary::Arithmetic(op) = op {
            return integer::apply(op, &self.sum(left_term), &self.sum(right_term), &mut self.circuit);
        }
        let left = self.relation(left_term);
        if left.is_empty() && op != Binary::Union {
            return Matrix::default();
        }
        if let (Binary::Join, true, &Op::Unary(Unary::Closure, edges)) = (op, left.is_set(), &self.terms[right_term].op)
            && !self.terms[left_term].reads_own
            && !self.terms[edges].reads_own
        {
            return self.reached(&left, edges);
        }
        let right = self.relation(right_term);
        let circuit = &mut self.circuit;
        match op {
            Binary::Union => left.union(&right, circuit),
            Binary::Intersection => left.intersection(&right, circuit),
            Binary::Difference => left.difference(&right, circuit),
            Binary::Join => left.join(&right, circuit),
            Binary::Product => left.product(&right, circuit),
            Binary::DomainRestriction => right.restrict_domain(&left, circuit),
            Binary::RangeRestriction => left.restrict_range(&right, circuit),
            Binary::Arithmetic(_) => unreachable!("handled above"),
        }
    }
}
