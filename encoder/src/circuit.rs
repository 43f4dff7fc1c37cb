//! Circuits of AND gates and negation, in which no gate is built twice.

use std::ops::Not;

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

pub(crate) type Operands = SmallVec<[Bit; 4]>;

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
}

impl Circuit {
    pub fn with_inputs(inputs: usize) -> Circuit {
        Circuit {
            inputs,
            gates: Vec::new(),
            known: FxHashMap::default(),
            demands: Vec::new(),
            settled: (0..=inputs).map(Bit::of_node).collect(),
        }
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
        let mut stack: SmallVec<[(usize, bool); 32]> = smallvec::smallvec![(root.node(), false)];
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
        let mut operands: Operands =
            bits.into_iter().map(|bit| self.settled(bit)).filter(|&bit| bit != Bit::TRUE).collect();
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => Bit::TRUE,
            [only] | [only @ Bit::FALSE, ..] => only,
            _ if operands.windows(2).any(|pair| pair[0] == !pair[1]) => Bit::FALSE,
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
        let needed = self.cone(self.demands.iter().copied());
        // Demands on inputs come first, and so simplify every gate.
        for demand in itertools::sorted(self.demands.iter().copied()) {
            for (node, &is_needed) in needed.iter().enumerate().take(demand.node() + 1).skip(renamed.len()) {
                let operands = self.operands(node).filter(|_| is_needed).unwrap_or_default();
                renamed.push(smaller.all(operands.iter().map(|&operand| now(&renamed, operand))));
            }
            smaller.demand(now(&renamed, demand));
        }
        smaller
    }

    /// The unsettled bits whose conjunction this is, with no plain AND gate left among them.
    pub(crate) fn conjuncts(&self, root: Bit) -> Vec<Bit> {
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut stack, mut found) = (vec![root], Vec::new());
        while let Some(bit) = stack.pop().map(|bit| self.settled(bit)) {
            match self.operands(bit.node()) {
                _ if bit == Bit::TRUE || !seen.insert(bit) => {}
                Some(operands) if !bit.is_negated() => stack.extend(operands.iter().rev()),
                _ => found.push(bit),
            }
        }
        found
    }

    /// For each node, whether one of the roots depends on it.
    pub(crate) fn cone(&self, roots: impl IntoIterator<Item = Bit>) -> Vec<bool> {
        let mut needed = vec![false; self.node_count()];
        roots.into_iter().for_each(|root| needed[root.node()] = true);
        for node in (0..needed.len()).rev() {
            if needed[node] {
                self.operands(node).unwrap_or_default().iter().for_each(|operand| needed[operand.node()] = true);
            }
        }
        needed
    }
}
