//! The names in force at a point of a rule file.

use super::module::AlloyModule;
use super::types::Typed;
use crate::syntax::ast::Span;
use crate::{Source, SourceError};

pub struct Context<'a> {
    pub module: &'a AlloyModule,
    /// The text that spans point into.
    pub source: &'a Source,
    /// Innermost last.
    pub locals: Vec<(&'a str, Typed)>,
}

impl<'a> Context<'a> {
    pub fn of(module: &'a AlloyModule) -> Self {
        Context { module, source: &module.source, locals: Vec::new() }
    }

    pub fn local(&self, name: &str) -> Option<&Typed> {
        self.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, typed)| typed)
    }

    pub fn fail<T>(&self, span: Span, message: impl Into<String>) -> Result<T, SourceError> {
        Err(self.source.error(span.range(), message))
    }
}
