//! Names, calls and joins. Alloy writes all three alike: `a.f[b]` is a call if `f` takes
//! parameters, and two joins if it does not.

use std::sync::Arc;

use super::Rulebook;
use super::expressions::Resolved;
use super::module::{Lookup, Module};
use super::scope::{Scope, Sort, Typed};
use crate::logic::{Base, Binary, Flag, Op, Unary};
use crate::syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Infix, Span};

enum Callee<'a> {
    Value(Typed),
    Defined(&'a Module, &'a Definition),
    Unary(Unary),
    Binary(Binary),
}

/// `head[arguments]` as its head and all of its arguments. `a.f[b][c]` has a, b and c.
pub fn spine(expr: &Expr) -> (&Expr, Vec<&Expr>) {
    match &expr.kind {
        ExprKind::Apply(head, arguments) => {
            let (head, mut all) = spine(head);
            all.extend(arguments);
            (head, all)
        }
        ExprKind::Infix(Infix::Relational(Binary::Join), receiver, head) => (head, vec![receiver]),
        _ => (expr, Vec::new()),
    }
}

impl Rulebook {
    pub(super) fn application<'a>(&mut self, expr: &'a Expr, scope: &mut Scope<'a>) -> Resolved {
        let (head, arguments) = spine(expr);
        let prelude = Arc::clone(&self.prelude);
        let callee = match &head.kind {
            ExprKind::Name(name) => self.callee(name, !arguments.is_empty(), head.span, scope, &prelude)?,
            _ => Callee::Value(self.resolve(head, scope)?),
        };
        let taken = match &callee {
            Callee::Value(_) => 0,
            Callee::Defined(_, definition) => definition.parameters.len(),
            Callee::Unary(_) => 1,
            Callee::Binary(_) => 2,
        };
        let mut values = self.arguments(&arguments, taken, head.span, scope)?;
        let joined = values.split_off(taken);
        let mut result = match callee {
            Callee::Value(value) => value,
            Callee::Defined(module, definition) => self.call(module, definition, &values, head.span, scope)?,
            Callee::Unary(op) => self.unary(op, values[0].0.clone(), values[0].1, scope)?,
            Callee::Binary(op) => self.relational(op, values[0].0.clone(), values[1].0.clone(), expr.span, scope)?,
        };
        for (argument, _) in joined {
            result = self.relational(Binary::Join, argument, result, expr.span, scope)?;
        }
        Ok(result)
    }

    pub(super) fn arguments<'a>(
        &mut self,
        given: &[&'a Expr],
        needed: usize,
        head: Span,
        scope: &mut Scope<'a>,
    ) -> Resolved<Vec<(Typed, Span)>> {
        if given.len() < needed {
            let name = &scope.source.text[head.range()];
            let plural = if needed == 1 { "" } else { "s" };
            return scope.fail(head, format!("`{name}` takes {needed} argument{plural}, but has {}", given.len()));
        }
        given.iter().map(|argument| Ok((self.resolve(argument, scope)?, argument.span))).collect()
    }

    fn callee<'a>(
        &mut self,
        name: &'a str,
        applied: bool,
        span: Span,
        scope: &Scope<'a>,
        prelude: &'a Module,
    ) -> Resolved<Callee<'a>> {
        // A formula takes no arguments, so `rule[…]` looks past the bare name of a rule.
        if let Some(local) = scope.local(name).filter(|local| !(applied && local.columns.is_empty())) {
            return Ok(Callee::Value(local.clone()));
        }
        let name = match scope.module.lookup(name) {
            Lookup::Found(module, definition) => return Ok(Callee::Defined(module, definition)),
            Lookup::Ambiguous(first, second) => {
                return scope
                    .fail(span, format!("`{name}` could be `{}/{name}` or `{}/{name}`", first.name, second.name));
            }
            Lookup::Undefined(name) => name,
        };
        Ok(match name {
            "dom" | "inds" => Callee::Unary(Unary::FirstColumn),
            "ran" | "elems" => Callee::Unary(Unary::LastColumn),
            "min" => Callee::Unary(Unary::Min),
            "max" => Callee::Unary(Unary::Max),
            "add" | "plus" => Callee::Binary(Binary::Add),
            "sub" | "minus" => Callee::Binary(Binary::Subtract),
            _ => match (self.vocabulary(name).or_else(|| self.flag(name)), prelude.own(name)) {
                (Some(value), _) => Callee::Value(value),
                (_, Some(definition)) => Callee::Defined(prelude, definition),
                _ => return scope.fail(span, format!("nothing named `{name}` is defined here or in an opened module")),
            },
        })
    }

    /// The signatures, fields and constants that every module sees.
    pub(super) fn vocabulary(&mut self, name: &str) -> Option<Typed> {
        use Sort::{Block, Int};
        let mut combine = |op, left, right| {
            let left = self.terms.base(left);
            let right = self.terms.base(right);
            Some(Typed::new(self.terms.binary(op, left, right), &[Block]))
        };
        let (base, columns): (_, &[Sort]) = match name {
            "HeaderBlock" => return combine(Binary::Union, Base::LoopHeader, Base::SelectionHeader),
            "SwitchBlock" => return combine(Binary::Intersection, Base::SelectionHeader, Base::EndsInSwitch),
            "none" => return Some(Typed::new(self.terms.add(Op::Empty), &[Sort::Any])),
            "Block" => (Base::Block, &[Block]),
            "EntryBlock" => (Base::EntryBlock, &[Block]),
            "LoopHeader" => (Base::LoopHeader, &[Block]),
            "SelectionHeader" => (Base::SelectionHeader, &[Block]),
            "EndsInSwitch" => (Base::EndsInSwitch, &[Block]),
            "branch" => (Base::Branch, &[Block, Int, Block]),
            "merge" => (Base::Merge, &[Block; 2]),
            "continue" => (Base::Continue, &[Block; 2]),
            "precedes" => (Base::Precedes, &[Block; 2]),
            "iden" => (Base::Iden, &[Block; 2]),
            "Int" => (Base::Int, &[Int]),
            _ => return None,
        };
        Some(Typed::new(self.terms.base(base), columns))
    }

    fn flag(&mut self, name: &str) -> Option<Typed> {
        let flag = match name {
            "shader" => Flag::Shader,
            "maximal_reconvergence" => Flag::MaximalReconvergence,
            "since_1_6" => Flag::Since16,
            _ => return None,
        };
        Some(Typed::formula(self.terms.add(Op::Flag(flag))))
    }

    /// The scope of a definition's body, once each argument is seen to fit its parameter.
    pub(super) fn enter<'a>(
        &mut self,
        module: &'a Module,
        definition: &'a Definition,
        arguments: &[(Typed, Span)],
        caller: &Scope,
    ) -> Resolved<Scope<'a>> {
        let mut inner = Scope::of(module);
        for ((parameter, bound), (argument, span)) in definition.parameters.iter().zip(arguments) {
            if let Some(bound) = bound {
                let wanted = self.upper_bound(bound, &mut inner)?;
                if argument.fits(&wanted.columns).is_none() {
                    let parameter = &parameter.text;
                    let callee = &definition.name.text;
                    return caller
                        .fail(*span, format!("`{parameter}` of `{callee}` is {wanted}, but this is {argument}"));
                }
            }
            inner.locals.push((&parameter.text, argument.clone()));
        }
        Ok(inner)
    }

    pub(super) fn call(
        &mut self,
        module: &Module,
        definition: &Definition,
        arguments: &[(Typed, Span)],
        at: Span,
        caller: &Scope,
    ) -> Resolved {
        let key =
            (std::ptr::from_ref(definition).addr(), arguments.iter().map(|(argument, _)| argument.term).collect());
        // A variable's term does not show its sort, so only calls on blocks alone are remembered by term.
        let remembered = arguments
            .iter()
            .all(|(argument, _)| self.terms[argument.term].free == 0 || !argument.columns.contains(&Sort::Int));
        if let Some(known) = self.calls.get(&key).filter(|_| remembered) {
            return Ok(known.clone());
        }
        let name = &*definition.name.text;
        let result = self.expanding(definition, at, caller, |book| {
            let mut inner = book.enter(module, definition, arguments, caller)?;
            match (module.is_vocabulary().then(|| book.flag(name)).flatten(), native(module, name), definition.kind) {
                (Some(flag), ..) => Ok(flag),
                (_, Some(op), _) => book.unary(op, arguments[0].0.clone(), at, caller),
                (.., DefinitionKind::Pred | DefinitionKind::Assert) => {
                    book.resolve_formula(&definition.body, &mut inner).map(Typed::formula)
                }
                (.., DefinitionKind::Fun) => book.resolve_relation(&definition.body, &mut inner),
                (.., DefinitionKind::Let) => book.resolve(&definition.body, &mut inner),
            }
        })?;
        if remembered {
            self.calls.insert(key, result.clone());
        }
        Ok(result)
    }

    /// Runs `expand`, unless this definition is already being expanded.
    pub(super) fn expanding<T>(
        &mut self,
        definition: &Definition,
        at: Span,
        caller: &Scope,
        expand: impl FnOnce(&mut Self) -> Resolved<T>,
    ) -> Resolved<T> {
        const MAX_CALL_DEPTH: usize = 200;
        let address = std::ptr::from_ref(definition).addr();
        if self.expanding.contains(&address) {
            return caller.fail(at, format!("`{}` is defined in terms of itself", definition.name.text));
        }
        if self.expanding.len() == MAX_CALL_DEPTH {
            return caller.fail(at, "calls can be nested 200 deep at most");
        }
        self.expanding.push(address);
        let result = expand(self);
        self.expanding.pop();
        result
    }

    /// Resolves each definition on its declared bounds, so that errors show in unused ones too.
    pub(super) fn check_definitions(&mut self, module: &Module) -> Resolved<()> {
        for definition in
            module.definitions.iter().filter(|found| found.parameters.iter().all(|(_, bound)| bound.is_some()))
        {
            let mut scope = Scope::of(module);
            let mut arguments = Vec::new();
            for (name, bound) in &definition.parameters {
                let upper = self.upper_bound(bound.as_ref().expect("the others were left out"), &mut scope)?;
                scope.locals.push((&name.text, upper.clone()));
                arguments.push((upper, name.span));
            }
            self.call(module, definition, &arguments, definition.name.span, &scope)?;
        }
        Ok(())
    }
}

/// The engines' own version of a definition, while its text is the shipped one.
fn native(module: &Module, name: &str) -> Option<Unary> {
    Some(match name {
        _ if !(module.is_shipped && module.is_vocabulary()) => return None,
        "dominance" => Unary::Dominance,
        "immediate_dominance" => Unary::ImmediateDominance,
        "post_dominance" => Unary::PostDominance,
        "on_cycles" => Unary::OnCycles,
        _ => return None,
    })
}
