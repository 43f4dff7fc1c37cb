//! Lets a program find definitions by the tags in their doc comments, and combine them by calls.

use super::book::Rulebook;
use super::context::Context;
use super::doc::Doc;
use super::rule::Theory;
use super::types::Typed;
use crate::logic::TermId;
use crate::syntax::ast::Span;
use crate::{Source, SourceError};

/// A formula or a relation, with its type.
#[derive(Clone, Debug)]
pub struct Expression(Typed);

impl Expression {
    /// `None` if it is a relation.
    pub fn as_formula(&self) -> Option<TermId> {
        self.0.columns.is_empty().then_some(self.0.term)
    }
}

/// A definition whose doc comment has some tag.
pub struct Tagged {
    pub name: String,
    /// The rest of the tag's line.
    pub argument: String,
    pub value: Expression,
    source: Source,
    span: Span,
}

impl Tagged {
    /// An error that points at the definition's name.
    pub fn error(&self, message: impl Into<String>) -> SourceError {
        self.source.error(self.span.range(), message)
    }
}

impl Rulebook {
    /// The definitions with this tag, such as `@feature`: those of the opened modules, then the theory's own.
    pub fn tagged(&mut self, theory: &Theory, tag: &str) -> Result<Vec<Tagged>, SourceError> {
        let mut found = Vec::new();
        for module in theory.root.and_opened() {
            for definition in &module.definitions {
                let mut tags = Doc::of(module, definition.doc).tags.into_iter();
                let Some((_, argument)) = tags.find(|(own, _)| own == tag) else { continue };
                let context = Context::of(module);
                let span = definition.name.span;
                if !definition.parameters.is_empty() {
                    return context.fail(span, format!("a definition that is tagged {tag} has no parameters"));
                }
                let value = Expression(self.call(module, definition, &[], span, &context)?);
                let name = definition.name.text.to_string();
                found.push(Tagged { name, argument, value, source: module.source.clone(), span });
            }
        }
        Ok(found)
    }

    /// The result of calling what a theory defines under this name.
    pub fn apply(&mut self, theory: &Theory, name: &str, arguments: &[&Expression]) -> Result<Expression, SourceError> {
        let context = Context::of(&theory.root);
        let nowhere = Span::default();
        match theory.root.lookup(name) {
            Some((module, definition)) if definition.parameters.len() == arguments.len() => {
                let arguments: Vec<_> = arguments.iter().map(|argument| (argument.0.clone(), nowhere)).collect();
                self.call(module, definition, &arguments, nowhere, &context).map(Expression)
            }
            _ => context
                .fail(nowhere, format!("expected one definition of `{name}` with {} parameters", arguments.len())),
        }
    }
}
