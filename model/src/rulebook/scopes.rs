//! From the bounds of a command to the atoms of a search.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::book::Rulebook;
use super::context::Context;
use super::hierarchy::{Hierarchy, SigScope};
use super::module::AlloyModule;
use super::rule::{Theory, Vocabulary};
use super::types::{Resolved, Sort, Typed};
use crate::logic::{Base, Op, OwnMembers, Pool, Supply, TermId, Unary};
use crate::syntax::ast::{Bound, Comparator, Expr, ExprKind, Name, Quantity, Span};
use crate::{Source, SourceError, syntax};

/// Alloy's scope where a command gives none.
const DEFAULT_SCOPE: usize = 3;
/// A search has inputs for each tuple that a field could have, and so could not get far with more.
const MAX_POOL: usize = 128;

/// The bounds of the signatures that a search chooses.
#[derive(Clone, Debug)]
pub struct HelperScope {
    pub pools: Vec<Pool>,
    /// The bounds that the pools do not settle.
    pub demand: TermId,
}

pub struct Sizes {
    /// How many blocks or instructions an instance has.
    pub principal: RangeInclusive<usize>,
    pub helpers: HelperScope,
}

/// The `N` of `for N`.
pub fn overall_scope(bounds: &[Bound]) -> Option<usize> {
    bounds.iter().find(|bound| bound.name.is_none()).map(|bound| bound.count)
}

/// The signature whose members a search counts.
fn principal_of(vocabulary: Vocabulary) -> Option<&'static str> {
    match vocabulary {
        Vocabulary::ControlFlow => Some("Block"),
        Vocabulary::Data => Some("Instruction"),
        Vocabulary::Own => None,
    }
}

impl Rulebook {
    /// `bounds` is what would follow `for` in a command, such as `3 but 2 Path`.
    pub fn helper_scope(&mut self, theory: &Theory, bounds: &Source) -> Result<HelperScope, SourceError> {
        let context = Context { source: bounds, ..Context::of(&theory.root) };
        let mut bounds = syntax::parse_bounds(bounds)?;
        let is_of_search = |name: &str| {
            [principal_of(theory.vocabulary()), Some("seq"), Some("int"), Some("Int")].contains(&Some(name))
        };
        if let Some(name) = bounds.iter().flat_map(|bound| &bound.name).find(|name| is_of_search(&name.text)) {
            return context.fail(
                name.span,
                "only a helper signature can have a bound here; the overall one also bounds each `seq`",
            );
        }
        // The search bounds the blocks itself, so an overall bound of 0 must not reach them.
        let principal = principal_of(theory.vocabulary()).map(|name| Name { text: name.into(), span: Span::default() });
        let count = overall_scope(&bounds).unwrap_or(DEFAULT_SCOPE).max(1);
        bounds.extend(principal.map(|name| Bound { exactly: false, count, span: name.span, name: Some(name) }));
        let helpers = self.sizes(theory, &bounds, &context)?.helpers;
        let sequences = self.sequence_limits(&theory.root, overall_scope(&bounds).unwrap_or(DEFAULT_SCOPE))?;
        Ok(HelperScope { demand: self.terms.and([helpers.demand, sequences]), ..helpers })
    }

    pub(super) fn sizes(&mut self, theory: &Theory, bounds: &[Bound], context: &Context) -> Resolved<Sizes> {
        let principal = principal_of(theory.vocabulary());
        let vocabulary = self.shipped_module("vocabulary");
        let declared = || theory.root.and_opened().flat_map(|module| &module.sigs);
        let lacks_blocks =
            principal == Some("Block") && declared().flat_map(|sig| &sig.names).all(|name| &*name.text != "Block");
        let mut hierarchy = Hierarchy::of(vocabulary.sigs.iter().filter(|_| lacks_blocks).chain(declared()));
        let mut demands = Vec::new();
        let mut least_overall = 0;
        let has_own_bound = bounds.iter().flat_map(|bound| &bound.name).any(|name| Some(name.plain()) == principal);
        for bound in bounds {
            match bound.name.as_ref().map(|name| (name.plain(), name.span)) {
                None if has_own_bound => {}
                named
                    if bound.count == 0
                        && named.map_or(principal, |(name, _)| Some(name)) == principal
                        && principal.is_some() =>
                {
                    return context.fail(bound.span, "a CFG has at least one block, and a module one instruction");
                }
                None | Some(("seq" | "int" | "Int", _)) => {}
                Some((name, span)) => match hierarchy.get_mut(name) {
                    Some(sig) => (sig.most, sig.is_exact) = (Some(bound.count), bound.exactly),
                    // Alloy refuses a scope on a subset signature. Here it limits the size of the subset.
                    None => {
                        least_overall = least_overall.max(if bound.exactly { bound.count } else { 0 });
                        demands.push(self.size_limit(name, span, bound.count, bound.exactly, context)?);
                    }
                },
            }
        }
        for argument in
            theory.root.and_opened().flat_map(|module| &module.arguments).filter(|own| own.parameter.exactly)
        {
            hierarchy.get_mut(argument.sig.plain()).into_iter().for_each(|sig| sig.is_exact = true);
        }
        hierarchy.derive(overall_scope(bounds).unwrap_or(DEFAULT_SCOPE).max(least_overall));

        let mut pools = Vec::new();
        let mut range = 1..=1;
        for sig in &hierarchy.0 {
            let most = sig.most.unwrap_or(DEFAULT_SCOPE);
            let top = hierarchy.top_of(sig);
            if Some(sig.name) == principal {
                range = if sig.is_exact { most } else { 1 }..=most;
            } else if sig.name == top.name {
                pools.extend(self.pool(sig, context)?);
            } else if sig.is_exact || sig.most < top.most {
                demands.push(self.size_limit(sig.name, Span::default(), most, sig.is_exact, context)?);
            }
        }
        Ok(Sizes { principal: range, helpers: HelperScope { pools, demand: self.terms.and(demands) } })
    }

    /// `None` if a search has nothing to choose of this top-level signature.
    fn pool(&mut self, sig: &SigScope, context: &Context) -> Resolved<Option<Pool>> {
        let members = self.resolve(&Expr::name(sig.name, Span::default()), &mut Context::of(context.module))?;
        let schema = &self.terms.schema;
        let Op::Base(Base::Sig(top)) = self.terms[members.term].op else { return Ok(None) };
        let count = sig
            .most
            .unwrap_or(DEFAULT_SCOPE)
            .saturating_sub(schema.having(OwnMembers::Fixed, members.columns[0]).count());
        if count > MAX_POOL {
            return context.fail(Span::default(), format!("`{}` can have a scope of {MAX_POOL} at most", sig.name));
        }
        let is_chosen = self.terms[members.term].reads_helpers && schema.sig(top).supply == Supply::Helper;
        Ok(is_chosen.then_some(Pool { top, count, is_exact: sig.is_exact }))
    }

    /// `#sig <= count`, or `#sig = count`.
    fn size_limit(&mut self, sig: &str, span: Span, count: usize, is_exact: bool, outer: &Context) -> Resolved<TermId> {
        let name = Expr::name(sig, span);
        let mut context = Context { locals: Vec::new(), ..*outer };
        let members = self.resolve_relation(&name, &mut context)?;
        let term = &self.terms[members.term];
        if matches!(term.op, Op::Base(Base::Sig(_))) && !term.reads_helpers {
            return Ok(self.terms.and([]));
        }
        let size = self.unary(Unary::Count, members, span, &context)?;
        let limit = Typed::new(self.terms.add(Op::Number(count as i32)), &[Sort::Int]);
        let comparison = if is_exact { Comparator::Equal } else { Comparator::AtMost };
        self.compare(comparison, size, limit, span, &context)
    }

    /// No helper that is declared as a `seq` is longer than this.
    pub(super) fn sequence_limits(&mut self, root: &AlloyModule, length: usize) -> Resolved<TermId> {
        let mut demands = Vec::new();
        for sig in root.and_opened().flat_map(|module| &module.sigs) {
            let sequences =
                sig.fields.iter().filter(|decl| matches!(decl.bound.kind, ExprKind::Multiplicity(Quantity::Seq, _)));
            for (owner, field) in
                sig.names.iter().cartesian_product(sequences.flat_map(|decl| &decl.names).collect_vec())
            {
                let whole = self.field(root, &owner.text, &field.text).expect("it has been declared");
                if self.terms[whole.term].reads_helpers {
                    let owners = self.all_of(whole.columns[0]).term;
                    let entries = self.terms.image(owners, whole.term);
                    let position = self.terms.add(Op::Number(length as i32));
                    let beyond = self.terms.image(position, entries);
                    demands.push(self.multiplicity(Quantity::No, beyond));
                }
            }
        }
        Ok(self.terms.and(demands))
    }
}
