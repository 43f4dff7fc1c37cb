//! Signatures. They restate the vocabulary or name a subset of it, and what they declare
//! beyond that is demanded of each CFG.

use itertools::Itertools;

use super::book::Rulebook;
use super::context::Context;
use super::module::AlloyModule;
use super::types::{Resolved, Typed};
use crate::logic::{Binary, TermId};
use crate::syntax::ast::{Comparator, Expr, ExprKind, Name, Parent, Quantity, Sig};

fn parents(sig: &Sig) -> &[Name] {
    match &sig.parent {
        Parent::None => &[],
        Parent::Extends(parent) => std::slice::from_ref(parent),
        Parent::In(parents) => parents,
    }
}

impl Rulebook {
    /// All that a module's signatures demand.
    pub(super) fn declared_demands(&mut self, module: &AlloyModule) -> Resolved<TermId> {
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

    fn named(&mut self, module: &AlloyModule, name: &Name) -> Resolved {
        self.resolve_relation(
            &Expr { kind: ExprKind::Name(name.text.clone()), span: name.span },
            &mut Context::of(module),
        )
    }

    fn union_of<'a>(
        &mut self,
        module: &AlloyModule,
        names: impl IntoIterator<Item = &'a Name>,
    ) -> Resolved<Option<Typed>> {
        names.into_iter().try_fold(None, |union, name| match (union, self.named(module, name)?) {
            (None, set) => Ok(Some(set)),
            (Some(union), set) => self.relational(Binary::Union, union, set, name.span, &Context::of(module)).map(Some),
        })
    }

    fn demands_of(&mut self, module: &AlloyModule, sig: &Sig, name: &Name, demands: &mut Vec<TermId>) -> Resolved<()> {
        let mut context = Context::of(module);
        let members = self.named(module, name)?;
        demands.push(self.multiplicity(sig.quantity, members.term));
        if let Some(parents) = self.union_of(module, parents(sig))? {
            demands.push(self.compare(Comparator::In, members.clone(), parents, name.span, &context)?);
        }
        let extends = |child: &&Sig| matches!(&child.parent, Parent::Extends(parent) if parent.text == name.text);
        let children = module.sigs.iter().filter(extends).flat_map(|child| &child.names).collect_vec();
        for (a, b) in children.iter().tuple_combinations() {
            let a = self.named(module, a)?;
            let b = self.named(module, b)?;
            let shared = self.relational(Binary::Intersection, a, b, name.span, &context)?;
            demands.push(self.multiplicity(Quantity::No, shared.term));
        }
        if let Some(children) = self.union_of(module, children)?.filter(|_| sig.is_abstract) {
            demands.push(self.compare(Comparator::In, members.clone(), children, name.span, &context)?);
        }

        let this = self.variable("this", &members, name.span, &mut context)?;
        for field in visible_fields(module, sig) {
            let whole = self.named(module, field)?;
            let own = self.relational(Binary::Join, this.member.clone(), whole, field.span, &context)?;
            context.locals.push((&field.text, own));
        }
        let mut of_each = Vec::new();
        for (field, bound) in sig.fields.iter().flat_map(|decl| decl.names.iter().map(|field| (field, &decl.bound))) {
            let own = context.local(&field.text).expect("its own fields are visible").clone();
            if own.columns.len() == 1 && !matches!(bound.kind, ExprKind::Multiplicity(..)) {
                of_each.push(self.multiplicity(Quantity::One, own.term));
            }
            of_each.push(self.conforms(own, bound, field.span, &mut context)?);
            let whole = self.named(module, field)?;
            let owned =
                self.relational(Binary::DomainRestriction, members.clone(), whole.clone(), field.span, &context)?;
            demands.push(self.terms.subset(whole.term, owned.term));
        }
        if let Some(fact) = &sig.appended_fact {
            of_each.push(self.resolve_formula(fact, &mut context)?);
        }
        let of_each = self.terms.and(of_each);
        demands.push(self.for_all(&[this], of_each));
        Ok(())
    }
}

/// The fields of a signature and of its ancestors: in its appended fact, `f` means `this.f`.
fn visible_fields<'a>(module: &'a AlloyModule, sig: &'a Sig) -> impl Iterator<Item = &'a Name> {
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
