//! Circuit to clauses, by Tseitin's encoding.

use std::io::{self, Write};

use crate::{Bit, Circuit};

/// Clauses in DIMACS literals.
#[derive(Clone, Debug, Default)]
pub struct Cnf {
    /// Each clause ends in 0.
    literals: Vec<i32>,
    pub variables: usize,
    /// The literal of each bit that the caller asked to watch.
    pub watched: Vec<i32>,
}

impl Cnf {
    /// Clauses whose models are the assignments that make `root` true.
    pub fn new(circuit: &Circuit, root: Bit, watched: &[Bit]) -> Cnf {
        // A demanded OR gate is a clause already.
        let as_clause = |bit: Bit| match circuit.operands(bit.node()) {
            Some(operands) => operands.iter().map(|&operand| !operand).collect(),
            None => vec![bit],
        };
        let demands: Vec<Vec<Bit>> = circuit.conjuncts(root).into_iter().map(as_clause).collect();
        let needed = circuit.cone(demands.iter().flatten().chain(watched).copied());

        let truth = circuit.input_count() as i32 + 1;
        let mut variable: Vec<i32> = [truth].into_iter().chain(1..truth).collect();
        let literal =
            |variable: &[i32], bit: Bit| if bit.is_negated() { -variable[bit.node()] } else { variable[bit.node()] };
        let mut cnf = Cnf { literals: vec![truth, 0], variables: truth as usize, watched: Vec::new() };
        for (node, &is_needed) in needed.iter().enumerate().skip(variable.len()) {
            cnf.variables += usize::from(is_needed);
            let gate = cnf.variables as i32;
            variable.push(gate);
            if let Some(operands) = circuit.operands(node).filter(|_| is_needed) {
                operands.iter().for_each(|&operand| cnf.add([-gate, literal(&variable, operand)]));
                cnf.add(operands.iter().map(|&operand| -literal(&variable, operand)).chain([gate]));
            }
        }
        demands.iter().for_each(|clause| cnf.add(clause.iter().map(|&bit| literal(&variable, bit))));
        cnf.watched = watched.iter().map(|&bit| literal(&variable, bit)).collect();
        cnf
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = i32>) {
        self.literals.extend(clause.into_iter().chain([0]));
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[i32]> {
        self.literals.split_inclusive(|&literal| literal == 0).map(|clause| &clause[..clause.len() - 1])
    }

    pub fn write_dimacs(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "p cnf {} {}", self.variables, self.clauses().count())?;
        self.literals
            .iter()
            .try_for_each(|&literal| if literal == 0 { writeln!(out, "0") } else { write!(out, "{literal} ") })
    }
}
