//! The demands that leave one assignment for each CFG.

use itertools::Itertools;

use super::{CONTINUE_SLOT, EXIT, MAX_SYMMETRY_BROKEN, MERGE_SLOT, Space};
use crate::{Bit, Circuit};

impl Space {
    /// A circuit that demands a CFG in its canonical numbering.
    pub(super) fn canonical_circuit(&self) -> Circuit {
        let mut built = Circuit::with_inputs(self.input_count());
        let circuit = &mut built;
        for (block, slot, target) in itertools::iproduct!(0..self.size.blocks, 0..self.slots(), 0..self.size.blocks) {
            if self.operand(block, slot, target) == Bit::FALSE {
                circuit.demand(!self.operand_input(block, slot, target).bit());
            }
        }
        let mut demands = Vec::new();
        for block in 0..self.size.blocks {
            for (place, choice) in self.choices(block).iter().enumerate() {
                let bits = choice.iter().map(|input| input.bit());
                let needed = place.checked_sub(2).map_or(Bit::TRUE, |slot| self.fills(block, slot, circuit));
                let made = circuit.any(bits.clone());
                demands.extend([circuit.at_most_one(bits), circuit.equal(made, needed)]);
            }
        }
        self.number_breadth_first(&mut demands, circuit);
        self.order_unreachable(&mut demands, circuit);
        for (block, other_exit) in self.other_exits().enumerate() {
            demands.push(circuit.implies(other_exit.bit(), self.form(block, EXIT)));
        }
        if self.free_layout {
            for [a, b, c] in (1..self.size.blocks).array_combinations() {
                let round = [self.precedes(a, b), self.precedes(b, c), self.precedes(c, a)];
                demands.extend([!circuit.all(round), circuit.any(round)]);
            }
        }
        demands.into_iter().for_each(|demand| circuit.demand(demand));
        self.annex.iter().for_each(|annex| annex.constrain(circuit));
        built
    }

    /// Each block is named by an earlier block, and first named after the block before it.
    fn number_breadth_first(&self, demands: &mut Vec<Bit>, circuit: &mut Circuit) {
        let reachable = self.size.reachable();
        let mut named = vec![Bit::FALSE; reachable];
        for block in 0..reachable {
            demands.extend((block > 0).then_some(named[block]));
            named[block] = Bit::TRUE;
            let mut so_far = named.clone();
            for (slot, target) in (0..self.slots()).cartesian_product((block + 1..reachable).rev()) {
                let names = self.operand(block, slot, target);
                demands.push(circuit.implies(names, so_far[target - 1]));
                so_far[target] = circuit.or(so_far[target], names);
            }
            // What follows for the block as a whole, in terms that its outline decides.
            for target in block + 1..reachable {
                let [merge, continues] = [MERGE_SLOT, CONTINUE_SLOT].map(|slot| self.operand(block, slot, target));
                let branches = self.branches(block, target, circuit);
                named[target] = circuit.any([named[target], merge, continues, branches]);
                demands.push(circuit.implies(named[target], named[target - 1]));
            }
        }
    }

    /// No renumbering of the unreachable blocks spells them with a lexically smaller assignment.
    fn order_unreachable(&self, demands: &mut Vec<Bit>, circuit: &mut Circuit) {
        let dead = self.size.reachable()..self.size.blocks;
        let spelled = |order: &[usize]| {
            let renamed = |block: usize| block.checked_sub(dead.start).map_or(block, |place| order[place]);
            let of_block = |block| {
                let operands = (0..self.slots()).cartesian_product(0..self.size.blocks);
                let operands = operands.map(move |(slot, target)| self.operand(block, slot, renamed(target)));
                (0..self.forms()).map(move |form| self.form(block, form)).chain(operands)
            };
            order.iter().copied().flat_map(of_block).collect_vec()
        };
        let own = spelled(&dead.clone().collect_vec());
        let moved = dead.len().min(MAX_SYMMETRY_BROKEN);
        for mut order in dead.clone().take(moved).permutations(moved).skip(1) {
            order.extend(dead.clone().skip(moved));
            let mut same_so_far = Bit::TRUE;
            for (&a, b) in own.iter().zip(spelled(&order)) {
                demands.push(circuit.any([!same_so_far, !a, b]));
                let no_less = circuit.implies(b, a);
                same_so_far = circuit.and(same_so_far, no_less);
            }
        }
    }
}
