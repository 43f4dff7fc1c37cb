//! Doc comments, and the tags in them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::module::AlloyModule;
use crate::syntax::ast::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DominanceKind {
    Dominance,
    PostDominance,
}

/// A rule fails because one of its variables does not dominate, or post-dominate, another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DominanceClaim {
    pub kind: DominanceKind,
    pub dominator: String,
    pub dominated: String,
}

/// A doc comment: a summary, then lines that start with a tag such as `@section`.
#[derive(Default)]
pub struct Doc {
    pub summary: String,
    pub section: String,
    pub dominance: Option<DominanceClaim>,
    pub explanations: Vec<String>,
    /// The other tags, each with the rest of its line.
    pub tags: Vec<(String, String)>,
}

impl Doc {
    pub fn of(module: &AlloyModule, comment: Option<Span>) -> Doc {
        let text = comment.map_or("", |span| module.text_of(span).trim_matches('/').trim_matches('*'));
        let lines = text.trim().lines().map(|line| line.trim_start().trim_start_matches('*').trim());
        // An explanation runs on to the next tag.
        let lines = lines.map(String::from).coalesce(|line, next| match line.starts_with("@explain ") {
            true if !next.starts_with('@') => Ok(format!("{line} {next}")),
            _ => Err((line, next)),
        });
        let (tags, prose): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('@'));
        let mut first_paragraph =
            prose.into_iter().skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty());
        let mut doc = Doc { summary: first_paragraph.join(" "), ..Doc::default() };
        for line in tags {
            let (tag, value) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            let claim = |kind| {
                let (dominator, dominated) = value.split_whitespace().map(String::from).collect_tuple()?;
                Some(DominanceClaim { kind, dominator, dominated })
            };
            match tag {
                "@section" => doc.section = value.trim().into(),
                "@explain" => doc.explanations.push(value.trim().into()),
                "@dominance" => doc.dominance = claim(DominanceKind::Dominance),
                "@post-dominance" => doc.dominance = claim(DominanceKind::PostDominance),
                _ => doc.tags.push((tag.into(), value.trim().into())),
            }
        }
        doc
    }
}
