//! Which signatures a module may declare: those of the vocabulary, and subsets that a fact defines.

use crate::syntax::ast::{Comparator, Definition, DefinitionKind, Expr, ExprKind, Fact, Infix, Name, Parent, Sig};
use crate::{Source, SourceError};

const SIGNATURES: [&str; 8] = [
    "Block",
    "EntryBlock",
    "HeaderBlock",
    "LoopHeader",
    "SelectionHeader",
    "SwitchBlock",
    "EndsInSwitch",
    "EndsInReturn",
];
const FIELDS: [&str; 4] = ["branch", "merge", "continue", "precedes"];

pub fn is_declarable(name: &str) -> bool {
    SIGNATURES.contains(&name) || FIELDS.contains(&name)
}

/// A definition for each signature outside the vocabulary, from the fact that equates it to something.
pub fn subset_definitions(source: &Source, sigs: &[Sig], facts: &[Fact]) -> Result<Vec<Definition>, SourceError> {
    let refuse = |name: &Name, message: String| source.error(name.span.range(), message);
    let mut definitions = Vec::new();
    for sig in sigs {
        if let Some(field) =
            sig.fields.iter().flat_map(|decl| &decl.names).find(|field| !FIELDS.contains(&&*field.text))
        {
            return Err(refuse(field, format!("a CFG has no field `{}`; it has {}", field.text, FIELDS.join(", "))));
        }
        for name in sig.names.iter().filter(|name| !SIGNATURES.contains(&&*name.text)) {
            let value = facts.iter().find_map(|fact| equated(&fact.body, &name.text));
            let Some(value) = value.filter(|_| !matches!(sig.parent, Parent::None)) else {
                let name_text = &name.text;
                let known = SIGNATURES.join(", ");
                return Err(refuse(
                    name,
                    format!(
                        "a signature is one of {known}, or a subset that a fact defines: `fact {{ {name_text} = … }}`"
                    ),
                ));
            };
            let kind = DefinitionKind::Fun;
            definitions.push(Definition {
                kind,
                name: name.clone(),
                parameters: Vec::new(),
                body: value.clone(),
                doc: None,
                span: name.span,
            });
        }
    }
    Ok(definitions)
}

/// The `e` of a conjunct `name = e` or `e = name`.
fn equated<'a>(formula: &'a Expr, name: &str) -> Option<&'a Expr> {
    let is_name = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(text) if **text == *name);
    match &formula.kind {
        ExprKind::Block(parts) => parts.iter().find_map(|part| equated(part, name)),
        ExprKind::Infix(Infix::And, left, right) => equated(left, name).or_else(|| equated(right, name)),
        ExprKind::Infix(Infix::Compare(Comparator::Equal), left, right) if is_name(left) => Some(right),
        ExprKind::Infix(Infix::Compare(Comparator::Equal), left, right) if is_name(right) => Some(left),
        _ => None,
    }
}
