//! The numbers that steer a search, each with its reason. None of them changes which CFGs answer a
//! question. Those under "Sampling" change what a seed draws.

use std::time::Duration;

// Threads

/// How many batches of results one task may hold for the consumer before it must wait.
pub const BATCHES_AHEAD: usize = 64;
/// How many tasks for each thread may wait for an ordered consumer. One task can hold many megabytes of results.
pub const TASKS_AHEAD: usize = 2;
/// A thread hands its results over once it has this many, which makes the handing over cheap.
pub const BATCH_SIZE: usize = 2048;
/// It also hands them over once they have waited this long, so that a slow search still streams.
pub const BATCH_DELAY: Duration = Duration::from_millis(20);

// Enumeration

/// Up to this many blocks a size is one cube, because answers that start differently share most back halves.
pub const UNCUT_BLOCKS: usize = 8;
/// Past that, a cube leaves this many of the last blocks open. More slow the solver down.
pub const OPEN_BLOCKS: usize = 7;
/// The same where the solver is asked for every answer. Each answer adds a clause, so cubes must stay small.
pub const OPEN_BLOCKS_PLAIN: usize = 4;
/// Cubes that fix fewer blocks than this are too few to come out even among shards.
pub const DEALT_CUBE_BLOCKS: usize = 3;
/// The most solver calls between two lots of pairs, so that results keep coming and threads share them evenly.
pub const CALLS_PER_ROUND: usize = 128;
/// With fewer outlines than this to try, specializing the circuit costs more than it saves.
pub const SPECIALIZE_FROM: usize = 4 * spirv_bmc_encoder::LANES;
/// From this many blocks on a size is searched in parts, the one with the smallest circuit first.
pub const SPLIT_FROM_BLOCKS: usize = 12;

// Single answers

/// In larger scopes, proving that no answer has fewer edges costs far more than finding one.
pub const MINIMIZE_UP_TO_BLOCKS: usize = 7;
/// How many solvers share the goals of a cover. It is fixed, so that the result does not depend on the threads.
pub const COVER_SOLVERS: usize = 2;
/// How hard one goal is tried past the exhaustive search, where showing that it cannot be met takes far longer.
pub const COVER_CONFLICTS: u32 = 300;
/// The combinations of broken rules are shared among solvers by the truth of this many rules.
pub const COMBINATION_SPLIT_RULES: usize = 3;

// Sampling

/// Up to this many blocks, listing every answer in order to draw from them takes about a second at most.
pub const CHEAP_TO_LIST_BLOCKS: usize = 6;
/// How many samples one solver draws. It is fixed, so that the result does not depend on the threads.
pub const SAMPLES_PER_SOLVER: usize = 125;
/// How hard the solver tries to grant a set of random wishes before half of them are dropped.
pub const WISH_CONFLICTS: u32 = 30;
/// How many parts of particular blocks are among those wishes.
pub const FIRM_CHOICES: usize = 3;
/// From this many blocks on, a random walk is quicker than the solver.
pub const WALK_FROM: usize = 8;
