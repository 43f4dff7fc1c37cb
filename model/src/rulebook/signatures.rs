//! What the declarations of signatures and fields demand of an instance.

use itertools::Itertools;

use super::binders::Variable;
use super::book::Rulebook;
use super::context::Context;
use super::module::AlloyModule;
use super::types::{Resolved, Typed};
use crate::logic::{Base, Binary, Op, TermId};
use crate::syntax::ast::{Comparator, Expr, ExprKind, Name, Parent, Quantity, Sig};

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

    pub(super) fn named(&mut self, module: &AlloyModule, name: &Name) -> Resolved {
        self.resolve_relation(
            &Expr { kind: ExprKind::Name(name.text.clone()), span: name.span },
            &mut Context::of(module),
        )
    }

    pub(super) fn union_of<'a>(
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
        let members = self.named(module, name)?;
        // The schema has the hierarchy of such a signature, and gives a `one` signature its member.
        let is_in_schema = matches!(self.terms[members.term].op, Op::Base(Base::Sig(_)));
        if !is_in_schema || self.terms[members.term].reads_helpers {
            demands.push(self.multiplicity(sig.quantity, members.term));
        }
        if !is_in_schema {
            demands.push(self.place_in_hierarchy(module, sig, name, &members)?);
        }
        if sig.fields.is_empty() && sig.appended_fact.is_none() {
            return Ok(());
        }

        let (mut context, this) = self.member_context(module, name)?;
        let mut of_each = Vec::new();
        for decl in &sig.fields {
            let own =
                decl.names.iter().map(|field| context.local(&field.text).expect("its own fields are visible").clone());
            let own = own.collect_vec();
            if decl.disjoint {
                of_each.push(self.pairwise_disjoint(&own, decl.bound.span, &context)?);
            }
            for (field, own) in decl.names.iter().zip(own) {
                if own.columns.len() == 1 && !matches!(decl.bound.kind, ExprKind::Multiplicity(..)) {
                    of_each.push(self.multiplicity(Quantity::One, own.term));
                }
                // In its own bound, the name of a field is not yet that field.
                let mut outer = Context { locals: context.locals.clone(), ..Context::of(module) };
                outer.locals.retain(|(local, _)| **local != *field.text);
                of_each.push(self.conforms(own, &decl.bound, field.span, &mut outer)?);
                let whole = self.field(module, &name.text, &field.text).expect("it has been declared");
                let owned =
                    self.relational(Binary::DomainRestriction, members.clone(), whole.clone(), field.span, &context)?;
                demands.push(self.terms.subset(whole.term, owned.term));
            }
        }
        if let Some(fact) = &sig.appended_fact {
            of_each.push(self.resolve_formula(fact, &mut context)?);
        }
        let of_each = self.terms.and(of_each);
        demands.push(self.for_all(&[this], of_each));
        Ok(())
    }

    /// It is within its parents and apart from its siblings. If it is abstract, its children cover it.
    fn place_in_hierarchy(
        &mut self,
        module: &AlloyModule,
        sig: &Sig,
        name: &Name,
        members: &Typed,
    ) -> Resolved<TermId> {
        let context = Context::of(module);
        let extending = |parent: &str| {
            let sigs = module.and_opened().flat_map(|module| &module.sigs);
            sigs.filter(|child| child.extends(parent)).flat_map(|child| &child.names).collect_vec()
        };
        let mut demands = Vec::new();
        if let Some(parents) = self.union_of(module, sig.parents())? {
            demands.push(self.compare(Comparator::In, members.clone(), parents, name.span, &context)?);
        }
        if let Parent::Extends(parent) = &sig.parent {
            for earlier in extending(parent.plain()).into_iter().take_while(|sibling| sibling.text != name.text) {
                let pair = [self.named(module, &Name { span: name.span, ..earlier.clone() })?, members.clone()];
                demands.push(self.pairwise_disjoint(&pair, name.span, &context)?);
            }
        }
        if let Some(children) = self.union_of(module, extending(&name.text))?.filter(|_| sig.is_abstract) {
            demands.push(self.compare(Comparator::In, members.clone(), children, name.span, &context)?);
        }
        Ok(self.terms.and(demands))
    }

    /// The names within a signature's braces: `this` is a member, and each field `f` of it means `this.f`.
    pub(super) fn member_context<'a>(
        &mut self,
        module: &'a AlloyModule,
        name: &Name,
    ) -> Resolved<(Context<'a>, Variable<'a>)> {
        let mut context = Context::of(module);
        let members = self.named(module, name)?;
        let this = self.variable("this", &members, name.span, &mut context)?;
        for (owner, field) in visible_fields(module, &name.text).into_iter().rev() {
            if let Some(whole) = self.field(module, owner, field) {
                let own = self.relational(Binary::Join, this.member.clone(), whole, name.span, &context)?;
                context.locals.push((field, own));
            }
        }
        Ok((context, this))
    }
}

/// The fields of a signature and then of its ancestors, each after the signature that declares it.
fn visible_fields<'a>(module: &'a AlloyModule, name: &str) -> Vec<(&'a str, &'a str)> {
    let mut lineage = vec![name];
    let mut fields = Vec::new();
    let mut visited = 0;
    while let Some(&wanted) = lineage.get(visited) {
        for sig in module.and_opened().flat_map(|module| &module.sigs) {
            let Some(owner) = sig.names.iter().find(|own| *own.text == *wanted) else { continue };
            fields.extend(sig.fields.iter().flat_map(|decl| &decl.names).map(|field| (&*owner.text, &*field.text)));
            lineage = lineage.into_iter().chain(sig.parents().iter().map(Name::plain)).unique().collect();
        }
        visited += 1;
    }
    fields
}
