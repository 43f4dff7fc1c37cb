//! A survey as one page.

use itertools::Itertools;
use maud::{Markup, html};
use spirv_bmc_harness::{Blame, Finding, Review, ToolId};

use super::coverage::{footnote, summary, tables};
use super::dossier::Dossier;
use super::findings::{facts, flaky, headline, regression, triage};
use crate::page::{self, inlined};
use crate::words::{self, short_tool_name, tool_name, tool_version};

/// What a tool makes of a finding's witness, as far as the run knows.
fn outcome(finding: &Finding, tool: &ToolId) -> Markup {
    let other = finding.witness.others.iter().find(|(other, _)| other == tool);
    html! {
        @if finding.cause.tool == *tool { td .culprit { (finding.cause.outcome.name()) } }
        @else { td { @if let Some((_, outcome)) = other { (outcome.name()) } } }
    }
}

/// The short name, and below it what tells the tool from its namesakes.
fn heading(tool: &ToolId) -> Markup {
    let command = if let ToolId::Tool { command, .. } = tool { command.as_str() } else { "" };
    let options = command.split_whitespace().skip(1).filter(|word| !word.contains(['{', '/'])).join(" ");
    html! { th title=(tool_name(tool)) { (short_tool_name(tool)) small { (options) " " (tool_version(tool).unwrap_or_default()) } } }
}

/// A row for each finding, and a column for each tool.
fn index(review: &Review, dossiers: &[Dossier]) -> Markup {
    let findings = dossiers.iter().map(|dossier| dossier.reviewed.finding);
    let tools = review.query.tools.iter().chain(findings.map(|finding| &finding.cause.tool)).unique().collect_vec();
    html! {
        div .wide { table .index {
            tr {
                th { "Finding" }
                th { "Cases" }
                @for tool in &tools { (heading(tool)) }
            }
            @for dossier in dossiers {
                tr {
                    td {
                        a href={ "#" (dossier.name) } { (dossier.number) ". " (dossier.report.title()) }
                        @if let Some(word) = regression(dossier.reviewed) { " " mark { (word) } }
                        @if dossier.reviewed.finding.cause.blame != Blame::Tool { small { (triage(dossier.reviewed.finding)) } }
                    }
                    td { (dossier.reviewed.finding.count) }
                    @for tool in &tools { (outcome(dossier.reviewed.finding, tool)) }
                }
            }
        } }
    }
}

fn section(dossier: &Dossier) -> Markup {
    html! {
        section id=(dossier.name) {
            div {
                h2 { (dossier.number) ". " (dossier.report.title()) }
                p { (headline(dossier.reviewed.finding)) }
                dl {
                    @for rule in &dossier.report.rules { dt { "rule" } dd { (rule.summary) " (" (rule.section) ")" } }
                    @for (label, text) in facts(dossier.reviewed) { dt { (label) } dd class=(label) { (text) } }
                }
                pre { (dossier.command) }
                details { summary { "Assembly" } pre { (dossier.reviewed.specimen.assembly) } }
            }
            @if let Some(svg) = &dossier.svg { figure { (inlined(svg, dossier.number)) } }
        }
    }
}

pub fn page(review: &Review, dossiers: &[Dossier]) -> String {
    let Review { survey, query, .. } = review;
    let content = html! {
        p .stopped[survey.stopped] { (summary(review)) "." }
        @if !dossiers.is_empty() { (index(review, dossiers)) }
        @for dossier in dossiers { (section(dossier)) }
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
    };
    page::page(&format!("spirv-bmc {}", query.command), content)
}
