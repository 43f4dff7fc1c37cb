//! Text to tokens.

use winnow::ascii::{digit1, till_line_ending};
use winnow::combinator::{alt, dispatch, opt, peek};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, one_of, take_until, take_while};

use super::ast::Span;
use crate::{Source, SourceError};

/// For one of Alloy's words and signs that the subset leaves out, the nearest thing that works.
pub fn in_place_of(text: &str) -> Option<&'static str> {
    Some(match text {
        "String" => "declare an `enum`",
        "var" | "always" | "eventually" | "after" | "before" | "once" | "until" | "historically" | "releases"
        | "since" | "triggered" | "steps" | ";" | "'" => "model time as a signature, with `util/ordering`",
        "<<" | ">>" => "use `mul` or `div`",
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    /// A keyword or a sign.
    Fixed,
    Doc,
    Blank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    /// The `/** … */` comment just before.
    pub doc: Option<Span>,
}

pub fn tokens(source: &Source) -> Result<Vec<Token<'_>>, SourceError> {
    let mut rest: &str = &source.text;
    let mut tokens = Vec::with_capacity(rest.len() / 5);
    let mut doc = None;
    while let Some(first) = rest.chars().next() {
        let start = source.text.len() - rest.len();
        let Ok((kind, text)) = token.with_taken().parse_next(&mut rest) else {
            let unclosed = source.text[start..].starts_with("/*");
            let message =
                if unclosed { "this comment never ends".into() } else { format!("unexpected character {first:?}") };
            return Err(source.error(start..start + first.len_utf8(), message));
        };
        let span = Span { start, end: start + text.len() };
        match kind {
            TokenKind::Blank => {}
            TokenKind::Doc => doc = Some(span),
            _ => tokens.push(Token { kind, text, span, doc: doc.take() }),
        }
    }
    Ok(tokens)
}

fn token(input: &mut &str) -> Result<TokenKind, EmptyError> {
    dispatch! { peek(any);
        c if char::is_whitespace(c) => take_while(1.., char::is_whitespace).value(TokenKind::Blank),
        c if char::is_alphabetic(c) => word,
        '0'..='9' => digit1.value(TokenKind::Number),
        '/' => alt((("//", till_line_ending).value(TokenKind::Blank), block_comment)),
        '-' => alt((("--", till_line_ending).value(TokenKind::Blank), ('-', opt('>')).value(TokenKind::Fixed))),
        '<' => alt(("<=>", "<=", "<:", "<<", "<")).value(TokenKind::Fixed),
        '=' | '>' | ':' => alt(("=>", "=<", ">=", ">>", ":>", "=", ">", ":")).value(TokenKind::Fixed),
        '&' | '|' | '+' => alt(("&&", "||", "++", "&", "|", "+")).value(TokenKind::Fixed),
        _ => one_of(|c| "()[]{},.~^*#!@';".contains(c)).value(TokenKind::Fixed),
    }
    .parse_next(input)
}

fn block_comment(input: &mut &str) -> Result<TokenKind, EmptyError> {
    let (_, inside, _) = ("/*", take_until(0.., "*/"), "*/").parse_next(input)?;
    Ok(if inside.starts_with('*') { TokenKind::Doc } else { TokenKind::Blank })
}

/// A keyword, or a name with any `module/` in front.
fn word(input: &mut &str) -> Result<TokenKind, EmptyError> {
    let part = || take_while(1.., |c: char| c.is_alphanumeric() || "_'\"".contains(c));
    let mut text = part().parse_next(input)?;
    while opt(('/', part())).parse_next(input)?.is_some() {
        text = "";
    }
    #[rustfmt::skip]
    let reserved = matches!(text,
        "abstract" | "all" | "and" | "as" | "assert" | "but" | "check" | "disj" | "else" | "enum" | "exactly" | "expect"
        | "extends" | "fact" | "for" | "fun" | "iff" | "implies" | "in" | "let" | "lone" | "module" | "no" | "not"
        | "one" | "open" | "or" | "pred" | "private" | "run" | "seq" | "set" | "sig" | "some" | "sum"
    ) || in_place_of(text).is_some();
    Ok(if reserved { TokenKind::Fixed } else { TokenKind::Name })
}
