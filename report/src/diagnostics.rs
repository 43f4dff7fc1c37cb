//! Errors and verdicts in rustc's style.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use spirv_bmc_model::{BlockId, Cfg, DominanceClaim, Judgement, Mode, Source, SourceError, Witness};
use spirv_bmc_modules::{BlockSite, Subject};

use crate::listing::listing;

/// Longer paths are shown by their two ends.
const LONGEST_PATH: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Painter {
    pub colour: bool,
}

struct Mark {
    span: Range<usize>,
    label: String,
    primary: bool,
}

/// The lines that the marks touch, and those between them folded away.
fn snippet<'a>(source: &'a Source, marks: Vec<Mark>, is_file: bool) -> Element<'a> {
    let touched = marks.iter().map(|mark| mark.span.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let lines = source.lines_around(touched.unwrap_or_default());
    let annotations = marks.into_iter().map(|Mark { span, label, primary }| {
        let kind = if primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(span.start - lines.start..span.end - lines.start).label((!label.is_empty()).then_some(label))
    });
    let snippet = Snippet::source(&source.text[lines.clone()]).line_start(source.line_of(lines.start));
    snippet.path(is_file.then_some(&*source.name)).annotations(annotations).into()
}

/// File, line and function, as far as there are such.
pub fn location(subject: &Subject) -> String {
    let line = subject.line().map(|line| format!(":{line}")).unwrap_or_default();
    let function = subject.function.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
    format!("{}{line}{function}", subject.file)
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
        renderer.render(&[title.elements(elements)]) + "\n"
    }

    pub fn error(self, message: &str) -> String {
        self.render(None, message, [])
    }

    pub fn source_error(self, error: &SourceError) -> String {
        let mark = Mark { span: error.span.clone(), label: String::new(), primary: true };
        self.render(None, &error.message, [snippet(&error.source_text, vec![mark], true)])
    }

    /// A diagnostic for each broken rule and limit, then the verdict on a line of its own.
    pub fn verdict(self, subject: &Subject, judgement: &Judgement) -> String {
        let rules = judgement.violations.iter().map(|violation| &*violation.rule.name);
        let broken = subject.breaches.iter().map(|breach| breach.limit.name).chain(rules).join(", ");
        let mut out = String::new();
        let verdict = if broken.is_empty() {
            "valid".into()
        } else {
            out = self.diagnostics(subject, judgement);
            format!("invalid, breaks {broken}")
        };
        out += &format!("{}: {verdict} ({})\n", location(subject), subject.env);
        if !judgement.contested_by.is_empty() {
            let other = if broken.is_empty() { "invalid" } else { "valid" };
            out += &format!("  contested: {other} under the reading {}\n", judgement.contested_by.iter().join(" or "));
        }
        if subject.env.mode == Mode::Kernel {
            for (condition, rules) in &judgement.not_applied.iter().chunk_by(|rule| &rule.condition_text) {
                let why = if condition == "shader" {
                    "they need the Shader capability".into()
                } else {
                    format!("`{condition}` is false here")
                };
                out += &format!("  not applied, as {why}: {}\n", rules.map(|rule| &rule.name).join(", "));
            }
        }
        out
    }

    fn diagnostics(self, subject: &Subject, judgement: &Judgement) -> String {
        let synthesized = subject.source.is_none().then(|| listing(subject));
        let (source, sites) = match (&synthesized, &subject.source) {
            (Some((source, sites)), _) => (source, sites),
            (None, source) => (source.as_ref().expect("or else there is a listing"), &subject.sites),
        };
        let one = |name: &str, summary: &str, section: &str, witnesses: &[Witness], notes: Vec<String>| {
            let marks = marks(subject, sites, witnesses);
            let is_shown = subject.source.is_some() && !marks.is_empty();
            let origin = (!is_shown).then(|| Origin::path(location(subject)).into());
            let shown = (!marks.is_empty()).then(|| snippet(source, marks, is_shown));
            let section = (!section.is_empty()).then(|| format!("specification: {section}"));
            let notes = notes.into_iter().chain(section).map(|note| Level::NOTE.message(note).into());
            let title = if summary.is_empty() { "this rule is broken" } else { summary };
            self.render(Some(name), title, origin.into_iter().chain(shown).chain(notes)) + "\n"
        };
        let limits = subject.breaches.iter().map(|breach| {
            one(
                breach.limit.name,
                breach.limit.summary,
                breach.limit.section,
                &[vec![("block", breach.block)]],
                Vec::new(),
            )
        });
        let rules = judgement.violations.iter().map(|violation| {
            let rule = violation.rule;
            let paths =
                violation.witnesses.iter().filter_map(|witness| bypass(subject, rule.dominance.as_ref()?, witness));
            let more = violation.truncated.then(|| "it is broken in further places".into());
            one(&rule.name, &rule.summary, &rule.section, &violation.witnesses, paths.chain(more).collect())
        });
        limits.chain(rules).collect()
    }
}

/// One mark a block, which names each part that the block plays.
fn marks(subject: &Subject, sites: &[BlockSite], witnesses: &[Witness]) -> Vec<Mark> {
    let parts = witnesses.iter().flat_map(|witness| {
        witness.iter().enumerate().map(|(place, &(role, block))| {
            // A block that the witness names through its operands is shown by them.
            let names_another = subject.cfg[block]
                .successors()
                .any(|next| witness[place + 1..].iter().any(|&(_, other)| other == next));
            let site = &sites[block.index()];
            let span = if names_another || witness.len() == 1 { &site.ending } else { &site.label };
            (span.start, span.end, block, role, place == 0)
        })
    });
    let parts = parts.sorted_by_key(|part| part.0).collect_vec();
    let marks = parts.chunk_by(|a, b| a.0 == b.0).map(|same| Mark {
        span: same[0].0..same[0].1,
        label: format!(
            "{} {}",
            same.iter().map(|part| part.3.replace('_', " ")).unique().join(" and "),
            subject.block_name(same[0].2)
        ),
        primary: same.iter().any(|part| part.4),
    });
    marks.collect()
}

/// The path that refutes a claim of dominance.
fn bypass(subject: &Subject, claim: &DominanceClaim, witness: &Witness) -> Option<String> {
    let bound = |variable: &str| witness.iter().find(|(name, _)| *name == variable).map(|&(_, block)| block);
    let cfg = &subject.cfg;
    let avoided = bound(&claim.dominator)?;
    let other = bound(&claim.dominated)?;
    let path = match claim.post {
        false => cfg.path_avoiding(BlockId::ENTRY, avoided, |block| block == other)?,
        true => cfg.path_avoiding(other, avoided, |block| cfg[block].labels().is_empty())?,
    };
    let steps =
        path.iter().tuple_windows().map(|(&from, &to)| format!(" {} {}", arrow(cfg, from, to), subject.block_name(to)));
    let mut steps = steps.collect_vec();
    if steps.len() > LONGEST_PATH {
        steps.splice(LONGEST_PATH / 2..steps.len() - LONGEST_PATH / 2, [" ...".into()]);
    }
    let goal = if claim.post { "an exit".into() } else { subject.block_name(other) };
    Some(format!(
        "this path reaches {goal} without {}: {}{}",
        subject.block_name(avoided),
        subject.block_name(path[0]),
        steps.concat()
    ))
}

fn arrow(cfg: &Cfg, from: BlockId, to: BlockId) -> &'static str {
    match &cfg[from] {
        block if block.labels().contains(&to) => "->",
        block if block.merge_block() == Some(to) => "-merge->",
        _ => "-continue->",
    }
}
