//! All CFGs of one size as assignments to inputs, each CFG once.
//!
//! A block's edges are ordered (merge, continue, labels), so the reachable blocks have exactly
//! one breadth-first numbering, and only that one is allowed. Unreachable blocks come last, in
//! the least of their orders.

use std::ops::Range;

use itertools::Itertools;
use spirv_bmc_model::logic::{Base, int_range};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Terminator};

use crate::matrix::{Atom, Matrix, Tuple};
use crate::{Bit, Circuit, Input};

/// With more unreachable blocks than this, a CFG can have several assignments.
pub const MAX_SYMMETRY_BROKEN: usize = 5;

/// How far an operand can be from its block, in canonical numbering, and still be local.
const LOCAL: usize = 3;

/// The CFGs of one size, or one of two parts that split them. Only a size with no unreachable
/// blocks can be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// Every operand is local. The circuit is far smaller, and an answer far quicker to find.
    Local,
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub blocks: usize,
    /// Exactly this many of the blocks are structurally unreachable.
    pub unreachable: usize,
    /// At most this many targets on a switch, besides the default.
    pub switch_targets: usize,
    pub part: Part,
}

impl Size {
    pub fn reachable(self) -> usize {
        self.blocks - self.unreachable
    }
}

/// A block's inputs are three for its merge instruction, one for each form of terminator, and a
/// slot for each operand with one input for each block that it can name.
const PLAIN: usize = 0;
const SELECTION: usize = 1;
const LOOP: usize = 2;
const EXIT: usize = 3;
const BRANCH: usize = 4;
const CONDITIONAL: usize = 5;
/// A switch with no targets. Those with more follow.
const SWITCH: usize = 6;

const MERGE_SLOT: usize = 0;
const CONTINUE_SLOT: usize = 1;
const FIRST_LABEL_SLOT: usize = 2;

/// What each input means. No CFG's true inputs are a subset of another's, even within one block.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub size: Size,
    /// Whether further inputs choose the layout. If not, CFGs get [`Cfg::laid_out`].
    pub free_layout: bool,
}

impl Space {
    fn forms(&self) -> usize {
        SWITCH + 1 + self.size.switch_targets
    }

    fn slots(&self) -> usize {
        FIRST_LABEL_SLOT + (self.size.switch_targets + 1).max(2)
    }

    fn width(&self) -> usize {
        self.forms() + self.slots() * self.size.blocks
    }

    /// The indices of the inputs that spell these blocks.
    pub fn inputs_of(&self, blocks: Range<usize>) -> Range<usize> {
        blocks.start * self.width()..blocks.end * self.width()
    }

    pub fn input_count(&self) -> usize {
        self.size.blocks * (self.width() + if self.free_layout { self.size.blocks } else { 0 })
    }

    fn form_input(&self, block: usize, form: usize) -> Input {
        Input((block * self.width() + form) as u32)
    }

    fn form(&self, block: usize, form: usize) -> Bit {
        self.form_input(block, form).bit()
    }

    fn operand_input(&self, block: usize, slot: usize, target: usize) -> Input {
        self.form_input(block, self.forms() + slot * self.size.blocks + target)
    }

    /// False outright where the numbering cannot have got as far as `target`.
    fn operand(&self, block: usize, slot: usize, target: usize) -> Bit {
        let reachable = self.size.reachable();
        let possible = block >= reachable || target < reachable && target <= 1 + block * self.slots() + slot;
        if possible && (self.size.part != Part::Local || block.abs_diff(target) <= LOCAL) {
            self.operand_input(block, slot, target).bit()
        } else {
            Bit::FALSE
        }
    }

    fn precedes(&self, a: usize, b: usize) -> Bit {
        let blocks = self.size.blocks;
        match a.cmp(&b) {
            std::cmp::Ordering::Equal => Bit::FALSE,
            std::cmp::Ordering::Greater => !self.precedes(b, a),
            _ if a == 0 => Bit::TRUE,
            _ => Input((blocks * self.width() + a * blocks + b) as u32).bit(),
        }
    }

    /// The groups of a block's inputs of which at most one is true: its merge instruction, its
    /// form of terminator, then each operand.
    pub fn choices(&self, block: usize) -> Vec<Vec<Input>> {
        let forms =
            [PLAIN..EXIT, EXIT..self.forms()].map(|forms| forms.map(|form| self.form_input(block, form)).collect());
        let operands = (0..self.slots())
            .map(|slot| (0..self.size.blocks).map(|target| self.operand_input(block, slot, target)).collect());
        forms.into_iter().chain(operands).collect()
    }

    /// The input that says that a block has no merge instruction.
    pub fn plain(&self, block: usize) -> Input {
        self.form_input(block, PLAIN)
    }

    /// Whether the block has this operand.
    fn fills(&self, block: usize, slot: usize, circuit: &mut Circuit) -> Bit {
        let labels = |form| if form < SWITCH { form - EXIT } else { form - SWITCH + 1 };
        match slot {
            MERGE_SLOT => !self.form(block, PLAIN),
            CONTINUE_SLOT => self.form(block, LOOP),
            _ => circuit.any(
                (EXIT..self.forms())
                    .filter(|&form| labels(form) > slot - FIRST_LABEL_SLOT)
                    .map(|form| self.form(block, form)),
            ),
        }
    }

    /// As many true bits as these have, in fewer bits: one operand names one block at most.
    pub(crate) fn condensed(&self, bits: impl Iterator<Item = Bit>, circuit: &mut Circuit) -> Vec<Bit> {
        let slot = |bit: &Bit| {
            let input = bit
                .node()
                .checked_sub(1)
                .filter(|&input| !bit.is_negated() && input < self.size.blocks * self.width())?;
            Some((input / self.width(), (input % self.width()).checked_sub(self.forms())? / self.size.blocks))
        };
        let bits = bits.collect_vec();
        bits.chunk_by(|a, b| a < b && slot(a).is_some() && slot(a) == slot(b))
            .map(|exclusive| circuit.any(exclusive.iter().copied()))
            .collect()
    }

    /// For each block, whether it has no labels.
    pub(crate) fn exits(&self) -> Vec<Bit> {
        (0..self.size.blocks).map(|block| self.form(block, EXIT)).collect()
    }

    /// For each merge instruction or none, with each kind of terminator: whether some block has both.
    pub fn features(&self, circuit: &mut Circuit) -> Vec<Bit> {
        let terminators = [EXIT..BRANCH, BRANCH..CONDITIONAL, CONDITIONAL..SWITCH, SWITCH..self.forms()];
        let feature = |(kind, forms): (usize, Range<usize>)| {
            let cases = (0..self.size.blocks).cartesian_product(forms);
            let cases =
                cases.map(|(block, form)| circuit.and(self.form(block, kind), self.form(block, form))).collect_vec();
            circuit.any(cases)
        };
        (PLAIN..EXIT).cartesian_product(terminators).map(feature).collect()
    }

    /// One bit for each operand that a CFG can have.
    pub fn edges(&self, circuit: &mut Circuit) -> Vec<Bit> {
        (0..self.size.blocks)
            .cartesian_product(0..self.slots())
            .map(|(block, slot)| self.fills(block, slot, circuit))
            .collect()
    }

    /// A circuit that demands a CFG in its canonical numbering.
    pub(crate) fn circuit(&self) -> Circuit {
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
        if self.size.part == Part::Rest {
            let operands = itertools::iproduct!(0..self.size.blocks, 0..self.slots(), 0..self.size.blocks);
            let distant = operands.filter(|&(block, _, target)| block.abs_diff(target) > LOCAL);
            demands.push(circuit.any(distant.map(|(block, slot, target)| self.operand(block, slot, target))));
        }
        self.number_breadth_first(&mut demands, circuit);
        self.order_unreachable(&mut demands, circuit);
        if self.free_layout {
            for (a, b, c) in (1..self.size.blocks).tuple_combinations() {
                let round = [self.precedes(a, b), self.precedes(b, c), self.precedes(c, a)];
                demands.extend([!circuit.all(round), circuit.any(round)]);
            }
        }
        demands.into_iter().for_each(|demand| circuit.demand(demand));
        built
    }

    /// Each block is named by an earlier block, and first named after the block before it.
    fn number_breadth_first(&self, demands: &mut Vec<Bit>, circuit: &mut Circuit) {
        let reachable = self.size.reachable();
        let mut named = vec![Bit::FALSE; reachable];
        for block in 0..reachable {
            demands.extend((block > 0).then_some(named[block]));
            named[block] = Bit::TRUE;
            for (slot, target) in (0..self.slots()).cartesian_product((block + 1..reachable).rev()) {
                let names = self.operand(block, slot, target);
                demands.push(circuit.implies(names, named[target - 1]));
                named[target] = circuit.or(named[target], names);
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

    pub(crate) fn base(&self, base: Base, circuit: &mut Circuit) -> Matrix {
        let blocks = || 0..self.size.blocks;
        let set =
            |member: &mut dyn FnMut(usize) -> Bit| Matrix::set(blocks().map(|block| (block as Atom, member(block))));
        let pairs = |member: &dyn Fn(usize, usize) -> Bit| {
            Matrix::from_grid(&blocks().map(|a| blocks().map(|b| member(a, b)).collect()).collect_vec())
        };
        match base {
            Base::Block => set(&mut |_| Bit::TRUE),
            Base::EntryBlock => set(&mut |block| Bit::from(block == 0)),
            Base::LoopHeader => set(&mut |block| self.form(block, LOOP)),
            Base::SelectionHeader => set(&mut |block| self.form(block, SELECTION)),
            Base::EndsInSwitch => {
                set(&mut |block| circuit.any((SWITCH..self.forms()).map(|form| self.form(block, form))))
            }
            Base::Merge => pairs(&|a, b| self.operand(a, MERGE_SLOT, b)),
            Base::Continue => pairs(&|a, b| self.operand(a, CONTINUE_SLOT, b)),
            Base::Iden => pairs(&|a, b| Bit::from(a == b)),
            Base::Precedes => {
                assert!(self.free_layout, "a formula that reads the layout needs a space with a free one");
                pairs(&|a, b| self.precedes(a, b))
            }
            Base::Branch => Matrix::new(
                3,
                itertools::iproduct!(blocks(), FIRST_LABEL_SLOT..self.slots(), blocks()).map(|(a, slot, b)| {
                    (Tuple::of(&[a, slot - FIRST_LABEL_SLOT, b].map(|atom| atom as Atom)), self.operand(a, slot, b))
                }),
            ),
            Base::Int => Matrix::set(int_range(self.slots() - FIRST_LABEL_SLOT).map(|value| {
                let position = (!int_range(0).contains(&value)).then(|| FIRST_LABEL_SLOT + value as usize);
                let used = position
                    .map_or(vec![Bit::TRUE], |slot| blocks().map(|block| self.fills(block, slot, circuit)).collect());
                (value, circuit.any(used))
            })),
        }
    }

    /// How many of the first reachable blocks have just their structural edges among these.
    pub(crate) fn structural_rows(&self, edges: &[Vec<Bit>], circuit: &mut Circuit) -> usize {
        let mut is_structural = |a: usize, b: usize| {
            let absent = circuit.all((0..self.slots()).map(|slot| !self.operand(a, slot, b)));
            let leaves = |bit| circuit.conjuncts(bit).into_iter().sorted();
            leaves(absent).eq(leaves(!edges[a][b]))
        };
        (0..self.size.reachable()).take_while(|&a| (0..self.size.blocks).all(|b| is_structural(a, b))).count()
    }

    /// The blocks that these true inputs spell, in canonical numbering. The inputs are in
    /// ascending order, and are those of whole blocks.
    pub fn blocks(&self, inputs: &[Input]) -> Vec<Block> {
        let (width, forms) = (self.width(), self.forms());
        let spelling = &inputs[..inputs.partition_point(|input| input.index() < self.size.blocks * width)];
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
        spelling.chunk_by(|a, b| a.index() / width == b.index() / width).map(decode).collect()
    }

    /// The CFG that these true inputs spell, laid out.
    pub fn cfg(&self, inputs: &[Input]) -> Cfg {
        let cfg = Cfg::new(self.blocks(inputs)).expect("the inputs spell every block");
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
