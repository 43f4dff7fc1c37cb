//! How a function can be mended, in words and as a JSON line.

use itertools::Itertools;
use serde::Serialize;
use spirv_bmc_harness::{Advice, Remedy};
use spirv_bmc_model::{BlockId, Edit, Merge};
use spirv_bmc_modules::Subject;

use crate::records::{PlaceRecord, line};
use crate::words::{counted, listed, location};

/// A merge instruction as the subject's own notation has it.
fn merge_instruction(subject: &Subject, merge: Merge) -> String {
    let name = |block| subject.block_name(block);
    match (merge, subject.function.is_some()) {
        (Merge::None, _) => String::new(),
        (Merge::Selection { merge }, true) => format!("`OpSelectionMerge {}`", name(merge)),
        (Merge::Selection { merge }, false) => format!("`sel({merge})`"),
        (Merge::Loop { merge, continue_target }, true) => {
            format!("`OpLoopMerge {} {}`", name(merge), name(continue_target))
        }
        (Merge::Loop { merge, continue_target }, false) => format!("`loop({merge},{continue_target})`"),
    }
}

/// What to do, as in "in block %4, drop `OpSelectionMerge %7`".
pub(crate) fn instruction(subject: &Subject, remedy: &Remedy, edit: &Edit) -> String {
    let name = |block| subject.block_name(block);
    let names = |blocks: &[BlockId]| blocks.iter().map(|&block| name(block)).collect_vec();
    let own = name(edit.block());
    let labels = remedy.mending.cfg[edit.block()].labels();
    match *edit {
        Edit::SetMerge { from, to, .. } => {
            let [old, new] = [from, to].map(|merge| merge_instruction(subject, merge));
            match (from, to) {
                (Merge::None, _) => format!("in block {own}, add {new}"),
                (_, Merge::None) => format!("in block {own}, drop {old}"),
                _ if from == to => format!("in block {own}, keep only {old}, directly before the terminator"),
                _ => format!("in block {own}, change {old} to {new}"),
            }
        }
        Edit::Move { after, .. } => format!("move block {own} after {}", name(after)),
        Edit::ReorderTargets { .. } => {
            format!("in block {own}, order the targets, each with its literal, as {}", names(&labels[1..]).join(" "))
        }
        Edit::AddBlock { after, ref sources, .. } => match labels {
            &[target] => format!(
                "after {}, add an empty block {own} on the way from {} to {}",
                name(after),
                listed(names(sources)),
                name(target)
            ),
            _ => format!("after {}, add a block {own} that is only `OpUnreachable`", name(after)),
        },
    }
}

/// The line with which `check` ends.
pub fn help(subject: &Subject, remedy: &Remedy) -> String {
    format!("help: {}\n", instructions(subject, remedy))
}

/// All of its edits on one line.
fn instructions(subject: &Subject, remedy: &Remedy) -> String {
    remedy.edits.iter().map(|edit| instruction(subject, remedy, edit)).join("; ")
}

fn conclusion(advice: &Advice) -> String {
    match advice {
        Advice::Found { remedies, .. } if remedies[0].edits.is_empty() => "valid as it is".into(),
        Advice::Found { remedies, is_fewest } => {
            let edits = remedies[0].edits.len();
            let certainty = match remedies[0].mending.new_blocks().len() {
                _ if !is_fewest => "fewer may do".into(),
                // A further new block is an edit itself.
                new_blocks if edits <= new_blocks + 1 => "the fewest".into(),
                0 => "the fewest with no new block".into(),
                new_blocks => format!("the fewest with {}", counted(new_blocks, "new block")),
            };
            format!("mended by {} ({certainty})", counted(edits, "edit"))
        }
        Advice::Impossible { new_blocks } => {
            format!("there is no repair with up to {}", counted(*new_blocks, "new block"))
        }
        Advice::NotFound => "no repair was found, though there may be one".into(),
        Advice::OutOfReach { rule } => format!("breaks {rule}, which no edit to its structure mends"),
    }
}

pub fn text(subject: &Subject, advice: &Advice) -> String {
    let mut out = format!("{}: {}\n", location(subject), conclusion(advice));
    let Advice::Found { remedies, .. } = advice else { return out };
    let best = &remedies[0];
    out.extend(best.edits.iter().map(|edit| format!("  {}\n", instruction(subject, best, edit))));
    out.extend(remedies[1..].iter().map(|other| format!("  or else: {}\n", instructions(subject, other))));
    if subject.function.is_none() && !best.edits.is_empty() {
        out += &format!("  result: {}\n", best.mending.laid_out().notation());
    }
    out
}

#[derive(Serialize)]
struct AdviceRecord<'a> {
    #[serde(flatten)]
    place: PlaceRecord<'a>,
    #[serde(flatten)]
    best: RemedyRecord,
    fewest: bool,
    alternatives: Vec<RemedyRecord>,
    /// The number of new blocks up to which it has been shown that there is no repair.
    impossible_within: Option<usize>,
    message: String,
}

#[derive(Default, Serialize)]
struct RemedyRecord {
    edits: Vec<EditRecord>,
    cfg: Option<String>,
    order: Option<Vec<u32>>,
    laid_out: Option<String>,
}

#[derive(Serialize)]
struct EditRecord {
    kind: &'static str,
    block: u32,
    label: String,
    message: String,
}

impl RemedyRecord {
    fn of(subject: &Subject, remedy: &Remedy) -> RemedyRecord {
        let record = |edit: &Edit| EditRecord {
            kind: match edit {
                Edit::SetMerge { .. } => "set_merge",
                Edit::Move { .. } => "move",
                Edit::ReorderTargets { .. } => "reorder_targets",
                Edit::AddBlock { .. } => "add_block",
            },
            block: edit.block().0,
            label: subject.block_name(edit.block()),
            message: instruction(subject, remedy, edit),
        };
        RemedyRecord {
            edits: remedy.edits.iter().map(record).collect(),
            cfg: Some(remedy.mending.cfg.notation()),
            order: Some(remedy.mending.order.iter().map(|block| block.0).collect()),
            laid_out: Some(remedy.mending.laid_out().notation()),
        }
    }
}

pub fn record(subject: &Subject, advice: &Advice) -> String {
    let remedies = if let Advice::Found { remedies, .. } = advice { &remedies[..] } else { &[] };
    let mut remedies = remedies.iter().map(|remedy| RemedyRecord::of(subject, remedy));
    let record = AdviceRecord {
        place: PlaceRecord::of(subject),
        best: remedies.next().unwrap_or_default(),
        fewest: matches!(advice, Advice::Found { is_fewest: true, .. }),
        alternatives: remedies.collect(),
        impossible_within: if let &Advice::Impossible { new_blocks } = advice { Some(new_blocks) } else { None },
        message: conclusion(advice),
    };
    line(subject.env, record)
}
