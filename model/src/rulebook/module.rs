//! Modules: loading them with what they open, and finding a name among them.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::built_in::BUILT_IN;
use super::signatures;
use crate::syntax::ast::{Command, Definition, Fact, Name, Paragraph, Sig, Span};
use crate::{Source, SourceError, syntax};

const MAX_OPEN_DEPTH: usize = 64;
/// Alloy's own modules whose supported functions are primitives here.
const ALLOY_LIBRARIES: [&str; 3] = ["util/relation", "util/integer", "util/sequniv"];

pub struct Module {
    pub source: Source,
    /// The file's name without folder or extension.
    pub name: String,
    /// Whether the text is, white space aside, that of the shipped module of this name.
    pub is_shipped: bool,
    pub doc: Option<Span>,
    pub definitions: Vec<Definition>,
    pub sigs: Vec<Sig>,
    pub facts: Vec<Fact>,
    pub commands: Vec<Command>,
    by_name: FxHashMap<Box<str>, usize>,
    /// What a `qualifier/` in front of a name can be. Alloy's libraries have no module.
    qualifiers: Vec<(Box<str>, Option<Arc<Module>>)>,
    /// Everything opened, directly or not, each once.
    opened: Vec<Arc<Module>>,
}

pub enum Lookup<'a> {
    Found(&'a Module, &'a Definition),
    Ambiguous(&'a Module, &'a Module),
    /// No module defines it; it may be a primitive of this name.
    Undefined(&'a str),
}

impl Module {
    /// Everything opened, then this module.
    pub fn and_opened(&self) -> impl Iterator<Item = &Module> {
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
        let in_module = |module: &'a Module, name| module.own(name).map(|found| Lookup::Found(module, found));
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
            return found.unwrap_or(Lookup::Undefined(if is_module && signatures::is_declarable(plain) {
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

    fn define(&mut self, definition: Definition) -> Result<(), SourceError> {
        let Name { text, span } = &definition.name;
        if self.by_name.insert(text.clone(), self.definitions.len()).is_some() {
            return Err(self.source.error(span.range(), format!("`{text}` is defined twice in this module")));
        }
        self.definitions.push(definition);
        Ok(())
    }
}

pub struct Loader<'a> {
    beside: &'a dyn Fn(&str) -> Option<Source>,
    loaded: &'a mut FxHashMap<String, Arc<Module>>,
    opening: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(beside: &'a dyn Fn(&str) -> Option<Source>, loaded: &'a mut FxHashMap<String, Arc<Module>>) -> Self {
        Loader { beside, loaded, opening: Vec::new() }
    }

    pub fn load(&mut self, source: Source) -> Result<Arc<Module>, SourceError> {
        if let Some(module) = self.loaded.get(&*source.name) {
            return Ok(module.clone());
        }
        let name = Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let same_text =
            |text: &str| *text == *source.text || text.split_whitespace().eq(source.text.split_whitespace());
        let paragraphs = syntax::parse_module(&source)?;
        let mut module = Module {
            is_shipped: BUILT_IN.iter().any(|shipped| shipped.module == name && same_text(shipped.text)),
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
        };
        self.opening.push(module.source.name.to_string());
        for paragraph in paragraphs {
            match paragraph {
                Paragraph::Module { doc } => module.doc = doc,
                Paragraph::Open { path, alias } => {
                    let opened = self.open(&module.source, &path)?;
                    module
                        .opened
                        .extend(opened.iter().flat_map(|opened| opened.opened.iter().chain([opened])).cloned());
                    let last_part = path.text.rsplit('/').next().unwrap_or_default();
                    module.qualifiers.push((path.text.clone(), opened.clone()));
                    module.qualifiers.push((alias.map_or(last_part.into(), |alias| alias.text), opened));
                }
                Paragraph::Sig(sig) => module.sigs.push(sig),
                Paragraph::Fact(fact) => module.facts.push(fact),
                Paragraph::Definition(definition) => module.define(definition)?,
                Paragraph::Command(command) => module.commands.push(command),
            }
        }
        self.opening.pop();
        module.opened = module.opened.into_iter().unique_by(Arc::as_ptr).collect();
        for definition in signatures::subset_definitions(&module)? {
            module.define(definition)?;
        }
        let module = Arc::new(module);
        self.loaded.insert(module.source.name.to_string(), module.clone());
        Ok(module)
    }

    fn open(&mut self, from: &Source, path: &Name) -> Result<Option<Arc<Module>>, SourceError> {
        let refuse = |why: &str| Err(from.error(path.span.range(), format!("cannot open `{}`: {why}", path.text)));
        if ALLOY_LIBRARIES.contains(&&*path.text) {
            return Ok(None);
        }
        let shipped = || BUILT_IN.iter().find(|shipped| *shipped.module == *path.text).map(|shipped| shipped.source());
        match (self.beside)(&path.text).or_else(shipped) {
            None if path.text.starts_with("util/") => refuse("it is not in the subset of Alloy that spirv-bmc reads"),
            None => refuse("it is neither a readable file beside this one nor a shipped module"),
            Some(source) if self.opening.iter().any(|name| **name == *source.name) => {
                refuse(&format!("{} would open itself", source.name))
            }
            Some(_) if self.opening.len() >= MAX_OPEN_DEPTH => refuse("modules can be opened 64 deep at most"),
            Some(source) => self.load(source).map(Some),
        }
    }
}
