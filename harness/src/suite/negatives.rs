//! A smallest invalid CFG for each rule.

use itertools::Itertools;
use spirv_bmc_model::{RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Specimen, SpecimenKind};
use spirv_bmc_search::{Question, Search};

use super::contents::NegativeTest;
use crate::HarnessError;
use crate::tuning::NEGATIVE_TEST_BLOCKS;

/// A rule's test is for the first of these in which the rule applies.
const SETTINGS: [&str; 3] = ["vulkan1.0 shader", "vulkan1.3 shader", "vulkan1.3 maximal-reconvergence"];

/// The first of the readings is `spirv`.
pub fn negative_tests(
    book: &mut Rulebook,
    search: &Search,
    readings: &[RuleSet],
) -> Result<Vec<NegativeTest>, HarnessError> {
    let spirv = &readings[0];
    let settings = SETTINGS.map(|setting| setting.parse::<Setting>().expect("it is well formed"));
    let invalid_under = |reading: &RuleSet| {
        let valid = book.terms.and(reading.formulas());
        book.terms.not(valid)
    };
    let invalid_under_all = readings.iter().map(invalid_under).collect_vec();
    let search = search.within(*search.scope.blocks.start()..=NEGATIVE_TEST_BLOCKS.min(*search.scope.blocks.end()));
    let mut tests = Vec::new();
    for rule in &spirv.rules {
        let Some(setting) = settings.into_iter().find(|setting| rule.applies_in(book, setting.env())) else { continue };
        let question = Question::breaking_only(book, spirv, &[rule]).and(book, invalid_under_all.clone());
        if let Some(cfg) = search.in_env(setting.env()).smallest(book, &question)? {
            let module = Specimen::new(&cfg, &SpecimenKind::Skeleton, setting)?;
            tests.push(NegativeTest { rule: rule.name.clone(), cfg, setting, module });
        }
    }
    Ok(tests)
}
