//! A checker of LRAT refutations, fed one step at a time. It takes steps by unit propagation only.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Certificate, Literal};

pub struct LratChecker {
    /// The formula to be refuted, each clause sorted and without repeats.
    given: FxHashSet<Vec<Literal>>,
    clauses: FxHashMap<i64, Box<[Literal]>>,
    /// For each literal, the number of the last step in which it was false.
    false_in: Vec<u64>,
    step: u64,
    refuted: bool,
    fault: Option<String>,
}

fn normal(clause: &[Literal]) -> Vec<Literal> {
    let mut clause = clause.to_vec();
    clause.sort_unstable();
    clause.dedup();
    clause
}

fn slot(literal: Literal) -> usize {
    2 * literal.unsigned_abs() as usize + usize::from(literal < 0)
}

impl LratChecker {
    pub fn new(formula: &[&[Literal]]) -> Self {
        let slots =
            formula.iter().flat_map(|clause| clause.iter()).map(|&literal| slot(-literal.abs()) + 1).max().unwrap_or(0);
        let given = formula.iter().map(|clause| normal(clause)).collect();
        LratChecker {
            given,
            clauses: FxHashMap::default(),
            false_in: vec![0; slots],
            step: 0,
            refuted: false,
            fault: None,
        }
    }

    /// Gives an id to one of the formula's own clauses.
    pub fn assume(&mut self, id: i64, clause: &[Literal]) {
        let sound = self.given.contains(&normal(clause));
        self.record(id, clause, sound);
    }

    pub fn derive(&mut self, id: i64, clause: &[Literal], hints: &[i64]) {
        let sound = self.follows(clause, hints).is_some();
        self.record(id, clause, sound);
    }

    pub fn delete(&mut self, id: i64) {
        self.clauses.remove(&id);
    }

    pub fn verdict(&self) -> Certificate {
        match &self.fault {
            Some(fault) => Certificate::Rejected(fault.clone()),
            None if self.refuted => Certificate::Refuted,
            None => Certificate::Rejected("the proof never derives the empty clause".into()),
        }
    }

    fn record(&mut self, id: i64, clause: &[Literal], sound: bool) {
        if sound {
            self.refuted |= clause.is_empty();
            self.clauses.insert(id, normal(clause).into());
        } else {
            self.fault.get_or_insert_with(|| format!("clause {id} does not follow"));
        }
    }

    /// With the clause false, each hint in turn must be a unit, until one is false.
    fn follows(&mut self, clause: &[Literal], hints: &[i64]) -> Option<()> {
        self.step += 1;
        for &literal in clause {
            *self.false_in.get_mut(slot(literal))? = self.step;
        }
        for hint in hints {
            let mut open = self.clauses.get(hint)?.iter().filter(|&&literal| self.false_in[slot(literal)] != self.step);
            match (open.next(), open.next()) {
                (None, _) => return Some(()),
                (Some(&unit), None) => self.false_in[slot(-unit)] = self.step,
                _ => return None,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(steps: impl FnOnce(&mut LratChecker)) -> Certificate {
        let formula: [&[Literal]; 4] = [&[1, 2], &[1, -2], &[-1, 2], &[-1, -2]];
        let mut checker = LratChecker::new(&formula);
        formula.iter().zip(1..).for_each(|(clause, id)| checker.assume(id, clause));
        steps(&mut checker);
        checker.verdict()
    }

    #[test]
    fn accepts_a_refutation() {
        let steps = |checker: &mut LratChecker| {
            checker.derive(5, &[1], &[1, 2]);
            checker.derive(6, &[], &[5, 3, 4]);
        };
        assert_eq!(verdict(steps), Certificate::Refuted);
    }

    #[test]
    fn rejects_each_kind_of_bad_proof() {
        let bad: [fn(&mut LratChecker); 5] = [
            |checker| checker.derive(5, &[1], &[1, 2]),
            |checker| checker.derive(5, &[], &[1, 2]),
            |checker| checker.assume(5, &[]),
            |checker| {
                checker.derive(5, &[1], &[1]);
                checker.derive(6, &[], &[5, 3, 4]);
            },
            |checker| {
                checker.derive(5, &[1], &[1, 2]);
                checker.delete(3);
                checker.derive(6, &[], &[5, 3, 4]);
            },
        ];
        for steps in bad {
            std::assert_matches!(verdict(steps), Certificate::Rejected(_));
        }
    }
}
