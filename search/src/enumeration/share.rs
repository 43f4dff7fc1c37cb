//! Confines a solver to one shard's share of some assignments.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_solver_glue::Literal;

use crate::Shard;
use crate::sat::Models;
use crate::tuning::{CLASSES_PER_SHARD, MAX_CLASSES};

/// Random parities of the literals sort their assignments into classes, which the shards take in turn.
/// Every shard chooses the same parities, so each assignment is left to exactly one.
pub fn keep_share(models: &mut Models, literals: &[Literal], shard: Shard) {
    let shards = u64::from(shard.count);
    // Unless the classes come out even, each shard needs several, so that one more makes little difference.
    let classes = if shards.is_power_of_two() { shards } else { (CLASSES_PER_SHARD * shards).next_power_of_two() }
        .min(MAX_CLASSES);
    let random = &mut Rng::with_seed(0);
    let parities =
        (0..classes.ilog2()).map(|_| parity(models, literals.iter().copied().filter(|_| random.bool()))).collect_vec();
    for class in (0..classes).filter(|&class| !shard.has_turn(class)) {
        let differs =
            parities.iter().enumerate().map(|(place, &parity)| if class >> place & 1 == 1 { -parity } else { parity });
        models.add_clause(&differs.collect_vec());
    }
}

/// A literal that holds if an odd number of these do.
fn parity(models: &mut Models, literals: impl Iterator<Item = Literal>) -> Literal {
    let none = models.fresh_variable();
    models.add_clause(&[-none]);
    literals.fold(none, |so_far, literal| {
        let next = models.fresh_variable();
        for [a, b, c] in [[-1, -1, -1], [1, 1, -1], [1, -1, 1], [-1, 1, 1]] {
            models.add_clause(&[a * so_far, b * literal, c * next]);
        }
        next
    })
}
