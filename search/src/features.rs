//! The features of `features.als`, by name.

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, Rulebook, Source};

const CONSTRUCTS: [&str; 4] = ["selection", "case", "loop", "continue"];
const MAX_DEPTH: usize = 3;

/// Each exit, and the construct that it is from: the innermost one, or any one around.
const INNERMOST_EXITS: [(&str, &str); 4] =
    [("end", "selection"), ("fall", "case"), ("iterate", "continue"), ("stop", "continue")];
const FAR_EXITS: [(&str, &str); 3] = [("break", "loop"), ("continue", "loop"), ("switch_break", "case")];

const FORMS: &str = "conditional_break conditional_continue conditional_switch_break conditional_selection_end \
    conditional_fall break_or_continue equal_labels empty_arm arm_into_arm fall_target_to_target fall_target_to_default \
    fall_default_to_target fall_through_default fall_twice fall_from_repeated_label fall_to_repeated_label \
    fall_from_merge_block fall_to_header switch_without_targets default_is_merge target_is_merge default_is_target \
    single_block_loop header_is_continue_target test_in_header test_in_back_edge_block header_goes_to_continue_target \
    long_continue_construct back_edge_from_merge_block continue_target_is_header merge_block_is_header endless_loop \
    dead_selection_merge dead_switch_merge dead_loop_merge dead_continue_target dead_merge_and_continue_target \
    dead_merge_is_header dead_merge_goes_on dead_continue_is_header";

/// Something that a conformance suite should have a test for.
#[derive(Clone, Debug)]
pub struct Feature {
    /// A form, such as `single_block_loop`; or an exit and its whole nesting, such as `break_from_loop_selection`.
    pub name: String,
    /// The CFG has it.
    pub present: TermId,
    /// It lies on a path from the entry to a return.
    pub executed: TermId,
}

impl Feature {
    pub fn all(book: &mut Rulebook) -> Vec<Feature> {
        let forms = FORMS.split_whitespace().map(|form| (form.to_string(), form.to_string()));
        let nestings =
            (1..=MAX_DEPTH).flat_map(|depth| itertools::repeat_n(CONSTRUCTS, depth).multi_cartesian_product());
        let exits = nestings.flat_map(|nesting| {
            let near = INNERMOST_EXITS.iter().filter(|(_, from)| nesting.last() == Some(from));
            let far = FAR_EXITS.iter().filter(|(_, from)| nesting.contains(from));
            let sources = format!("(outermost.in_{} - HeaderBlock)", nesting.join(".in_"));
            let feature = |exit| (format!("{exit}_from_{}", nesting.join("_")), format!("{sources} <: exit_{exit}"));
            near.chain(far).map(|&(exit, _)| exit).chain(["return"]).map(feature).collect_vec()
        });
        let theory = book.open(Source::new("suite.als", "open features\npred Valid {}"), &|_| None);
        let names = theory.and_then(|theory| book.rule_set("features", &theory)).expect("`features` is shipped");
        let mut formula =
            |text: String| book.formula(&names, Source::new("feature", &text)).expect("`features` defines it");
        let feature = |(name, relation)| Feature {
            name,
            present: formula(format!("some {relation}")),
            executed: formula(format!("executed[{relation}]")),
        };
        forms.chain(exits).map(feature).collect()
    }

    /// The places in `features` of those that the CFG has.
    pub fn present_in(features: &[Feature], book: &Rulebook, cfg: &Cfg) -> Vec<usize> {
        let mut evaluator = Evaluator::new(book, cfg, Env::default());
        features.iter().positions(|feature| evaluator.holds(feature.present)).collect()
    }
}
