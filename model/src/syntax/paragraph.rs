//! The top-level declarations of a rule file.

use winnow::combinator::{alt, delimited, fail, opt, preceded, separated, terminated};
use winnow::error::ContextError;
use winnow::prelude::*;

use super::ast::{
    Bound, CommandParagraph, Decl, Definition, DefinitionKind, Expr, ExprKind, Fact, Infix, ModuleParameter, Name,
    Paragraph, Parent, Quantity, Sig,
};
use super::expression::{block, decl, quantity, required};
use super::tokens::{Parsed, Tokens, eat, fixed, is_name, must, name, next, number, upcoming};
use crate::logic::Binary;

pub fn paragraph(input: &mut Tokens) -> Parsed<Paragraph> {
    let Some(&first) = input.input.first() else { return fail(input) };
    eat(input, "private");
    let define = |input: &mut Tokens, kind| {
        let (name, parameters, body) = definition(input, kind)?;
        Ok(Paragraph::Definition(Definition {
            kind,
            name,
            parameters,
            doc: first.doc,
            span: first.span.to(body.span),
            body,
        }))
    };
    match upcoming(input, 0) {
        "module" => {
            let parameter = (opt(fixed("exactly")), required_name);
            let parameter = parameter.map(|(exactly, name)| ModuleParameter { name, exactly: exactly.is_some() });
            let (path, parameters) = preceded(next, (required_name, in_brackets(parameter))).parse_next(input)?;
            Ok(Paragraph::Module { path, parameters, doc: first.doc })
        }
        "open" => {
            preceded(next, (required_name, in_brackets(required_name), opt(preceded(fixed("as"), required_name))))
                .map(|(path, arguments, alias)| Paragraph::Open { path, arguments, alias })
                .parse_next(input)
        }
        "enum" => {
            let members = separated(1.., required_name, fixed(","));
            let members = delimited(must("expected `{`", fixed("{")), members, must("expected `,` or `}`", fixed("}")));
            preceded(next, (required_name, members))
                .map(|(name, members)| Paragraph::Enum { name, members })
                .parse_next(input)
        }
        "sig" | "abstract" | "one" | "lone" | "some" => sig.map(Paragraph::Sig).parse_next(input),
        "fact" => preceded(next, (opt(name), required_block))
            .map(|(name, body)| Paragraph::Fact(Fact { name, doc: first.doc, span: first.span.to(body.span), body }))
            .parse_next(input),
        "pred" => define(input, DefinitionKind::Pred),
        "fun" => define(input, DefinitionKind::Fun),
        "let" => define(input, DefinitionKind::Let),
        "assert" => define(input, DefinitionKind::Assert),
        _ => command.map(Paragraph::Command).parse_next(input),
    }
}

fn required_name(input: &mut Tokens) -> Parsed<Name> {
    must("expected a name", name)(input)
}

fn required_block(input: &mut Tokens) -> Parsed<Expr> {
    must("expected `{`", block)(input)
}

/// `[a, b]`, or nothing.
fn in_brackets<'a, T>(
    item: impl ModalParser<Tokens<'a>, T, ContextError<&'static str>>,
) -> impl ModalParser<Tokens<'a>, Vec<T>, ContextError<&'static str>> {
    let list = delimited(fixed("["), separated(1.., item, fixed(",")), must("expected `,` or `]`", fixed("]")));
    opt(list).map(Option::unwrap_or_default)
}

fn decl_list(input: &mut Tokens) -> Parsed<Vec<Decl>> {
    terminated(separated(0.., decl, fixed(",")), opt(fixed(","))).parse_next(input)
}

fn sig(input: &mut Tokens) -> Parsed<Sig> {
    let mut is_abstract = eat(input, "abstract");
    let quantity = opt(next.verify_map(|token| quantity(token.text))).parse_next(input)?.unwrap_or(Quantity::Set);
    is_abstract |= eat(input, "abstract");
    let names =
        preceded(must("expected `sig`", fixed("sig")), separated(1.., required_name, fixed(","))).parse_next(input)?;
    let parent = opt(alt((
        preceded(fixed("extends"), required_name).map(Parent::Extends),
        preceded(fixed("in"), separated(1.., required_name, fixed("+"))).map(Parent::In),
    )))
    .parse_next(input)?;
    let (_, fields, _, appended_fact) =
        (must("expected `{`", fixed("{")), decl_list, must("expected a field or `}`", fixed("}")), opt(block))
            .parse_next(input)?;
    Ok(Sig { is_abstract, quantity, parent: parent.unwrap_or(Parent::None), fields, appended_fact, ..Sig::bare(names) })
}

type Parameters = Vec<(Name, Option<Expr>)>;

fn definition(input: &mut Tokens, kind: DefinitionKind) -> Parsed<(Name, Parameters, Expr)> {
    let mut defined = preceded(next, required_name).parse_next(input)?;
    let mut parameters = Vec::new();
    if eat(input, ".") {
        let Name { text, span } = std::mem::replace(&mut defined, required_name(input)?);
        parameters.push((Name { text: "this".into(), span }, Some(Expr::name(&text, span))));
    }
    if let Some(closer) = opt(alt((fixed("[").value("]"), fixed("(").value(")")))).parse_next(input)? {
        if kind == DefinitionKind::Let {
            parameters = separated(0.., name.map(|name| (name, None)), fixed(",")).parse_next(input)?;
        }
        for Decl { names, mut bound, disjoint } in decl_list(input)? {
            for name in names {
                parameters.push((name.clone(), Some(bound.clone())));
                bound = if disjoint { without(bound, name) } else { bound };
            }
        }
        must("expected a parameter such as `b: Block`, or the closing bracket", fixed(closer))(input)?;
    }
    if kind == DefinitionKind::Fun {
        (must("expected `:` and the result's type", fixed(":")), required).parse_next(input)?;
    }
    let body = if kind == DefinitionKind::Let && eat(input, "=") { required(input)? } else { required_block(input)? };
    Ok((defined, parameters, body))
}

/// A declaration's bound, less a name declared before.
fn without(bound: Expr, name: Name) -> Expr {
    let span = bound.span;
    let kind = match bound.kind {
        ExprKind::Multiplicity(quantity, set) => ExprKind::Multiplicity(quantity, without(*set, name).into()),
        _ => {
            let earlier = Expr { kind: ExprKind::Name(name.text), span: name.span };
            ExprKind::Infix(Infix::Relational(Binary::Difference), bound.into(), earlier.into())
        }
    };
    Expr { kind, span }
}

fn command(input: &mut Tokens) -> Parsed<CommandParagraph> {
    let mut label = opt(terminated(name, fixed(":"))).parse_next(input)?;
    let keyword = next.verify(|token| matches!(token.text, "run" | "check")).parse_next(input)?;
    let body = if is_name(input, 0) && upcoming(input, 1) != "{" {
        let target = name(input)?;
        label.get_or_insert(target.clone());
        Expr { kind: ExprKind::Name(target.text), span: target.span }
    } else {
        label = opt(name).parse_next(input)?.or(label);
        required_block(input)?
    };
    let bounds = opt(preceded(fixed("for"), bounds)).parse_next(input)?;
    let expect = opt(preceded(fixed("expect"), must("expected 0 or 1", number))).parse_next(input)?;
    Ok(CommandParagraph {
        is_check: keyword.text == "check",
        label,
        body,
        bounds: bounds.unwrap_or_default(),
        expect: expect.map(|(count, _)| count > 0),
    })
}

pub fn bounds(input: &mut Tokens) -> Parsed<Vec<Bound>> {
    separated(1.., bound, alt((fixed(","), fixed("but")))).parse_next(input)
}

fn bound(input: &mut Tokens) -> Parsed<Bound> {
    let exactly = eat(input, "exactly");
    let (count, span) = must("expected a number", number)(input)?;
    let labels_next_command = upcoming(input, 1) == ":";
    let sequences = fixed("seq").map(|span| Name { text: "seq".into(), span });
    let name = if labels_next_command { None } else { opt(alt((name, sequences))).parse_next(input)? };
    Ok(Bound { exactly, count: count as usize, name, span })
}
