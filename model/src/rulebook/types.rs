//! The types of terms.

use std::fmt;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::SourceError;
use crate::logic::{MAX_ARITY, TermId};

pub type Resolved<T = Typed> = Result<T, SourceError>;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Block,
    Int,
    /// The column of `none`, which fits either.
    Any,
}

impl Sort {
    pub fn unify(self, other: Sort) -> Option<Sort> {
        match (self, other) {
            (Sort::Any, sort) | (sort, Sort::Any) => Some(sort),
            _ => (self == other).then_some(self),
        }
    }
}

pub type Columns = SmallVec<[Sort; 2 * MAX_ARITY]>;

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
        Typed { term, columns: Columns::from_slice(columns) }
    }

    /// The columns that both this and `wanted` can have, if there are such.
    pub fn fits(&self, wanted: &[Sort]) -> Option<Columns> {
        let columns = self.columns.iter().zip(wanted).map(|(own, &wanted)| own.unify(wanted));
        (self.columns.len() == wanted.len()).then(|| columns.collect()).flatten()
    }
}

/// Shows the type.
impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |sort: &Sort| match sort {
            Sort::Block => "Block",
            Sort::Int => "Int",
            Sort::Any => "none",
        };
        if self.columns.is_empty() {
            f.write_str("a formula")
        } else {
            write!(f, "`{}`", self.columns.iter().map(name).join(" -> "))
        }
    }
}
