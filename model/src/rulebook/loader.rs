//! Loads a module together with all that it opens.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::built_in::BuiltIn;
use super::module::AlloyModule;
use super::subsets::subset_definitions;
use crate::syntax::ast::{Name, Paragraph};
use crate::{Source, SourceError, syntax};

const MAX_OPEN_DEPTH: usize = 64;
/// Alloy's own modules whose supported functions are primitives here.
const ALLOY_LIBRARIES: [&str; 3] = ["util/relation", "util/integer", "util/sequniv"];

pub struct Loader<'a> {
    beside: &'a dyn Fn(&str) -> Option<Source>,
    loaded: &'a mut FxHashMap<String, Arc<AlloyModule>>,
    opening: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(
        beside: &'a dyn Fn(&str) -> Option<Source>,
        loaded: &'a mut FxHashMap<String, Arc<AlloyModule>>,
    ) -> Self {
        Loader { beside, loaded, opening: Vec::new() }
    }

    pub fn load(&mut self, source: Source) -> Result<Arc<AlloyModule>, SourceError> {
        if let Some(module) = self.loaded.get(&*source.name) {
            return Ok(module.clone());
        }
        let paragraphs = syntax::parse_module(&source)?;
        let mut module = AlloyModule::empty(source);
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
        for definition in subset_definitions(&module.source, &module.sigs, &module.facts)? {
            module.define(definition)?;
        }
        let module = Arc::new(module);
        self.loaded.insert(module.source.name.to_string(), module.clone());
        Ok(module)
    }

    fn open(&mut self, from: &Source, path: &Name) -> Result<Option<Arc<AlloyModule>>, SourceError> {
        let refuse = |why: &str| Err(from.error(path.span.range(), format!("cannot open `{}`: {why}", path.text)));
        if ALLOY_LIBRARIES.contains(&&*path.text) {
            return Ok(None);
        }
        let shipped = || BuiltIn::module_named(&path.text).map(BuiltIn::source);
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
