//! The text of the rule language.

pub mod ast;
mod expression;
mod lexer;
mod paragraph;
mod tokens;

use winnow::combinator::{cut_err, eof, repeat, terminated};
use winnow::prelude::*;

use crate::{Source, SourceError};
use tokens::{Parsed, Tokens};

pub fn parse_module(source: &Source) -> Result<Vec<ast::Paragraph>, SourceError> {
    let expected = "expected `module`, `open`, `sig`, `enum`, `fact`, `pred`, `fun`, `let`, `assert`, `run` or `check`";
    parse(source, expected, |input| repeat(0.., paragraph::paragraph).parse_next(input))
}

/// One or more formulas, to be conjoined.
pub fn parse_formulas(source: &Source) -> Result<Vec<ast::Expr>, SourceError> {
    parse(source, "expected an operator", |input| {
        cut_err(repeat(1.., expression::expression)).context("expected a formula").parse_next(input)
    })
}

/// What follows `for` in a command.
pub fn parse_bounds(source: &Source) -> Result<Vec<ast::Bound>, SourceError> {
    parse(source, "expected `,` or `but`", paragraph::bounds)
}

/// Whether a text has one of these words outside its comments.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    lexer::tokens(&Source::new("", text)).is_ok_and(|tokens| tokens.iter().any(|token| words.contains(&token.text)))
}

/// Whether two texts differ at most in their comments and white space.
pub fn has_same_tokens(a: &str, b: &str) -> bool {
    if a == b {
        return true;
    }
    let sources = [a, b].map(|text| Source::new("", text));
    match sources.each_ref().map(lexer::tokens) {
        [Ok(a), Ok(b)] => a.iter().map(|token| token.text).eq(b.iter().map(|token| token.text)),
        _ => false,
    }
}

fn parse<T>(source: &Source, otherwise: &'static str, parser: fn(&mut Tokens) -> Parsed<T>) -> Result<T, SourceError> {
    let tokens = lexer::tokens(source)?;
    let mut input = Tokens { input: &tokens, state: tokens::Nesting::default() };
    terminated(parser, cut_err(eof).context(otherwise)).parse_next(&mut input).map_err(|error| {
        let error = error.into_inner().unwrap_or_default();
        let message = error.context().next().unwrap_or(&otherwise);
        match input.input.first() {
            Some(token) => source.error(
                token.span.range(),
                match lexer::in_place_of(token.text) {
                    Some(advice) => {
                        format!("`{}` is Alloy, but not in the subset that spirv-bmc reads; {advice}", token.text)
                    }
                    None => format!("{message}, found `{}`", token.text),
                },
            ),
            None => source
                .error(tokens.last().map_or(0..0, |last| last.span.range()), format!("{message}, but the text ends")),
        }
    })
}
