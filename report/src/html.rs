//! A survey as one page that needs no other file.

use maud::{DOCTYPE, PreEscaped, html};
use spirv_bmc_harness::Survey;
use spirv_bmc_search::Shard;

use crate::Dossier;
use crate::findings::{SAMPLE_NOTE, coverage_tables, facts, headline, summary, triage};
use crate::stored::Query;

/// A drawing, which has escaped its own text, as one element. Its ids must be its own in the page.
fn inlined(svg: &str, number: usize) -> PreEscaped<String> {
    let element = svg[svg.find("<svg").unwrap_or(0)..].to_string();
    PreEscaped(
        [" id=\"", "url(#"].iter().fold(element, |svg, lead| svg.replace(lead, &format!("{lead}drawing-{number}-"))),
    )
}

pub fn page(survey: &Survey, query: &Query, shard: Shard, dossiers: &[Dossier]) -> String {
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
                p .stopped[survey.stopped] { (summary(survey, dossiers.len(), query, shard)) "." }
                ol {
                    @for dossier in dossiers {
                        li {
                            a href={ "#" (dossier.name) } { (headline(dossier.finding)) }
                            @if dossier.is_new { " " mark { "new" } }
                            small { (triage(dossier.finding)) }
                        }
                    }
                }
                @for (number, dossier) in (1..).zip(dossiers) {
                    section id=(dossier.name) {
                        div {
                            h2 { (number) ". " (headline(dossier.finding)) }
                            dl { @for (label, text) in facts(dossier.finding) { dt { (label) } dd class=(label) { (text) } } }
                            pre { (dossier.command) }
                            details { summary { "Assembly" } pre { (dossier.assembly) } }
                        }
                        @if let Some(svg) = &dossier.svg { figure { (inlined(svg, number)) } }
                    }
                }
                h2 { "What was tried" }
                @for table in coverage_tables(&survey.coverage, &query.command) {
                    div .wide { table {
                        tr { @for heading in &table[0] { th { (heading) } } }
                        @for row in &table[1..] { tr { @for cell in row { td { (cell) } } } }
                    } }
                }
                @if query.command != "test" { p { (SAMPLE_NOTE) } }
                footer { "spirv-bmc " (query.release) "; " (query.options) }
            }
        }
    };
    page.into_string() + "\n"
}
