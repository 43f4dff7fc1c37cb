//! The inputs that spell an annex: which numbered atoms there are, and the tuples of the declared relations.
//!
//! The atoms of a vocabulary come first, each with the tuples that start at it. The helpers follow.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_bmc_model::logic::{Base, OwnMembers, Pool, RelationId, Schema, SigId, Sort, Supply, int_range};
use spirv_bmc_model::{Annex, Atom, BlockId, Property};

use crate::matrix::{AtomNumber, Matrix, Tuple};
use crate::{Bit, Circuit, Input};

/// A solver could do little with more.
const MAX_INPUTS: usize = 1 << 20;

type Atoms = SmallVec<AtomNumber, 4>;

/// What a true input says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Claim {
    /// The atom is in the instance, in this signature and in none that extends it.
    Kind(AtomNumber, SigId),
    Tuple(RelationId, Atoms),
}

impl Claim {
    fn owner(&self) -> AtomNumber {
        match self {
            Claim::Kind(atom, _) => *atom,
            Claim::Tuple(_, atoms) => atoms[0],
        }
    }
}

/// After the blocks comes one atom for each signature, of which the `one` signatures use theirs. The pools follow.
#[derive(Debug)]
pub struct AnnexSpace {
    schema: Schema,
    blocks: usize,
    pools: Vec<(Pool, Range<AtomNumber>)>,
    /// The top-level signatures of which some are ordered by number, so that their atoms are not interchangeable.
    ordered: Vec<SigId>,
    first_input: usize,
    claims: Vec<Claim>,
    places: FxHashMap<Claim, usize>,
    /// Where the claims of each of the vocabulary's atoms start, and last where those of the helpers do.
    part_starts: Vec<usize>,
}

impl AnnexSpace {
    /// `read` are the relations that the formulas read. `None` if there would be too many inputs.
    pub fn new(
        schema: &Schema,
        read: &[Base],
        pools: &[Pool],
        blocks: usize,
        first_input: usize,
    ) -> Option<AnnexSpace> {
        let mut next = (blocks + schema.sig_ids().count()) as AtomNumber;
        let place = |&pool: &Pool| {
            let first = next;
            next += pool.count as AtomNumber;
            (pool, first..next)
        };
        let ordered =
            read.iter().filter_map(|base| if let Base::Before(sig) = base { Some(schema.top(*sig)) } else { None });
        let mut space = AnnexSpace {
            schema: schema.clone(),
            blocks,
            pools: pools.iter().map(place).collect(),
            ordered: ordered.collect(),
            first_input,
            claims: Vec::new(),
            places: FxHashMap::default(),
            part_starts: Vec::new(),
        };
        let mut claims = space.claims_of(Supply::Vocabulary, read)?;
        // The tuples that start at a fixed atom go with the last part.
        let first_pooled = space.pools.first().map_or(0, |(_, atoms)| atoms.start);
        claims.sort_by_key(|claim| (claim.owner() < first_pooled, claim.owner()));
        let starts_part = |place: &usize| {
            let owner = claims[*place].owner();
            owner >= first_pooled && place.checked_sub(1).is_none_or(|before| claims[before].owner() != owner)
        };
        space.part_starts = (0..claims.len()).filter(starts_part).chain([claims.len()]).collect();
        claims.extend(space.claims_of(Supply::Helper, read)?);
        space.places = claims.iter().cloned().zip(0..).collect();
        Some(AnnexSpace { claims, ..space })
    }

    fn claims_of(&self, supply: Supply, read: &[Base]) -> Option<Vec<Claim>> {
        let schema = &self.schema;
        let mut claims = Vec::new();
        for (pool, atoms) in self.pools.iter().filter(|(pool, _)| schema.sig(pool.top).supply == supply) {
            let kinds = schema.having(OwnMembers::Numbered, schema.sort_of(pool.top)).collect_vec();
            claims.extend(atoms.clone().cartesian_product(kinds).map(|(atom, sig)| Claim::Kind(atom, sig)));
        }
        let relations = read.iter().filter_map(|base| if let Base::Own(id) = *base { Some(id) } else { None });
        for id in relations.filter(|&id| schema.relation(id).supply == supply).sorted() {
            let columns = schema.relation(id).columns.iter().map(|&sort| self.candidates(sort)).collect_vec();
            let count = columns.iter().fold(1usize, |count, column| count.saturating_mul(column.len()));
            if claims.len().saturating_add(count) > MAX_INPUTS {
                return None;
            }
            claims.extend(columns.into_iter().multi_cartesian_product().map(|atoms| Claim::Tuple(id, atoms.into())));
        }
        Some(claims)
    }

    /// The atoms that a column of this sort may hold, in ascending order.
    fn candidates(&self, sort: Sort) -> Vec<AtomNumber> {
        if sort == Sort::Int {
            return int_range(0).collect();
        }
        let blocks = if matches!(sort, Sort::Block | Sort::Object) { 0..self.blocks as AtomNumber } else { 0..0 };
        let fixed = self.schema.having(OwnMembers::Fixed, sort).map(|sig| (self.blocks + sig.0 as usize) as AtomNumber);
        let tops = self.schema.having(OwnMembers::Numbered, sort).map(|sig| self.schema.top(sig)).collect_vec();
        let pooled =
            self.pools.iter().filter(|(pool, _)| tops.contains(&pool.top)).flat_map(|(_, atoms)| atoms.clone());
        blocks.chain(fixed).chain(pooled).collect()
    }

    fn input(&self, place: usize) -> Input {
        Input((self.first_input + place) as u32)
    }

    fn bit(&self, claim: &Claim) -> Bit {
        self.places.get(claim).map_or(Bit::FALSE, |&place| self.input(place).bit())
    }

    pub fn inputs(&self) -> Range<usize> {
        self.first_input..self.first_input + self.claims.len()
    }

    /// How many atoms of a vocabulary it spells.
    pub fn part_count(&self) -> usize {
        self.part_starts.len() - 1
    }

    pub fn inputs_of(&self, parts: Range<usize>) -> Range<usize> {
        self.first_input + self.part_starts[parts.start]..self.first_input + self.part_starts[parts.end]
    }

    pub fn part_of(&self, input: Input) -> usize {
        self.part_starts.partition_point(|&start| self.first_input + start <= input.index()) - 1
    }

    pub fn has_helpers(&self) -> bool {
        self.part_starts[self.part_count()] < self.claims.len()
    }

    /// The inputs of a part, by relation and first atom.
    pub fn rows(&self, part: usize) -> Vec<Vec<Input>> {
        let row = |&place: &usize| match &self.claims[place] {
            Claim::Kind(atom, _) => (None, *atom),
            Claim::Tuple(relation, atoms) => (Some(*relation), atoms[0]),
        };
        let places = (self.part_starts[part]..self.part_starts[part + 1]).chunk_by(row);
        places.into_iter().map(|(_, places)| places.map(|place| self.input(place)).collect()).collect()
    }

    /// The inputs in the order in which a plain instance would rather have them false: atoms before tuples, and late before early.
    pub fn least_wanted_first(&self) -> impl Iterator<Item = Input> {
        let places =
            (0..self.claims.len()).rev().sorted_by_key(|&place| matches!(self.claims[place], Claim::Tuple(..)));
        places.map(|place| self.input(place))
    }

    fn pool_of(&self, atom: AtomNumber) -> Option<&(Pool, Range<AtomNumber>)> {
        self.pools.iter().find(|(_, atoms)| atoms.contains(&atom))
    }

    /// Whether one of the [`AnnexSpace::candidates`] of a sort is in the instance, and of that sort.
    fn holds(&self, sort: Sort, atom: AtomNumber, circuit: &mut Circuit) -> Bit {
        if sort == Sort::Int || self.pool_of(atom).is_none() {
            return Bit::TRUE;
        }
        circuit.any(self.schema.having(OwnMembers::Numbered, sort).map(|sig| self.bit(&Claim::Kind(atom, sig))))
    }

    pub(crate) fn base(&self, base: Base, circuit: &mut Circuit) -> Matrix {
        let members = |sig: SigId, circuit: &mut Circuit| {
            let sort = self.schema.sort_of(sig);
            self.candidates(sort).into_iter().map(|atom| (atom, self.holds(sort, atom, circuit))).collect_vec()
        };
        match base {
            Base::Sig(sig) => Matrix::set(members(sig, circuit)),
            Base::Before(sig) => {
                let pairs = members(sig, circuit).into_iter().array_combinations();
                Matrix::new(2, pairs.map(|[(a, has_a), (b, has_b)]| (Tuple::of(&[a, b]), circuit.and(has_a, has_b))))
            }
            Base::Own(id) => {
                let cells = self.claims.iter().enumerate().filter_map(|(place, claim)| match claim {
                    Claim::Tuple(own, atoms) if *own == id => Some((Tuple::of(atoms), self.input(place).bit())),
                    _ => None,
                });
                Matrix::new(self.schema.relation(id).columns.len(), cells.sorted())
            }
            _ => unreachable!("the blocks supply the others"),
        }
    }

    /// Demands that the inputs spell an annex.
    pub(crate) fn constrain(&self, circuit: &mut Circuit) {
        for (pool, atoms) in &self.pools {
            let sort = self.schema.sort_of(pool.top);
            for atom in atoms.clone() {
                let kinds = self.schema.having(OwnMembers::Numbered, sort).map(|sig| self.bit(&Claim::Kind(atom, sig)));
                let is_of_one_kind = circuit.at_most_one(kinds);
                circuit.demand(is_of_one_kind);
                let is_there = if pool.is_exact { self.holds(sort, atom, circuit) } else { Bit::TRUE };
                circuit.demand(is_there);
            }
            if !self.ordered.contains(&pool.top) && self.schema.sig(pool.top).supply == Supply::Helper {
                atoms.clone().tuple_windows().for_each(|(a, b)| self.prefer_to_swap([a, b], circuit));
            }
        }
        for (place, claim) in self.claims.iter().enumerate() {
            let Claim::Tuple(id, atoms) = claim else { continue };
            for (&sort, &atom) in self.schema.relation(*id).columns.iter().zip(atoms) {
                let holds = self.holds(sort, atom, circuit);
                let fits = circuit.implies(self.input(place).bit(), holds);
                circuit.demand(fits);
            }
        }
    }

    /// Two atoms of a pool are interchangeable, so the assignment may as well be no less than the one that swaps them.
    fn prefer_to_swap(&self, [a, b]: [AtomNumber; 2], circuit: &mut Circuit) {
        /// A longer comparison costs more than it prunes.
        const COMPARED_INPUTS: usize = 40;
        let swap = |atom: AtomNumber| {
            if atom == a {
                b
            } else if atom == b {
                a
            } else {
                atom
            }
        };
        let swapped = |claim: &Claim| match claim {
            Claim::Kind(atom, sig) => Claim::Kind(swap(*atom), *sig),
            Claim::Tuple(id, atoms) => {
                let columns = self.schema.relation(*id).columns.iter().zip(atoms);
                Claim::Tuple(
                    *id,
                    columns.map(|(&sort, &atom)| if sort == Sort::Int { atom } else { swap(atom) }).collect(),
                )
            }
        };
        let pairs = self.claims.iter().map(|claim| (self.bit(claim), self.bit(&swapped(claim))));
        let mut same_so_far = Bit::TRUE;
        for (own, other) in pairs.filter(|(own, other)| own < other).take(COMPARED_INPUTS) {
            let is_no_less = circuit.any([!same_so_far, own, !other]);
            circuit.demand(is_no_less);
            let is_no_more = circuit.implies(own, other);
            same_so_far = circuit.and(same_so_far, is_no_more);
        }
    }

    /// The annex that these true inputs spell. They may include those of blocks.
    pub(super) fn annex(&self, inputs: &[Input]) -> Annex {
        let claims = inputs.iter().filter_map(|input| self.claims.get(input.index().checked_sub(self.first_input)?));
        let name = |sig: SigId| Arc::clone(&self.schema.sig(sig).name);
        let mut numbered: SmallVec<_, 8> = SmallVec::new();
        for claim in claims.clone() {
            if let &Claim::Kind(atom, sig) = claim {
                let (_, pool) = self.pool_of(atom).expect("only an atom of a pool has a kind");
                numbered.push((atom, Atom::Numbered(name(sig), (atom - pool.start) as u32)));
            }
        }
        let named = |(&sort, &atom): (&Sort, &AtomNumber)| match numbered.iter().find(|(own, _)| *own == atom) {
            _ if sort == Sort::Int => Atom::Int(atom),
            Some((_, named)) => named.clone(),
            None if (atom as usize) < self.blocks => Atom::Block(BlockId(atom as u32)),
            None => Atom::Fixed(name(SigId(atom as u32 - self.blocks as u32))),
        };
        let mut listed = numbered.iter().map(|(_, atom)| (atom.clone(), Vec::new())).collect_vec();
        for claim in claims {
            let Claim::Tuple(id, atoms) = claim else { continue };
            let relation = self.schema.relation(*id);
            let mut values = relation.columns.iter().zip(atoms).map(named);
            let owner = values.next().expect("a relation has a column");
            let property = Property { name: Arc::clone(&relation.name), values: values.collect() };
            match listed.iter_mut().find(|(atom, _)| *atom == owner) {
                Some((_, properties)) => properties.push(property),
                None => listed.push((owner, vec![property])),
            }
        }
        Annex::new(self.blocks == 0, listed)
    }
}
