//! A CFG on one line: `br 1 | loop(4,3) cond 2 4 | br 3 | br 1 | ret`.

use std::fmt::{self, Write};
use std::ops::Range;
use std::str::FromStr;

use winnow::ascii::{Caseless, dec_uint};
use winnow::combinator::{
    alt, cut_err, delimited, eof, opt, peek, preceded, repeat, separated, separated_pair, terminated,
};
use winnow::error::ContextError;
use winnow::prelude::*;
use winnow::stream::LocatingSlice;
use winnow::token::take_while;

use crate::{Block, BlockId, Cfg, Digest, Exit, Merge, Source, SourceError, Terminator, annex};

impl Block {
    fn write(&self, out: &mut impl Write) -> fmt::Result {
        // Most ids are one digit, and `write!` would take most of the time of `generate`.
        fn id(out: &mut impl Write, before: &str, id: BlockId) -> fmt::Result {
            out.write_str(before)?;
            char::from_digit(id.0, 10).map(|digit| out.write_char(digit)).unwrap_or_else(|| write!(out, "{id}"))
        }
        match self.merge {
            Merge::None => {}
            Merge::Selection { merge } => id(out, "sel(", merge).and_then(|()| out.write_str(") "))?,
            Merge::Loop { merge, continue_target } => {
                id(out, "loop(", merge)?;
                id(out, ",", continue_target)?;
                out.write_str(") ")?;
            }
        }
        out.write_str(match self.terminator {
            Terminator::Exit(Exit::Return) => "ret",
            Terminator::Exit(Exit::Kill) => "kill",
            Terminator::Exit(Exit::Terminate) => "terminate",
            Terminator::Exit(Exit::Unreachable) => "unreachable",
            Terminator::Branch(_) => "br",
            Terminator::Conditional(_) => "cond",
            Terminator::Switch(_) => "switch",
        })?;
        self.labels().iter().try_for_each(|&label| id(out, " ", label))
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f)
    }
}

impl Cfg {
    /// The one-line notation.
    pub fn notation(&self) -> String {
        if let Some(annex) = self.lone_annex() {
            return annex.to_string();
        }
        let mut line = String::with_capacity(16 * self.block_count());
        for (id, block) in self.iter() {
            line.push_str(if id == BlockId::ENTRY { "" } else { " | " });
            block.write(&mut line).expect("writing to a string succeeds");
        }
        line.extend(self.annex().map(|annex| format!(" {annex}")));
        line
    }

    /// The digest of the notation.
    pub fn digest(&self) -> Digest {
        Digest::of(self.notation().as_bytes())
    }
}

impl fmt::Display for Cfg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.notation())
    }
}

impl FromStr for Cfg {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Cfg, SourceError> {
        let source = Source::new("CFG", text);
        parse_line(&source, 0..source.text.len()).map(|line| line.cfg)
    }
}

/// One line of a `.cfg` file.
#[derive(Clone, Debug)]
pub struct CfgLine {
    pub cfg: Cfg,
    /// The bytes of each block in the file.
    pub spans: Vec<Range<usize>>,
}

/// The CFGs on some whole lines of a `.cfg` file. A bad line does not hide the others.
pub fn cfg_lines(source: &Source, within: Range<usize>) -> impl Iterator<Item = Result<CfgLine, SourceError>> + '_ {
    let mut offset = within.start;
    source.text[within].split_inclusive('\n').filter_map(move |line| {
        let start = offset;
        offset += line.len();
        let code = line.split('#').next().unwrap_or_default().trim_end();
        (!code.is_empty()).then(|| parse_line(source, start..start + code.len()))
    })
}

fn parse_line(source: &Source, bytes: Range<usize>) -> Result<CfgLine, SourceError> {
    let mut windows = source.text[bytes.clone()].as_bytes().windows(annex::KEYWORD.len());
    let Some(offset) = windows.position(|window| window.eq_ignore_ascii_case(annex::KEYWORD.as_bytes())) else {
        return parse_blocks(source, bytes);
    };
    let before = bytes.start..bytes.start + offset;
    let after = before.end + annex::KEYWORD.len()..bytes.end;
    if source.text[before.clone()].trim().is_empty() {
        return Ok(CfgLine { cfg: Cfg::of_annex(annex::parse(source, after, 0)?), spans: vec![bytes] });
    }
    let CfgLine { cfg, spans } = parse_blocks(source, before)?;
    let annex = annex::parse(source, after, cfg.block_count())?;
    Ok(CfgLine { cfg: cfg.with_annex(Some(annex)), spans })
}

fn parse_blocks(source: &Source, bytes: Range<usize>) -> Result<CfgLine, SourceError> {
    let parsed: Vec<(Block, Range<usize>)> = separated(1.., delimited(blank, block.with_span(), end_of_block), '|')
        .parse(LocatingSlice::new(&source.text[bytes.clone()]))
        .map_err(|error| {
            let expected = error.inner().context().next().unwrap_or(&"`|`");
            let span = error.char_span();
            source.error(bytes.start + span.start..bytes.start + span.end, format!("expected {expected}"))
        })?;
    let (blocks, spans): (Vec<_>, Vec<_>) =
        parsed.into_iter().map(|(block, span)| (block, bytes.start + span.start..bytes.start + span.end)).unzip();
    for (block, span) in blocks.iter().zip(&spans) {
        if let Some(missing) = block.successors().find(|id| id.index() >= blocks.len()) {
            let message = format!("there is no block {missing}: the last is {}", blocks.len() - 1);
            return Err(source.error(span.clone(), message));
        }
    }
    Ok(CfgLine { cfg: Cfg::new(blocks).expect("the operands were checked"), spans })
}

type LineInput<'a> = LocatingSlice<&'a str>;
type LineResult<T> = ModalResult<T, ContextError<&'static str>>;

fn blank(input: &mut LineInput) -> LineResult<()> {
    take_while(0.., char::is_whitespace).void().parse_next(input)
}

fn end_of_block(input: &mut LineInput) -> LineResult<()> {
    preceded(blank, cut_err(peek(alt(("|", eof)))).context("`|` or the end of the line")).void().parse_next(input)
}

fn number(input: &mut LineInput) -> LineResult<BlockId> {
    preceded(blank, dec_uint).map(BlockId).parse_next(input)
}

fn operand(input: &mut LineInput) -> LineResult<BlockId> {
    cut_err(number).context("a block number").parse_next(input)
}

fn mark<'a>(mark: char, quoted: &'static str) -> impl FnMut(&mut LineInput<'a>) -> LineResult<char> {
    move |input| preceded(blank, cut_err(mark).context(quoted)).parse_next(input)
}

fn block(input: &mut LineInput) -> LineResult<Block> {
    let selection = delimited((Caseless("sel"), mark('(', "`(`")), operand, mark(')', "`)`"));
    let pair = separated_pair(operand, mark(',', "`,` and the continue target"), operand);
    let looped = delimited((Caseless("loop"), mark('(', "`(`")), pair, mark(')', "`)`"));
    let merge = alt((
        selection.map(|merge| Merge::Selection { merge }),
        looped.map(|(merge, continue_target)| Merge::Loop { merge, continue_target }),
    ));
    let terminator = alt((
        preceded(Caseless("br"), operand).map(Terminator::Branch),
        preceded(Caseless("cond"), (operand, operand)).map(|labels| Terminator::Conditional(labels.into())),
        preceded((Caseless("switch"), peek(operand)), repeat(1.., number))
            .map(|labels: Vec<_>| Terminator::Switch(labels.into())),
        Caseless("ret").value(Terminator::Exit(Exit::Return)),
        Caseless("kill").value(Terminator::Exit(Exit::Kill)),
        Caseless("terminate").value(Terminator::Exit(Exit::Terminate)),
        Caseless("unreachable").value(Terminator::Exit(Exit::Unreachable)),
    ));
    let terminator = cut_err(terminator).context("a terminator: ret, kill, terminate, unreachable, br, cond or switch");
    (opt(terminated(merge, blank)), terminator)
        .map(|(merge, terminator)| Block { merge: merge.unwrap_or(Merge::None), terminator })
        .parse_next(input)
}
