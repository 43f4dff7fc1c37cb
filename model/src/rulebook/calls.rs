//! Names, calls and joins. Alloy writes all three alike: `a.f[b]` is a call if `f` takes
//! parameters, and two joins if it does not.

use std::sync::Arc;

use itertools::Itertools;

use super::book::{Call, Rulebook};
use super::cfg_names::CFG_NAMES;
use super::context::Context;
use super::module::{AlloyModule, DefinitionId};
use super::types::{Resolved, Typed};
use crate::logic::{Arithmetic, Binary, Unary};
use crate::syntax::ast::{Definition, DefinitionKind, Expr, ExprKind, Span};

enum Callee<'a> {
    Value(Typed),
    Defined(&'a AlloyModule, &'a Definition),
    Unary(Unary),
    Binary(Binary),
    Total,
    /// The order of a signature's atoms, for `util/ordering`.
    ByNumber,
}

impl Callee<'_> {
    fn parameter_count(&self) -> usize {
        match self {
            Callee::Value(_) => 0,
            Callee::Defined(_, definition) => definition.parameters.len(),
            Callee::Unary(_) | Callee::Total | Callee::ByNumber => 1,
            Callee::Binary(_) => 2,
        }
    }
}

/// What a name can stand for. The types of the arguments decide among them.
#[derive(Default)]
struct Meanings<'a> {
    /// Each with the way to name it alone.
    declared: Vec<(String, Callee<'a>)>,
    /// It is taken only if none of the others fits.
    primitive: Option<Callee<'a>>,
}

impl Rulebook {
    pub(super) fn application<'a>(&mut self, expr: &'a Expr, context: &mut Context<'a>) -> Resolved {
        let (head, arguments) = expr.head_and_arguments();
        let prelude = Arc::clone(&self.prelude);
        // A formula takes no arguments, so `rule[…]` looks past the bare name of a rule.
        let local = |name| context.local(name).filter(|local| arguments.is_empty() || !local.columns.is_empty());
        let only = |value| Meanings { primitive: Some(Callee::Value(value)), ..Meanings::default() };
        let Meanings { declared, primitive } = match &head.kind {
            ExprKind::Name(name) if let Some(local) = local(name) => only(local.clone()),
            // In brackets `Int` is a cast, and after a dot it is the set.
            ExprKind::Name(name) if &**name == "Int" && matches!(expr.kind, ExprKind::Apply(..)) => {
                Meanings { primitive: Some(Callee::Total), ..Meanings::default() }
            }
            ExprKind::Name(name) | ExprKind::WholeField(name) => self.candidates(name, head.span, context, &prelude)?,
            _ => only(self.resolve(head, context)?),
        };
        let values = self.arguments(&arguments, context)?;
        let mut apply = |callee| self.applied(callee, &values, [head.span, expr.span], context);
        let (fitting, errors): (Vec<_>, Vec<_>) =
            declared.into_iter().map(|(name, callee)| apply(callee).map(|result| (name, result))).partition_result();
        match (&fitting[..], errors.into_iter().next(), primitive) {
            ([(_, only)], ..) => Ok(only.clone()),
            ([(first, _), (second, _), ..], ..) => {
                let name = &context.source.text[head.span.range()];
                context.fail(head.span, format!("`{name}` could be {first} or {second}"))
            }
            ([], error, Some(primitive)) => apply(primitive).map_err(|own| error.unwrap_or(own)),
            ([], error, None) => Err(error.expect("there is a candidate")),
        }
    }

    /// Calls it with the arguments that it takes, and joins the others to the result.
    fn applied(
        &mut self,
        callee: Callee,
        values: &[(Typed, Span)],
        [head, whole]: [Span; 2],
        context: &Context,
    ) -> Resolved {
        let needed = callee.parameter_count();
        let Some((taken, joined)) = values.split_at_checked(needed) else {
            let name = &context.source.text[head.range()];
            let plural = if needed == 1 { "" } else { "s" };
            return context.fail(head, format!("`{name}` takes {needed} argument{plural}, but has {}", values.len()));
        };
        let mut result = match callee {
            Callee::Value(value) => value,
            Callee::Defined(module, definition) => self.call(module, definition, taken, head, context)?,
            Callee::Unary(op) => self.unary(op, taken[0].0.clone(), taken[0].1, context)?,
            Callee::Binary(op) => self.relational(op, taken[0].0.clone(), taken[1].0.clone(), whole, context)?,
            Callee::Total => self.total(taken[0].0.clone(), whole, context)?,
            Callee::ByNumber => self.by_number(&taken[0].0, context)?,
        };
        for (argument, _) in joined {
            result = self.relational(Binary::Join, argument.clone(), result, whole, context)?;
        }
        Ok(result)
    }

    pub(super) fn arguments<'a>(
        &mut self,
        given: &[&'a Expr],
        context: &mut Context<'a>,
    ) -> Resolved<Vec<(Typed, Span)>> {
        given.iter().map(|argument| Ok((self.resolve(argument, context)?, argument.span))).collect()
    }

    /// Fails if there is none.
    fn candidates<'a>(
        &mut self,
        name: &'a str,
        span: Span,
        context: &Context<'a>,
        prelude: &'a AlloyModule,
    ) -> Resolved<Meanings<'a>> {
        let definitions = context.module.definitions_named(name);
        let is_qualified_definition = !definitions.is_empty() && name.contains('/');
        let mut declared = Vec::new();
        for &(module, definition) in &definitions {
            let label = if definitions.len() > 1 { module.label() } else { "this".into() };
            declared.push((format!("`{label}/{name}`"), Callee::Defined(module, definition)));
        }
        let mut primitive = None;
        if let Some(plain) = context.module.unqualified(name).filter(|_| !is_qualified_definition) {
            let own = self.declarations_named(context.module, plain);
            declared.extend(own.map(|declaration| (declaration.label(), Callee::Value(declaration.value.clone()))));
            primitive = self.primitive(plain, context.module, prelude);
        }
        if declared.is_empty() && primitive.is_none() {
            let hint =
                if name.ends_with('\'') { "; a prime is part of a name here, and not the next state" } else { "" };
            return context.fail(span, format!("nothing named `{name}` is defined here or in an opened module{hint}"));
        }
        Ok(Meanings { declared, primitive })
    }

    fn primitive<'a>(&mut self, name: &str, module: &AlloyModule, prelude: &'a AlloyModule) -> Option<Callee<'a>> {
        let arithmetic = |op| Callee::Binary(Binary::Arithmetic(op));
        Some(match name {
            "dom" | "inds" => Callee::Unary(Unary::FirstColumn),
            "ran" | "elems" => Callee::Unary(Unary::LastColumn),
            "min" => Callee::Unary(Unary::Min),
            "max" => Callee::Unary(Unary::Max),
            "add" | "plus" => arithmetic(Arithmetic::Add),
            "sub" | "minus" => arithmetic(Arithmetic::Subtract),
            "mul" => arithmetic(Arithmetic::Multiply),
            "div" => arithmetic(Arithmetic::Divide),
            "rem" => arithmetic(Arithmetic::Remainder),
            "sum" | "int" => Callee::Total,
            "by_number" if module.is_shipped => Callee::ByNumber,
            // The rules on CFGs must come to the same terms whatever else has been loaded.
            "iden" if module.is_shipped && !module.opens_data() => Callee::Value(self.iden_of_blocks()),
            _ if CFG_NAMES.meaning(name).is_some() && module.opens_data() => return None,
            _ => match self.vocabulary(name).or_else(|| self.flag(name)) {
                Some(value) => Callee::Value(value),
                None => Callee::Defined(prelude, prelude.own(name)?),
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
                if !argument.suits(&wanted.columns) {
                    let [wanted, argument] = [&wanted, argument].map(|typed| self.shown(typed));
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
