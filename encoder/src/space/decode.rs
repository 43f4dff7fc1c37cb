//! From an assignment back to a CFG.

use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Terminator};

use super::{BRANCH, CONDITIONAL, EXIT, PLAIN, SELECTION, Space};
use crate::{Bit, Input};

impl Space {
    /// Those of these ascending inputs that spell parts, not the layout, the kinds of exit or helpers.
    pub fn graph<'a>(&self, inputs: &'a [Input]) -> &'a [Input] {
        let end = self.inputs_of(0..self.part_count()).end;
        &inputs[..inputs.partition_point(|input| input.index() < end)]
    }

    /// The blocks that these true inputs spell, in canonical numbering. The inputs are in
    /// ascending order, and are those of whole blocks.
    fn blocks(&self, inputs: &[Input]) -> Vec<Block> {
        let width = self.width();
        let forms = self.forms();
        let decode = |inputs: &[Input]| {
            let mut places = inputs.iter().map(|input| input.index() % width);
            let (kind, form) = places.next_tuple().expect("a block has a merge kind and a terminator");
            let mut operands = places.map(|place| BlockId::from_index((place - forms) % self.size.blocks));
            let mut operand = || operands.next().expect("a block has the operands of its form");
            let merge = match kind {
                PLAIN => Merge::None,
                SELECTION => Merge::Selection { merge: operand() },
                _ => Merge::Loop { merge: operand(), continue_target: operand() },
            };
            let terminator = match form {
                EXIT => Terminator::Exit(Exit::Return),
                BRANCH => Terminator::Branch(operand()),
                CONDITIONAL => Terminator::Conditional([operand(), operand()]),
                _ => Terminator::Switch(operands.collect()),
            };
            Block { merge, terminator }
        };
        self.by_part(self.graph(inputs)).map(decode).collect()
    }

    /// The CFG that these true inputs spell, laid out.
    pub fn cfg(&self, inputs: &[Input]) -> Cfg {
        if let Some(annex) = self.lone_annex() {
            return Cfg::of_annex(annex.annex(inputs));
        }
        let mut blocks = self.blocks(inputs);
        for (block, other_exit) in blocks.iter_mut().zip(self.other_exits()) {
            if inputs.binary_search(&other_exit).is_ok() {
                block.terminator = Terminator::Exit(Exit::Unreachable);
            }
        }
        let cfg = Cfg::new(blocks).expect("the inputs spell every block");
        let cfg =
            cfg.with_annex(self.annex.as_ref().filter(|annex| annex.has_helpers()).map(|annex| annex.annex(inputs)));
        if !self.free_layout {
            return cfg.laid_out();
        }
        let holds = |bit: Bit| {
            (bit.node() == 0 || inputs.binary_search(&Input(bit.node() as u32 - 1)).is_ok()) != bit.is_negated()
        };
        let earlier =
            |block: &BlockId| cfg.ids().filter(|other| holds(self.precedes(other.index(), block.index()))).count();
        cfg.reordered(&cfg.ids().sorted_by_key(earlier).collect_vec())
    }
}
