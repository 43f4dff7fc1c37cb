//! All that a maintainer needs to act on one finding.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Query, ReviewedFinding};
use spirv_bmc_modules::{Specimen, SpecimenKind};

use super::findings::{MODULE_FILE, reproduction};
use super::lit::lit_test;
use super::markdown::BugReport;
use super::unit_test::unit_test;
use crate::words::{only_if, short_tool_name};

/// How many words of a finding's detail go into its name.
const NAME_WORDS: usize = 5;

pub struct Dossier<'a> {
    pub reviewed: &'a ReviewedFinding<'a>,
    /// Its place among the findings of a run, from 1.
    pub number: usize,
    /// Fit for a folder, and different for each finding of a run.
    pub name: String,
    pub command: String,
    /// A drawing of the module, unless it is too large for one.
    pub svg: Option<String>,
    pub(super) report: BugReport<'a>,
}

impl<'a> Dossier<'a> {
    /// The file that every dossier has.
    pub const WITNESS_FILE: &'static str = "witness.cfg";

    pub fn new(number: usize, reviewed: &'a ReviewedFinding, query: &Query, svg: Option<String>) -> Self {
        let Finding { cause, witness, .. } = reviewed.finding;
        let pass = witness.passes.last().map_or("", String::as_str);
        let text = format!("{pass} {}", cause.detail);
        let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).take(NAME_WORDS);
        let name = [&*format!("{number:02}"), cause.outcome.name()].into_iter().chain(words).join("-").to_lowercase();
        Dossier {
            reviewed,
            number,
            name,
            command: reproduction(reviewed.finding, query),
            svg,
            report: BugReport::new(reviewed, &query.rule_set),
        }
    }

    /// Each file's name and contents.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let Specimen { assembly, binary, run, .. } = &self.reviewed.specimen;
        let kind = &self.reviewed.finding.witness.kind;
        let is_given = matches!(kind, SpecimenKind::Given { .. });
        let mut files = vec![
            (Dossier::WITNESS_FILE, format!("{}\n", self.reviewed.finding.witness.cfg).into()),
            ("module.spvasm", self.report.named(assembly).into()),
            (MODULE_FILE, binary.clone()),
            ("report.md", self.report.markdown(self.svg.is_some()).into()),
            (
                "reproduce.sh",
                format!("#!/bin/sh\n{}{}\n", only_if(is_given, "cd \"$(dirname \"$0\")\"\n"), self.command).into(),
            ),
        ];
        files.extend(self.svg.clone().map(|svg| ("cfg.svg", svg.into())));
        if let Some(structurizing) = &self.reviewed.finding.witness.structurizing {
            files.extend(structurizing.output.as_ref().map(|cfg| ("output.cfg", format!("{cfg}\n").into())));
        }
        let Finding { cause, witness, .. } = self.reviewed.finding;
        let is_of_llvm = witness.structurizing.is_some() || short_tool_name(&cause.tool).starts_with("llc");
        let llvm_ir = self.reviewed.specimen.llvm_ir.as_ref().filter(|_| is_of_llvm);
        files.extend(llvm_ir.map(|text| ("test.ll", lit_test(self.reviewed.finding, text).into())));
        match run {
            // An Amber script would hand a driver the module without its structure.
            _ if witness.structurizing.is_some() => {}
            Some(run) => {
                files.extend([("test.amber", run.amber.clone().into()), ("trace.txt", run.trace.clone().into())])
            }
            None if is_given => {}
            None => files
                .push(("test.cpp", unit_test(self.number, self.reviewed.finding, &self.report.named(assembly)).into())),
        }
        files
    }
}
