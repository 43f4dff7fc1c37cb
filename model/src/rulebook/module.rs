//! A parsed rule file, and how a name is found in it and in what it opens.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::built_in::BuiltIn;
use super::subsets;
use crate::syntax::ast::{CommandParagraph, Definition, Fact, Name, Sig, Span};
use crate::{Source, SourceError, syntax};

/// Tells a definition from all others, for as long as its module lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId(usize);

impl DefinitionId {
    pub fn of(definition: &Definition) -> DefinitionId {
        DefinitionId(std::ptr::from_ref(definition).addr())
    }
}

pub struct AlloyModule {
    pub source: Source,
    /// The file's name without folder or extension.
    pub name: String,
    /// Whether the text is, comments and white space aside, that of the shipped module of this name.
    pub is_shipped: bool,
    pub doc: Option<Span>,
    pub definitions: Vec<Definition>,
    pub sigs: Vec<Sig>,
    pub facts: Vec<Fact>,
    pub commands: Vec<CommandParagraph>,
    by_name: FxHashMap<Box<str>, usize>,
    /// What a `qualifier/` in front of a name can be. Alloy's libraries have no module.
    pub qualifiers: Vec<(Box<str>, Option<Arc<AlloyModule>>)>,
    /// Everything opened, directly or not, each once.
    pub opened: Vec<Arc<AlloyModule>>,
}

pub enum Lookup<'a> {
    Found(&'a AlloyModule, &'a Definition),
    Ambiguous(&'a AlloyModule, &'a AlloyModule),
    /// No module defines it; it may be a primitive of this name.
    Undefined(&'a str),
}

impl AlloyModule {
    /// The module of this text, with none of its paragraphs yet.
    pub fn empty(source: Source) -> AlloyModule {
        let name = Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let shipped = BuiltIn::module_named(&name);
        AlloyModule {
            is_shipped: shipped.is_some_and(|shipped| syntax::has_same_tokens(shipped.text, &source.text)),
            name,
            source,
            doc: None,
            definitions: Vec::new(),
            sigs: Vec::new(),
            facts: Vec::new(),
            commands: Vec::new(),
            by_name: FxHashMap::default(),
            qualifiers: Vec::new(),
            opened: Vec::new(),
        }
    }

    pub fn text_of(&self, span: Span) -> &str {
        &self.source.text[span.range()]
    }

    /// Everything opened, then this module.
    pub fn and_opened(&self) -> impl Iterator<Item = &AlloyModule> {
        self.opened.iter().map(|module| &**module).chain([self])
    }

    pub fn is_vocabulary(&self) -> bool {
        self.name == "vocabulary"
    }

    pub fn own(&self, name: &str) -> Option<&Definition> {
        self.by_name.get(name).map(|&index| &self.definitions[index])
    }

    /// A module's own definition hides those of the modules that it opens.
    pub fn lookup<'a>(&'a self, name: &'a str) -> Lookup<'a> {
        let in_module = |module: &'a AlloyModule, name| module.own(name).map(|found| Lookup::Found(module, found));
        if let Some((qualifier, plain)) = name.rsplit_once('/') {
            let aliased = self.qualifiers.iter().find(|(alias, _)| **alias == *qualifier);
            let found = match (qualifier, aliased) {
                ("this", _) => in_module(self, plain),
                ("seq", _) | (_, Some((_, None))) => Some(Lookup::Undefined(plain)),
                (_, Some((_, Some(module)))) => in_module(module, plain),
                _ => self
                    .and_opened()
                    .find(|module| module.name == qualifier)
                    .and_then(|module| in_module(module, plain)),
            };
            // A module's signatures and fields are the vocabulary's.
            let is_module =
                qualifier == "this" || aliased.is_some() || self.and_opened().any(|module| module.name == qualifier);
            return found.unwrap_or(Lookup::Undefined(if is_module && subsets::is_declarable(plain) {
                plain
            } else {
                name
            }));
        }
        in_module(self, name).unwrap_or_else(|| {
            let mut definers = self.opened.iter().filter_map(|module| Some((&**module, module.own(name)?)));
            match (definers.next(), definers.next()) {
                (None, _) => Lookup::Undefined(name),
                (Some((module, found)), None) => Lookup::Found(module, found),
                (Some((first, _)), Some((second, _))) => Lookup::Ambiguous(first, second),
            }
        })
    }

    pub fn define(&mut self, definition: Definition) -> Result<(), SourceError> {
        let Name { text, span } = &definition.name;
        if self.by_name.insert(text.clone(), self.definitions.len()).is_some() {
            return Err(self.source.error(span.range(), format!("`{text}` is defined twice in this module")));
        }
        self.definitions.push(definition);
        Ok(())
    }
}
