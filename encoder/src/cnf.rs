//! Circuit to clauses, by Tseitin's encoding, a piece at a time.

use std::io::{self, Write};

use crate::{Bit, Circuit};

/// Clauses in DIMACS literals.
#[derive(Clone, Debug, Default)]
pub struct Cnf {
    /// Each clause ends in 0.
    literals: Vec<i32>,
}

impl Cnf {
    /// Clauses whose models are the assignments that meet the circuit's demands.
    pub fn of(circuit: &Circuit) -> Cnf {
        ClauseWriter::new(circuit).take()
    }

    fn add(&mut self, clause: impl IntoIterator<Item = i32>) {
        self.literals.extend(clause.into_iter().chain([0]));
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[i32]> {
        self.literals.split_inclusive(|&literal| literal == 0).map(|clause| &clause[..clause.len() - 1])
    }

    pub fn write_dimacs(&self, out: &mut impl Write) -> io::Result<()> {
        let variables = self.literals.iter().map(|literal| literal.abs()).max().unwrap_or(0);
        writeln!(out, "p cnf {variables} {}", self.clauses().count())?;
        self.literals
            .iter()
            .try_for_each(|&literal| if literal == 0 { writeln!(out, "0") } else { write!(out, "{literal} ") })
    }
}

/// Writes the clauses for a circuit's demands, and for any other bits that are asked for, each gate once.
pub struct ClauseWriter {
    /// By node; 0 until the node's clauses are written.
    variable: Vec<i32>,
    variables: i32,
    written: Cnf,
}

impl ClauseWriter {
    pub fn new(circuit: &Circuit) -> ClauseWriter {
        let truth = circuit.input_count() as i32 + 1;
        let mut variable: Vec<i32> = [truth].into_iter().chain(1..truth).collect();
        variable.resize(circuit.node_count(), 0);
        let mut writer = ClauseWriter { variable, variables: truth, written: Cnf { literals: vec![truth, 0] } };
        circuit.demands().iter().for_each(|&demand| writer.demand(circuit, demand));
        writer
    }

    /// The clauses written since the last call.
    pub fn take(&mut self) -> Cnf {
        std::mem::take(&mut self.written)
    }

    /// A variable that no gate will get.
    pub fn fresh(&mut self) -> i32 {
        self.variables += 1;
        self.variables
    }

    /// A literal that equals the bit.
    pub fn literal(&mut self, circuit: &Circuit, bit: Bit) -> i32 {
        let literal =
            |variable: &[i32], bit: Bit| if bit.is_negated() { -variable[bit.node()] } else { variable[bit.node()] };
        circuit.visit_missing(
            bit,
            self,
            |this, node| this.variable[node] == 0,
            |this, node, operands| {
                let gate = this.fresh();
                this.variable[node] = gate;
                operands.iter().for_each(|&operand| this.written.add([-gate, literal(&this.variable, operand)]));
                this.written.add(operands.iter().map(|&operand| -literal(&this.variable, operand)).chain([gate]));
            },
        );
        literal(&self.variable, bit)
    }

    fn demand(&mut self, circuit: &Circuit, bit: Bit) {
        // A demanded gate is an OR gate, which is a clause already.
        let clause: Vec<_> = match circuit.operands(bit.node()) {
            Some(operands) => operands.iter().map(|&operand| self.literal(circuit, !operand)).collect(),
            None => vec![self.literal(circuit, bit)],
        };
        self.written.add(clause);
    }
}
