//! Confines a solver to one shard's share of some assignments.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_solver_glue::Literal;

use crate::Shard;
use crate::sat::Models;
use crate::tuning::{CLASSES_PER_SHARD, MAX_CLASSES, MIN_CLASSES};

/// Random parities of the literals sort their assignments into classes, which are dealt to the shards, and then to
/// the parts of each. All choose the same parities, so each assignment is left to exactly one part of one shard.
pub fn keep_share(models: &mut Models, literals: &[Literal], shard: Shard, part: Shard) {
    if shard == Shard::WHOLE && part == Shard::WHOLE {
        return;
    }
    let shards = u64::from(shard.count);
    let count = (CLASSES_PER_SHARD * shards).next_power_of_two().clamp(MIN_CLASSES, MAX_CLASSES);
    let random = &mut Rng::with_seed(0);
    let parities =
        (0..count.ilog2()).map(|_| parity(models, literals.iter().copied().filter(|_| random.bool()))).collect_vec();
    let mut classes = (0..count).collect_vec();
    random.shuffle(&mut classes);
    let is_own = |turn: u64| shard.has_turn(turn) && part.has_turn(turn / shards);
    for (_, class) in (0..).zip(classes).filter(|&(turn, _)| !is_own(turn)) {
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
