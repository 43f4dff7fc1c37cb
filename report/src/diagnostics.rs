//! Errors and verdicts in rustc's style.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use spirv_bmc_model::{
    BlockId, Bypass, Cfg, Culprits, DominanceKind, Mode, Offence, Source, SourceError, Verdict, Violation,
};
use spirv_bmc_modules::{BlockSite, Subject};

use crate::listing::listing;
use crate::words::location;

/// Longer paths are shown by their two ends.
const LONGEST_PATH: usize = 24;
/// Where a line of the source is longer than this, each mark gets an excerpt of its own.
const LONGEST_SHARED_LINE: usize = 300;
/// A line of a diagnostic is cut at this many characters, whatever it quotes.
const LONGEST_LINE: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Painter {
    pub colour: bool,
}

struct Mark {
    span: Range<usize>,
    label: String,
    is_primary: bool,
}

/// The lines that the marks touch, with those between them folded away.
fn excerpt<'a>(source: &'a Source, marks: &[Mark], names_file: bool) -> Element<'a> {
    let touched = marks.iter().map(|mark| mark.span.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let lines = source.lines_around(touched.unwrap_or_default());
    let annotations = marks.iter().map(|Mark { span, label, is_primary }| {
        let kind = if *is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(span.start - lines.start..span.end - lines.start).label((!label.is_empty()).then(|| label.clone()))
    });
    let snippet = Snippet::source(&source.text[lines.clone()]).line_start(source.line_of(lines.start));
    snippet.path(names_file.then_some(&*source.name)).annotations(annotations).into()
}

/// The renderer trims a line to what lies between its marks, which can still be most of it.
fn excerpts<'a>(source: &'a Source, marks: &[Mark], names_file: bool) -> Vec<Element<'a>> {
    let is_in_long_line =
        |mark: &Mark| source.lines_around(mark.span.start..mark.span.start).len() > LONGEST_SHARED_LINE;
    let marks_per_excerpt = if marks.iter().any(is_in_long_line) { 1 } else { marks.len().max(1) };
    marks.chunks(marks_per_excerpt).map(|marks| excerpt(source, marks, names_file)).collect()
}

impl Painter {
    fn render<'a>(
        self,
        id: Option<&'a str>,
        title: &'a str,
        elements: impl IntoIterator<Item = Element<'a>>,
    ) -> String {
        let title = Level::ERROR.primary_title(title);
        let title = id.into_iter().fold(title, |title, id| title.id(id));
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[title.elements(elements)]).lines().map(|line| self.clipped(line)).collect()
    }

    /// The line and its line break.
    fn clipped(self, line: &str) -> String {
        match line.char_indices().nth(LONGEST_LINE) {
            Some((end, _)) => format!("{}{}...\n", &line[..end], if self.colour { "\x1b[0m" } else { "" }),
            None => format!("{line}\n"),
        }
    }

    pub fn error(self, message: &str) -> String {
        self.render(None, message, [])
    }

    pub fn source_error(self, error: &SourceError) -> String {
        let mark = Mark { span: error.span.clone(), label: String::new(), is_primary: true };
        self.render(None, &error.message, [excerpt(&error.source_text, &[mark], true)])
    }

    /// A diagnostic for each broken rule, then the verdict on a line of its own, then what qualifies it.
    pub fn verdict(self, subject: &Subject, verdict: &Verdict) -> String {
        let mut out = if verdict.is_valid() { String::new() } else { self.diagnostics(subject, verdict) };
        let broken = verdict.violations.iter().map(|violation| violation.rule).join(", ");
        let word = if verdict.is_valid() { "valid".into() } else { format!("invalid, breaks {broken}") };
        out += &format!(
            "{}: {word} ({})\n",
            location(subject).chars().take(LONGEST_LINE).collect::<String>(),
            subject.env
        );
        let is_data = subject.cfg.lone_annex().is_some();
        if !subject.unknown.is_empty() {
            let why = if is_data {
                "not judged, being unknown or of an extension"
            } else {
                "assumed not to bear on control flow, being unknown"
            };
            out += &self.clipped(&format!("  {why}: {}", subject.unknown.join(", ")));
        }
        if !verdict.contested_by.is_empty() {
            let other = if verdict.is_valid() { "invalid" } else { "valid" };
            out += &format!("  contested: {other} under the reading {}\n", verdict.contested_by.join(" or "));
        }
        if subject.env.mode == Mode::Kernel || is_data {
            for (condition, rules) in &verdict.not_applied.iter().chunk_by(|rule| &*rule.condition_text) {
                let why = match condition {
                    "shader" => "they need the Shader capability".into(),
                    "vulkan" | "opencl" => format!("they need a --target-env of {condition}"),
                    _ => format!("`{condition}` is false here"),
                };
                out += &format!("  not applied, as {why}: {}\n", rules.map(|rule| &rule.name).join(", "));
            }
        }
        out
    }

    fn diagnostics(self, subject: &Subject, verdict: &Verdict) -> String {
        let (source, sites) = match &subject.source {
            Some(source) => (source.clone(), subject.sites.clone()),
            None => listing(subject),
        };
        let diagnostic = |violation: &Violation| {
            let mut marks = marks(subject, &sites, &violation.offences);
            let mut unplaced = Vec::new();
            for culprits in &violation.culprits {
                match instruction_mark(subject, culprits) {
                    Some(mark) => marks.push(mark),
                    None => unplaced.push(roles(subject, culprits)),
                }
            }
            let is_placed = subject.source.is_some() && !marks.is_empty();
            let origin = (!is_placed).then(|| Origin::path(location(subject)).into());
            let paths = violation.bypasses.iter().map(|bypass| describe_bypass(subject, bypass));
            let more = violation.has_more_offences.then(|| "it is broken in further places".into());
            let section = (!violation.section.is_empty()).then(|| format!("specification: {}", violation.section));
            let notes = unplaced
                .into_iter()
                .chain(paths)
                .chain(more)
                .chain(section)
                .map(|note| Level::NOTE.message(note).into());
            let title = if violation.summary.is_empty() { "this rule is broken" } else { violation.summary };
            let elements = origin.into_iter().chain(excerpts(&source, &marks, is_placed)).chain(notes);
            self.render(Some(violation.rule), title, elements) + "\n"
        };
        verdict.violations.iter().map(diagnostic).collect()
    }
}

/// Such as `instruction %7, needed Int8`.
fn roles(subject: &Subject, culprits: &Culprits) -> String {
    culprits.iter().map(|(role, atom)| format!("{} {}", role.replace('_', " "), subject.atom_name(atom))).join(", ")
}

/// At the last instruction among the culprits, if the source has it.
fn instruction_mark(subject: &Subject, culprits: &Culprits) -> Option<Mark> {
    let site =
        culprits.iter().rev().find_map(|(_, atom)| subject.site_of(atom)).filter(|_| subject.source.is_some())?;
    Some(Mark { span: site.ending.clone(), label: roles(subject, culprits), is_primary: true })
}

/// The part that one block plays in one offence.
struct Appearance<'a> {
    span: Range<usize>,
    block: BlockId,
    role: &'a str,
    is_first: bool,
}

/// One mark a block, which names each part that the block plays.
fn marks(subject: &Subject, sites: &[BlockSite], offences: &[Offence]) -> Vec<Mark> {
    let mut appearances = Vec::new();
    for offence in offences {
        for (place, &(role, block)) in offence.iter().enumerate() {
            // A block whose operands name a later block of the offence is shown by those operands.
            let later = offence[place + 1..].iter().map(|&(_, other)| other).collect_vec();
            let names_later = subject.cfg[block].successors().any(|next| later.contains(&next));
            let site = &sites[block.index()];
            let span = if names_later || offence.len() == 1 { &site.ending } else { &site.label };
            appearances.push(Appearance { span: span.clone(), block, role, is_first: place == 0 });
        }
    }
    appearances.sort_by_key(|appearance| appearance.span.start);
    let mark = |same: &[Appearance]| {
        let roles = same.iter().map(|appearance| appearance.role.replace('_', " ")).unique().join(" and ");
        Mark {
            span: same[0].span.clone(),
            label: format!("{roles} {}", subject.block_name(same[0].block)),
            is_primary: same.iter().any(|appearance| appearance.is_first),
        }
    };
    appearances.chunk_by(|a, b| a.span.start == b.span.start).map(mark).collect()
}

fn describe_bypass(subject: &Subject, Bypass { kind, avoided, path }: &Bypass) -> String {
    let name = |block: BlockId| subject.block_name(block);
    let steps =
        path.iter().tuple_windows().map(|(&from, &to)| format!(" {} {}", arrow(&subject.cfg, from, to), name(to)));
    let mut steps = steps.collect_vec();
    if steps.len() > LONGEST_PATH {
        steps.splice(LONGEST_PATH / 2..steps.len() - LONGEST_PATH / 2, [" ...".into()]);
    }
    let goal = match kind {
        DominanceKind::Dominance => name(path[path.len() - 1]),
        DominanceKind::PostDominance => "an exit".into(),
    };
    format!("this path reaches {goal} without {}: {}{}", name(*avoided), name(path[0]), steps.concat())
}

fn arrow(cfg: &Cfg, from: BlockId, to: BlockId) -> &'static str {
    match &cfg[from] {
        block if block.labels().contains(&to) => "->",
        block if block.merge_block() == Some(to) => "-merge->",
        _ => "-continue->",
    }
}
