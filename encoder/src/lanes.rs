//! Runs a circuit on hundreds of assignments at once, one in each bit of a wide word.

use std::ops::Range;

use crate::{Bit, Circuit, Input};

const LIMBS: usize = 8;
/// How many assignments one run takes.
pub const LANES: usize = 64 * LIMBS;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct LaneWord([u64; LIMBS]);

impl LaneWord {
    const ZEROS: LaneWord = LaneWord([0; LIMBS]);
    const ONES: LaneWord = LaneWord([!0; LIMBS]);
}

/// Assignments to a range of inputs, each in a lane of its own.
pub struct Lanes {
    inputs: Range<usize>,
    count: usize,
    /// For each batch of assignments, a word for each input.
    words: Vec<LaneWord>,
}

impl Lanes {
    /// Each assignment is given by its true inputs.
    pub fn new<'a>(inputs: Range<usize>, assignments: impl ExactSizeIterator<Item = &'a [Input]>) -> Lanes {
        let count = assignments.len();
        let mut words = vec![LaneWord::ZEROS; count.div_ceil(LANES) * inputs.len()];
        for (lane, assignment) in assignments.enumerate() {
            for input in assignment {
                words[lane / LANES * inputs.len() + input.index() - inputs.start].0[lane % LANES / 64] |=
                    1 << (lane % 64);
            }
        }
        Lanes { inputs, count, words }
    }
}

/// The demands of a circuit as two-operand gates. Nodes are numbered as in [`Circuit`].
#[derive(Default)]
pub struct GateProgram {
    inputs: usize,
    gates: Vec<[Bit; 2]>,
    /// Bits that must all be true, each with how many gates it takes to know it.
    checks: Vec<(usize, Bit)>,
}

/// A gate on registers: `target = left & right`, where an odd operand means the negation of
/// register `operand / 2`.
#[derive(Clone, Copy)]
struct RegisterGate {
    left: u32,
    right: u32,
    target: u32,
}

/// A specialized [`GateProgram`], in memory that is reused for the next.
#[derive(Default)]
pub struct Specialized {
    /// False if the fixed inputs alone fail a check.
    can_pass: bool,
    open: Range<usize>,
    renamed: Vec<Bit>,
    residual: GateProgram,
    register_of: Vec<u32>,
    steps: Vec<RegisterGate>,
    checks: Vec<(usize, u32)>,
    registers: Vec<LaneWord>,
}

impl GateProgram {
    pub fn new(circuit: &Circuit) -> GateProgram {
        let inputs = circuit.input_count();
        let renamed: Vec<_> =
            (0..circuit.node_count()).map(|node| (node <= inputs).then(|| Bit::of_node(node))).collect();
        let now = |renamed: &[Option<Bit>], bit: Bit| {
            renamed[bit.node()].expect("operands come first").negated_if(bit.is_negated())
        };
        let mut state = (GateProgram { inputs, ..GateProgram::default() }, renamed);
        // Check by check, so that a batch in which an early one fails everywhere skips the rest.
        for &check in circuit.demands() {
            circuit.visit_missing(
                check,
                &mut state,
                |(_, renamed), node| renamed[node].is_none(),
                |(program, renamed), node, operands| {
                    renamed[node] = operands
                        .iter()
                        .map(|&operand| now(renamed, operand))
                        .reduce(|left, right| program.and(left, right));
                },
            );
            state.0.checks.push((state.0.gates.len(), now(&state.1, check)));
        }
        state.0
    }

    #[inline]
    fn and(&mut self, left: Bit, right: Bit) -> Bit {
        let low = left.min(right);
        let high = left.max(right);
        if low == Bit::TRUE || low == high {
            high
        } else if low == Bit::FALSE || low == !high {
            Bit::FALSE
        } else {
            self.gates.push([low, high]);
            Bit::of_node(self.inputs + self.gates.len())
        }
    }

    /// Leaves in `work` the program for the inputs in `open`, where the others are false but for `fixed`.
    pub fn specialize(&self, fixed: &[Input], open: &Range<usize>, work: &mut Specialized) {
        (work.can_pass, work.open) = (self.fold(fixed, open, work), open.clone());
        if work.can_pass {
            work.allocate_registers(open);
        }
    }

    /// Folds in the inputs outside `open`. False if that alone fails a check.
    fn fold(&self, fixed: &[Input], open: &Range<usize>, work: &mut Specialized) -> bool {
        let Specialized { renamed, residual, .. } = work;
        residual.inputs = self.inputs;
        residual.gates.clear();
        residual.checks.clear();
        renamed.clear();
        renamed.push(Bit::TRUE);
        renamed.extend(
            (0..self.inputs).map(|input| if open.contains(&input) { Input(input as u32).bit() } else { Bit::FALSE }),
        );
        fixed.iter().for_each(|input| renamed[input.bit().node()] = Bit::TRUE);
        let mut done = 0;
        for &(needed, check) in &self.checks {
            let now = |renamed: &[Bit], bit: Bit| renamed[bit.node()].negated_if(bit.is_negated());
            for &[left, right] in &self.gates[done..needed] {
                renamed.push(residual.and(now(renamed, left), now(renamed, right)));
            }
            done = needed;
            match now(renamed, check) {
                Bit::TRUE => {}
                Bit::FALSE => return false,
                open => residual.checks.push((residual.gates.len(), open)),
            }
        }
        true
    }
}

impl Specialized {
    /// The lanes that make the program true. Their inputs must be the open ones.
    pub fn passing(&mut self, lanes: &Lanes) -> Vec<usize> {
        self.passing_beside(&[], lanes)
    }

    /// The same where the lanes have only some open inputs. The others are false but for `shared`.
    pub fn passing_beside(&mut self, shared: &[Input], lanes: &Lanes) -> Vec<usize> {
        let mut passing = Vec::new();
        let first = self.open.start;
        if !self.can_pass {
            return passing;
        }
        self.registers[..self.open.len()].fill(LaneWord::ZEROS);
        shared.iter().for_each(|input| self.registers[input.index() - first] = LaneWord::ONES);
        for (batch, inputs) in lanes.words.chunks(lanes.inputs.len()).enumerate() {
            self.registers[lanes.inputs.start - first..][..inputs.len()].copy_from_slice(inputs);
            for (limb, mut alive) in run(&self.steps, &self.checks, &mut self.registers).0.into_iter().enumerate() {
                while alive != 0 {
                    let lane = batch * LANES + limb * 64 + alive.trailing_zeros() as usize;
                    alive &= alive - 1;
                    passing.extend((lane < lanes.count).then_some(lane));
                }
            }
        }
        passing
    }

    /// Turns the residual program into steps, last gate first: a gate that nothing has asked for
    /// is dropped, and its register is free again above the gate that writes it.
    fn allocate_registers(&mut self, open: &Range<usize>) {
        const UNUSED: u32 = u32::MAX;
        let Specialized { residual, register_of, steps, checks, registers, .. } = self;
        register_of.clear();
        register_of.resize(1 + residual.inputs + residual.gates.len(), UNUSED);
        open.clone().zip(0..).for_each(|(input, register)| register_of[1 + input] = register);
        let mut free = Vec::new();
        let mut used = open.len() as u32;
        let mut read = |bit: Bit, register_of: &mut [u32], free: &mut Vec<u32>| {
            let register = &mut register_of[bit.node()];
            if *register == UNUSED {
                *register = free.pop().unwrap_or_else(|| {
                    used += 1;
                    used - 1
                });
            }
            *register << 1 | u32::from(bit.is_negated())
        };
        steps.clear();
        checks.clear();
        for (place, &(needed, check)) in residual.checks.iter().enumerate().rev() {
            let operand = read(check, register_of, &mut free);
            let later_steps = steps.len();
            for gate in (place.checked_sub(1).map_or(0, |earlier| residual.checks[earlier].0)..needed).rev() {
                let target = register_of[1 + residual.inputs + gate];
                if target != UNUSED {
                    free.push(target);
                    let [left, right] = residual.gates[gate].map(|bit| read(bit, register_of, &mut free));
                    steps.push(RegisterGate { left, right, target });
                }
            }
            checks.push((steps.len() - later_steps, operand));
        }
        steps.reverse();
        checks.reverse();
        registers.resize(registers.len().max(used as usize), LaneWord::ZEROS);
    }
}

/// The lanes that pass every check. Each check comes with the number of steps since the last.
#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn run(mut steps: &[RegisterGate], checks: &[(usize, u32)], registers: &mut [LaneWord]) -> LaneWord {
    #[inline(always)]
    fn and(left: &LaneWord, negate_left: u32, right: &LaneWord, negate_right: u32) -> LaneWord {
        let left_mask = u64::from(negate_left).wrapping_neg();
        let right_mask = u64::from(negate_right).wrapping_neg();
        LaneWord(std::array::from_fn(|limb| (left.0[limb] ^ left_mask) & (right.0[limb] ^ right_mask)))
    }
    let mut alive = LaneWord::ONES;
    for &(count, check) in checks {
        let (now, later) = steps.split_at(count);
        for &RegisterGate { left, right, target } in now {
            registers[target as usize] =
                and(&registers[left as usize / 2], left & 1, &registers[right as usize / 2], right & 1);
        }
        alive = and(&alive, 0, &registers[check as usize / 2], check & 1);
        if alive.0.iter().fold(0, |any, limb| any | limb) == 0 {
            break;
        }
        steps = later;
    }
    alive
}
