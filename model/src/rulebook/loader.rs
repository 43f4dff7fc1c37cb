//! Loads a module together with all that it opens.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::built_in::{BuiltIn, DATA_MODULE};
use super::module::{AlloyModule, ModuleArgument};
use super::subsets::subset_definitions;
use crate::syntax::ast::{ModuleParameter, Name, Paragraph, Parent, Quantity, Sig};
use crate::{Source, SourceError, syntax};

const MAX_OPEN_DEPTH: usize = 64;
/// Alloy's own modules whose functions every module sees here.
const ALWAYS_OPEN: [&str; 2] = ["util/integer", "util/sequniv"];
const ORDERING: &str = "util/ordering";
/// The others that can be opened, each written anew.
const LIBRARIES: [(&str, &str); 4] = [
    ("util/boolean", include_str!("util/boolean.als")),
    ("util/graph", include_str!("util/graph.als")),
    (ORDERING, include_str!("util/ordering.als")),
    ("util/relation", include_str!("util/relation.als")),
];

/// One `open`.
struct Opening<'a> {
    opener: &'a Source,
    path: &'a Name,
    /// With the opener's own parameters replaced.
    arguments: Vec<Name>,
}

impl Opening<'_> {
    fn refuse<T>(&self, why: &str) -> Result<T, SourceError> {
        Err(self.opener.error(self.path.span.range(), format!("cannot open `{}`: {why}", self.path.text)))
    }

    fn bind(&self, parameters: Vec<ModuleParameter>) -> Result<Vec<ModuleArgument>, SourceError> {
        if parameters.len() != self.arguments.len() {
            return self.refuse(&format!(
                "it takes {} in brackets, and has {}",
                parameters.len(),
                self.arguments.len()
            ));
        }
        let argument =
            |(parameter, sig): (_, &Name)| ModuleArgument { parameter, sig: sig.clone(), opener: self.opener.clone() };
        Ok(parameters.into_iter().zip(&self.arguments).map(argument).collect())
    }
}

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
        self.instance(source, None)
    }

    /// A module is loaded once for each list of arguments.
    fn instance(&mut self, source: Source, opening: Option<&Opening>) -> Result<Arc<AlloyModule>, SourceError> {
        let arguments = opening.into_iter().flat_map(|opening| &opening.arguments).map(Name::plain);
        let key = format!("{}[{}]", source.name, arguments.format(","));
        if let Some(module) = self.loaded.get(&key) {
            return Ok(module.clone());
        }
        let mut module = AlloyModule::empty(source);
        module.is_shipped |= LIBRARIES.iter().any(|(_, text)| **text == *module.source.text);
        self.opening.push(module.source.name.to_string());
        self.read(&mut module, opening)?;
        self.opening.pop();
        if module.name == DATA_MODULE
            && !module.is_shipped
            && module.sigs.iter().flat_map(|sig| &sig.names).any(|name| &*name.text == "Instruction")
        {
            return Err(module
                .source
                .error(0..0, "this vocabulary cannot be edited, since modules are read and written by it"));
        }
        module.opened = module.opened.into_iter().unique_by(Arc::as_ptr).collect();
        for definition in subset_definitions(&module.source, &module.sigs, &module.facts) {
            module.define(definition)?;
        }
        let module = Arc::new(module);
        self.loaded.insert(key, module.clone());
        Ok(module)
    }

    fn read(&mut self, module: &mut AlloyModule, opening: Option<&Opening>) -> Result<(), SourceError> {
        // Alloy finds a module that shares this one's folder beside it.
        let mut folder = String::new();
        for paragraph in syntax::parse_module(&module.source)? {
            match paragraph {
                Paragraph::Module { path, parameters, doc } => {
                    module.doc = doc;
                    folder = path.text[..path.text.len() - path.plain().len()].into();
                    match opening {
                        Some(opening) => module.arguments = opening.bind(parameters)?,
                        // With nothing to stand for it, a parameter is a signature of its own.
                        None => module.sigs.extend(parameters.into_iter().map(|own| Sig::bare(vec![own.name]))),
                    }
                }
                Paragraph::Open { path, arguments, alias } => self.open(module, &folder, &path, arguments, alias)?,
                Paragraph::Enum { name, members } => {
                    module.sigs.push(Sig { is_abstract: true, is_enum: true, ..Sig::bare(vec![name.clone()]) });
                    module.sigs.push(Sig {
                        quantity: Quantity::One,
                        parent: Parent::Extends(name.clone()),
                        ..Sig::bare(members)
                    });
                    self.open(module, "", &Name { text: ORDERING.into(), span: name.span }, vec![name], None)?;
                }
                Paragraph::Sig(sig) => module.sigs.push(sig),
                Paragraph::Fact(fact) => module.facts.push(fact),
                Paragraph::Definition(definition) => module.define(definition)?,
                Paragraph::Command(command) => module.commands.push(command),
            }
        }
        Ok(())
    }

    fn open(
        &mut self,
        module: &mut AlloyModule,
        folder: &str,
        path: &Name,
        mut arguments: Vec<Name>,
        alias: Option<Name>,
    ) -> Result<(), SourceError> {
        for argument in &mut arguments {
            if let Some(outer) = module.arguments.iter().find(|outer| outer.parameter.name.text == argument.text) {
                argument.text = outer.sig.text.clone();
            }
        }
        let opened = self.find(&Opening { opener: &module.source, path, arguments }, folder)?;
        module.opened.extend(opened.iter().flat_map(|opened| opened.opened.iter().chain([opened])).cloned());
        module.qualifiers.push((path.text.clone(), opened.clone()));
        module.qualifiers.push((alias.map_or(path.plain().into(), |alias| alias.text), opened));
        Ok(())
    }

    fn find(&mut self, opening: &Opening, folder: &str) -> Result<Option<Arc<AlloyModule>>, SourceError> {
        let path = &*opening.path.text;
        if ALWAYS_OPEN.contains(&path) {
            return Ok(None);
        }
        let library = LIBRARIES.iter().find(|(name, _)| *name == path).map(|(name, text)| Source::new(name, text));
        let beside = || (self.beside)(path).or_else(|| (self.beside)(path.strip_prefix(folder)?));
        let shipped = || BuiltIn::module_named(path).map(BuiltIn::source);
        match library.or_else(beside).or_else(shipped) {
            None if path.starts_with("util/") => {
                let known = LIBRARIES.iter().map(|(name, _)| name).chain(&ALWAYS_OPEN).sorted().join(", ");
                opening.refuse(&format!(
                    "it is not in the subset of Alloy that spirv-bmc reads, which has `seq` and {known}"
                ))
            }
            None => opening.refuse("it is neither a readable file beside this one nor a shipped module"),
            Some(source) if self.opening.iter().any(|name| **name == *source.name) => {
                opening.refuse(&format!("{} would open itself", source.name))
            }
            Some(_) if self.opening.len() >= MAX_OPEN_DEPTH => opening.refuse("modules can be opened 64 deep at most"),
            Some(source) => self.instance(source, Some(opening)).map(Some),
        }
    }
}
