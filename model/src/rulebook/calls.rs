//! Names, calls and joins. Alloy writes all three alike: `a.f[b]` is a call if `f` takes
//! parameters, and two joins if it does not.

use std::sync::Arc;

use super::book::{Call, Rulebook};
use super::context::Context;
use super::module::{AlloyModule, DefinitionId, Lookup};
use super::types::{Resolved, Typed};
use crate::logic::{Binary, Unary};
use crate::syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Span};

enum Callee<'a> {
    Value(Typed),
    Defined(&'a AlloyModule, &'a Definition),
    Unary(Unary),
    Binary(Binary),
}

impl Rulebook {
    pub(super) fn application<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved {
        let (head, arguments) = expr.head_and_arguments();
        let prelude = Arc::clone(&self.prelude);
        let callee = match &head.kind {
            ExprKind::Name(name) => self.callee(name, !arguments.is_empty(), head.span, context, &prelude)?,
            _ => Callee::Value(self.resolve(head, context)?),
        };
        let taken = match &callee {
            Callee::Value(_) => 0,
            Callee::Defined(_, definition) => definition.parameters.len(),
            Callee::Unary(_) => 1,
            Callee::Binary(_) => 2,
        };
        let mut values = self.arguments(&arguments, taken, head.span, context)?;
        let joined = values.split_off(taken);
        let mut result = match callee {
            Callee::Value(value) => value,
            Callee::Defined(module, definition) => self.call(module, definition, &values, head.span, context)?,
            Callee::Unary(op) => self.unary(op, values[0].0.clone(), values[0].1, context)?,
            Callee::Binary(op) => self.relational(op, values[0].0.clone(), values[1].0.clone(), expr.span, context)?,
        };
        for (argument, _) in joined {
            result = self.relational(Binary::Join, argument, result, expr.span, context)?;
        }
        Ok(result)
    }

    pub(super) fn arguments<'a>(
        &mut self,
        given: &[&'a Expr],
        needed: usize,
        head: Span,
        context: &mut Context<'a>,
    ) -> Resolved<Vec<(Typed, Span)>> {
        if given.len() < needed {
            let name = &context.source.text[head.range()];
            let plural = if needed == 1 { "" } else { "s" };
            return context.fail(head, format!("`{name}` takes {needed} argument{plural}, but has {}", given.len()));
        }
        given.iter().map(|argument| Ok((self.resolve(argument, context)?, argument.span))).collect()
    }

    fn callee<'a>(
        &mut self,
        name: &'a str,
        applied: bool,
        span: Span,
        context: &Context<'a>,
        prelude: &'a AlloyModule,
    ) -> Resolved<Callee<'a>> {
        // A formula takes no arguments, so `rule[…]` looks past the bare name of a rule.
        if let Some(local) = context.local(name).filter(|local| !(applied && local.columns.is_empty())) {
            return Ok(Callee::Value(local.clone()));
        }
        let name = match context.module.lookup(name) {
            Lookup::Found(module, definition) => return Ok(Callee::Defined(module, definition)),
            Lookup::Ambiguous(first, second) => {
                return context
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
                _ => {
                    return context
                        .fail(span, format!("nothing named `{name}` is defined here or in an opened module"));
                }
            },
        })
    }

    /// The scope of a definition's body, once each argument is seen to fit its parameter.
    pub(super) fn enter<'a>(
        &mut self,
        module: &'a AlloyModule,
        definition: &'a Definition,
        arguments: &[(Typed, Span)],
        caller: &Context,
    ) -> Resolved<Context<'a>> {
        let mut inner = Context::of(module);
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
        module: &AlloyModule,
        definition: &Definition,
        arguments: &[(Typed, Span)],
        at: Span,
        caller: &Context,
    ) -> Resolved {
        let call = Call::of(definition, arguments);
        self.expanding(definition, at, caller, |book| {
            if let Some(known) = book.calls.get(&call) {
                return Ok(known.clone());
            }
            // This checks the arguments even where the body is not needed.
            book.enter(module, definition, arguments, caller)?;
            let result = match book.native(module, definition, arguments, caller)? {
                Some(native) => native,
                None => book.body(module, definition, arguments, caller)?,
            };
            book.calls.insert(call, result.clone());
            Ok(result)
        })
    }

    /// The body of a definition as it is written, with these arguments for its parameters.
    pub(super) fn body(
        &mut self,
        module: &AlloyModule,
        definition: &Definition,
        arguments: &[(Typed, Span)],
        caller: &Context,
    ) -> Resolved {
        let inner = &mut self.enter(module, definition, arguments, caller)?;
        match definition.kind {
            DefinitionKind::Pred | DefinitionKind::Assert => {
                self.resolve_formula(&definition.body, inner).map(Typed::formula)
            }
            DefinitionKind::Fun => self.resolve_relation(&definition.body, inner),
            DefinitionKind::Let => self.resolve(&definition.body, inner),
        }
    }

    /// Records a call of this definition, and runs `expand` unless the call is recursive.
    pub(super) fn expanding<T>(
        &mut self,
        definition: &Definition,
        at: Span,
        caller: &Context,
        expand: impl FnOnce(&mut Self) -> Resolved<T>,
    ) -> Resolved<T> {
        const MAX_CALL_DEPTH: usize = 200;
        let callee = DefinitionId::of(definition);
        if self.call_stack.contains(&callee) {
            return caller.fail(at, format!("`{}` is defined in terms of itself", definition.name.text));
        }
        if self.call_stack.len() == MAX_CALL_DEPTH {
            return caller.fail(at, "calls can be nested 200 deep at most");
        }
        self.callees.entry(self.call_stack.last().copied()).or_default().insert(callee);
        self.call_stack.push(callee);
        let result = expand(self);
        self.call_stack.pop();
        result
    }

    /// Resolves each definition on its declared bounds, so that errors show in unused ones too.
    pub(super) fn check_definitions(&mut self, module: &AlloyModule) -> Resolved<()> {
        for definition in
            module.definitions.iter().filter(|found| found.parameters.iter().all(|(_, bound)| bound.is_some()))
        {
            let mut context = Context::of(module);
            let mut arguments = Vec::new();
            for (name, bound) in &definition.parameters {
                let upper = self.upper_bound(bound.as_ref().expect("the others were left out"), &mut context)?;
                context.locals.push((&name.text, upper.clone()));
                arguments.push((upper, name.span));
            }
            self.call(module, definition, &arguments, definition.name.span, &context)?;
        }
        Ok(())
    }
}
