//! Relations of any arity, and Alloy's operators on them.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};

use super::set::{AtomId, Runs, Set};

/// A set, or a row for each first atom. An empty relation of any arity is the empty set.
#[derive(Clone, Debug)]
pub enum Relation {
    Set(Set),
    Rows(Rc<Rows>),
}

/// Non-empty rows in ascending order of their atoms.
#[derive(Debug)]
pub struct Rows {
    atoms: Vec<AtomId>,
    rows: Vec<Relation>,
    transposed: OnceCell<Relation>,
    /// `place` for each atom from the first on, where that takes little more room than the rows.
    places: OnceCell<Vec<u32>>,
}

impl Rows {
    /// The place of the first row whose atom is at least this.
    #[inline]
    fn place(&self, atom: AtomId) -> usize {
        let first = self.atoms[0];
        let last = self.atoms[self.atoms.len() - 1];
        let count = self.atoms.len();
        let offset = atom.wrapping_sub(first) as usize;
        let span = (last - first) as usize + 1;
        if atom <= first {
            0
        } else if atom > last {
            count
        } else if span == count {
            offset
        } else if count > 32 && span <= 16 * count {
            let gaps = self
                .atoms
                .iter()
                .tuple_windows()
                .zip(1..)
                .flat_map(|((low, high), place)| (*low..*high).map(move |_| place));
            self.places.get_or_init(|| [0].into_iter().chain(gaps).collect())[offset] as usize
        } else {
            self.atoms.partition_point(|&own| own < atom)
        }
    }

    fn iter(&self) -> impl Iterator<Item = (AtomId, &Relation)> {
        self.atoms.iter().copied().zip(&self.rows)
    }

    #[inline]
    fn get(&self, atom: AtomId) -> Option<&Relation> {
        let place = self.place(atom);
        (self.atoms.get(place) == Some(&atom)).then(|| &self.rows[place])
    }

    fn within<'a>(&'a self, set: &'a Set) -> impl Iterator<Item = (AtomId, &'a Relation)> {
        let places = set.runs().iter().flat_map(|run| self.place(run.start)..self.place(run.end));
        places.map(|place| (self.atoms[place], &self.rows[place]))
    }

    fn is_binary(&self) -> bool {
        matches!(self.rows[0], Relation::Set(_))
    }

    fn map(&self, mut change: impl FnMut(AtomId, &Relation) -> Relation) -> Relation {
        Relation::from_rows(self.iter().map(|(atom, row)| (atom, change(atom, row))))
    }

    /// Sweeps the columns, so that it takes time in the number of runs, not of pairs.
    fn transpose(&self) -> Relation {
        let mut events = Vec::with_capacity(2 * self.rows.len());
        for (atom, row) in self.iter() {
            events.extend(row.set().runs().iter().flat_map(|run| [(run.start, true, atom), (run.end, false, atom)]));
        }
        events.sort_by_key(|&(column, starts, _)| (column, starts));
        let mut rows = Vec::new();
        let mut active = Set::Empty;
        let mut since = 0;
        for group in events.chunk_by(|a, b| a.0 == b.0 && a.1 == b.1) {
            let (column, starts, _) = group[0];
            if !active.is_empty() {
                rows.extend((since..column).map(|column| (column, active.clone().into())));
            }
            let changed = group.iter().map(|event| event.2).collect();
            (active, since) = (if starts { active.union(&changed) } else { active.difference(&changed) }, column);
        }
        Relation::from_rows(rows)
    }
}

impl From<Set> for Relation {
    fn from(set: Set) -> Self {
        Relation::Set(set)
    }
}

impl Relation {
    pub const EMPTY: Relation = Relation::Set(Set::Empty);

    /// From rows in ascending order of their atoms.
    pub fn from_rows(rows: impl IntoIterator<Item = (AtomId, Relation)>) -> Relation {
        let rows = rows.into_iter();
        let expected = rows.size_hint().0;
        let mut atoms = Vec::with_capacity(expected);
        let mut kept = Vec::with_capacity(expected);
        for (atom, row) in rows.filter(|(_, row)| !row.is_empty()) {
            atoms.push(atom);
            kept.push(row);
        }
        if atoms.is_empty() {
            Relation::EMPTY
        } else {
            Relation::Rows(Rc::new(Rows { atoms, rows: kept, transposed: OnceCell::new(), places: OnceCell::new() }))
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Relation::Set(Set::Empty))
    }

    /// The members of a relation of one column.
    pub fn set(&self) -> &Set {
        match self {
            Relation::Set(set) => set,
            Relation::Rows(_) => unreachable!("the term was typed as a set"),
        }
    }

    /// The rows of a relation of several columns.
    pub fn rows(&self) -> impl Iterator<Item = (AtomId, &Relation)> {
        self.as_rows().into_iter().flat_map(Rows::iter)
    }

    fn as_rows(&self) -> Option<&Rows> {
        if let Relation::Rows(rows) = self { Some(rows) } else { None }
    }

    /// The second atoms of the pairs that start with this one.
    pub fn successors(&self, atom: AtomId) -> &Set {
        const NONE: &Set = &Set::Empty;
        self.as_rows().and_then(|rows| rows.get(atom)).map_or(NONE, Relation::set)
    }

    pub fn count(&self) -> usize {
        match self {
            Relation::Set(set) => set.count(),
            Relation::Rows(rows) => rows.rows.iter().map(Relation::count).sum(),
        }
    }

    /// Of the last atoms of all tuples.
    pub fn sum(&self) -> i64 {
        match self {
            Relation::Set(set) => set.atoms().map(i64::from).sum(),
            Relation::Rows(rows) => rows.rows.iter().map(Relation::sum).sum(),
        }
    }

    pub fn is_lone(&self) -> bool {
        match self {
            Relation::Set(set) => set.is_empty() || set.as_single().is_some(),
            Relation::Rows(rows) => matches!(&rows.rows[..], [row] if row.is_lone()),
        }
    }

    pub fn is_subset(&self, other: &Relation) -> bool {
        match (self, other) {
            (Relation::Set(a), Relation::Set(b)) => a.is_subset(b),
            (Relation::Rows(a), Relation::Rows(b)) => {
                a.iter().all(|(atom, row)| b.get(atom).is_some_and(|other| row.is_subset(other)))
            }
            _ => self.is_empty(),
        }
    }

    pub fn union(&self, other: &Relation) -> Relation {
        match (self, other) {
            (Relation::Set(a), Relation::Set(b)) => a.union(b).into(),
            (Relation::Rows(a), Relation::Rows(b)) => {
                Relation::from_rows(a.iter().merge_join_by(b.iter(), |a, b| a.0.cmp(&b.0)).map(|rows| match rows {
                    EitherOrBoth::Both((atom, a), (_, b)) => (atom, a.union(b)),
                    EitherOrBoth::Left((atom, row)) | EitherOrBoth::Right((atom, row)) => (atom, row.clone()),
                }))
            }
            _ => if self.is_empty() { other } else { self }.clone(),
        }
    }

    pub fn intersection(&self, other: &Relation) -> Relation {
        match (self, other) {
            (Relation::Set(a), Relation::Set(b)) => a.intersection(b).into(),
            (Relation::Rows(a), Relation::Rows(b)) if a.atoms.len() > b.atoms.len() => other.intersection(self),
            (Relation::Rows(a), Relation::Rows(b)) => {
                a.map(|atom, row| b.get(atom).map_or(Relation::EMPTY, |other| row.intersection(other)))
            }
            _ => Relation::EMPTY,
        }
    }

    pub fn difference(&self, other: &Relation) -> Relation {
        match (self, other) {
            (Relation::Set(a), Relation::Set(b)) => a.difference(b).into(),
            (Relation::Rows(a), Relation::Rows(b)) => {
                a.map(|atom, row| b.get(atom).map_or_else(|| row.clone(), |other| row.difference(other)))
            }
            _ => self.clone(),
        }
    }

    pub fn product(&self, other: &Relation) -> Relation {
        match self {
            Relation::Set(set) => Relation::from_rows(set.atoms().map(|atom| (atom, other.clone()))),
            Relation::Rows(rows) => rows.map(|_, row| row.product(other)),
        }
    }

    pub fn transposed(&self) -> &Relation {
        self.as_rows().map_or(self, |rows| rows.transposed.get_or_init(|| rows.transpose()))
    }

    /// `atom.self`
    #[inline]
    pub fn row(&self, atom: AtomId) -> Relation {
        self.as_rows().and_then(|rows| rows.get(atom)).cloned().unwrap_or(Relation::EMPTY)
    }

    /// `self.atom`
    #[inline]
    pub fn column(&self, atom: AtomId) -> Relation {
        match self.as_rows() {
            Some(rows) if !rows.is_binary() => rows.map(|_, row| row.column(atom)),
            _ => self.transposed().row(atom),
        }
    }

    pub fn join(&self, other: &Relation) -> Relation {
        match (self, other) {
            (Relation::Set(Set::Empty), _) | (_, Relation::Set(Set::Empty)) => Relation::EMPTY,
            (Relation::Set(set), Relation::Rows(rows)) => match set.as_single() {
                Some(atom) => other.row(atom),
                None => Relation::union_all(rows.within(set).map(|(_, row)| row).collect()),
            },
            (Relation::Rows(rows), Relation::Set(set)) if rows.is_binary() => {
                // A question about a few atoms is seldom the last, so it pays for the index.
                if set.runs().len() <= 64 && set.count() <= 1 + rows.atoms.len() / 4 || rows.transposed.get().is_some()
                {
                    return other.join(self.transposed());
                }
                rows.iter()
                    .filter(|(_, row)| !row.set().intersection(set).is_empty())
                    .map(|(atom, _)| atom)
                    .collect::<Set>()
                    .into()
            }
            (Relation::Rows(rows), _) => rows.map(|_, row| row.join(other)),
            (Relation::Set(_), Relation::Set(_)) => unreachable!("a join has at least one column"),
        }
    }

    /// Of non-empty relations of one arity.
    fn union_all(parts: smallvec::SmallVec<&Relation, 8>) -> Relation {
        match parts[..] {
            [] => Relation::EMPTY,
            [only] => only.clone(),
            [Relation::Set(_), ..] => {
                Set::from_runs(parts.iter().flat_map(|part| part.set().runs()).copied().collect::<Runs>()).into()
            }
            _ => {
                let rows = parts.iter().flat_map(|part| part.rows()).sorted_by_key(|(atom, _)| *atom).collect_vec();
                let groups = rows.chunk_by(|a, b| a.0 == b.0);
                Relation::from_rows(
                    groups.map(|group| (group[0].0, Relation::union_all(group.iter().map(|(_, row)| *row).collect()))),
                )
            }
        }
    }

    pub fn first_column(&self) -> Set {
        self.rows().map(|(atom, _)| atom).collect()
    }

    pub fn last_column(&self) -> Relation {
        Relation::union_all(self.rows().map(|(_, row)| row).collect())
    }

    pub fn restrict_domain(&self, set: &Set) -> Relation {
        match self {
            Relation::Rows(rows)
                if set
                    .runs()
                    .first()
                    .is_some_and(|run| run.start <= rows.atoms[0] && rows.place(run.end) == rows.atoms.len()) =>
            {
                self.clone()
            }
            Relation::Rows(rows) => Relation::from_rows(rows.within(set).map(|(atom, row)| (atom, row.clone()))),
            Relation::Set(_) => Relation::EMPTY,
        }
    }

    pub fn restrict_range(&self, set: &Set) -> Relation {
        match self {
            Relation::Set(own) => own.intersection(set).into(),
            Relation::Rows(rows) => rows.map(|_, row| row.restrict_range(set)),
        }
    }
}
