//! Circuits of AND gates and negation, in which no gate is built twice.

use std::ops::Not;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A node of a circuit, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const TRUE: Bit = Bit(0);
    pub const FALSE: Bit = Bit(1);

    pub(crate) fn of_node(node: usize) -> Bit {
        Bit((node as u32) << 1)
    }

    pub(crate) fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub(crate) fn negated_if(self, negate: bool) -> Bit {
        Bit(self.0 ^ u32::from(negate))
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Bit {
        Bit::FALSE.negated_if(value)
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

/// A circuit's input, counted from 0. Input `i` is variable `i + 1` of the CNF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Input(pub u32);

impl Input {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn bit(self) -> Bit {
        Bit::of_node(self.index() + 1)
    }
}

/// A solver needs about half a kilobyte for each gate, and a search may run one on each thread.
const MAX_GATES: usize = 2_000_000;
/// Bounds the time and the memory of an encoding that makes few gates, such as one over constants.
const MAX_EFFORT: usize = 150_000_000;

pub(crate) type Operands = SmallVec<Bit, 4>;

/// Gates, and the bits that must be true. Node 0 is true, the inputs follow, and each gate comes
/// after its operands.
#[derive(Clone, Debug)]
pub struct Circuit {
    inputs: usize,
    gates: Vec<Operands>,
    known: FxHashMap<Operands, Bit>,
    /// None of them is a plain AND gate.
    demands: Vec<Bit>,
    /// For each node, the constant that a demand makes it, or else itself.
    settled: Vec<Bit>,
    /// About how many gates have been asked for, whether or not they were new.
    effort: usize,
}

impl Circuit {
    pub fn with_inputs(inputs: usize) -> Circuit {
        Circuit {
            inputs,
            gates: Vec::new(),
            known: FxHashMap::default(),
            demands: Vec::new(),
            settled: (0..=inputs).map(Bit::of_node).collect(),
            effort: 0,
        }
    }

    /// Whether it has outgrown its limits. From then on every new gate is false, so it means nothing.
    pub fn is_too_large(&self) -> bool {
        self.gates.len() > MAX_GATES || self.effort > MAX_EFFORT
    }

    /// Counts the memory of this many tuples against the limits, and says whether there is room for them.
    pub(crate) fn has_room_for(&mut self, tuples: usize) -> bool {
        const EFFORT_PER_TUPLE: usize = 8;
        self.effort = self.effort.saturating_add(tuples.min(MAX_EFFORT) * EFFORT_PER_TUPLE);
        !self.is_too_large()
    }

    pub fn input_count(&self) -> usize {
        self.inputs
    }

    pub fn node_count(&self) -> usize {
        1 + self.inputs + self.gates.len()
    }

    /// `None` for the constant and the inputs.
    pub(crate) fn operands(&self, node: usize) -> Option<&[Bit]> {
        node.checked_sub(1 + self.inputs).map(|gate| &self.gates[gate][..])
    }

    /// The operands of a plain AND gate. One on inputs alone is kept whole, since an outline may decide it.
    fn factors(&self, bit: Bit) -> Option<&[Bit]> {
        let has_gate = |operands: &&[Bit]| operands.iter().any(|operand| operand.node() > self.inputs);
        self.operands(bit.node()).filter(|_| !bit.is_negated()).filter(has_gate)
    }

    pub(crate) fn settled(&self, bit: Bit) -> Bit {
        self.settled[bit.node()].negated_if(bit.is_negated())
    }

    /// Visits each gate under `root` that `state` is missing, operands first. A visit must supply it.
    pub(crate) fn visit_missing<State>(
        &self,
        root: Bit,
        state: &mut State,
        is_missing: impl Fn(&State, usize) -> bool,
        visit: impl Fn(&mut State, usize, &[Bit]),
    ) {
        let mut stack: SmallVec<(usize, bool), 32> = SmallVec::from([(root.node(), false)]);
        while let Some((node, is_ready)) = stack.pop() {
            match self.operands(node).filter(|_| is_missing(state, node)) {
                Some(operands) if is_ready => visit(state, node, operands),
                Some(operands) => {
                    stack.push((node, true));
                    stack.extend(
                        operands
                            .iter()
                            .map(|operand| (operand.node(), false))
                            .filter(|&(node, _)| is_missing(state, node)),
                    );
                }
                None => {}
            }
        }
    }

    pub(crate) fn demands(&self) -> &[Bit] {
        &self.demands
    }

    /// Requires the bit to be true. Gates that are built later may take that for granted.
    pub fn demand(&mut self, bit: Bit) {
        let mut stack = vec![bit];
        while let Some(bit) = stack.pop().map(|bit| self.settled(bit)) {
            match self.operands(bit.node()) {
                _ if bit == Bit::TRUE => continue,
                Some(operands) if !bit.is_negated() => stack.extend(operands.iter().rev()),
                _ => self.demands.push(bit),
            }
            if bit != Bit::FALSE {
                self.settled[bit.node()] = Bit::from(!bit.is_negated());
            }
        }
    }

    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        self.effort += 1;
        if self.is_too_large() {
            return Bit::FALSE;
        }
        let mut operands: Operands =
            bits.into_iter().map(|bit| self.settled(bit)).filter(|&bit| bit != Bit::TRUE).collect();
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => Bit::TRUE,
            [only] | [only @ Bit::FALSE, ..] => only,
            _ if operands.array_windows().any(|&[a, b]| a == !b) => Bit::FALSE,
            _ => {
                let fresh = Bit::of_node(self.node_count());
                let gate = *self.known.entry(operands).or_insert_with_key(|operands| {
                    self.gates.push(operands.clone());
                    self.settled.push(fresh);
                    fresh
                });
                self.settled(gate)
            }
        }
    }

    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Bit::not))
    }

    /// The same as [`Circuit::any`], with what all the bits demand in their top two gates taken out in front.
    pub fn any_factored(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let split = |bit: Bit| self.factors(bit).map_or(SmallVec::from([bit]), Operands::from);
        let bits = bits.into_iter().collect_vec();
        let factors = bits.iter().map(|&bit| split(bit).into_iter().flat_map(split).collect_vec()).collect_vec();
        let is_common = |factor: &&Bit| factors.iter().all(|others| others.contains(factor));
        let common = factors.iter().take(1).flatten().filter(is_common).copied().collect_vec();
        if common.is_empty() || bits.len() < 2 {
            return self.any(bits);
        }
        let rests = factors.into_iter().map(|own| self.all(own.into_iter().filter(|factor| !common.contains(factor))));
        let rests = rests.collect_vec();
        let rest = self.any(rests);
        self.all(common.into_iter().chain([rest]))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        self.all([a, b])
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        self.any([a, b])
    }

    pub fn implies(&mut self, premise: Bit, conclusion: Bit) -> Bit {
        self.or(!premise, conclusion)
    }

    pub fn equal(&mut self, a: Bit, b: Bit) -> Bit {
        let both_ways = [self.implies(a, b), self.implies(b, a)];
        self.all(both_ways)
    }

    pub fn at_most_one(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let mut earlier = Bit::FALSE;
        let mut clashes = Vec::new();
        for bit in bits {
            clashes.push(self.and(earlier, bit));
            earlier = self.or(earlier, bit);
        }
        !self.any(clashes)
    }

    /// Element `k` is true when at least `k` of the bits are.
    pub fn tally(&mut self, bits: impl IntoIterator<Item = Bit>) -> Vec<Bit> {
        let mut at_least = vec![Bit::TRUE];
        for bit in bits.into_iter().filter(|&bit| bit != Bit::FALSE) {
            at_least.push(Bit::FALSE);
            for count in (1..at_least.len()).rev() {
                let reaches = self.and(at_least[count - 1], bit);
                at_least[count] = self.or(at_least[count], reaches);
            }
        }
        at_least
    }

    /// The demands that are left when each input that `value` decides is replaced by its value.
    pub fn restricted(&self, value: impl Fn(Input) -> Option<bool>) -> Circuit {
        let mut smaller = Circuit::with_inputs(self.inputs);
        let inputs = (0..self.inputs as u32).map(Input).map(|input| value(input).map_or(input.bit(), Bit::from));
        let mut renamed: Vec<Bit> = [Bit::TRUE].into_iter().chain(inputs).collect();
        let now = |renamed: &[Bit], bit: Bit| renamed[bit.node()].negated_if(bit.is_negated());
        let readers = self.readers();
        // Demands on inputs come first, and so simplify every gate.
        for demand in itertools::sorted(self.demands.iter().copied()) {
            for node in renamed.len()..=demand.node() {
                let mut operands = Operands::new();
                for &old in self.operands(node).filter(|_| readers[node] > 0).unwrap_or_default() {
                    let new = now(&renamed, old);
                    // A gate with one reader is merged into it, which spares the solver a variable.
                    let merged = smaller.factors(new).filter(|inner| readers[old.node()] == 1 && inner.len() < 16);
                    operands.extend(merged.unwrap_or(&[new]));
                }
                renamed.push(smaller.all(operands));
            }
            smaller.demand(now(&renamed, demand));
        }
        smaller
    }

    /// A circuit that can rule out assignments of which only some bits are known.
    ///
    /// Its input `i` stands for the bit `known[i]` of this circuit. If some values of those bits fail its
    /// demands, no assignment with those values meets the demands of this one.
    pub fn coarsened(&self, known: &[Option<Bit>]) -> Circuit {
        let mut coarse = Circuit::with_inputs(self.inputs);
        // For each node: when it can be true, and when it can be false.
        let mut can_be = vec![None; self.node_count()];
        for (input, bit) in (0..).map(Input).zip(known).filter_map(|(input, bit)| Some((input, (*bit)?))) {
            let value = input.bit().negated_if(bit.is_negated());
            can_be[bit.node()] = Some([value, !value]);
        }
        can_be[0] = Some([Bit::TRUE, Bit::FALSE]);
        let can_hold = |can_be: &[Option<[Bit; 2]>], bit: Bit| {
            can_be[bit.node()].map_or(Bit::TRUE, |ways| ways[usize::from(bit.is_negated())])
        };
        let mut state = (&mut coarse, can_be);
        for &demand in &self.demands {
            self.visit_missing(
                demand,
                &mut state,
                |(_, can_be), node| can_be[node].is_none(),
                |(coarse, can_be), node, operands| {
                    let holds = coarse.all(operands.iter().map(|&operand| can_hold(can_be, operand)));
                    can_be[node] =
                        Some([holds, coarse.any(operands.iter().map(|&operand| can_hold(can_be, !operand)))]);
                },
            );
            state.0.demand(can_hold(&state.1, demand));
        }
        coarse
    }

    /// The unsettled bits whose conjunction this is, with no plain AND gate left among them.
    pub fn conjuncts(&self, root: Bit) -> Vec<Bit> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut stack = vec![root];
        let mut found = Vec::new();
        while let Some(bit) = stack.pop().map(|bit| self.settled(bit)) {
            match self.operands(bit.node()) {
                _ if bit == Bit::TRUE || !seen.insert(bit) => {}
                Some(operands) if !bit.is_negated() => stack.extend(operands.iter().rev()),
                _ => found.push(bit),
            }
        }
        found
    }

    /// For each node, how many demands, and gates that they depend on, read it.
    fn readers(&self) -> Vec<u32> {
        let mut readers = vec![0; self.node_count()];
        self.demands.iter().for_each(|demand| readers[demand.node()] += 1);
        for node in (0..readers.len()).rev() {
            if readers[node] > 0 {
                self.operands(node).unwrap_or_default().iter().for_each(|operand| readers[operand.node()] += 1);
            }
        }
        readers
    }
}
