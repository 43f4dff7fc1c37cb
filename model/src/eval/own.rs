//! The annex of an instance as atoms and relations.

use itertools::Itertools;
use smallvec::SmallVec;

use super::relation::Relation;
use super::set::{AtomId, Set};
use crate::logic::{Base, OwnMembers, OwnRelation, Schema, SigId, Sort};
use crate::{Annex, Atom};

/// After the blocks comes one atom for each signature, of which the `one` signatures use theirs.
/// The numbered atoms follow, in the order of their numbers.
pub struct OwnAtoms<'a> {
    schema: &'a Schema,
    annex: Option<&'a Annex>,
    first: AtomId,
    numbered: Vec<&'a Atom>,
}

/// What a column can hold.
struct Column<'a> {
    sort: Sort,
    fixed: Vec<(&'a str, AtomId)>,
    numbered: Vec<&'a str>,
}

fn rank(atom: &Atom) -> (Option<u32>, &Atom) {
    (if let Atom::Numbered(_, number) = atom { Some(*number) } else { None }, atom)
}

impl<'a> OwnAtoms<'a> {
    pub fn new(schema: &'a Schema, annex: Option<&'a Annex>, block_count: usize) -> Self {
        let numbered = annex.into_iter().flat_map(Annex::numbered).sorted_by_key(|&atom| rank(atom)).collect();
        OwnAtoms { schema, annex, first: block_count as AtomId, numbered }
    }

    fn first_numbered(&self) -> AtomId {
        self.first + self.schema.sigs.len() as AtomId
    }

    /// One past the last atom.
    pub fn end(&self) -> usize {
        self.first_numbered() as usize + self.numbered.len()
    }

    /// `None` for a block.
    pub fn name(&self, atom: AtomId) -> Option<Atom> {
        let sig = u32::try_from(atom - self.first).ok()?;
        Some(match usize::try_from(atom - self.first_numbered()) {
            Ok(place) => self.numbered[place].clone(),
            Err(_) => Atom::Fixed(self.schema.sig(SigId(sig)).name.clone()),
        })
    }

    fn column(&self, sort: Sort) -> Column<'a> {
        let schema = self.schema;
        let fixed = schema.having(OwnMembers::Fixed, sort);
        Column {
            sort,
            fixed: fixed.map(|sig| (&*schema.sig(sig).name, self.first + sig.0 as AtomId)).collect(),
            numbered: schema.having(OwnMembers::Numbered, sort).map(|sig| &*schema.sig(sig).name).collect(),
        }
    }

    /// `None` if the column cannot hold it, as with an opcode that the vocabulary has no name for.
    fn atom_in(&self, column: &Column, named: &Atom, blocks: &[AtomId]) -> Option<AtomId> {
        match named {
            Atom::Int(value) => (column.sort == Sort::Int).then_some(*value),
            Atom::Block(block) => {
                blocks.get(block.index()).copied().filter(|_| matches!(column.sort, Sort::Block | Sort::Object))
            }
            Atom::Fixed(sig) => column.fixed.iter().find(|(name, _)| **name == **sig).map(|&(_, atom)| atom),
            Atom::Numbered(sig, _) => {
                let place = self.numbered.binary_search_by_key(&rank(named), |&own| rank(own)).ok()?;
                column.numbered.contains(&&**sig).then_some(self.first_numbered() + place as AtomId)
            }
        }
    }

    fn members(&self, sig: SigId) -> Set {
        let column = self.column(self.schema.sort_of(sig));
        let numbered = self.numbered.iter().filter_map(|named| self.atom_in(&column, named, &[]));
        column.fixed.iter().map(|&(_, atom)| atom).chain(numbered).collect()
    }

    /// `blocks` has the atom of each block.
    pub fn base(&self, base: Base, blocks: &[AtomId]) -> Relation {
        match base {
            Base::Sig(sig) => self.members(sig).into(),
            Base::Own(relation) => self.relation(self.schema.relation(relation), blocks),
            Base::Before(sig) => {
                let members = self.members(sig);
                let later = |atom: AtomId| members.intersection(&Set::range(atom + 1, self.end() as AtomId + 1));
                Relation::from_rows(members.atoms().map(|atom| (atom, later(atom).into())))
            }
            _ => unreachable!("the CFG supplies the others"),
        }
    }

    fn relation(&self, OwnRelation { name, columns, .. }: &OwnRelation, blocks: &[AtomId]) -> Relation {
        let columns = columns.iter().map(|&sort| self.column(sort)).collect_vec();
        let mut tuples = Vec::new();
        for (owner, properties) in self.annex.into_iter().flat_map(Annex::iter) {
            for property in properties.iter().filter(|own| own.name == *name && own.values.len() + 1 == columns.len()) {
                let named = [owner].into_iter().chain(&property.values).zip(&columns);
                tuples.extend(
                    named.map(|(named, column)| self.atom_in(column, named, blocks)).collect::<Option<AtomRow>>(),
                );
            }
        }
        tuples.sort();
        from_column(0, &tuples)
    }
}

type AtomRow = SmallVec<AtomId, 4>;

/// The relation of sorted tuples that agree before this column, less those columns.
fn from_column(column: usize, tuples: &[AtomRow]) -> Relation {
    if tuples.first().is_none_or(|tuple| tuple.len() == column + 1) {
        return tuples.iter().map(|tuple| tuple[column]).collect::<Set>().into();
    }
    let rows = tuples.chunk_by(|a, b| a[column] == b[column]);
    Relation::from_rows(rows.map(|row| (row[0][column], from_column(column + 1, row))))
}
