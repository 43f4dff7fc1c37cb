//! What a signature, a field or a module's parameter stands for.

use super::module::AlloyModule;
use super::types::Typed;
use crate::syntax::ast::Name;

/// Tells a module from all others. Every copy of the vocabulary of data is the same one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ModuleId {
    Data,
    At(usize),
}

impl ModuleId {
    pub fn of(module: &AlloyModule) -> ModuleId {
        if module.is_data() { ModuleId::Data } else { ModuleId::At(std::ptr::from_ref(module).addr()) }
    }
}

pub struct Declaration {
    pub name: Name,
    pub role: DeclaredAs,
    pub value: Typed,
}

#[derive(PartialEq, Eq)]
pub enum DeclaredAs {
    Sig,
    FieldOf(Box<str>),
    /// Only its own module sees it.
    Parameter,
}

impl Declaration {
    pub fn label(&self) -> String {
        match &self.role {
            DeclaredAs::FieldOf(owner) => format!("the field of `{owner}`"),
            _ => "the signature".into(),
        }
    }
}
