//! Relations whose membership is a bit of a circuit, and Alloy's operators on them.

use itertools::{EitherOrBoth, Itertools};

use crate::{Bit, Circuit};

/// A block by its canonical number, or an integer.
pub type AtomNumber = i32;

/// Up to four atoms, packed so that tuples of one arity sort by their first column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tuple(u128);

impl Tuple {
    const SIGN: u32 = 1 << 31;

    pub fn of(atoms: &[AtomNumber]) -> Tuple {
        Tuple(atoms.iter().fold(0, |packed, &atom| packed << 32 | u128::from(atom as u32 ^ Tuple::SIGN)))
    }

    /// The first columns, and the last `count`.
    fn split(self, count: usize) -> (Tuple, Tuple) {
        let first = self.0 >> (32 * count);
        (Tuple(first), Tuple(self.0 ^ first << (32 * count)))
    }

    fn followed_by(self, rest: Tuple, count: usize) -> Tuple {
        Tuple(self.0 << (32 * count) | rest.0)
    }

    pub fn last(self) -> AtomNumber {
        (self.0 as u32 ^ Tuple::SIGN) as AtomNumber
    }

    pub fn pair(self) -> (AtomNumber, AtomNumber) {
        (self.split(1).0.last(), self.last())
    }
}

/// The tuples that can be members, in ascending order. The arity of an empty one means nothing.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    arity: usize,
    cells: Vec<(Tuple, Bit)>,
}

impl Matrix {
    /// From cells in ascending order.
    pub fn new(arity: usize, cells: impl IntoIterator<Item = (Tuple, Bit)>) -> Matrix {
        Matrix { arity, cells: cells.into_iter().filter(|&(_, bit)| bit != Bit::FALSE).collect() }
    }

    pub fn set(members: impl IntoIterator<Item = (AtomNumber, Bit)>) -> Matrix {
        Matrix::new(1, members.into_iter().map(|(atom, bit)| (Tuple::of(&[atom]), bit)))
    }

    /// From cells in any order. A tuple is a member if any of its bits is true.
    pub fn gathered(arity: usize, mut cells: Vec<(Tuple, Bit)>, circuit: &mut Circuit) -> Matrix {
        cells.sort_unstable();
        Matrix::new(
            arity,
            cells.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, circuit.any(same.iter().map(|cell| cell.1)))),
        )
    }

    pub fn from_grid(grid: &[Vec<Bit>]) -> Matrix {
        let rows = grid.iter().zip(0..);
        Matrix::new(2, rows.flat_map(|(row, a)| row.iter().zip(0..).map(move |(&bit, b)| (Tuple::of(&[a, b]), bit))))
    }

    /// A relation between blocks, by row and column.
    pub fn grid(&self, blocks: usize) -> Vec<Vec<Bit>> {
        let mut grid = vec![vec![Bit::FALSE; blocks]; blocks];
        for &(tuple, bit) in &self.cells {
            let (a, b) = tuple.pair();
            grid[a as usize][b as usize] = bit;
        }
        grid
    }

    /// The atoms in a binary relation, in ascending order.
    pub fn atoms(&self) -> Vec<AtomNumber> {
        self.cells.iter().flat_map(|(tuple, _)| <[_; 2]>::from(tuple.pair())).sorted().dedup().collect()
    }

    /// A binary relation with each atom replaced, in a way that keeps their order.
    pub fn renumbered(&self, new: impl Fn(AtomNumber) -> AtomNumber) -> Matrix {
        Matrix::new(2, self.cells.iter().map(|&(tuple, bit)| (Tuple::of(&<[_; 2]>::from(tuple.pair()).map(&new)), bit)))
    }

    pub fn first_column(&self, circuit: &mut Circuit) -> Matrix {
        Matrix::gathered(
            1,
            self.cells.iter().map(|&(tuple, bit)| (tuple.split(self.arity - 1).0, bit)).collect(),
            circuit,
        )
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn tuple_count(&self) -> usize {
        self.cells.len()
    }

    pub fn is_set(&self) -> bool {
        self.arity == 1
    }

    pub fn bits(&self) -> impl Iterator<Item = Bit> + '_ {
        self.cells.iter().map(|cell| cell.1)
    }

    /// The last atom of each tuple: of a set, its members.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = (AtomNumber, Bit)> + '_ {
        self.cells.iter().map(|&(tuple, bit)| (tuple.last(), bit))
    }

    fn get(&self, tuple: Tuple) -> Bit {
        self.cells.binary_search_by_key(&tuple, |cell| cell.0).map_or(Bit::FALSE, |place| self.cells[place].1)
    }

    /// Keeps each tuple on the condition that `keep` gives for it.
    pub fn guarded(&self, circuit: &mut Circuit, mut keep: impl FnMut(Tuple) -> Bit) -> Matrix {
        Matrix::new(self.arity, self.cells.iter().map(|&(tuple, bit)| (tuple, circuit.and(bit, keep(tuple)))))
    }

    pub fn union(&self, other: &Matrix, circuit: &mut Circuit) -> Matrix {
        let cells = self.cells.iter().merge_join_by(&other.cells, |a, b| a.0.cmp(&b.0)).map(|cells| match cells {
            EitherOrBoth::Both(a, b) => (a.0, circuit.or(a.1, b.1)),
            EitherOrBoth::Left(&cell) | EitherOrBoth::Right(&cell) => cell,
        });
        Matrix::new(if self.is_empty() { other.arity } else { self.arity }, cells)
    }

    pub fn intersection(&self, other: &Matrix, circuit: &mut Circuit) -> Matrix {
        self.guarded(circuit, |tuple| other.get(tuple))
    }

    pub fn difference(&self, other: &Matrix, circuit: &mut Circuit) -> Matrix {
        self.guarded(circuit, |tuple| !other.get(tuple))
    }

    pub fn restrict_domain(&self, set: &Matrix, circuit: &mut Circuit) -> Matrix {
        self.guarded(circuit, |tuple| set.get(tuple.split(self.arity - 1).0))
    }

    pub fn restrict_range(&self, set: &Matrix, circuit: &mut Circuit) -> Matrix {
        self.guarded(circuit, |tuple| set.get(tuple.split(1).1))
    }

    pub fn is_subset(&self, other: &Matrix, circuit: &mut Circuit) -> Bit {
        let outside = self.difference(other, circuit);
        !circuit.any(outside.bits())
    }

    pub fn product(&self, other: &Matrix, circuit: &mut Circuit) -> Matrix {
        if !circuit.has_room_for(self.cells.len().saturating_mul(other.cells.len())) {
            return Matrix::default();
        }
        let pairs = self.cells.iter().cartesian_product(&other.cells);
        Matrix::new(
            self.arity + other.arity,
            pairs.map(|(a, b)| (a.0.followed_by(b.0, other.arity), circuit.and(a.1, b.1))),
        )
    }

    /// Adds tuples that all come after the present ones.
    pub fn append(&mut self, later: Matrix) {
        if !later.is_empty() {
            self.arity = later.arity;
            self.cells.extend(later.cells);
        }
    }

    pub fn join(&self, other: &Matrix, circuit: &mut Circuit) -> Matrix {
        if self.is_empty() || other.is_empty() {
            return Matrix::default();
        }
        let kept = other.arity - 1;
        let mut cells = Vec::new();
        for &(left, left_bit) in &self.cells {
            let (front, shared) = left.split(1);
            let first = other.cells.partition_point(|cell| cell.0.split(kept).0 < shared);
            let count = other.cells[first..].partition_point(|cell| cell.0.split(kept).0 == shared);
            if !circuit.has_room_for(count) {
                return Matrix::default();
            }
            for &(right, right_bit) in &other.cells[first..first + count] {
                cells.push((front.followed_by(right.split(kept).1, kept), circuit.and(left_bit, right_bit)));
            }
        }
        Matrix::gathered(self.arity - 1 + kept, cells, circuit)
    }

    /// Rewrites each pair of a binary relation.
    pub fn map_pairs<const ARITY: usize>(
        &self,
        circuit: &mut Circuit,
        change: fn(AtomNumber, AtomNumber) -> [AtomNumber; ARITY],
    ) -> Matrix {
        let cells = self.cells.iter().map(|&(tuple, bit)| (Tuple::of(&change(tuple.pair().0, tuple.last())), bit));
        Matrix::gathered(ARITY, cells.collect(), circuit)
    }
}
