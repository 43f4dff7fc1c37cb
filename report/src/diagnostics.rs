//! Errors and verdicts in rustc's style.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use spirv_bmc_harness::Remedy;
use spirv_bmc_model::{Atom, BlockId, Bypass, Cfg, DominanceKind, Mode, Source, SourceError, Verdict, Violation};
use spirv_bmc_modules::Subject;

use crate::marks::{Mark, block_marks, instruction_mark, remedy_marks, roles};
use crate::words::{self, location};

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

/// The lines that the marks touch, with those between them folded away.
fn excerpt<'a>(source: &'a Source, marks: &[Mark]) -> Element<'a> {
    let touched = marks.iter().map(|mark| mark.span.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let lines = source.lines_around(touched.unwrap_or_default());
    let annotations = marks.iter().map(|Mark { span, label, is_primary }| {
        let kind = if *is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(span.start - lines.start..span.end - lines.start).label((!label.is_empty()).then(|| label.clone()))
    });
    let snippet = Snippet::source(&source.text[lines.clone()]).line_start(source.line_of(lines.start));
    snippet.path(&*source.name).annotations(annotations).into()
}

/// The renderer trims a line to what lies between its marks, which can still be most of it.
fn excerpts<'a>(source: &'a Source, marks: &[Mark]) -> Vec<Element<'a>> {
    let is_in_long_line =
        |mark: &Mark| source.lines_around(mark.span.start..mark.span.start).len() > LONGEST_SHARED_LINE;
    let marks_per_excerpt = if marks.iter().any(is_in_long_line) { 1 } else { marks.len().max(1) };
    marks.chunks(marks_per_excerpt).map(|marks| excerpt(source, marks)).collect()
}

/// The marked instructions of a binary. Each has its offset in place of a line number.
fn disassembled(subject: &Subject, marks: &[Mark]) -> Vec<Element<'static>> {
    let mut snippets = Vec::new();
    for Mark { span, label, is_primary } in marks {
        let kind = if *is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        for (offset, text) in subject.disassembly(span.clone()) {
            let annotation = kind.span(0..text.len()).label((offset == span.start).then(|| label.clone()));
            snippets.push(
                Snippet::source(format!("{text} ; {offset:#010x}")).line_start(offset).annotation(annotation).into(),
            );
        }
    }
    snippets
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
        self.render(None, &error.message, [excerpt(&error.source_text, &[mark])])
    }

    /// A diagnostic for each broken rule, then the verdict on a line of its own, then what qualifies it.
    /// If there is a remedy, the first diagnostic starts with what that changes.
    pub fn verdict(self, subject: &Subject, verdict: &Verdict, remedy: Option<&Remedy>) -> String {
        let mut out = String::new();
        for (place, violation) in verdict.violations.iter().enumerate() {
            let mended = remedy.map(|remedy| if place == 0 { remedy_marks(subject, remedy) } else { Vec::new() });
            out += &(self.diagnostic(subject, violation, mended) + "\n");
        }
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
        if !subject.assumed.is_empty() {
            out += &self.clipped(&format!("  assumed, as this is a fragment: {}", subject.assumed.join("; ")));
        }
        if !verdict.contested_by.is_empty() {
            let other = if verdict.is_valid() { "invalid" } else { "valid" };
            out += &format!("  contested: {other} under the reading {}\n", verdict.contested_by.join(" or "));
        }
        out
    }

    /// The rules that a kernel or a module of data is not held to, and why.
    pub fn not_applied(self, subject: &Subject, verdict: &Verdict) -> String {
        let mut out = String::new();
        if subject.env.mode == Mode::Kernel || subject.cfg.lone_annex().is_some() {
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

    /// `mended` is there if a remedy is known, and then only its marks are primary.
    fn diagnostic(self, subject: &Subject, violation: &Violation, mended: Option<Vec<Mark>>) -> String {
        let is_shown = !subject.sites.is_empty();
        let mut marks = if is_shown { block_marks(subject, &violation.offences) } else { Vec::new() };
        let mut notes = Vec::new();
        for offence in violation.offences.iter().filter(|_| !is_shown) {
            notes.push(roles(subject, &offence.iter().map(|&(role, block)| (role, Atom::Block(block))).collect()));
        }
        // Where an instruction is at fault, blocks only explain why.
        marks.iter_mut().for_each(|mark| mark.is_primary &= violation.culprits.is_empty());
        for culprits in &violation.culprits {
            match instruction_mark(subject, culprits) {
                Some(mark) => marks.push(mark),
                None => notes.push(roles(subject, culprits)),
            }
        }
        marks.iter_mut().for_each(|mark| mark.is_primary &= mended.is_none());
        let groups = [mended.unwrap_or_default(), marks].into_iter().filter(|group| !group.is_empty()).collect_vec();
        let is_placed = subject.source.is_some() && !groups.is_empty();
        let mut elements = Vec::from_iter((!is_placed).then(|| Origin::path(location(subject)).into()));
        for marks in &groups {
            match &subject.source {
                Some(source) => elements.extend(excerpts(source, marks)),
                None => elements.extend(disassembled(subject, marks)),
            }
        }
        notes.extend(violation.notes.iter().map(|note| words::note(subject, note)));
        notes.extend(violation.bypasses.iter().map(|bypass| describe_bypass(subject, bypass)));
        notes.extend(source_positions(subject, &violation.blocks()));
        notes.extend(violation.has_more_offences.then(|| "it is broken in further places".into()));
        notes.extend(
            (subject.binary.is_some() && !groups.is_empty()).then(|| "the numbers are offsets in bytes".into()),
        );
        notes.extend((!violation.section.is_empty()).then(|| format!("specification: {}", violation.section)));
        elements.extend(notes.into_iter().map(|note| Level::NOTE.message(note).into()));
        let title = if violation.summary.is_empty() { "this rule is broken" } else { violation.summary };
        let rendered = self.render(Some(violation.rule), title, elements);
        // The renderer puts a heading between two snippets, which is empty for those of a binary.
        let lines = rendered.lines().chain([""]).tuple_windows();
        let is_heading = |line: &str| line.trim_end_matches("\x1b[0m").ends_with("::: ");
        lines
            .filter(|(line, next)| !is_heading(line) && !is_heading(next))
            .map(|(line, _)| format!("{line}\n"))
            .collect()
    }
}

/// `None` if the module does not say where any of these blocks comes from.
fn source_positions(subject: &Subject, blocks: &[BlockId]) -> Option<String> {
    let position = |&block: &BlockId| {
        let position = subject.positions.get(block.index())?.as_ref()?;
        Some(format!("{} ends at {}", subject.block_name(block), position.to_string().replace(char::is_control, " ")))
    };
    let positions = blocks.iter().filter_map(position).join(", ");
    (!positions.is_empty()).then(|| format!("in the source, {positions}"))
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
