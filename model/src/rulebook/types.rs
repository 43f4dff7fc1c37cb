//! The types of terms.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::SourceError;
pub use crate::logic::Sort;
use crate::logic::{MAX_ARITY, Schema, TermId};

pub type Resolved<T = Typed> = Result<T, SourceError>;

impl Sort {
    /// The sort of what two columns have in common. `None` if they can have nothing.
    pub(super) fn unify(self, other: Sort) -> Option<Sort> {
        match (self, other) {
            (Sort::Any, sort) | (sort, Sort::Any) => Some(sort),
            (Sort::Object, sort) | (sort, Sort::Object) => (sort != Sort::Int).then_some(sort),
            (Sort::Own { top, .. }, Sort::Own { top: other, .. }) => (top == other).then_some(self),
            _ => (self == other).then_some(self),
        }
    }

    /// The sort of all that two columns have. `None` if that mixes integers with other atoms.
    pub(super) fn widen(self, other: Sort) -> Option<Sort> {
        match (self, other) {
            _ if self == other => Some(self),
            (Sort::Any, sort) | (sort, Sort::Any) => Some(sort),
            (Sort::Int, _) | (_, Sort::Int) => None,
            (Sort::Own { top, .. }, Sort::Own { top: other, .. }) if top == other => Some(Sort::Own { top, sig: top }),
            _ => Some(Sort::Object),
        }
    }
}

pub type Columns = SmallVec<Sort, { 2 * MAX_ARITY }>;

/// A term and its type. A formula has no columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Typed {
    pub term: TermId,
    pub columns: Columns,
}

impl Typed {
    pub fn formula(term: TermId) -> Typed {
        Typed::new(term, &[])
    }

    pub fn new(term: TermId, columns: &[Sort]) -> Typed {
        Typed { term, columns: Columns::from(columns) }
    }

    /// The columns that both this and `wanted` can have, if there are such.
    pub fn fits(&self, wanted: &[Sort]) -> Option<Columns> {
        self.pairwise(wanted, Sort::unify)
    }

    /// The columns of its union with a relation that has these.
    pub fn widened(&self, other: &[Sort]) -> Option<Columns> {
        self.pairwise(other, Sort::widen)
    }

    /// Whether it can be given for a parameter of these columns. There, `univ` takes integers too.
    pub fn suits(&self, parameter: &[Sort]) -> bool {
        self.pairwise(parameter, |own, wanted| own.unify(wanted).or((wanted == Sort::Object).then_some(own))).is_some()
    }

    fn pairwise(&self, other: &[Sort], combine: fn(Sort, Sort) -> Option<Sort>) -> Option<Columns> {
        let columns = self.columns.iter().zip(other).map(|(&own, &other)| combine(own, other));
        (self.columns.len() == other.len()).then(|| columns.collect()).flatten()
    }

    /// Its type, for a message.
    pub fn shown(&self, schema: &Schema) -> String {
        let name = |sort: &Sort| match *sort {
            Sort::Block => "Block",
            Sort::Int => "Int",
            Sort::Own { sig, .. } => &schema.sig(sig).name,
            Sort::Object => "univ",
            Sort::Any => "none",
        };
        if self.columns.is_empty() {
            "a formula".into()
        } else {
            format!("`{}`", self.columns.iter().map(name).join(" -> "))
        }
    }
}
