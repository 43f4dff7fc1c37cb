//! What is judged of a function besides the rules: the limits of section 2.17, and switch literals.

use spirv_bmc_model::{BlockId, Cfg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub name: &'static str,
    pub section: &'static str,
    pub summary: &'static str,
}

/// A limit, and the first block that goes past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    pub limit: Limit,
    pub block: BlockId,
}

impl Limit {
    pub const NESTING_DEPTH: Limit = Limit {
        name: "nesting_depth",
        section: "2.17",
        summary: "Control flow nests at most 1,023 deep. Past this limit the rules are not checked.",
    };
    pub const SWITCH_PAIRS: Limit = Limit {
        name: "switch_pairs",
        section: "2.17",
        summary: "An OpSwitch has at most 16,383 targets, which is a limit.",
    };
    pub const DISTINCT_LITERALS: Limit = Limit {
        name: "distinct_literals",
        section: "OpSwitch",
        summary: "No two targets of an OpSwitch have the same literal.",
    };

    pub fn breaches(cfg: &Cfg, repeated_literals: &[BlockId]) -> Vec<Breach> {
        let long_switch = cfg.iter().find(|(_, block)| block.labels().len() > 1 + 16_383).map(|(id, _)| id);
        let found = [
            (Limit::NESTING_DEPTH, too_deep(cfg)),
            (Limit::SWITCH_PAIRS, long_switch),
            (Limit::DISTINCT_LITERALS, repeated_literals.first().copied()),
        ];
        found.into_iter().filter_map(|(limit, block)| Some(Breach { limit, block: block? })).collect()
    }
}

/// Depth is counted in layout order: the headers seen whose merge block is still to come.
fn too_deep(cfg: &Cfg) -> Option<BlockId> {
    let mut depth = 0;
    let mut closing = vec![0; cfg.block_count()];
    cfg.iter().find_map(|(id, block)| {
        depth -= closing[id.index()];
        let merge = block.merge_block().filter(|&merge| merge > id)?;
        closing[merge.index()] += 1;
        depth += 1;
        (depth > 1023).then_some(id)
    })
}
