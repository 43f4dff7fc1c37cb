//! What the translation needs to know about a family of CFGs.

use spirv_bmc_model::logic::Base;

use crate::matrix::Matrix;
use crate::{Bit, Circuit, Size};

/// Some CFGs of one size, each of which is an assignment to inputs.
pub(crate) trait Instances {
    fn size(&self) -> Size;

    /// A circuit that demands an assignment which spells one of them.
    fn circuit(&self) -> Circuit;

    fn base(&self, base: Base, circuit: &mut Circuit) -> Matrix;

    /// For each block, whether it has no labels.
    fn exits(&self) -> Vec<Bit>;

    /// As many true bits as these have, in fewer bits where some are known to exclude each other.
    fn condensed(&self, bits: Vec<Bit>, _: &mut Circuit) -> Vec<Bit> {
        bits
    }

    /// How many of the first blocks are numbered breadth first, and have just their structural edges among these.
    fn structural_rows(&self, _edges: &[Vec<Bit>], _: &mut Circuit) -> usize {
        0
    }
}
