//! Signatures. They restate the vocabulary or name a subset of it, and what they declare
//! beyond that is demanded of each CFG.

use itertools::Itertools;

use super::Rulebook;
use super::expressions::Resolved;
use super::module::Module;
use super::scope::{Scope, Typed};
use crate::SourceError;
use crate::logic::{Binary, TermId};
use crate::syntax::ast::{Comparison, Definition, DefinitionKind, Expr, ExprKind, Infix, Name, Parent, Quantity, Sig};

const SIGNATURES: [&str; 7] =
    ["Block", "EntryBlock", "HeaderBlock", "LoopHeader", "SelectionHeader", "SwitchBlock", "EndsInSwitch"];
const FIELDS: [&str; 4] = ["branch", "merge", "continue", "precedes"];

pub fn is_declarable(name: &str) -> bool {
    SIGNATURES.contains(&name) || FIELDS.contains(&name)
}

/// A definition for each signature outside the vocabulary, from the fact that equates it to something.
pub fn subset_definitions(module: &Module) -> Result<Vec<Definition>, SourceError> {
    let refuse = |name: &Name, message: String| module.source.error(name.span.range(), message);
    let mut definitions = Vec::new();
    for sig in &module.sigs {
        if let Some(field) =
            sig.fields.iter().flat_map(|decl| &decl.names).find(|field| !FIELDS.contains(&&*field.text))
        {
            return Err(refuse(field, format!("a CFG has no field `{}`; it has {}", field.text, FIELDS.join(", "))));
        }
        for name in sig.names.iter().filter(|name| !SIGNATURES.contains(&&*name.text)) {
            let value = module.facts.iter().find_map(|fact| equated(&fact.body, &name.text));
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
        ExprKind::Infix(Infix::Compare(Comparison::Equal), left, right) if is_name(left) => Some(right),
        ExprKind::Infix(Infix::Compare(Comparison::Equal), left, right) if is_name(right) => Some(left),
        _ => None,
    }
}

fn parents(sig: &Sig) -> &[Name] {
    match &sig.parent {
        Parent::None => &[],
        Parent::Extends(parent) => std::slice::from_ref(parent),
        Parent::In(parents) => parents,
    }
}

impl Rulebook {
    /// All that a module's signatures demand.
    pub(super) fn declared_demands(&mut self, module: &Module) -> Resolved<TermId> {
        let mut demands = Vec::new();
        for sig in &module.sigs {
            for name in &sig.names {
                self.demands_of(module, sig, name, &mut demands)?;
            }
        }
        // A model without `EndsInSwitch` describes no switch but that of a `SwitchBlock`.
        let declares = |wanted: &str| {
            module
                .and_opened()
                .flat_map(|module| &module.sigs)
                .flat_map(|sig| &sig.names)
                .any(|name| *name.text == *wanted)
        };
        if !module.sigs.is_empty() && declares("SwitchBlock") && !declares("EndsInSwitch") {
            let [ends, headers] =
                ["EndsInSwitch", "SwitchBlock"].map(|name| self.vocabulary(name).expect("in the vocabulary").term);
            demands.push(self.terms.subset(ends, headers));
        }
        Ok(self.terms.and(demands))
    }

    fn named(&mut self, module: &Module, name: &Name) -> Resolved {
        self.resolve_relation(
            &Expr { kind: ExprKind::Name(name.text.clone()), span: name.span },
            &mut Scope::of(module),
        )
    }

    fn union_of<'a>(&mut self, module: &Module, names: impl IntoIterator<Item = &'a Name>) -> Resolved<Option<Typed>> {
        names.into_iter().try_fold(None, |union, name| match (union, self.named(module, name)?) {
            (None, set) => Ok(Some(set)),
            (Some(union), set) => self.relational(Binary::Union, union, set, name.span, &Scope::of(module)).map(Some),
        })
    }

    fn demands_of(&mut self, module: &Module, sig: &Sig, name: &Name, demands: &mut Vec<TermId>) -> Resolved<()> {
        let mut scope = Scope::of(module);
        let members = self.named(module, name)?;
        demands.push(self.multiplicity(sig.quantity, members.term));
        if let Some(parents) = self.union_of(module, parents(sig))? {
            demands.push(self.compare(Comparison::In, members.clone(), parents, name.span, &scope)?);
        }
        let extends = |child: &&Sig| matches!(&child.parent, Parent::Extends(parent) if parent.text == name.text);
        let children = module.sigs.iter().filter(extends).flat_map(|child| &child.names).collect_vec();
        for (a, b) in children.iter().tuple_combinations() {
            let a = self.named(module, a)?;
            let b = self.named(module, b)?;
            let shared = self.relational(Binary::Intersection, a, b, name.span, &scope)?;
            demands.push(self.multiplicity(Quantity::No, shared.term));
        }
        if let Some(children) = self.union_of(module, children)?.filter(|_| sig.is_abstract) {
            demands.push(self.compare(Comparison::In, members.clone(), children, name.span, &scope)?);
        }

        let this = self.variable("this", &members, name.span, &mut scope)?;
        for field in visible_fields(module, sig) {
            let whole = self.named(module, field)?;
            let own = self.relational(Binary::Join, this.member.clone(), whole, field.span, &scope)?;
            scope.locals.push((&field.text, own));
        }
        let mut of_each = Vec::new();
        for (field, bound) in sig.fields.iter().flat_map(|decl| decl.names.iter().map(|field| (field, &decl.bound))) {
            let own = scope.local(&field.text).expect("its own fields are visible").clone();
            if own.columns.len() == 1 && !matches!(bound.kind, ExprKind::Multiplicity(..)) {
                of_each.push(self.multiplicity(Quantity::One, own.term));
            }
            of_each.push(self.conforms(own, bound, field.span, &mut scope)?);
            let whole = self.named(module, field)?;
            let owned =
                self.relational(Binary::DomainRestriction, members.clone(), whole.clone(), field.span, &scope)?;
            demands.push(self.terms.subset(whole.term, owned.term));
        }
        if let Some(fact) = &sig.appended_fact {
            of_each.push(self.resolve_formula(fact, &mut scope)?);
        }
        let of_each = self.terms.and(of_each);
        demands.push(self.for_all(&[this], of_each));
        Ok(())
    }
}

/// The fields of a signature and of its ancestors: in its appended fact, `f` means `this.f`.
fn visible_fields<'a>(module: &'a Module, sig: &'a Sig) -> impl Iterator<Item = &'a Name> {
    let mut lineage = vec![sig];
    let mut visited = 0;
    while let Some(&descendant) = lineage.get(visited) {
        for candidate in module.and_opened().flat_map(|module| &module.sigs) {
            let is_parent =
                parents(descendant).iter().any(|parent| candidate.names.iter().any(|name| name.text == parent.text));
            if is_parent && !lineage.iter().any(|&known| std::ptr::eq(known, candidate)) {
                lineage.push(candidate);
            }
        }
        visited += 1;
    }
    lineage.into_iter().flat_map(|sig| &sig.fields).flat_map(|decl| &decl.names)
}
