//! The signatures and fields of a CFG, as `vocabulary.als` declares them.

use std::sync::LazyLock;

use itertools::Itertools;

use super::built_in::BuiltIn;
use super::subsets::defining_value;
use super::types::Sort;
use crate::logic::{Base, Binary};
use crate::syntax;
use crate::syntax::ast::{Expr, ExprKind, Infix, Paragraph, Quantity, Sig};

/// Where the value of a name comes from.
pub enum Meaning {
    /// The engines supply the relation of the same name, which has these columns.
    Supplied(Base, Vec<Sort>),
    /// A fact defines it, or it is abstract. The expression is in terms of the vocabulary.
    Derived(Expr),
}

pub struct CfgNames {
    signatures: Vec<(Box<str>, Meaning)>,
    fields: Vec<(Box<str>, Meaning)>,
}

pub static CFG_NAMES: LazyLock<CfgNames> = LazyLock::new(CfgNames::read);

impl CfgNames {
    fn read() -> CfgNames {
        let source = BuiltIn::module_named("vocabulary").expect("the vocabulary is shipped").source();
        let mut sigs = Vec::new();
        let mut facts = Vec::new();
        for paragraph in syntax::parse_module(&source).expect("the vocabulary is well formed") {
            match paragraph {
                Paragraph::Sig(sig) => sigs.push(sig),
                Paragraph::Fact(fact) => facts.push(fact),
                _ => {}
            }
        }
        let mut names = CfgNames { signatures: Vec::new(), fields: Vec::new() };
        for sig in &sigs {
            for name in &sig.names {
                let whole = || sig.is_abstract.then(|| union_of_children(&name.text, &sigs))?;
                let derived = defining_value(&source, sig, name, &facts).or_else(whole);
                let meaning = derived.map_or_else(|| supplied(&name.text, vec![Sort::Block]), Meaning::Derived);
                names.signatures.push((name.text.clone(), meaning));
            }
            for (decl, name) in sig.fields.iter().flat_map(|decl| decl.names.iter().map(move |name| (decl, name))) {
                let is_sequence = matches!(decl.bound.kind, ExprKind::Multiplicity(Quantity::Seq, _));
                let columns = [Sort::Block].into_iter().chain(is_sequence.then_some(Sort::Int)).chain([Sort::Block]);
                names.fields.push((name.text.clone(), supplied(&name.text, columns.collect())));
            }
        }
        names
    }

    pub fn is_signature(&self, name: &str) -> bool {
        self.signatures.iter().any(|(own, _)| **own == *name)
    }

    /// Whether a CFG has both this signature and this field.
    pub fn has_field(&self, signature: &str, field: &str) -> bool {
        self.is_signature(signature) && self.fields.iter().any(|(own, _)| **own == *field)
    }

    /// Of a signature or a field.
    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.signatures.iter().chain(&self.fields).find(|(own, _)| **own == *name).map(|(_, meaning)| meaning)
    }

    pub fn all(&self) -> Vec<&str> {
        self.signatures.iter().chain(&self.fields).map(|(name, _)| &**name).collect_vec()
    }
}

fn supplied(name: &str, columns: Vec<Sort>) -> Meaning {
    Meaning::Supplied(name.parse().expect("the engines supply what the vocabulary does not define"), columns)
}

fn union_of_children(parent: &str, sigs: &[Sig]) -> Option<Expr> {
    let children = sigs.iter().filter(|sig| sig.extends(parent)).flat_map(|sig| &sig.names);
    children.map(|child| Expr::name(&child.text, child.span)).reduce(|left, right| Expr {
        span: left.span.to(right.span),
        kind: ExprKind::Infix(Infix::Relational(Binary::Union), left.into(), right.into()),
    })
}
