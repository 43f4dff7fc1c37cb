//! A survey as one page that needs no other file.

use maud::{DOCTYPE, PreEscaped, html};
use spirv_bmc_harness::Review;

use super::coverage::{footnote, summary, tables};
use super::dossier::Dossier;
use super::findings::{facts, flaky, headline, regression, triage};
use crate::words;

/// A drawing, which has escaped its own text, as one element. Its ids must be its own in the page.
fn inlined(svg: &str, number: usize) -> PreEscaped<String> {
    let element = svg[svg.find("<svg").unwrap_or(0)..].to_string();
    PreEscaped(
        [" id=\"", "url(#"].iter().fold(element, |svg, lead| svg.replace(lead, &format!("{lead}drawing-{number}-"))),
    )
}

pub fn page(review: &Review, dossiers: &[Dossier]) -> String {
    let Review { survey, query, .. } = review;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "spirv-bmc " (query.command) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "spirv-bmc " (query.command) }
                p .stopped[survey.stopped] { (summary(review)) "." }
                ol {
                    @for dossier in dossiers {
                        li {
                            a href={ "#" (dossier.name) } { (headline(dossier.reviewed.finding)) }
                            @if let Some(word) = regression(dossier.reviewed) { " " mark { (word) } }
                            small { (triage(dossier.reviewed.finding)) }
                        }
                    }
                }
                @for (number, dossier) in (1..).zip(dossiers) {
                    section id=(dossier.name) {
                        div {
                            h2 { (number) ". " (headline(dossier.reviewed.finding)) }
                            dl { @for (label, text) in facts(dossier.reviewed) { dt { (label) } dd class=(label) { (text) } } }
                            pre { (dossier.command) }
                            details { summary { "Assembly" } pre { (dossier.reviewed.specimen.assembly) } }
                        }
                        @if let Some(svg) = &dossier.svg { figure { (inlined(svg, number)) } }
                    }
                }
                @if !survey.flaky.is_empty() {
                    h2 { "Failures that did not repeat" }
                    ul { @for finding in &survey.flaky { li { (flaky(finding)) } } }
                }
                h2 { "What was tried" }
                @for table in tables(review) {
                    div .wide { table {
                        tr { @for heading in &table.headings { th { (heading) } } }
                        @for row in &table.rows { tr { @for cell in row { td { (cell) } } } }
                    } }
                }
                p { (footnote(survey)) }
                footer { "spirv-bmc " (query.release) "; " (words::options(query)) }
            }
        }
    };
    page.into_string() + "\n"
}
