//! Formulas and expressions, with Alloy's precedence.

use winnow::combinator::{fail, repeat, separated, separated_pair, terminated};
use winnow::prelude::*;

use super::ast::{Comparator, Decl, Expr, ExprKind, Infix, Quantity, Span};
use super::tokens::{Parsed, Tokens, eat, fixed, is_name, must, name, next, number, refuse, upcoming};
use crate::logic::{Binary, Unary};

const MAX_DEPTH: usize = 200;

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Or,
    Iff,
    /// Binds like `Implies` to its left, and lets another implication follow.
    BeforeImplies,
    Implies,
    And,
    Not,
    Comparator,
    Multiplicity,
    Sum,
    Count,
    Override,
    Intersection,
    /// Binds like `Arrow` to its left, and lets another arrow follow.
    BeforeArrow,
    Arrow,
    DomainRestriction,
    RangeRestriction,
    Join,
}

pub fn expression(input: &mut Tokens) -> Parsed<Expr> {
    tighter_than(Level::Any, input)
}

pub fn required(input: &mut Tokens) -> Parsed<Expr> {
    operand(Level::Any, input)
}

fn operand(level: Level, input: &mut Tokens) -> Parsed<Expr> {
    must("expected an expression", |input| tighter_than(level, input))(input)
}

fn tighter_than(level: Level, input: &mut Tokens) -> Parsed<Expr> {
    let outer_depth = input.state.depth;
    let parsed = descend(input).and_then(|()| primary(input)).and_then(|first| operators(first, level, input));
    input.state.depth = outer_depth;
    parsed
}

fn descend(input: &mut Tokens) -> Parsed<()> {
    input.state.depth += 1;
    if input.state.depth > MAX_DEPTH {
        refuse(input, "expected at most 200 levels of operators and brackets")
    } else {
        Ok(())
    }
}

fn operators(mut left: Expr, level: Level, input: &mut Tokens) -> Parsed<Expr> {
    loop {
        let start = left.span;
        if level < Level::Join && eat(input, "[") {
            descend(input)?;
            let arguments = separated(0.., expression, fixed(",")).parse_next(input)?;
            let end = must("expected `,` or `]`", fixed("]"))(input)?;
            left = Expr { kind: ExprKind::Apply(left.into(), arguments), span: start.to(end) };
            continue;
        }
        let negated = matches!(upcoming(input, 0), "!" | "not") && comparison(upcoming(input, 1)).is_some();
        let Some((infix, own_level, tokens)) = infix(input, usize::from(negated)).filter(|found| found.1 > level)
        else {
            return Ok(left);
        };
        input.input = &input.input[tokens + usize::from(negated)..];
        descend(input)?;
        // These two associate to the right, and all others to the left.
        let right_level = match infix {
            Infix::Implies => Level::BeforeImplies,
            Infix::Arrow(..) => Level::BeforeArrow,
            _ => own_level,
        };
        let right = operand(right_level, input)?;
        left = if infix == Infix::Implies && eat(input, "else") {
            let otherwise = operand(right_level, input)?;
            Expr { span: start.to(otherwise.span), kind: ExprKind::IfElse([left, right, otherwise].into()) }
        } else {
            Expr { span: start.to(right.span), kind: ExprKind::Infix(infix, left.into(), right.into()) }
        };
        if negated {
            left = Expr { span: left.span, kind: ExprKind::Not(left.into()) };
        }
    }
}

/// The operator that starts `at` tokens ahead, its level, and how many tokens it takes.
fn infix(input: &Tokens, at: usize) -> Option<(Infix, Level, usize)> {
    let relational = |op, level| (Infix::Relational(op), level, 1);
    let side =
        |text| quantity(text).filter(|q| matches!(q, Quantity::Some | Quantity::One | Quantity::Lone | Quantity::Set));
    let arrow = |before: Option<Quantity>| {
        let taken = 1 + usize::from(before.is_some());
        let after = side(upcoming(input, taken));
        let infix = Infix::Arrow(before.unwrap_or(Quantity::Set), after.unwrap_or(Quantity::Set));
        (infix, Level::Arrow, taken + usize::from(after.is_some()))
    };
    Some(match upcoming(input, at) {
        "." => relational(Binary::Join, Level::Join),
        "||" | "or" => (Infix::Or, Level::Or, 1),
        "<=>" | "iff" => (Infix::Iff, Level::Iff, 1),
        "=>" | "implies" => (Infix::Implies, Level::Implies, 1),
        "&&" | "and" => (Infix::And, Level::And, 1),
        "+" => relational(Binary::Union, Level::Sum),
        "-" => relational(Binary::Difference, Level::Sum),
        "++" => (Infix::Override, Level::Override, 1),
        "&" => relational(Binary::Intersection, Level::Intersection),
        "<:" => relational(Binary::DomainRestriction, Level::DomainRestriction),
        ":>" => relational(Binary::RangeRestriction, Level::RangeRestriction),
        "->" => arrow(None),
        text if upcoming(input, at + 1) == "->" && side(text).is_some() => arrow(side(text)),
        text => (Infix::Compare(comparison(text)?), Level::Comparator, 1),
    })
}

fn comparison(text: &str) -> Option<Comparator> {
    Some(match text {
        "in" => Comparator::In,
        "=" => Comparator::Equal,
        "<" => Comparator::Less,
        ">" => Comparator::Greater,
        "<=" | "=<" => Comparator::AtMost,
        ">=" => Comparator::AtLeast,
        _ => return None,
    })
}

pub fn quantity(text: &str) -> Option<Quantity> {
    Some(match text {
        "all" => Quantity::All,
        "no" => Quantity::No,
        "some" => Quantity::Some,
        "lone" => Quantity::Lone,
        "one" => Quantity::One,
        "set" => Quantity::Set,
        "seq" => Quantity::Seq,
        _ => return None,
    })
}

/// Whether `disj` or `a, b:` starts `ahead` tokens on.
fn declaration_follows(input: &Tokens, mut ahead: usize) -> bool {
    while is_name(input, ahead) && upcoming(input, ahead + 1) == "," {
        ahead += 2;
    }
    upcoming(input, ahead) == "disj" && upcoming(input, ahead + 1) != "["
        || is_name(input, ahead) && upcoming(input, ahead + 1) == ":"
}

fn primary(input: &mut Tokens) -> Parsed<Expr> {
    if is_name(input, 0) {
        return name.map(|name| Expr { kind: ExprKind::Name(name.text), span: name.span }).parse_next(input);
    }
    let prefix = |input: &mut Tokens, level, wrap: &dyn Fn(Box<Expr>) -> ExprKind| {
        let start = next(input)?.span;
        let inner = operand(level, input)?;
        Ok(Expr { span: start.to(inner.span), kind: wrap(inner.into()) })
    };
    match upcoming(input, 0) {
        "(" => {
            let (start, inner, end) = (fixed("("), required, must("expected `)`", fixed(")"))).parse_next(input)?;
            Ok(Expr { span: start.to(end), ..inner })
        }
        "{" if declaration_follows(input, 1) => {
            let (start, decls) = (fixed("{"), decls).parse_next(input)?;
            let empty = Expr { kind: ExprKind::Block(Vec::new()), span: start };
            let condition = if upcoming(input, 0) == "}" { empty } else { body(input)? };
            let end = must("expected `}`", fixed("}"))(input)?;
            Ok(Expr { kind: ExprKind::Comprehension(decls, condition.into()), span: start.to(end) })
        }
        "{" => block(input),
        "let" => {
            let binding = separated_pair(must("expected a name", name), must("expected `=`", fixed("=")), required);
            let (start, bindings, body): (Span, _, Expr) =
                (fixed("let"), separated(1.., binding, fixed(",")), body).parse_next(input)?;
            Ok(Expr { span: start.to(body.span), kind: ExprKind::Let(bindings, body.into()) })
        }
        "sum" if declaration_follows(input, 1) => (fixed("sum"), decls, body)
            .map(|(start, decls, body)| Expr { span: start.to(body.span), kind: ExprKind::Sum(decls, body.into()) })
            .parse_next(input),
        "sum" => fixed("sum").map(|span| Expr::name("sum", span)).parse_next(input),
        "disj" => disjoint(input),
        "@" => (fixed("@"), must("expected a field", name))
            .map(|(start, field)| Expr { span: start.to(field.span), kind: ExprKind::WholeField(field.text) })
            .parse_next(input),
        "-" => (fixed("-"), must("expected a number", number))
            .map(|(start, (value, end))| Expr { kind: ExprKind::Number(-value), span: start.to(end) })
            .parse_next(input),
        "!" | "not" => prefix(input, Level::Not, &ExprKind::Not),
        "#" => prefix(input, Level::Count, &|inner| ExprKind::Prefix(Unary::Count, inner)),
        "~" => prefix(input, Level::Join, &|inner| ExprKind::Prefix(Unary::Transpose, inner)),
        "^" => prefix(input, Level::Join, &|inner| ExprKind::Prefix(Unary::Closure, inner)),
        "*" => prefix(input, Level::Join, &ExprKind::ReflexiveClosure),
        text => match quantity(text) {
            None => number.map(|(value, span)| Expr { kind: ExprKind::Number(value), span }).parse_next(input),
            Some(quantity) if quantity == Quantity::All || declaration_follows(input, 1) => {
                let (start, decls, body) = (next, decls, body).parse_next(input)?;
                Ok(Expr { span: start.span.to(body.span), kind: ExprKind::Quantified(quantity, decls, body.into()) })
            }
            Some(quantity) => prefix(input, Level::Multiplicity, &|inner| ExprKind::Multiplicity(quantity, inner)),
        },
    }
}

fn disjoint(input: &mut Tokens) -> Parsed<Expr> {
    let parts = separated(0.., expression, fixed(","));
    (fixed("disj"), must("expected `[`", fixed("[")), parts, must("expected `,` or `]`", fixed("]")))
        .map(|(start, _, parts, end)| Expr { kind: ExprKind::Disjoint(parts), span: start.to(end) })
        .parse_next(input)
}

/// `{ formulas }`
pub fn block(input: &mut Tokens) -> Parsed<Expr> {
    (fixed("{"), repeat(0.., expression), must("expected a formula or `}`", fixed("}")))
        .map(|(start, formulas, end)| Expr { kind: ExprKind::Block(formulas), span: start.to(end) })
        .parse_next(input)
}

/// What follows the declarations of a binder: `| expression` or a block.
fn body(input: &mut Tokens) -> Parsed<Expr> {
    if eat(input, "|") { required(input) } else { must("expected `|` or `{`", block)(input) }
}

fn decls(input: &mut Tokens) -> Parsed<Vec<Decl>> {
    separated(1.., must("expected a declaration such as `b: Block`", decl), fixed(",")).parse_next(input)
}

pub fn decl(input: &mut Tokens) -> Parsed<Decl> {
    if upcoming(input, 0) == "private" && declaration_follows(input, 1) {
        next(input)?;
    }
    if !declaration_follows(input, 0) {
        return fail(input);
    }
    let disjoint = eat(input, "disj");
    let names = terminated(separated(1.., must("expected a name", name), fixed(",")), must("expected `:`", fixed(":")))
        .parse_next(input)?;
    // A multiplicity here belongs to the declaration: `a: one Block, b: …` is no quantifier.
    let bound = match quantity(upcoming(input, 0)) {
        None if upcoming(input, 0) == "disj" => {
            return refuse(
                input,
                "expected a bound; in place of `disj` here, write `all disj a, b: Sig | no a.f & b.f`",
            );
        }
        Some(quantity) => {
            let (start, inner) = (next, |input: &mut Tokens| operand(Level::Multiplicity, input)).parse_next(input)?;
            Expr { span: start.span.to(inner.span), kind: ExprKind::Multiplicity(quantity, inner.into()) }
        }
        None => required(input)?,
    };
    Ok(Decl { disjoint, names, bound })
}
