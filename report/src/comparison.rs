//! One page on how two rule sets differ, for those who must decide between them.

use itertools::Itertools;
use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};
use spirv_bmc_harness::{Response, ToolId};
use spirv_bmc_model::{Rule, RuleSet};
use spirv_bmc_modules::Subject;
use spirv_bmc_search::{Difference, Side};

use crate::page::{inlined, page};
use crate::words::{instance, location, only_if, short_tool_name, tool_version, verb};

/// How many unchanged lines stand around a change.
const CONTEXT_LINES: usize = 2;

pub struct DrawnDifference<'a> {
    pub difference: &'a Difference<'a>,
    /// What the validators say of it.
    pub responses: &'a [(ToolId, Response)],
    /// As SVG, under each rule set.
    pub drawings: [Option<String>; 2],
}

pub struct ComparisonPage<'a> {
    pub sets: [&'a RuleSet; 2],
    /// As they were typed.
    pub names: [&'a str; 2],
    /// What has been shown, and in what scope, a sentence each.
    pub conclusions: Vec<String>,
    pub witnesses: Vec<DrawnDifference<'a>>,
    /// For some sizes, how many instances only the one rule set allows, and how many only the other.
    pub counts: Vec<(usize, [usize; 2])>,
    /// If files were given: what was read, and the functions whose verdict changes.
    pub real: Option<(String, Vec<(Difference<'a>, Subject)>)>,
}

/// The rule as it is compared: what it says, where it applies, and its text.
fn paragraph(Rule { summary, condition_text, text, .. }: &Rule) -> String {
    let condition = only_if(!condition_text.is_empty(), format!("-- Applies if: {condition_text}\n"));
    format!("-- {summary}\n{condition}{text}\n\n")
}

impl ComparisonPage<'_> {
    pub fn html(&self) -> String {
        let [a, b] = self.names;
        let vocabulary = self.sets[0].theory.vocabulary();
        let content = html! {
            h2 { "What was shown" }
            ul { @for conclusion in &self.conclusions { li { (conclusion) } } }
            h2 { "The two texts" }
            (self.changes())
            @for (name, set) in self.names.iter().zip(self.sets) { details open[name == &b] { summary { (name) } pre { (set.theory.text()) } } }
            h2 { "How many " (vocabulary.instance()) "s change their verdict" }
            div .wide { table {
                tr { th { "Size in " (vocabulary.unit()) "s" } th { "Valid only in " (a) } th { "Valid only in " (b) } }
                @for (size, [only_a, only_b]) in &self.counts { tr { td { (size) } td { (only_a) } td { (only_b) } } }
            } }
            @if let Some((read, changed)) = &self.real {
                h2 { "Real shaders" }
                p { "The verdicts differ on " (changed.len()) " of " (read) "." }
                ul { @for (difference, subject) in changed { li { (location(subject)) small { (self.verdicts(difference)) } } } }
            }
            @for (number, witness) in (1..).zip(&self.witnesses) { (self.witness(number, witness)) }
            footer { p { "Dashed edges lead to merge blocks, and dotted ones to continue targets. Boxes are constructs, and red blocks break a rule." } }
        };
        page(&format!("{a} and {b}"), content)
    }

    /// The rules that both have are in one order, so that only changes show.
    fn changes(&self) -> Markup {
        let texts = self.sets.map(|set| {
            let rules = set.rules.iter().sorted_by_key(|rule| &rule.name);
            rules.map(paragraph).collect::<String>()
        });
        let diff = TextDiff::from_lines(&texts[0], &texts[1]);
        let groups = diff.grouped_ops(CONTEXT_LINES);
        html! {
            @if groups.is_empty() { p { "The rules read the same. Any difference is in the definitions that they are given." } }
            @else { p { "Lines with - are only in " (self.names[0]) ", and lines with + only in " (self.names[1]) "." } }
            @for group in &groups {
                pre { @for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
                    @match change.tag() {
                        ChangeTag::Equal => { "  " (change.value()) }
                        ChangeTag::Delete => del { "- " (change.value()) },
                        ChangeTag::Insert => ins { "+ " (change.value()) },
                    }
                } }
            }
        }
    }

    fn verdicts(&self, Difference { valid_in, broken, .. }: &Difference) -> String {
        format!(
            "Valid in {}, but breaks {} in {}",
            valid_in.of(self.names),
            broken.join(", "),
            valid_in.other().of(self.names)
        )
    }

    fn witness(
        &self,
        number: usize,
        &DrawnDifference { difference, responses, ref drawings }: &DrawnDifference,
    ) -> Markup {
        let forbidding = difference.valid_in.other().of(self.sets);
        html! {
            section {
                header {
                    h2 { (number) ". " (self.verdicts(difference)) }
                    p .smallest { (instance(&difference.cfg)) }
                    @for rule in difference.broken.iter().filter_map(|name| forbidding.rule(name)) {
                        p { (rule.summary) small { (rule.name) " " (rule.section) } }
                    }
                    @for (validator, Response { outcome, message, .. }) in responses {
                        p { (short_tool_name(validator)) " " (tool_version(validator).unwrap_or_default()) " " (verb(*outcome)) " it. " small { (message) } }
                    }
                }
                @for (place, side) in Side::BOTH.into_iter().enumerate() {
                    @if let Some(svg) = &drawings[place] {
                        figure {
                            figcaption { (side.of(self.names)) @if side == difference.valid_in { ": valid" } @else { ": invalid" } }
                            (inlined(svg, 2 * number + place))
                        }
                    }
                }
            }
        }
    }
}
