//! The rules of form: those about how a function is written, which no rule set can change.
//!
//! Two concern instructions that a CFG does not keep, so a reader finds them. The other two are the
//! limits of section 2.17, which must be known before the rules are evaluated.

use itertools::Itertools;

use crate::{BlockId, Cfg, Violation};

const MAX_NESTING_DEPTH: usize = 1023;
const MAX_SWITCH_PAIRS: usize = 16_383;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FormRule {
    MergePlacement,
    NestingDepth,
    SwitchPairs,
    DistinctLiterals,
}

impl FormRule {
    pub fn name(self) -> &'static str {
        match self {
            FormRule::MergePlacement => "merge_placement",
            FormRule::NestingDepth => "nesting_depth",
            FormRule::SwitchPairs => "switch_pairs",
            FormRule::DistinctLiterals => "distinct_literals",
        }
    }

    fn summary(self) -> &'static str {
        match self {
            FormRule::MergePlacement => "A block has at most one merge instruction, directly before its terminator.",
            FormRule::NestingDepth => {
                "Control flow nests at most 1,023 deep. Past this limit the rules are not checked."
            }
            FormRule::SwitchPairs => "An OpSwitch has at most 16,383 targets, which is a limit.",
            FormRule::DistinctLiterals => "No two targets of an OpSwitch have the same literal.",
        }
    }

    fn section(self) -> &'static str {
        match self {
            FormRule::MergePlacement => "OpLoopMerge, OpSelectionMerge",
            FormRule::NestingDepth | FormRule::SwitchPairs => "2.17",
            FormRule::DistinctLiterals => "OpSwitch",
        }
    }
}

/// A block that breaks a rule of form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FormFault {
    pub rule: FormRule,
    pub block: BlockId,
}

impl FormFault {
    /// The faults that the CFG itself shows.
    pub fn in_cfg(cfg: &Cfg) -> Vec<FormFault> {
        let too_deep = first_too_deep(cfg).map(|block| FormFault { rule: FormRule::NestingDepth, block });
        let too_long = cfg.ids().filter(|&id| cfg[id].labels().len() > 1 + MAX_SWITCH_PAIRS);
        too_deep.into_iter().chain(too_long.map(|block| FormFault { rule: FormRule::SwitchPairs, block })).collect()
    }

    /// One violation for each rule that these faults break.
    pub fn violations(faults: &[FormFault]) -> Vec<Violation<'static>> {
        let sorted = faults.iter().sorted().dedup().collect_vec();
        let violation = |faults: &[&FormFault]| {
            let rule = faults[0].rule;
            let offences = faults.iter().map(|fault| vec![("block", fault.block)]).collect();
            Violation::new(rule.name(), rule.summary(), rule.section(), offences)
        };
        sorted.chunk_by(|a, b| a.rule == b.rule).map(violation).collect()
    }
}

/// Depth is counted in layout order: the headers seen whose merge block is still to come.
fn first_too_deep(cfg: &Cfg) -> Option<BlockId> {
    if cfg.block_count() <= MAX_NESTING_DEPTH {
        return None;
    }
    let mut depth = 0;
    let mut ending_at = vec![0; cfg.block_count()];
    for (id, block) in cfg.iter() {
        depth -= ending_at[id.index()];
        if let Some(merge) = block.merge_block().filter(|&merge| merge > id) {
            ending_at[merge.index()] += 1;
            depth += 1;
        }
        if depth > MAX_NESTING_DEPTH {
            return Some(id);
        }
    }
    None
}
