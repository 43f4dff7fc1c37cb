//! What a picture of a CFG shows, whatever its format.

use itertools::Itertools;
use spirv_bmc_harness::Paths;
use spirv_bmc_model::{Block, BlockId, ConstructKind, Region, Terminator, Violation};
use spirv_bmc_modules::{Subject, Tangles};

/// A block in a loop has a tangle for each iteration, and a box has room for this many.
const SHOWN_TANGLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLargeToDraw {
    #[error("a drawing has at most {} blocks; `reduce` can shrink the function first", Drawing::MAX_BLOCKS)]
    Blocks,
    #[error("this CFG has too many edges to lay out; `--format dot` can write it, and `reduce` can shrink it")]
    Edges,
}

/// Each is named as in a legend.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum EdgeKind {
    Branch,
    Merge,
    Continue,
    #[strum(serialize = "on both paths")]
    BothPaths,
    #[strum(serialize = "expected path")]
    ExpectedPath,
    #[strum(serialize = "actual path")]
    ActualPath,
}

impl EdgeKind {
    pub fn colour(self) -> &'static str {
        match self {
            EdgeKind::Branch | EdgeKind::BothPaths => "#222222",
            EdgeKind::ExpectedPath => "#008b8b",
            EdgeKind::ActualPath => "#c81e1e",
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

pub(crate) struct BlockBox {
    pub name: String,
    pub detail: String,
    pub offends: bool,
    /// The innermost frame around it.
    pub frame: Option<usize>,
}

impl BlockBox {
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
    pub(crate) nodes: Vec<BlockBox>,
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
    ) -> Result<Drawing, TooLargeToDraw> {
        if subject.cfg.block_count() > Drawing::MAX_BLOCKS {
            return Err(TooLargeToDraw::Blocks);
        }
        let offending = violations.iter().flat_map(Violation::blocks).collect_vec();
        let node = |(id, block): (BlockId, &Block)| BlockBox {
            name: subject.block_name(id),
            // The notation without its operands.
            detail: block.to_string().split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).join(" "),
            offends: offending.contains(&id),
            frame: None,
        };
        let caption_line = |violation: &Violation| {
            let names = violation.blocks().into_iter().map(|block| subject.block_name(block)).join(", ");
            format!("breaks {}{}{names}", violation.rule, if names.is_empty() { "" } else { " at " })
        };
        let mut drawing = Drawing {
            nodes: subject.cfg.iter().map(node).collect(),
            edges: subject.cfg.iter().flat_map(|(id, block)| edges_from(id, block)).collect(),
            frames: Vec::new(),
            caption: violations.iter().map(caption_line).collect(),
        };
        regions().iter().for_each(|region| drawing.add_frame(region, subject));
        Ok(drawing)
    }

    /// Shows under the name of each block which invocations execute it together, one tangle after another.
    pub fn with_tangles(mut self, tangles: &Tangles) -> Drawing {
        let by_block = tangles.by_block();
        for (block, node) in (0..).map(BlockId).zip(&mut self.nodes) {
            let own = by_block.get(&block).map_or(&[][..], Vec::as_slice);
            let more = if own.len() > SHOWN_TANGLES {
                format!(" and {} more", own.len() - SHOWN_TANGLES)
            } else {
                String::new()
            };
            node.name = format!("{}: {}", node.name, node.detail);
            node.detail = own.iter().take(SHOWN_TANGLES).join(" ") + &more;
        }
        self.caption.push(format!(
            "the tangles of invocations 0 to {}, where a switch keeps together all that it may",
            tangles.group - 1
        ));
        self
    }

    /// Marks the steps of both paths. A step that no branch allows gets an edge of its own.
    pub fn with_paths(mut self, Paths { expected, actual }: &Paths) -> Drawing {
        let steps = |path: &[BlockId]| -> Vec<(usize, usize)> {
            path.iter().map(|block| block.index()).filter(|&block| block < self.nodes.len()).tuple_windows().collect()
        };
        let expected = steps(expected);
        let actual = steps(actual);
        // In a loop both paths may take each edge at some time, so the place where they part always shows.
        let shared = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
        for step @ &(source, target) in expected.iter().chain(&actual).unique() {
            let kind = match (expected.contains(step), actual.contains(step)) {
                _ if expected.get(shared) == Some(step) => EdgeKind::ExpectedPath,
                _ if actual.get(shared) == Some(step) => EdgeKind::ActualPath,
                (true, true) => EdgeKind::BothPaths,
                (true, false) => EdgeKind::ExpectedPath,
                (false, _) => EdgeKind::ActualPath,
            };
            let is_branch = |edge: &&mut Edge| edge.kind == EdgeKind::Branch && (edge.source, edge.target) == *step;
            match self.edges.iter_mut().find(is_branch) {
                Some(edge) => edge.kind = kind,
                None => self.edges.push(Edge { source, target, kind, label: String::new() }),
            }
        }
        self
    }

    fn add_frame(&mut self, Region { kind, owner, blocks }: &Region, subject: &Subject) {
        let Ok(parent) = blocks.iter().map(|block| self.nodes[block.index()].frame).all_equal_value() else { return };
        for block in blocks {
            self.nodes[block.index()].frame = Some(self.frames.len());
        }
        let (name, fill) = match kind {
            ConstructKind::Selection => ("selection", "#e6effc"),
            ConstructKind::Switch => ("switch", "#e9dff8"),
            ConstructKind::Case => ("case", "#f7f2fd"),
            ConstructKind::Loop => ("loop", "#fff4d6"),
            ConstructKind::Continue => ("continue", "#dff5e3"),
        };
        self.frames.push(Frame { title: format!("{name} {}", subject.block_name(*owner)), fill, parent });
    }
}

fn edges_from(id: BlockId, block: &Block) -> Vec<Edge> {
    let edge = |target: BlockId, kind, label| Edge { source: id.index(), target: target.index(), kind, label };
    let operand = |place: usize| match block.terminator {
        Terminator::Conditional(_) => ["T", "F"][place].into(),
        Terminator::Switch(_) if place == 0 => "default".into(),
        Terminator::Switch(_) => place.to_string(),
        _ => String::new(),
    };
    let branches = block.labels().iter().unique().map(|&target| {
        let operands = block.labels().iter().positions(|&label| label == target).map(operand).join(",");
        edge(target, EdgeKind::Branch, operands)
    });
    let continues = block.continue_target().map(|target| edge(target, EdgeKind::Continue, String::new()));
    let merges = block.merge_block().map(|target| edge(target, EdgeKind::Merge, String::new()));
    branches.chain(continues).chain(merges).collect()
}
