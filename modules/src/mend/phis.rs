//! Keeps each OpPhi right where new blocks stand between a block and its parents.

use itertools::Itertools;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use spirv_bmc_model::BlockId;

use super::function::FunctionEditor;
use super::scribe::Operand;
use super::splice::Splice;
use crate::read::{Id, Opcode};

/// An OpPhi of the input.
struct Phi {
    result_type: Id,
    result: Id,
    /// By the label of the parent.
    values: FxHashMap<Id, Id>,
}

impl FunctionEditor<'_, '_> {
    /// Rewrites the phis of an old block, and notes those that new blocks need for them.
    pub fn phi_splices(&mut self, block: BlockId) -> Vec<Splice> {
        let mending = self.mending;
        if !mending.new_blocks().any(|new| mending.cfg[new].labels() == [block]) {
            return Vec::new();
        }
        let listing = self.scribe.listing;
        let mut splices = Vec::new();
        for instruction in self.old_blocks[block.index()].iter().filter(|own| own.opcode == Opcode::Known(Op::Phi)) {
            let &[result_type, result, ref pairs @ ..] = listing.operands(instruction) else { continue };
            let values = pairs.iter().tuples().map(|(&value, &parent)| (Id(parent), Id(value))).collect();
            let phi = Phi { result_type: Id(result_type), result: Id(result), values };
            let pairs = self.pairs(&phi, block);
            let bytes = self.scribe.instruction(Op::Phi, &self.phi_operands(&phi, phi.result, &pairs));
            splices.push(Splice { place: instruction.place.clone(), bytes });
        }
        splices
    }

    /// Each parent of a block, with the value that comes from it.
    fn pairs(&mut self, phi: &Phi, block: BlockId) -> Vec<(Id, BlockId)> {
        let parents = self.mending.sources(block).into_iter();
        parents.filter_map(|parent| Some((self.value_from(phi, parent)?, parent))).collect()
    }

    /// `None` where the phi has no pair for a parent, which is a fault of the input.
    fn value_from(&mut self, phi: &Phi, parent: BlockId) -> Option<Id> {
        if !self.mending.is_new(parent) {
            return phi.values.get(&self.labels[parent.index()]).copied();
        }
        let pairs = self.pairs(phi, parent);
        if pairs.iter().map(|&(value, _)| value).all_equal() {
            return pairs.first().map(|&(value, _)| value);
        }
        let joined = self.scribe.new_id(&format!("{}_new", self.scribe.listing.name(phi.result)));
        let operands = self.phi_operands(phi, joined, &pairs);
        self.new_phis[parent.index()].push(operands);
        Some(joined)
    }

    fn phi_operands(&self, phi: &Phi, result: Id, pairs: &[(Id, BlockId)]) -> Vec<Operand> {
        let pairs = pairs.iter().flat_map(|&(value, parent)| [Operand::Id(value), self.label(parent)]);
        [phi.result_type, result].map(Operand::Id).into_iter().chain(pairs).collect()
    }
}
