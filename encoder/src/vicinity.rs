//! All mendings of one CFG that have a given number of new blocks, as assignments to inputs.

use itertools::Itertools;
use spirv_bmc_model::logic::{Base, int_range};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Mending, Merge, Terminator};

use crate::instances::Instances;
use crate::matrix::{AtomNumber, Matrix, Tuple};
use crate::{Bit, Circuit, Input, Size};

/// The bits that spell one label.
struct LabelBits {
    /// For each old block, whether a branch to the label comes to it.
    destination: Vec<Bit>,
    /// For each new block, whether it is the label.
    by_way_of: Vec<Bit>,
}

/// The bits that spell one block.
struct BlockBits {
    is_selection: Bit,
    is_loop: Bit,
    /// These two have a bit for each block.
    merge: Vec<Bit>,
    continue_target: Vec<Bit>,
    /// A new block has one, which is all false if the block is an exit.
    labels: Vec<LabelBits>,
    is_exit: Bit,
    is_moved: Bit,
}

/// Hands out the inputs.
struct InputCounter(u32);

impl InputCounter {
    fn one(&mut self) -> Bit {
        self.0 += 1;
        Input(self.0 - 1).bit()
    }

    fn row(&mut self, count: usize) -> Vec<Bit> {
        (0..count).map(|_| self.one()).collect()
    }

    /// The bit is an input if the condition holds, and else false.
    fn one_if(&mut self, condition: bool) -> Bit {
        if condition { self.one() } else { Bit::FALSE }
    }
}

pub struct Vicinity<'a> {
    original: &'a Cfg,
    blocks: Vec<BlockBits>,
    /// The inputs before this one spell the edits. The others choose the places of blocks that are moved or new.
    pub first_layout_input: usize,
    precedes: Vec<Vec<Bit>>,
    input_count: usize,
}

impl<'a> Vicinity<'a> {
    pub fn new(original: &'a Cfg, new_blocks: usize) -> Vicinity<'a> {
        let count = original.block_count() + new_blocks;
        let inputs = &mut InputCounter(0);
        let blocks = (0..count).map(|block| BlockBits::new(original, block, count, inputs)).collect();
        let first_layout_input = inputs.0 as usize;
        let mut precedes = vec![vec![Bit::FALSE; count]; count];
        for [a, b] in (0..count).array_combinations() {
            precedes[a][b] = if a == 0 { Bit::TRUE } else { inputs.one() };
            precedes[b][a] = !precedes[a][b];
        }
        Vicinity { original, blocks, first_layout_input, precedes, input_count: inputs.0 as usize }
    }

    pub fn input_count(&self) -> usize {
        self.input_count
    }

    /// One bit for each edit that can be made, besides the adding of the new blocks.
    pub fn edits(&self, circuit: &mut Circuit) -> Vec<Bit> {
        let mut edits = Vec::new();
        for (place, own) in self.blocks.iter().enumerate() {
            let old = self.original.blocks().get(place).unwrap_or(&Block::RETURN);
            let keeps_merge = match old.merge {
                Merge::None => [!own.is_selection, !own.is_loop],
                Merge::Selection { merge } => [own.is_selection, own.merge[merge.index()]],
                Merge::Loop { merge, continue_target } => {
                    [own.merge[merge.index()], own.continue_target[continue_target.index()]]
                }
            };
            let keeps_order = own.labels.iter().zip(old.labels()).map(|(own, old)| own.destination[old.index()]);
            edits.extend([!circuit.all(keeps_merge), !circuit.all(keeps_order), own.is_moved]);
        }
        edits
    }

    /// The mending that an assignment spells.
    pub fn mending(&self, is_true: &[bool]) -> Mending {
        let holds = |bit: Bit| bit.node().checked_sub(1).is_none_or(|input| is_true[input]) != bit.is_negated();
        let chosen = |bits: &[Bit]| bits.iter().position(|&bit| holds(bit)).map(BlockId::from_index);
        let old_blocks = self.original.block_count();
        let label = |own: &LabelBits| {
            let new = chosen(&own.by_way_of).map(|new| BlockId::from_index(old_blocks + new.index()));
            new.or(chosen(&own.destination))
        };
        let block = |(place, own): (usize, &BlockBits)| {
            let merge = match (chosen(&own.merge), chosen(&own.continue_target)) {
                (Some(merge), Some(continue_target)) => Merge::Loop { merge, continue_target },
                (Some(merge), None) => Merge::Selection { merge },
                (None, _) => Merge::None,
            };
            let labels = own.labels.iter().filter_map(label).collect_vec();
            let terminator = match (self.original.blocks().get(place).map(|old| &old.terminator), &labels[..]) {
                (Some(Terminator::Switch(_)), _) => Terminator::Switch(labels.into()),
                (Some(&Terminator::Exit(exit)), _) => Terminator::Exit(exit),
                (_, &[on_true, on_false]) => Terminator::Conditional([on_true, on_false]),
                (_, &[target]) => Terminator::Branch(target),
                _ => Terminator::Exit(Exit::Unreachable),
            };
            Block { merge, terminator }
        };
        let cfg = Cfg::new(self.blocks.iter().enumerate().map(block).collect()).expect("operands name blocks");
        let earlier = |block: &BlockId| self.precedes.iter().filter(|row| holds(row[block.index()])).count();
        Mending { order: cfg.ids().sorted_by_key(earlier).collect(), cfg, old_blocks }
    }

    fn demand_paths(&self, circuit: &mut Circuit) {
        let new_blocks = &self.blocks[self.original.block_count()..];
        let labels = || self.blocks.iter().flat_map(|block| &block.labels);
        for block in &self.blocks {
            for label in &block.labels {
                demand_choice(!block.is_exit, &label.destination, circuit);
                let is_diverted = circuit.any(label.by_way_of.iter().copied());
                demand_choice(is_diverted, &label.by_way_of, circuit);
                for (new, &is_taken) in new_blocks.iter().zip(&label.by_way_of) {
                    for (&own, &onward) in label.destination.iter().zip(&new.labels[0].destination) {
                        let agrees = circuit.equal(own, onward);
                        demand_any([!is_taken, agrees], circuit);
                    }
                }
            }
        }
        for (place, new) in new_blocks.iter().enumerate() {
            let is_on_an_edge = circuit.any(labels().map(|label| label.by_way_of[place]));
            let fits = circuit.equal(is_on_an_edge, !new.is_exit);
            circuit.demand(fits);
        }
        // Each label is a target of its switch as often as it was.
        for (old, own) in self.original.blocks().iter().zip(&self.blocks) {
            for &target in old.labels().iter().skip(1).unique() {
                let at_least = circuit.tally(own.labels[1..].iter().map(|label| label.destination[target.index()]));
                circuit.demand(at_least[uses(old, target)]);
            }
        }
    }

    fn demand_layout(&self, circuit: &mut Circuit) {
        let precedes = &self.precedes;
        for [a, b, c] in (1..self.blocks.len()).array_combinations() {
            demand_any([precedes[a][b], precedes[b][c], precedes[c][a]], circuit);
            demand_any([precedes[b][a], precedes[c][b], precedes[a][c]], circuit);
        }
        for [a, b] in (1..self.original.block_count()).array_combinations() {
            demand_any([self.blocks[a].is_moved, self.blocks[b].is_moved, precedes[a][b]], circuit);
        }
    }

    fn label_cells(&self, circuit: &mut Circuit) -> Vec<(Tuple, Bit)> {
        let mut cells = Vec::new();
        for (block, own) in (0..).zip(&self.blocks) {
            for (place, LabelBits { destination, by_way_of }) in (0..).zip(&own.labels) {
                let is_direct = !circuit.any(by_way_of.iter().copied());
                let direct = destination.iter().map(|&bit| circuit.and(bit, is_direct));
                let targets = (0..).zip(direct.chain(by_way_of.iter().copied()));
                cells.extend(targets.map(|(target, bit)| (Tuple::of(&[block, place, target]), bit)));
            }
        }
        cells
    }
}

/// How often a block has this label after its first.
fn uses(block: &Block, label: BlockId) -> usize {
    block.labels()[1..].iter().filter(|&&own| own == label).count()
}

fn demand_any<const COUNT: usize>(bits: [Bit; COUNT], circuit: &mut Circuit) {
    let any = circuit.any(bits);
    circuit.demand(any);
}

/// One of the options is true if a choice is needed, and else none.
fn demand_choice(is_needed: Bit, options: &[Bit], circuit: &mut Circuit) {
    let is_made = circuit.any(options.iter().copied());
    let demands = [circuit.at_most_one(options.iter().copied()), circuit.equal(is_made, is_needed)];
    demands.into_iter().for_each(|demand| circuit.demand(demand));
}

impl BlockBits {
    fn new(original: &Cfg, place: usize, count: usize, inputs: &mut InputCounter) -> BlockBits {
        let old = original.blocks().get(place);
        let label = |operand: usize| {
            let destination = original.ids().map(|target| match old {
                Some(old) if old.ends_in_switch() && operand > 0 => inputs.one_if(uses(old, target) > 0),
                Some(old) => Bit::from(old.labels()[operand] == target),
                None => inputs.one(),
            });
            let destination = destination.collect();
            // A new block leads only to earlier ones, so that they make no cycle.
            let by_way_of = (original.block_count()..count).map(|new| inputs.one_if(old.is_some() || new < place));
            LabelBits { destination, by_way_of: by_way_of.collect() }
        };
        BlockBits {
            labels: (0..old.map_or(1, |old| old.labels().len())).map(label).collect(),
            is_selection: inputs.one(),
            is_loop: inputs.one(),
            merge: inputs.row(count),
            continue_target: inputs.row(count),
            is_exit: old.map_or_else(|| inputs.one(), |old| old.labels().is_empty().into()),
            is_moved: inputs.one_if(old.is_some() && place > 0),
        }
    }
}

impl Instances for Vicinity<'_> {
    fn size(&self) -> Size {
        let longest = self.blocks.iter().map(|block| block.labels.len()).max().unwrap_or(0);
        Size { blocks: self.blocks.len(), instructions: 0, unreachable: 0, switch_targets: longest.saturating_sub(1) }
    }

    fn circuit(&self) -> Circuit {
        let mut circuit = Circuit::with_inputs(self.input_count);
        for block in &self.blocks {
            let is_header = circuit.or(block.is_selection, block.is_loop);
            demand_any([!block.is_selection, !block.is_loop], &mut circuit);
            demand_choice(is_header, &block.merge, &mut circuit);
            demand_choice(block.is_loop, &block.continue_target, &mut circuit);
        }
        self.demand_paths(&mut circuit);
        self.demand_layout(&mut circuit);
        circuit
    }

    fn base(&self, base: Base, circuit: &mut Circuit) -> Matrix {
        let set = |member: fn(&BlockBits) -> Bit| Matrix::set((0..).zip(self.blocks.iter().map(member)));
        let old = |test: fn(&Block) -> bool| {
            Matrix::set((0..).zip(self.original.blocks().iter().map(|block| Bit::from(test(block)))))
        };
        let pairs = |row: fn(&BlockBits) -> Vec<Bit>| Matrix::from_grid(&self.blocks.iter().map(row).collect_vec());
        let atoms = || 0..self.blocks.len() as AtomNumber;
        match base {
            Base::Block => set(|_| Bit::TRUE),
            Base::EntryBlock => Matrix::set([(0, Bit::TRUE)]),
            Base::LoopHeader => set(|block| block.is_loop),
            Base::SelectionHeader => set(|block| block.is_selection),
            Base::EndsInSwitch => old(Block::ends_in_switch),
            Base::EndsInReturn => old(|block| block.terminator == Terminator::Exit(Exit::Return)),
            Base::Merge => pairs(|block| block.merge.clone()),
            Base::Continue => pairs(|block| block.continue_target.clone()),
            Base::Precedes => Matrix::from_grid(&self.precedes),
            Base::Branch => Matrix::new(3, self.label_cells(circuit)),
            Base::Iden => Matrix::new(2, atoms().map(|atom| (Tuple::of(&[atom, atom]), Bit::TRUE))),
            Base::Int => Matrix::set(int_range(self.size().switch_targets + 1).map(|value| (value, Bit::TRUE))),
            Base::Sig(_) | Base::Own(_) | Base::Before(_) => unreachable!("rules with signatures are only evaluated"),
        }
    }

    fn exits(&self) -> Vec<Bit> {
        self.blocks.iter().map(|block| block.is_exit).collect()
    }
}
