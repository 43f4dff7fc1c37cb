//! An annex on one line: `with Block$1{Marked} Path$0{steps=0->Block$0+1->Block$1}`.

use std::fmt;
use std::ops::Range;

use itertools::Itertools;
use winnow::ascii::{dec_int, dec_uint};
use winnow::combinator::{alt, cut_err, delimited, opt, preceded, repeat, separated, terminated};
use winnow::error::ContextError;
use winnow::prelude::*;
use winnow::token::take_while;

use super::{Annex, Atom, Property};
use crate::{BlockId, Source, SourceError};

pub const KEYWORD: &str = "with";

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Atom::Block(block) => write!(f, "Block${block}"),
            Atom::Int(value) => value.fmt(f),
            Atom::Numbered(sig, number) => write!(f, "{sig}${number}"),
            Atom::Fixed(sig) => f.write_str(sig),
        }
    }
}

impl fmt::Display for Annex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(KEYWORD)?;
        for (atom, properties) in self.iter() {
            write!(f, " {atom}")?;
            for (place, same) in properties.chunk_by(|a, b| a.name == b.name).enumerate() {
                f.write_str(if place == 0 { "{" } else { " " })?;
                f.write_str(&same[0].name)?;
                if !same[0].values.is_empty() {
                    write!(f, "={}", same.iter().map(|property| property.values.iter().format("->")).format("+"))?;
                }
            }
            f.write_str(if properties.is_empty() { "" } else { "}" })?;
        }
        Ok(())
    }
}

/// Reads the bytes that follow the keyword. The CFG before it has `block_count` blocks, or none.
pub fn parse(source: &Source, bytes: Range<usize>, block_count: usize) -> Result<Annex, SourceError> {
    let listed: Vec<_> = terminated(repeat(0.., entry), blank).parse(&source.text[bytes.clone()]).map_err(|error| {
        let expected = error.inner().context().next().unwrap_or(&"an atom, such as `Path$0`");
        let span = error.char_span();
        source.error(bytes.start + span.start..bytes.start + span.end, format!("expected {expected}"))
    })?;
    let annex = Annex::new(block_count == 0, listed);
    let is_missing = |atom: &&Atom| match atom {
        Atom::Block(block) => block.index() >= block_count,
        Atom::Numbered(..) => !annex.atoms.contains_key(atom),
        Atom::Int(_) | Atom::Fixed(_) => false,
    };
    let values = annex.atoms.values().flatten().flat_map(|property| &property.values);
    match values.chain(annex.atoms.keys()).find(is_missing) {
        Some(missing) => Err(source.error(bytes, format!("there is no {missing}"))),
        None => Ok(annex),
    }
}

type AnnexResult<T> = ModalResult<T, ContextError<&'static str>>;

fn blank(input: &mut &str) -> AnnexResult<()> {
    take_while(0.., char::is_whitespace).void().parse_next(input)
}

fn sign<'a>(text: &'static str) -> impl FnMut(&mut &'a str) -> AnnexResult<&'a str> {
    move |input| preceded(blank, text).parse_next(input)
}

fn word<'a>(input: &mut &'a str) -> AnnexResult<&'a str> {
    let letters = take_while(1.., |c: char| c.is_alphanumeric() || "_'\"".contains(c));
    preceded(blank, letters).verify(|word: &str| word.starts_with(char::is_alphabetic)).parse_next(input)
}

fn atom(input: &mut &str) -> AnnexResult<Atom> {
    let named = (word, opt(preceded('$', cut_err(dec_uint).context("a number")))).map(|named| match named {
        ("Block", Some(number)) => Atom::Block(BlockId(number)),
        (sig, Some(number)) => Atom::Numbered(sig.into(), number),
        (sig, None) => Atom::Fixed(sig.into()),
    });
    alt((named, preceded(blank, dec_int).map(Atom::Int))).parse_next(input)
}

fn tuple(input: &mut &str) -> AnnexResult<Vec<Atom>> {
    separated(1.., cut_err(atom).context("an atom"), sign("->")).parse_next(input)
}

fn field(input: &mut &str) -> AnnexResult<Vec<Property>> {
    let (name, tuples): (_, Option<Vec<Vec<_>>>) =
        (word, opt(preceded(sign("="), separated(1.., tuple, sign("+"))))).parse_next(input)?;
    Ok(tuples.unwrap_or(vec![Vec::new()]).into_iter().map(|values| Property::new(name, values)).collect())
}

fn entry(input: &mut &str) -> AnnexResult<(Atom, Vec<Property>)> {
    let fields = delimited(sign("{"), repeat(0.., field), cut_err(sign("}")).context("a field or `}`"));
    let (atom, fields): (_, Option<Vec<_>>) = (atom, opt(fields)).parse_next(input)?;
    Ok((atom, fields.unwrap_or_default().concat()))
}
