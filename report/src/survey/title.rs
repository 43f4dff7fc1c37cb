//! One line that names a tool and its fault.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Outcome, Witness};
use spirv_bmc_modules::SpecimenKind;

use crate::words::{only_if, verb};

/// How many words of a tool's message go into a title.
const MAX_WORDS: usize = 18;

pub fn title(tool: &str, Finding { cause, witness, .. }: &Finding) -> String {
    let Witness { kind, broken, message, passes, structurizing, paths, .. } = witness;
    let input = match kind {
        _ if structurizing.is_some() => "a shader that needs structurizing",
        SpecimenKind::Skeleton if !broken.is_empty() => "an invalid module",
        _ => "a valid module",
    };
    let detail = match cause.outcome {
        Outcome::Accept => format!("it misses the rule {}", broken.join(" and ").replace('_', "-")),
        Outcome::WrongResult if paths.is_some() => format!("an invocation goes the wrong way {}", cause.detail),
        Outcome::WrongResult if !cause.detail.is_empty() => cause.detail.clone(),
        Outcome::Crash if let (Some(frames), [], "") = (&cause.origin, &passes[..], message.as_str()) => {
            format!("in {frames}")
        }
        _ => message.clone(),
    };
    let detail = gist(&detail);
    let fault = if cause.outcome == Outcome::WrongResult { "changes the behaviour of" } else { verb(cause.outcome) };
    let culprit = passes.last().map_or(tool.into(), |pass| format!("{tool} {}", gist(pass)));
    format!("{culprit} {fault} {input}{}", only_if(!detail.is_empty(), format!(": {detail}")))
}

/// The first sentence of another program's text, without its quotation marks.
/// Words that could be taken for markup are left out, and those are mostly ids and paths.
fn gist(text: &str) -> String {
    let is_plain = |word: &String| {
        let is_harmless = |c: char| c.is_alphanumeric() || "-_,.:;()'=".contains(c);
        word.chars().all(is_harmless) && word.contains(char::is_alphanumeric) && !word.starts_with('_')
    };
    let end = [". ", " stack backtrace:", " note: "].into_iter().filter_map(|end| text.find(end)).min();
    let sentence = &text[..end.unwrap_or(text.len())];
    let words = sentence.split_whitespace().map(|word| word.replace(['`', '"'], "")).filter(is_plain).collect_vec();
    let start = words.iter().take(MAX_WORDS).join(" ");
    if words.len() > MAX_WORDS { start + " …" } else { start.trim_end_matches(['.', ':']).into() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gist_keeps_numbers_and_quoted_words_and_drops_ids_and_markup() {
        for (message, expected) in [
            ("Loop header '1[%1]' is targeted by 0 blocks. More", "Loop header is targeted by 0 blocks"),
            ("The `break` is <b>used</b> [here](x) *outside* /a/b.rs:", "The break is"),
            ("signal: 11 (SIGSEGV)", "signal: 11 (SIGSEGV)"),
        ] {
            assert_eq!(super::gist(message), expected);
        }
    }
}
