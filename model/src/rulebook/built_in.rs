//! The rule files that are built into the program.

use crate::Source;

/// The vocabulary of `spirv-data`, and the module that says which of its instances are generated.
pub const DATA_MODULE: &str = "data";
pub const GENERATED_MODULE: &str = "data_generated";
/// The rules on the instructions within blocks.
pub const VALUES_MODULE: &str = "values";

/// How a shipped module relates to the specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lineage {
    /// Definitions that are no rule set on their own.
    Library,
    Default,
    /// Another reading that today's text allows.
    Plausible,
    /// A reading that bans ordinary code.
    Implausible,
    /// An earlier or a proposed wording.
    History,
    /// A rule set in the vocabulary of data.
    Data,
    /// What a validator enforces.
    Validator,
    /// What a structurizer is given.
    Unstructured,
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    /// What `open` calls it.
    pub module: &'static str,
    pub lineage: Lineage,
    pub text: &'static str,
}

impl BuiltIn {
    /// The shipped module that `open` calls by this name.
    pub(crate) fn module_named(module: &str) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|shipped| shipped.module == module)
    }

    pub fn is_rule_set(&self) -> bool {
        self.lineage != Lineage::Library
    }

    pub fn source(&self) -> Source {
        Source::new(&format!("{}.als", self.module), self.text)
    }
}

macro_rules! shipped {
    ($($lineage:ident $name:literal $module:literal,)*) => {
        &[$(BuiltIn {
            name: $name,
            module: $module,
            lineage: Lineage::$lineage,
            text: include_str!(concat!("../../rules/", $module, ".als")),
        }),*]
    };
}

pub const BUILT_IN: &[BuiltIn] = shipped! {
    Library "vocabulary" "vocabulary",
    Library "constructs" "constructs",
    Library "all_but" "all_but",
    Library "exit_clauses" "exit_clauses",
    Library "falls_to" "falls_to",
    Library "features" "features",
    Library "measures" "measures",
    Library "values" "values",
    Default "spirv" "spirv",
    Plausible "exits-any-construct" "exits_any_construct",
    Plausible "dead-blocks-bound" "dead_blocks_bound",
    Plausible "dead-blocks-free" "dead_blocks_free",
    Plausible "post-dominance-needs-exit" "post_dominance_needs_exit",
    Plausible "back-edge-by-search" "back_edge_by_search",
    Plausible "back-edges-by-label" "back_edges_by_label",
    Plausible "enclosing-merges-only" "enclosing_merges_only",
    Plausible "conditional-fall-through" "conditional_fall_through",
    Plausible "switch-may-leave-loop" "switch_may_leave_loop",
    Plausible "kernel-merges-bind" "kernel_merges_bind",
    Implausible "exits-every-construct" "exits_every_construct",
    History "order-some" "order_some",
    History "order-every" "order_every",
    History "order-default-counts" "order_default_counts",
    History "order-merge-counts" "order_merge_counts",
    History "order-same-or-next" "order_same_or_next",
    History "order-runs" "order_runs",
    History "fall-through-by-edge" "fall_through_by_edge",
    History "spirv-1.5" "spirv_1_5",
    Validator "spirv-val" "spirv_val",
    Unstructured "unstructured" "unstructured",
    Unstructured "irreducible" "irreducible",
    Library "data" "data",
    Library "data_generated" "data_generated",
    Data "spirv-data" "spirv_data",
    Data "rounding-in-core" "rounding_in_core",
    Data "rounding-floats-only" "rounding_floats_only",
    Data "read-only-contents" "read_only_contents",
};
