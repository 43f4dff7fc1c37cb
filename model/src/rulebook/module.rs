//! A parsed rule file, and how a name is found in it and in what it opens.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::built_in::{BuiltIn, DATA_MODULE, VALUES_MODULE};
use crate::syntax::ast::{CommandParagraph, Definition, Fact, ModuleParameter, Name, Sig, Span};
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
    pub arguments: Vec<ModuleArgument>,
    pub definitions: Vec<Definition>,
    pub sigs: Vec<Sig>,
    pub facts: Vec<Fact>,
    pub commands: Vec<CommandParagraph>,
    by_name: FxHashMap<Box<str>, usize>,
    /// What a `qualifier/` in front of a name can be. Some of Alloy's libraries have no module.
    pub qualifiers: Vec<(Box<str>, Option<Arc<AlloyModule>>)>,
    /// Everything opened, directly or not, each once.
    pub opened: Vec<Arc<AlloyModule>>,
}

/// The signature that stands for a parameter of a module.
#[derive(Clone)]
pub struct ModuleArgument {
    pub parameter: ModuleParameter,
    pub sig: Name,
    /// The text that has the `open`.
    pub opener: Source,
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
            arguments: Vec::new(),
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

    /// What tells it from other modules in a message.
    pub fn label(&self) -> String {
        let arguments = self.arguments.iter().map(|argument| argument.sig.plain()).join(", ");
        if arguments.is_empty() { self.name.clone() } else { format!("{}[{arguments}]", self.name) }
    }

    /// Whether it is the shipped vocabulary of `spirv-data`.
    pub fn is_data(&self) -> bool {
        self.is_shipped && self.name == DATA_MODULE
    }

    /// Whether it is shipped, and a reader of SPIR-V gives its signatures their values.
    pub fn is_read_from_modules(&self) -> bool {
        self.is_data() || self.is_shipped && self.name == VALUES_MODULE
    }

    /// Whether it is one of Alloy's libraries.
    pub fn is_of_alloy(&self) -> bool {
        self.is_shipped && self.source.name.starts_with("util/")
    }

    pub fn opens_data(&self) -> bool {
        self.and_opened().any(AlloyModule::is_data)
    }

    /// The module that a `qualifier/` stands for. The inner `None` is one of Alloy's whose functions are all primitives.
    fn qualified(&self, qualifier: &str) -> Option<Option<&AlloyModule>> {
        match (qualifier, self.qualifiers.iter().find(|(alias, _)| **alias == *qualifier)) {
            ("this", _) => Some(Some(self)),
            (_, Some((_, module))) => Some(module.as_deref()),
            ("seq" | "integer", _) => Some(None),
            _ => self.and_opened().find(|module| module.name == qualifier).map(Some),
        }
    }

    /// A name without its qualifier. `None` if that is not known.
    pub fn unqualified<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.rsplit_once('/').map_or(Some(name), |(qualifier, plain)| self.qualified(qualifier).map(|_| plain))
    }

    /// A module's own definition hides those of the modules that it opens.
    pub fn definitions_named(&self, name: &str) -> Vec<(&AlloyModule, &Definition)> {
        if let Some((qualifier, plain)) = name.rsplit_once('/') {
            let module = self.qualified(qualifier).flatten();
            return module.and_then(|module| Some((module, module.own(plain)?))).into_iter().collect();
        }
        match self.own(name) {
            Some(own) => vec![(self, own)],
            None => self.opened.iter().filter_map(|module| Some((&**module, module.own(name)?))).collect(),
        }
    }

    /// The definition of this name, if there is just one.
    pub fn lookup(&self, name: &str) -> Option<(&AlloyModule, &Definition)> {
        self.definitions_named(name).into_iter().exactly_one().ok()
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
