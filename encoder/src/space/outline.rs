//! Outlines: blocks with the order and the repeats of their labels left out.
//!
//! Most of a circuit reads only which blocks a block branches to, and an outline has many
//! spellings. It is written in the block's own inputs: the first form of switch stands for every
//! form of it, a branch for a conditional one too, and the first label's slot holds all the labels.

use itertools::Itertools;

use super::{BRANCH, CONDITIONAL, EXIT, FIRST_LABEL_SLOT, SWITCH, Space};
use crate::{Bit, Circuit, Input};

/// With longer switches an outline has too many spellings to try, so each spelling is its own.
const MAX_SWITCH_TARGETS: usize = 4;

impl Space {
    pub(super) fn ends_in_switch(&self, block: usize, circuit: &mut Circuit) -> Bit {
        circuit.any((SWITCH..self.forms()).map(|form| self.form(block, form)))
    }

    pub(super) fn branches(&self, block: usize, target: usize, circuit: &mut Circuit) -> Bit {
        circuit.any((FIRST_LABEL_SLOT..self.slots()).map(|slot| self.operand(block, slot, target)))
    }

    /// For each input of the blocks, what it says when it is part of an outline, if it can be.
    pub fn outline(&self, circuit: &mut Circuit) -> Vec<Option<Bit>> {
        if self.lone_annex().is_some() {
            return self.inputs_of(0..self.part_count()).map(|input| Some(Input(input as u32).bit())).collect();
        }
        let first_label = self.forms() + FIRST_LABEL_SLOT * self.size.blocks;
        let meaning = |(block, place): (usize, usize)| match place {
            _ if self.size.switch_targets > MAX_SWITCH_TARGETS => Some(self.form_input(block, place).bit()),
            BRANCH => Some(circuit.or(self.form(block, BRANCH), self.form(block, CONDITIONAL))),
            CONDITIONAL => None,
            SWITCH => Some(self.ends_in_switch(block, circuit)),
            _ if (SWITCH..self.forms()).contains(&place) => None,
            _ if place < first_label => Some(self.form_input(block, place).bit()),
            _ => (place - first_label < self.size.blocks).then(|| self.branches(block, place - first_label, circuit)),
        };
        (0..self.size.blocks).cartesian_product(0..self.width()).map(meaning).collect()
    }

    pub fn part_of(&self, input: Input) -> usize {
        self.lone_annex().map_or(input.index() / self.width(), |annex| annex.part_of(input))
    }

    /// Splits the outline or the spelling of several parts.
    pub fn by_part<'a>(&self, outline: &'a [Input]) -> impl Iterator<Item = &'a [Input]> {
        outline.chunk_by(|&a, &b| self.part_of(a) == self.part_of(b))
    }

    /// Every way to spell a part of this outline. An atom is its own outline.
    pub fn spellings(&self, outline: &[Input]) -> Vec<Vec<Input>> {
        if self.lone_annex().is_some() {
            return vec![outline.into()];
        }
        let block = self.part_of(outline[0]);
        let first_label = self.operand_input(block, FIRST_LABEL_SLOT, 0);
        let (head, labels) = outline.split_at(outline.partition_point(|&input| input < first_label));
        let form = head[1].index() % self.width();
        let forms = match form {
            _ if self.size.switch_targets > MAX_SWITCH_TARGETS => return vec![outline.into()],
            EXIT => return vec![outline.into()],
            BRANCH => BRANCH..SWITCH,
            _ => SWITCH..self.forms(),
        };
        let spell = |form: usize| {
            let targets = labels.iter().map(|label| label.index() - first_label.index());
            let orders = itertools::repeat_n(targets, Space::label_count(form)).multi_cartesian_product();
            orders.filter(|order| order.iter().unique().count() == labels.len()).map(move |order| {
                let named = (FIRST_LABEL_SLOT..).zip(order).map(|(slot, to)| self.operand_input(block, slot, to));
                [head[0], self.form_input(block, form)].into_iter().chain(head[2..].to_vec()).chain(named).collect()
            })
        };
        forms.flat_map(spell).collect()
    }
}
