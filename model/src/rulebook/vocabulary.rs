//! The names that the engines supply, and the definitions of `vocabulary.als` that they compute themselves.

use rustc_hash::FxHashSet;

use super::book::Rulebook;
use super::built_in::{DATA_MODULE, GENERATED_MODULE};
use super::cfg_names::{CFG_NAMES, Meaning};
use super::context::Context;
use super::module::AlloyModule;
use super::types::{Resolved, Sort, Typed};
use crate::logic::{Flag, Op, TermId, Unary};
use crate::syntax::ast::{Definition, Expr, Span};

impl Rulebook {
    /// The signatures, fields and constants that every module sees.
    pub(super) fn vocabulary(&mut self, name: &str) -> Option<Typed> {
        Some(match (name, CFG_NAMES.meaning(name)) {
            (_, Some(Meaning::Supplied(base, columns))) => Typed::new(self.terms.base(*base), columns),
            (_, Some(Meaning::Derived(value))) => {
                // The prelude declares nothing, so each name in the expression is the vocabulary's.
                let prelude = self.prelude.clone();
                self.resolve(value, &mut Context::of(&prelude)).ok()?
            }
            ("none", None) => Typed::new(self.terms.add(Op::Empty), &[Sort::Any]),
            ("univ", None) => self.all_of(Sort::Object),
            ("iden", None) => self.iden(),
            ("Int", None) => self.all_of(Sort::Int),
            (_, None) => return None,
        })
    }

    pub(super) fn flag(&mut self, name: &str) -> Option<Typed> {
        let flag = match name {
            "shader" => Flag::Shader,
            "maximal_reconvergence" => Flag::MaximalReconvergence,
            "since_1_6" => Flag::Since16,
            "vulkan" => Flag::Vulkan,
            "opencl" => Flag::OpenCl,
            _ => return None,
        };
        Some(Typed::formula(self.terms.add(Op::Flag(flag))))
    }

    /// The engines' own version of a call to a definition of the vocabulary, if they have one.
    /// A definition in an edited copy gets it if it comes to the same term as the shipped one.
    pub(super) fn native(
        &mut self,
        module: &AlloyModule,
        definition: &Definition,
        arguments: &[(Typed, Span)],
        caller: &Context,
    ) -> Resolved<Option<Typed>> {
        let name = &*definition.name.text;
        let op = match name {
            _ if module.is_read_from_modules() => return Ok(self.flag(name)),
            _ if !module.is_vocabulary() => return Ok(None),
            "dominance" => Unary::Dominance,
            "immediate_dominance" => Unary::ImmediateDominance,
            "post_dominance" => Unary::PostDominance,
            "on_cycles" => Unary::OnCycles,
            _ => return Ok(self.flag(name)),
        };
        let [(edges, span)] = arguments else { return Ok(None) };
        if self.terms[edges.term].reads_own && edges.columns[..] != [Sort::Block; 2] {
            return Ok(None);
        }
        if !module.is_shipped {
            let vocabulary = self.shipped_module("vocabulary");
            let original = vocabulary.own(name).expect("the vocabulary defines it");
            let as_written = self.body(module, definition, arguments, caller)?;
            let as_shipped = self.body(&vocabulary, original, arguments, caller);
            if !as_shipped.is_ok_and(|as_shipped| as_shipped.term == as_written.term) {
                return Ok(None);
            }
        }
        self.unary(op, edges.clone(), *span, caller).map(Some)
    }

    /// What holds of each module that is generated in the vocabulary of data.
    pub(super) fn premise_of_data(&mut self) -> Resolved<TermId> {
        let generated = self.library(GENERATED_MODULE);
        let data = self.shipped_module(DATA_MODULE);
        let declared = self.declared_demands(&data)?;
        let well_typed =
            self.resolve_formula(&Expr::name("well_typed", Span::default()), &mut Context::of(&generated))?;
        Ok(self.terms.and([declared, well_typed]))
    }

    /// The formulas that the shipped vocabulary demands. Every CFG meets them, so no engine checks them.
    pub(super) fn true_of_every_cfg(&mut self) -> Resolved<FxHashSet<TermId>> {
        let vocabulary = self.shipped_module("vocabulary");
        let mut demands = vec![self.declared_demands(&vocabulary)?];
        for fact in &vocabulary.facts {
            demands.push(self.resolve_formula(&fact.body, &mut Context::of(&vocabulary))?);
        }
        Ok(demands.into_iter().flat_map(|demand| self.terms.conjuncts(demand)).collect())
    }
}
