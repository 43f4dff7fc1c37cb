//! Which bytes of an input a diagnostic points at, and what it says of them.

use std::ops::Range;

use itertools::Itertools;
use spirv_bmc_harness::Remedy;
use spirv_bmc_model::{BlockId, Culprits, Edit, Offence};
use spirv_bmc_modules::Subject;

use crate::advice;

pub struct Mark {
    pub span: Range<usize>,
    pub label: String,
    pub is_primary: bool,
}

/// At the instructions that a remedy changes.
pub fn remedy_marks(subject: &Subject, remedy: &Remedy) -> Vec<Mark> {
    let mark = |edit: &Edit| {
        let site = subject.sites.get(edit.block().index())?;
        let span = if matches!(edit, Edit::Move { .. }) { &site.label } else { &site.ending };
        let label = format!("to mend it: {}", advice::instruction(subject, remedy, edit));
        Some(Mark { span: span.clone(), label, is_primary: true })
    };
    remedy.edits.iter().filter_map(mark).collect()
}

/// Such as `instruction %7, needed Int8`.
pub fn roles(subject: &Subject, culprits: &Culprits) -> String {
    culprits.iter().map(|(role, atom)| format!("{} {}", role.replace('_', " "), subject.atom_name(atom))).join(", ")
}

/// At the last instruction among the culprits, if the input has it.
pub fn instruction_mark(subject: &Subject, culprits: &Culprits) -> Option<Mark> {
    let site = culprits.iter().rev().find_map(|(_, atom)| subject.site_of(atom))?;
    Some(Mark { span: site.ending.clone(), label: roles(subject, culprits), is_primary: true })
}

/// The part that one block plays in one offence.
struct Appearance<'a> {
    span: Range<usize>,
    block: BlockId,
    role: &'a str,
    is_first: bool,
}

/// One mark a block, which names each part that the block plays.
pub fn block_marks(subject: &Subject, offences: &[Offence]) -> Vec<Mark> {
    let mut appearances = Vec::new();
    for offence in offences {
        for (place, &(role, block)) in offence.iter().enumerate() {
            // A block whose operands name a later block of the offence is shown by those operands.
            let later = offence[place + 1..].iter().map(|&(_, other)| other).collect_vec();
            let names_later = subject.cfg[block].successors().any(|next| later.contains(&next));
            let site = &subject.sites[block.index()];
            let span = if names_later || offence.len() == 1 { &site.ending } else { &site.label };
            appearances.push(Appearance { span: span.clone(), block, role, is_first: place == 0 });
        }
    }
    appearances.sort_by_key(|appearance| appearance.span.start);
    let mark = |same: &[Appearance]| {
        let roles = same.iter().map(|appearance| appearance.role.replace('_', " ")).unique().join(" and ");
        Mark {
            span: same[0].span.clone(),
            label: format!("{roles} {}", subject.block_name(same[0].block)),
            is_primary: same.iter().any(|appearance| appearance.is_first),
        }
    };
    appearances.chunk_by(|a, b| a.span.start == b.span.start).map(mark).collect()
}
