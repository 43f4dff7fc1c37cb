//! Parsers of single tokens.

use winnow::combinator::{cut_err, fail};
use winnow::error::ContextError;
use winnow::prelude::*;
use winnow::stream::Stateful;
use winnow::token::any;

use super::ast::{Name, Span};
use super::lexer::{Token, TokenKind};

#[derive(Clone, Debug, Default)]
pub struct Nesting {
    /// How deep the tree is above the expression being read.
    pub depth: usize,
}

pub type Tokens<'a> = Stateful<&'a [Token<'a>], Nesting>;
/// An error's first context is its message.
pub type Parsed<T> = ModalResult<T, ContextError<&'static str>>;

/// The text of the token `ahead` places on; empty at the end.
pub fn upcoming<'a>(input: &Tokens<'a>, ahead: usize) -> &'a str {
    input.input.get(ahead).map_or("", |token| token.text)
}

pub fn is_name(input: &Tokens, ahead: usize) -> bool {
    input.input.get(ahead).is_some_and(|token| token.kind == TokenKind::Name)
}

pub fn next<'a>(input: &mut Tokens<'a>) -> Parsed<Token<'a>> {
    any.parse_next(input)
}

/// This keyword or sign.
pub fn fixed<'a>(text: &'static str) -> impl FnMut(&mut Tokens<'a>) -> Parsed<Span> {
    move |input| next.verify_map(|token| (token.text == text).then_some(token.span)).parse_next(input)
}

/// Takes this keyword or sign if it is next.
pub fn eat(input: &mut Tokens, text: &'static str) -> bool {
    fixed(text)(input).is_ok()
}

/// Makes a parser's refusal final, with this message.
pub fn must<'a, T>(
    message: &'static str,
    mut parser: impl FnMut(&mut Tokens<'a>) -> Parsed<T>,
) -> impl FnMut(&mut Tokens<'a>) -> Parsed<T> {
    move |input| cut_err(&mut parser).context(message).parse_next(input)
}

pub fn refuse<T>(input: &mut Tokens, message: &'static str) -> Parsed<T> {
    cut_err(fail).context(message).parse_next(input)
}

pub fn name(input: &mut Tokens) -> Parsed<Name> {
    let to_name =
        |token: Token| (token.kind == TokenKind::Name).then(|| Name { text: token.text.into(), span: token.span });
    next.verify_map(to_name).parse_next(input)
}

pub fn number(input: &mut Tokens) -> Parsed<(i32, Span)> {
    const LARGEST: i32 = 1_000_000;
    match input.input.first() {
        Some(token) if token.kind == TokenKind::Number => match token.text.parse() {
            Ok(value @ ..=LARGEST) => Ok((value, next(input)?.span)),
            _ => refuse(input, "expected a number of at most 1000000"),
        },
        _ => fail(input),
    }
}
