//! What a picture of a CFG shows, whatever its format.

use std::fmt;

use itertools::Itertools;
use spirv_bmc_model::{BlockId, Region, Terminator, Violation};
use spirv_bmc_modules::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a drawing has at most {} blocks; `reduce` can shrink the function first", Drawing::MAX_BLOCKS)
    }
}

impl std::error::Error for TooLarge {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    Branch,
    Merge,
    Continue,
}

impl EdgeKind {
    pub fn colour(self) -> &'static str {
        match self {
            EdgeKind::Branch => "#222222",
            EdgeKind::Merge => "#1f63c6",
            EdgeKind::Continue => "#14833b",
        }
    }
}

pub(crate) struct Edge {
    pub source: usize,
    pub target: usize,
    pub kind: EdgeKind,
    /// `T`, `F`, or the places among a switch's operands.
    pub label: String,
}

pub(crate) struct Node {
    pub name: String,
    pub detail: String,
    pub offends: bool,
    /// The innermost frame around it.
    pub frame: Option<usize>,
}

impl Node {
    /// Fill and outline.
    pub fn colours(&self) -> (&'static str, &'static str) {
        if self.offends { ("#ffd9d9", "#c81e1e") } else { ("#ffffff", "#222222") }
    }
}

/// A construct. Each comes after its parent.
pub(crate) struct Frame {
    pub title: String,
    pub fill: &'static str,
    pub parent: Option<usize>,
}

pub struct Drawing {
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) caption: Vec<String>,
}

impl Drawing {
    pub const MAX_BLOCKS: usize = 1000;

    /// `regions` gives the constructs, largest first. One that does not nest is left out.
    pub fn new(
        subject: &Subject,
        regions: impl FnOnce() -> Vec<Region>,
        violations: &[Violation],
    ) -> Result<Drawing, TooLarge> {
        let cfg = &subject.cfg;
        if cfg.block_count() > Drawing::MAX_BLOCKS {
            return Err(TooLarge);
        }
        let names = |blocks: Vec<BlockId>| blocks.into_iter().map(|block| subject.block_name(block)).join(", ");
        let broken = violations.iter().map(|violation| (&*violation.rule.name, violation.blocks()));
        let broken =
            subject.breaches.iter().map(|breach| (breach.limit.name, vec![breach.block])).chain(broken).collect_vec();
        let mut drawing = Drawing { nodes: Vec::new(), edges: Vec::new(), frames: Vec::new(), caption: Vec::new() };
        for (id, block) in cfg.iter() {
            // The notation without its operands.
            let detail =
                block.to_string().split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).join(" ");
            let offends = broken.iter().any(|(_, blocks)| blocks.contains(&id));
            drawing.nodes.push(Node { name: subject.block_name(id), detail, offends, frame: None });
            let mut add = |target: BlockId, kind, label| {
                drawing.edges.push(Edge { source: id.index(), target: target.index(), kind, label })
            };
            let operand = |place: usize| match block.terminator {
                Terminator::Conditional(_) => ["T", "F"][place].into(),
                Terminator::Switch(_) if place == 0 => "default".into(),
                Terminator::Switch(_) => place.to_string(),
                _ => String::new(),
            };
            for &target in block.labels().iter().unique() {
                add(
                    target,
                    EdgeKind::Branch,
                    block.labels().iter().positions(|&label| label == target).map(operand).join(","),
                );
            }
            block.continue_target().into_iter().for_each(|target| add(target, EdgeKind::Continue, String::new()));
            block.merge_block().into_iter().for_each(|target| add(target, EdgeKind::Merge, String::new()));
        }
        for Region { kind, owner, blocks } in regions() {
            let Ok(parent) = blocks.iter().map(|block| drawing.nodes[block.index()].frame).all_equal_value() else {
                continue;
            };
            blocks.iter().for_each(|block| drawing.nodes[block.index()].frame = Some(drawing.frames.len()));
            let fill = match kind {
                "loop" => "#fff4d6",
                "continue" => "#dff5e3",
                "case" => "#f7f2fd",
                "switch" => "#e9dff8",
                _ => "#e6effc",
            };
            drawing.frames.push(Frame { title: format!("{kind} {}", subject.block_name(owner)), fill, parent });
        }
        let at =
            |blocks: Vec<BlockId>| if blocks.is_empty() { String::new() } else { format!(" at {}", names(blocks)) };
        drawing.caption = broken.into_iter().map(|(rule, blocks)| format!("breaks {rule}{}", at(blocks))).collect();
        Ok(drawing)
    }
}
