//! Subset signatures that a fact defines, which are definitions and not choices of a search.

use super::cfg_names::CFG_NAMES;
use crate::syntax::ast::{
    Comparator, Decl, Definition, DefinitionKind, Expr, ExprKind, Fact, Infix, Name, Parent, Quantity, Sig,
};
use crate::{Source, syntax};

pub fn subset_definitions(source: &Source, sigs: &[Sig], facts: &[Fact]) -> Vec<Definition> {
    let mut definitions = Vec::<Definition>::new();
    for sig in sigs {
        let is_subset = match &sig.parent {
            Parent::None => false,
            Parent::In(_) => true,
            Parent::Extends(parent) => {
                CFG_NAMES.is_signature(parent.plain()) || definitions.iter().any(|own| own.name.text == parent.text)
            }
        };
        for name in sig.names.iter().filter(|name| is_subset && !CFG_NAMES.is_signature(&name.text)) {
            definitions.extend(defining_value(source, sig, name, facts).map(|body| Definition {
                kind: DefinitionKind::Fun,
                name: name.clone(),
                parameters: Vec::new(),
                body,
                doc: None,
                span: name.span,
            }));
        }
    }
    definitions
}

/// The set that some fact says one name of this paragraph is.
pub fn defining_value(source: &Source, sig: &Sig, name: &Name, facts: &[Fact]) -> Option<Expr> {
    let finder = Finder { source, name: &name.text, parents: sig.parents() };
    facts.iter().find_map(|fact| finder.value_in(&fact.body))
}

/// Looks for what defines one signature.
struct Finder<'a> {
    source: &'a Source,
    name: &'a str,
    parents: &'a [Name],
}

fn is_name(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(text) if **text == *name)
}

impl Finder<'_> {
    /// From a conjunct `Name = set`, or `all x: Parent | x in Name iff formula`.
    fn value_in(&self, formula: &Expr) -> Option<Expr> {
        match &formula.kind {
            ExprKind::Block(parts) => parts.iter().find_map(|part| self.value_in(part)),
            ExprKind::Infix(Infix::And, left, right) => self.value_in(left).or_else(|| self.value_in(right)),
            ExprKind::Infix(Infix::Compare(Comparator::Equal), left, right) => {
                self.other_side([left, right], |side| is_name(side, self.name)).cloned()
            }
            ExprKind::Quantified(Quantity::All, decls, body) => {
                let [Decl { names, bound, .. }] = &decls[..] else { return None };
                let ([member], [parent]) = (&names[..], self.parents) else { return None };
                let is_over_all =
                    || is_name(bound, &parent.text) || is_name(bound, "Block") && CFG_NAMES.is_signature(&parent.text);
                let condition = self.condition_in(body, &member.text).filter(|_| is_over_all())?;
                Some(Expr {
                    kind: ExprKind::Comprehension(decls.clone(), condition.clone().into()),
                    span: formula.span,
                })
            }
            _ => None,
        }
    }

    fn condition_in<'e>(&self, formula: &'e Expr, member: &str) -> Option<&'e Expr> {
        let is_test = |side: &Expr| match &side.kind {
            ExprKind::Infix(Infix::Compare(Comparator::In), left, right) => {
                is_name(left, member) && is_name(right, self.name)
            }
            _ => false,
        };
        match &formula.kind {
            ExprKind::Block(parts) => parts.iter().find_map(|part| self.condition_in(part, member)),
            ExprKind::Infix(Infix::Iff, left, right) => self.other_side([left, right], is_test),
            _ => None,
        }
    }

    /// The side opposite one that passes the test, unless it speaks of the signature too.
    fn other_side<'e>(&self, [left, right]: [&'e Expr; 2], test: impl Fn(&Expr) -> bool) -> Option<&'e Expr> {
        let (_, other) = [(left, right), (right, left)].into_iter().find(|(own, _)| test(own))?;
        (!syntax::mentions(&self.source.text[other.span.range()], &[self.name])).then_some(other)
    }
}
