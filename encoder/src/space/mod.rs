//! All CFGs of one size as assignments to inputs, each CFG once.
//!
//! A block's edges are ordered (merge, continue, labels), so the reachable blocks have exactly
//! one breadth-first numbering, and only that one is allowed. Unreachable blocks come last, in
//! the least of their orders.

mod annex;
mod canonical;
mod decode;
mod outline;

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use spirv_bmc_model::logic::{Base, int_range};

use crate::instances::Instances;
use crate::matrix::{AtomNumber, Matrix, Tuple};
use crate::{Bit, Circuit, Input};
pub use annex::AnnexSpace;

/// With more unreachable blocks than this, a CFG can have several assignments.
pub const MAX_SYMMETRY_BROKEN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// 0 where an instance is an annex alone.
    pub blocks: usize,
    /// In the vocabulary of data.
    pub instructions: usize,
    /// Exactly this many of the blocks are structurally unreachable.
    pub unreachable: usize,
    /// At most this many targets on a switch, besides the default.
    pub switch_targets: usize,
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
///
/// An instance is spelled in *parts*, which are its blocks, or with no blocks the atoms of its vocabulary.
#[derive(Clone, Debug)]
pub struct Space {
    pub size: Size,
    /// Whether further inputs choose the layout. If not, CFGs get [`spirv_bmc_model::Cfg::laid_out`].
    pub free_layout: bool,
    /// Whether further inputs choose which exits are returns. If not, all are.
    pub free_exits: bool,
    /// Its inputs come last.
    pub annex: Option<Arc<AnnexSpace>>,
}

impl Space {
    fn forms(&self) -> usize {
        SWITCH + 1 + self.size.switch_targets
    }

    fn label_count(form: usize) -> usize {
        if form < SWITCH { form - EXIT } else { form - SWITCH + 1 }
    }

    fn slots(&self) -> usize {
        FIRST_LABEL_SLOT + (self.size.switch_targets + 1).max(2)
    }

    fn width(&self) -> usize {
        self.forms() + self.slots() * self.size.blocks
    }

    /// The annex, if it is the whole instance. One such instance may then have all the true inputs of another.
    pub fn lone_annex(&self) -> Option<&AnnexSpace> {
        self.annex.as_deref().filter(|_| self.size.blocks == 0)
    }

    pub fn part_count(&self) -> usize {
        self.lone_annex().map_or(self.size.blocks, AnnexSpace::part_count)
    }

    /// The indices of the inputs that spell these parts.
    pub fn inputs_of(&self, parts: Range<usize>) -> Range<usize> {
        match self.lone_annex() {
            Some(annex) => annex.inputs_of(parts),
            None => parts.start * self.width()..parts.end * self.width(),
        }
    }

    /// The indices of the inputs that spell a block's kind of merge instruction and its form of terminator.
    pub fn kind_inputs(&self, block: usize) -> Range<usize> {
        let start = self.inputs_of(block..block).start;
        start..start + if self.lone_annex().is_some() { 0 } else { self.forms() }
    }

    pub fn input_count(&self) -> usize {
        self.annex.as_ref().map_or(self.first_annex_input(), |annex| annex.inputs().end)
    }

    pub fn first_annex_input(&self) -> usize {
        self.first_exit_input() + if self.free_exits { self.size.blocks } else { 0 }
    }

    /// The inputs of the layout follow those of the blocks, and the inputs of the exits come next.
    fn first_exit_input(&self) -> usize {
        self.size.blocks * (self.width() + if self.free_layout { self.size.blocks } else { 0 })
    }

    /// For each block, the input that says that it ends in an exit other than a return. Empty if all exits return.
    pub fn other_exits(&self) -> impl Iterator<Item = Input> + use<> {
        (self.first_exit_input()..self.first_annex_input()).map(|input| Input(input as u32))
    }

    /// Whether a graph has several assignments, which differ in their layout, their exits or their helpers.
    pub fn has_free_choices(&self) -> bool {
        self.free_layout || self.free_exits || self.has_helpers()
    }

    fn has_helpers(&self) -> bool {
        self.annex.as_ref().is_some_and(|annex| annex.has_helpers())
    }

    /// Each assignment to the inputs of the layout and the exits, plainest first. `None` if there are more than `most`, or helpers.
    pub fn free_choices(&self, most: usize) -> Option<Vec<Vec<Input>>> {
        let movable = if self.free_layout { 1..self.size.blocks } else { 0..0 };
        let layouts = movable.clone().permutations(movable.len()).map(|order| {
            let ascending = order.into_iter().array_combinations().filter(|[a, b]| a < b);
            ascending.map(|[a, b]| self.precedes_input(a, b)).sorted().collect_vec()
        });
        let choices =
            layouts.flat_map(|layout| self.other_exits().powerset().map(move |exits| [&layout[..], &exits].concat()));
        Some(choices.take(most + 1).collect_vec()).filter(|choices| choices.len() <= most && !self.has_helpers())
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
        if possible { self.operand_input(block, slot, target).bit() } else { Bit::FALSE }
    }

    fn precedes(&self, a: usize, b: usize) -> Bit {
        match a.cmp(&b) {
            std::cmp::Ordering::Equal => Bit::FALSE,
            std::cmp::Ordering::Greater => !self.precedes(b, a),
            _ if a == 0 => Bit::TRUE,
            _ => self.precedes_input(a, b).bit(),
        }
    }

    fn precedes_input(&self, a: usize, b: usize) -> Input {
        Input((self.size.blocks * (self.width() + a) + b) as u32)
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

    /// Whether the block has this operand.
    fn fills(&self, block: usize, slot: usize, circuit: &mut Circuit) -> Bit {
        match slot {
            MERGE_SLOT => !self.form(block, PLAIN),
            CONTINUE_SLOT => self.form(block, LOOP),
            _ => circuit.any(
                (EXIT..self.forms())
                    .filter(|&form| Space::label_count(form) > slot - FIRST_LABEL_SLOT)
                    .map(|form| self.form(block, form)),
            ),
        }
    }

    /// For each merge instruction or none, with each kind of terminator: whether some block has both.
    pub fn features(&self, circuit: &mut Circuit) -> Vec<Bit> {
        if self.lone_annex().is_some() {
            return Vec::new();
        }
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
}

impl Instances for Space {
    fn size(&self) -> Size {
        self.size
    }

    fn circuit(&self) -> Circuit {
        self.canonical_circuit()
    }

    fn condensed(&self, bits: Vec<Bit>, circuit: &mut Circuit) -> Vec<Bit> {
        let slot = |bit: &Bit| {
            let input = bit
                .node()
                .checked_sub(1)
                .filter(|&input| !bit.is_negated() && input < self.size.blocks * self.width())?;
            Some((input / self.width(), (input % self.width()).checked_sub(self.forms())? / self.size.blocks))
        };
        // One operand names one block at most.
        bits.chunk_by(|a, b| a < b && slot(a).is_some() && slot(a) == slot(b))
            .map(|exclusive| circuit.any(exclusive.iter().copied()))
            .collect()
    }

    fn exits(&self) -> Vec<Bit> {
        (0..self.size.blocks).map(|block| self.form(block, EXIT)).collect()
    }

    fn base(&self, base: Base, circuit: &mut Circuit) -> Matrix {
        let blocks = || 0..self.size.blocks;
        let set = |member: &mut dyn FnMut(usize) -> Bit| {
            Matrix::set(blocks().map(|block| (block as AtomNumber, member(block))))
        };
        let pairs = |member: &dyn Fn(usize, usize) -> Bit| {
            Matrix::from_grid(&blocks().map(|a| blocks().map(|b| member(a, b)).collect()).collect_vec())
        };
        match base {
            Base::Sig(_) | Base::Own(_) | Base::Before(_) => {
                self.annex.as_ref().expect("a formula that reads an annex needs a space with one").base(base, circuit)
            }
            Base::Block => set(&mut |_| Bit::TRUE),
            Base::EntryBlock => set(&mut |block| Bit::from(block == 0)),
            Base::LoopHeader => set(&mut |block| self.form(block, LOOP)),
            Base::SelectionHeader => set(&mut |block| self.form(block, SELECTION)),
            Base::EndsInSwitch => set(&mut |block| self.ends_in_switch(block, circuit)),
            Base::EndsInReturn => set(&mut |block| {
                let is_other = self.other_exits().nth(block).map_or(Bit::FALSE, Input::bit);
                circuit.and(self.form(block, EXIT), !is_other)
            }),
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
                    (
                        Tuple::of(&[a, slot - FIRST_LABEL_SLOT, b].map(|atom| atom as AtomNumber)),
                        self.operand(a, slot, b),
                    )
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

    fn structural_rows(&self, edges: &[Vec<Bit>], circuit: &mut Circuit) -> usize {
        let mut is_structural = |a: usize, b: usize| {
            let absent = circuit.all((0..self.slots()).map(|slot| !self.operand(a, slot, b)));
            let leaves = |bit| circuit.conjuncts(bit).into_iter().sorted();
            leaves(absent).eq(leaves(!edges[a][b]))
        };
        (0..self.size.reachable()).take_while(|&a| (0..self.size.blocks).all(|b| is_structural(a, b))).count()
    }
}
