//! Circuits and their CNF, held against truth tables.

use spirv_bmc_encoder::{Bit, Circuit, Cnf, Input};

const INPUTS: u32 = 4;

/// The rows of inputs, as bit masks, that some assignment of the other variables extends to a model of the CNF.
fn models(circuit: &Circuit) -> Vec<u32> {
    let cnf = Cnf::of(circuit);
    let variables = cnf.clauses().flatten().map(|literal| literal.unsigned_abs()).max().unwrap_or(0).max(INPUTS);
    let holds = |row: u32, literal: i32| (row >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
    let is_model = |row: u32| cnf.clauses().all(|clause| clause.iter().any(|&literal| holds(row, literal)));
    (0..1 << INPUTS)
        .filter(|inputs| (0..1 << (variables - INPUTS)).any(|others| is_model(others << INPUTS | inputs)))
        .collect()
}

fn assert_means(build: impl Fn(&mut Circuit, [Bit; 4]) -> Bit, meaning: impl Fn(u32) -> bool) {
    for truth in [true, false] {
        let mut circuit = Circuit::with_inputs(INPUTS as usize);
        let bit = build(&mut circuit, [0, 1, 2, 3].map(|input| Input(input).bit()));
        circuit.demand(if truth { bit } else { !bit });
        assert_eq!(models(&circuit), (0..1 << INPUTS).filter(|&row| meaning(row) == truth).collect::<Vec<_>>());
    }
}

#[test]
fn gates_mean_what_they_say() {
    assert_means(|circuit, inputs| circuit.all(inputs), |row| row == 15);
    assert_means(|circuit, inputs| circuit.any(inputs), |row| row != 0);
    assert_means(|circuit, [a, b, ..]| circuit.implies(a, b), |row| row & 3 != 1);
    assert_means(|circuit, [a, b, ..]| circuit.equal(a, b), |row| matches!(row & 3, 0 | 3));
    assert_means(|circuit, inputs| circuit.at_most_one(inputs), |row| row.count_ones() <= 1);
}

#[test]
fn a_tally_counts_the_true_bits() {
    for least in 0..=INPUTS {
        assert_means(|circuit, inputs| circuit.tally(inputs)[least as usize], |row| row.count_ones() >= least);
    }
}

#[test]
fn factoring_keeps_the_meaning() {
    let factored = |circuit: &mut Circuit, [a, b, c, d]: [Bit; 4]| {
        let terms = [circuit.all([a, b, c]), circuit.all([a, b, d])];
        circuit.any_factored(terms)
    };
    assert_means(factored, |row| row & 3 == 3 && row > 3);
}
