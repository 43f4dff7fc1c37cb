//! The atoms and tuples of the signatures and fields that a rule file declares for itself.

mod notation;

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::BlockId;
pub(crate) use notation::{KEYWORD, parse};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Block(BlockId),
    Int(i32),
    /// A member of this signature, and of none that extends it.
    Numbered(Arc<str>, u32),
    /// The member of a `one` signature.
    Fixed(Arc<str>),
}

/// One tuple of a field, less its first atom. With no further atoms, it is membership of a subset signature.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Property {
    pub name: Arc<str>,
    pub values: SmallVec<Atom, 1>,
}

impl Property {
    pub fn new(name: &str, values: impl IntoIterator<Item = Atom>) -> Property {
        Property { name: name.into(), values: values.into_iter().collect() }
    }
}

/// What an instance has besides its blocks. It goes by names, so it can be read and written without the rule file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Annex {
    /// Whether it is the whole instance. The rules then see no block.
    pub stands_alone: bool,
    /// Each numbered atom, and each other atom that has properties. Those are sorted.
    atoms: BTreeMap<Atom, Vec<Property>>,
}

impl Annex {
    pub fn new(stands_alone: bool, listed: impl IntoIterator<Item = (Atom, Vec<Property>)>) -> Annex {
        let mut atoms = BTreeMap::<_, Vec<_>>::new();
        for (atom, mut properties) in listed {
            if matches!(atom, Atom::Numbered(..)) || !properties.is_empty() {
                atoms.entry(atom).or_default().append(&mut properties);
            }
        }
        for properties in atoms.values_mut() {
            properties.sort();
            properties.dedup();
        }
        Annex { stands_alone, atoms }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Atom, &[Property])> {
        self.atoms.iter().map(|(atom, properties)| (atom, &properties[..]))
    }

    pub fn numbered(&self) -> impl DoubleEndedIterator<Item = &Atom> {
        self.atoms.keys().filter(|atom| matches!(atom, Atom::Numbered(..)))
    }

    pub fn tuple_count(&self) -> usize {
        self.atoms.values().map(Vec::len).sum()
    }

    /// The same with each atom replaced. A tuple is dropped if one of its atoms has no replacement.
    pub fn renamed(&self, rename: impl Fn(&Atom) -> Option<Atom>) -> Annex {
        let property = |Property { name, values }: &Property| {
            Some(Property { name: name.clone(), values: values.iter().map(&rename).collect::<Option<_>>()? })
        };
        let entry =
            |(atom, own): (&Atom, &[Property])| Some((rename(atom)?, own.iter().filter_map(property).collect()));
        Annex::new(self.stands_alone, self.iter().filter_map(entry))
    }
}
