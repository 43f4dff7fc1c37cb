//! Enters the signatures and fields that a theory declares into the schema, and finds them by name.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::book::Rulebook;
use super::cfg_names::CFG_NAMES;
use super::context::Context;
use super::declaration::{Declaration, DeclaredAs, ModuleId};
use super::module::{AlloyModule, ModuleArgument};
use super::rule::Theory;
use super::types::{Resolved, Sort, Typed};
use crate::logic::{
    Base, Binary, Binder, MAX_ARITY, Op, OwnMembers, OwnRelation, OwnSig, RelationId, SigId, Supply, Var,
};
use crate::syntax::ast::{Expr, Name, Parent, Quantity, Sig};

/// Each use of a signature looks through all of them.
const MAX_SIGS: usize = 1000;

/// One name of a `sig` paragraph.
#[derive(Clone, Copy)]
struct Declared<'a> {
    module: &'a AlloyModule,
    sig: &'a Sig,
    name: &'a Name,
}

fn supply(module: &AlloyModule) -> Supply {
    if module.is_data() { Supply::Vocabulary } else { Supply::Helper }
}

fn sigs_of<'a>(modules: impl IntoIterator<Item = &'a AlloyModule>) -> Vec<Declared<'a>> {
    let sigs = modules.into_iter().flat_map(|module| module.sigs.iter().map(move |sig| (module, sig)));
    sigs.flat_map(|(module, sig)| sig.names.iter().map(move |name| Declared { module, sig, name })).collect()
}

impl Rulebook {
    /// Does nothing for the modules that have been declared before.
    pub(super) fn declare_all(&mut self, theory: &Theory) -> Resolved<()> {
        let is_new = |module: &&AlloyModule| !self.declarations.contains_key(&ModuleId::of(module));
        let modules = theory.root.and_opened().filter(is_new).collect_vec();
        self.declarations.extend(modules.iter().map(|module| (ModuleId::of(module), Vec::new())));
        let is_own = |own: &Declared| !CFG_NAMES.is_signature(&own.name.text);
        let all = sigs_of(theory.root.and_opened());
        if let Some(twice) = all.iter().copied().filter(is_own).duplicates_by(|own| &own.name.text).next() {
            let message = format!("a signature `{}` is declared already; give this one another name", twice.name.text);
            return Context::of(twice.module).fail(twice.name.span, message);
        }

        let new = sigs_of(modules.iter().copied());
        let undefined = new.iter().copied().filter(|own| is_own(own) && own.module.own(&own.name.text).is_none());
        let subsets = self.declare_hierarchies(undefined.collect())?;
        self.declare_subsets(theory, &modules, subsets)?;
        new.iter().try_for_each(|own| self.declare_fields(own))?;
        if modules.iter().any(|module| module.is_data()) {
            self.data_premise = Some(self.premise_of_data()?);
        }
        Ok(())
    }

    fn enter_declaration(&mut self, module: &AlloyModule, name: &Name, role: DeclaredAs, value: Typed) {
        self.declarations.entry(ModuleId::of(module)).or_default().push(Declaration {
            name: name.clone(),
            role,
            value,
        });
    }

    /// Declares the top-level signatures and all that extend them, and gives the others.
    fn declare_hierarchies<'a>(&mut self, mut waiting: Vec<Declared<'a>>) -> Resolved<Vec<Declared<'a>>> {
        if let Some(excess) = waiting.get(MAX_SIGS) {
            return Context::of(excess.module).fail(excess.name.span, "a model can have 1,000 signatures at most");
        }
        let has_children: FxHashMap<_, _> = waiting
            .iter()
            .map(|own| (&own.name.text, waiting.iter().any(|child| child.sig.extends(&own.name.text))))
            .collect();
        let mut placed = Vec::<(Declared, SigId)>::new();
        let parent_of = |own: &Declared, placed: &[(Declared, SigId)]| match &own.sig.parent {
            Parent::None => Some(None),
            _ => placed.iter().find(|(parent, _)| own.sig.extends(&parent.name.text)).map(|&(_, id)| Some(id)),
        };
        while let Some((place, parent)) =
            waiting.iter().enumerate().find_map(|(place, own)| Some((place, parent_of(own, &placed)?)))
        {
            let own = waiting.remove(place);
            let members = match (has_children[&own.name.text], own.sig.is_abstract, own.sig.quantity) {
                (true, true, _) => OwnMembers::None,
                (false, _, Quantity::One) => OwnMembers::Fixed,
                _ => OwnMembers::Numbered,
            };
            let sigs = &mut self.terms.schema.sigs;
            placed.push((own, SigId(sigs.len() as u32)));
            sigs.push(OwnSig { name: (*own.name.text).into(), parent, members, supply: supply(own.module) });
        }
        // The term of a signature depends on all that extend it, so none is made before now.
        for (own, id) in placed {
            let value = self.all_of(self.terms.schema.sort_of(id));
            self.enter_declaration(own.module, own.name, DeclaredAs::Sig, value);
            self.enums.extend(own.sig.is_enum.then_some(id));
        }
        Ok(waiting)
    }

    /// A subset may be of a module's parameter, and a parameter may stand for a subset.
    fn declare_subsets(
        &mut self,
        theory: &Theory,
        modules: &[&AlloyModule],
        mut waiting: Vec<Declared>,
    ) -> Resolved<()> {
        let mut arguments =
            modules.iter().flat_map(|&module| module.arguments.iter().map(move |own| (module, own))).collect_vec();
        loop {
            let before = waiting.len() + arguments.len();
            let mut errors = Vec::new();
            let mut is_left = |outcome: Resolved<()>| outcome.map_err(|error| errors.push(error)).is_err();
            arguments.retain(|&(module, argument)| is_left(self.declare_argument(theory, module, argument)));
            waiting.retain(|own| is_left(self.declare_subset(own)));
            match errors.into_iter().next() {
                None => return Ok(()),
                Some(error) if waiting.len() + arguments.len() == before => return Err(error),
                Some(_) => {}
            }
        }
    }

    fn declare_argument(&mut self, theory: &Theory, module: &AlloyModule, argument: &ModuleArgument) -> Resolved<()> {
        let ModuleArgument { parameter, sig, opener } = argument;
        let expr = Expr::name(sig.plain(), sig.span);
        let value = self.resolve_relation(&expr, &mut Context { source: opener, ..Context::of(&theory.root) })?;
        self.enter_declaration(module, &parameter.name, DeclaredAs::Parameter, value);
        Ok(())
    }

    fn declare_subset(&mut self, &Declared { module, sig, name }: &Declared) -> Resolved<()> {
        let parents = self.union_of(module, sig.parents())?.expect("a top-level signature has been declared");
        if parents.columns.len() != 1 {
            return Context::of(module).fail(name.span, "a signature can be a subset of signatures only");
        }
        let value = self.own_relation(module, name, &parents.columns);
        self.enter_declaration(module, name, DeclaredAs::Sig, value);
        Ok(())
    }

    fn own_relation(&mut self, module: &AlloyModule, name: &Name, columns: &[Sort]) -> Typed {
        let relations = &mut self.terms.schema.relations;
        let id = RelationId(relations.len() as u32);
        relations.push(OwnRelation { name: (*name.text).into(), columns: columns.into(), supply: supply(module) });
        Typed::new(self.terms.base(Base::Own(id)), columns)
    }

    fn declare_fields(&mut self, &Declared { module, sig, name }: &Declared) -> Resolved<()> {
        let restates = |field: &Name| CFG_NAMES.has_field(&name.text, &field.text);
        for decl in &sig.fields {
            for field in decl.names.iter().filter(|field| !restates(field)) {
                if self.field(module, &name.text, &field.text).is_some() {
                    return Context::of(module).fail(field.span, format!("`{}` has this field already", name.text));
                }
                let (mut context, this) = self.member_context(module, name)?;
                let bound = self.upper_bound(&decl.bound, &mut context)?;
                let columns = [&this.member.columns[..], &bound.columns].concat();
                if columns.len() > MAX_ARITY {
                    return context.fail(field.span, "a relation can have 4 columns at most, its signature's included");
                }
                let value = self.own_relation(module, field, &columns);
                self.enter_declaration(module, field, DeclaredAs::FieldOf(name.text.clone()), value);
            }
        }
        Ok(())
    }

    /// The signatures, fields and parameters of this name that a module sees.
    pub(super) fn declarations_named(&self, module: &AlloyModule, name: &str) -> impl Iterator<Item = &Declaration> {
        let of = |module| self.declarations.get(&ModuleId::of(module)).into_iter().flatten();
        let opened =
            module.opened.iter().flat_map(move |opened| of(opened)).filter(|own| own.role != DeclaredAs::Parameter);
        opened.chain(of(module)).filter(move |own| *own.name.text == *name)
    }

    /// A field of this signature, once it has been declared.
    pub(super) fn field(&mut self, module: &AlloyModule, owner: &str, field: &str) -> Option<Typed> {
        let is_owners = |own: &&Declaration| matches!(&own.role, DeclaredAs::FieldOf(sig) if **sig == *owner);
        let own = self.declarations_named(module, field).find(is_owners).map(|own| own.value.clone());
        own.or_else(|| CFG_NAMES.has_field(owner, field).then(|| self.vocabulary(field))?)
    }

    /// Every atom that a column of this sort can hold.
    pub(super) fn all_of(&mut self, sort: Sort) -> Typed {
        let term = match sort {
            Sort::Block => self.terms.base(Base::Block),
            Sort::Int => self.terms.base(Base::Int),
            Sort::Own { sig, .. } => self.terms.base(Base::Sig(sig)),
            Sort::Any => self.terms.add(Op::Empty),
            Sort::Object => {
                let tops = self
                    .terms
                    .schema
                    .sig_ids()
                    .filter(|&sig| self.terms.schema.sig(sig).parent.is_none())
                    .collect_vec();
                let blocks = self.terms.base(Base::Block);
                tops.into_iter().fold(blocks, |union, top| {
                    let members = self.terms.base(Base::Sig(top));
                    self.terms.binary(Binary::Union, union, members)
                })
            }
        };
        Typed::new(term, &[sort])
    }

    pub(super) fn iden_of_blocks(&mut self) -> Typed {
        Typed::new(self.terms.base(Base::Iden), &[Sort::Block; 2])
    }

    pub(super) fn iden(&mut self) -> Typed {
        if self.terms.schema.sigs.is_empty() {
            return self.iden_of_blocks();
        }
        let var = Var(0);
        let binder = Binder { var, domain: self.all_of(Sort::Object).term, body: self.terms.add(Op::Var(var)) };
        Typed::new(self.terms.add(Op::Collect(binder)), &[Sort::Object; 2])
    }

    /// The order of a signature's atoms. It stands for any order only if they are interchangeable.
    pub(super) fn by_number(&mut self, members: &Typed, context: &Context) -> Resolved {
        let ModuleArgument { sig: name, opener, .. } = &context.module.arguments[0];
        let refuse =
            |why: &str| Err(opener.error(name.span.range(), format!("`{}` cannot be ordered: {why}", name.text)));
        let Op::Base(Base::Sig(sig)) = self.terms[members.term].op else {
            return refuse("it must be a signature of your own, and no subset; the order of blocks is `precedes`");
        };
        let schema = &self.terms.schema;
        let sort = schema.sort_of(sig);
        if !self.enums.contains(&sig) && schema.having(OwnMembers::Fixed, sort).any(|own| own != sig) {
            return refuse("`one` signatures extend it; make it an `enum`, or declare the order as a field");
        }
        let overlaps = |other: SigId| {
            other != sig && (schema.lineage(other).contains(&sig) || schema.lineage(sig).contains(&other))
        };
        if schema.sig_ids().any(|other| overlaps(other) && self.terms.has(Base::Before(other))) {
            return refuse("some of its members have an order already; declare this one as a field");
        }
        Ok(Typed::new(self.terms.base(Base::Before(sig)), &[sort; 2]))
    }
}
