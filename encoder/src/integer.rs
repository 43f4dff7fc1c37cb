//! Integers, as sets of which exactly one member is present.

use itertools::Itertools;
use spirv_bmc_model::logic::Arithmetic;

use crate::matrix::{AtomNumber, Matrix, Tuple};
use crate::{Bit, Circuit};

pub fn constant(value: AtomNumber) -> Matrix {
    Matrix::set([(value, Bit::TRUE)])
}

pub fn count(bits: Vec<Bit>, circuit: &mut Circuit) -> Matrix {
    let at_least = circuit.tally(bits).into_iter().chain([Bit::FALSE]);
    Matrix::set((0..).zip(at_least.tuple_windows().map(|(reached, passed)| circuit.and(reached, !passed))))
}

pub fn apply(op: Arithmetic, left: &Matrix, right: &Matrix, circuit: &mut Circuit) -> Matrix {
    let mut cells = Vec::new();
    if !circuit.has_room_for(left.tuple_count() * right.tuple_count()) {
        return Matrix::default();
    }
    for (a, a_bit) in left.members() {
        for (b, b_bit) in right.members() {
            cells.push((Tuple::of(&[op.apply(a.into(), b.into())]), circuit.and(a_bit, b_bit)));
        }
    }
    Matrix::gathered(1, cells, circuit)
}

/// The sum of the last column of any relation.
pub fn sum(set: &Matrix, circuit: &mut Circuit) -> Matrix {
    set.members().fold(constant(0), |total, (member, present)| {
        let summand = Matrix::gathered(1, vec![(Tuple::of(&[member]), present), (Tuple::of(&[0]), !present)], circuit);
        apply(Arithmetic::Add, &total, &summand, circuit)
    })
}

/// The sum of a set that never has two members.
pub fn sum_of_lone(set: &Matrix, circuit: &mut Circuit) -> Matrix {
    let absent = Matrix::set([(0, !circuit.any(set.bits()))]);
    set.union(&absent, circuit)
}

pub fn less(left: &Matrix, right: &Matrix, circuit: &mut Circuit) -> Bit {
    let cases = left.members().map(|(a, a_bit)| {
        let greater = circuit.any(right.members().filter(|&(b, _)| a < b).map(|(_, b_bit)| b_bit));
        circuit.and(a_bit, greater)
    });
    let cases = cases.collect_vec();
    circuit.any(cases)
}

/// The first of these members that is present.
pub fn first(members: impl Iterator<Item = (AtomNumber, Bit)>, circuit: &mut Circuit) -> Matrix {
    let mut none_yet = Bit::TRUE;
    let mut cells = Vec::new();
    for (member, present) in members {
        cells.push((Tuple::of(&[member]), circuit.and(none_yet, present)));
        none_yet = circuit.and(none_yet, !present);
    }
    Matrix::gathered(1, cells, circuit)
}
