//! Types, and the local names in force at a point of the text.

use std::fmt;

use itertools::Itertools;
use smallvec::SmallVec;

use super::module::Module;
use crate::logic::{MAX_ARITY, TermId};
use crate::syntax::ast::Span;
use crate::{Source, SourceError};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Debug)]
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

pub struct Scope<'a> {
    pub module: &'a Module,
    /// The text that spans point into.
    pub source: &'a Source,
    /// Innermost last.
    pub locals: Vec<(&'a str, Typed)>,
}

impl<'a> Scope<'a> {
    pub fn of(module: &'a Module) -> Self {
        Scope { module, source: &module.source, locals: Vec::new() }
    }

    pub fn local(&self, name: &str) -> Option<&Typed> {
        self.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, typed)| typed)
    }

    pub fn fail<T>(&self, span: Span, message: impl Into<String>) -> Result<T, SourceError> {
        Err(self.source.error(span.range(), message))
    }
}
