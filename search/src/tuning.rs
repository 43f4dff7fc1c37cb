//! The numbers that steer a search, each with its reason. None of them changes which CFGs answer a
//! question. Those under "Sampling" and "Growth" change what a seed draws.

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
/// Up to this many layouts and choices of exits are tried in turn on each candidate. That is every layout of 7 blocks.
/// With more, the solver is asked for every answer.
pub const MAX_TRIED_CHOICES: usize = 720;
/// A cube then leaves only this many blocks open, since each answer adds a clause.
pub const OPEN_BLOCKS_PLAIN: usize = 4;
/// Cubes that fix fewer blocks than this are too few to come out even among shards.
pub const DEALT_CUBE_BLOCKS: usize = 3;
/// From this many blocks on shards divide the listing itself. Below, it is quick, and has too few outlines to come out even.
pub const SHARE_HALVES_FROM_BLOCKS: usize = 7;
/// Classes of outlines differ much in size, so each shard is dealt this many.
pub const CLASSES_PER_SHARD: u64 = 32;
/// There are this many at least, so that the threads of one run get many each too.
pub const MIN_CLASSES: u64 = 1 << 10;
/// From this many threads on each lists halves of its own. That takes a third more CPU time at 8 blocks, so
/// fewer threads do better with one lister.
pub const SPLIT_LISTING_FROM_THREADS: usize = 4;
/// Each of those threads gets this many parts, which evens out their sizes.
pub const PARTS_PER_THREAD: usize = 3;
/// Each class that a shard leaves to others costs a clause. Shards past this number get no outlines.
pub const MAX_CLASSES: u64 = 1 << 14;
/// The most solver calls between two lots of pairs, so that results keep coming and threads share them evenly.
pub const CALLS_PER_ROUND: usize = 128;
/// With fewer outlines than this to try, specializing the circuit costs more than it saves.
pub const SPECIALIZE_FROM: usize = 4 * spirv_bmc_encoder::LANES;

// Single answers

/// In larger scopes, proving that no answer has fewer edges costs far more than finding one.
pub const MINIMIZE_UP_TO_BLOCKS: usize = 7;
/// From this many blocks on, a search for one answer is split into cases. Below, it takes under a second.
pub const SPLIT_CASES_FROM_BLOCKS: usize = 9;
/// How many solvers share the goals of a cover. It is fixed, so that the result does not depend on the threads.
pub const COVER_SOLVERS: usize = 2;
/// How hard one goal is tried past the exhaustive search, where showing that it cannot be met takes far longer.
pub const COVER_CONFLICTS: u32 = 300;
/// The combinations of broken rules are shared among solvers by the truth of this many rules.
pub const COMBINATION_SPLIT_RULES: usize = 3;

// Sampling

/// How many samples one solver draws. It is fixed, so that the result does not depend on the threads.
pub const SAMPLES_PER_SOLVER: usize = 125;
/// How hard the solver tries to grant a set of random wishes before half of them are dropped.
pub const WISH_CONFLICTS: u32 = 30;
/// How many parts of particular blocks are among those wishes.
pub const FIRM_CHOICES: usize = 3;

// Growth

/// From this many blocks on a sample is grown. Listing takes seconds there, and most of what it lists can hardly run.
pub const GROW_SAMPLES_FROM_BLOCKS: usize = 7;
/// From this many blocks on the first answers of a listing are grown too, because the solver takes long to start.
pub const GROW_FIRST_FROM_BLOCKS: usize = 12;
/// How many those are. Once it has started, the solver lists far faster.
pub const GROWN_FIRST: usize = 1000;
/// From this many blocks on the solver is so slow that a listing is grown for as long as that gives new answers.
pub const GROW_ON_FROM_BLOCKS: usize = 24;
/// After this many failures in a row for each block, the solver takes over.
pub const FAILED_ATTEMPTS_PER_BLOCK: usize = 12;
/// At the sizes where the solver is of little help, it takes this many. A hard question needs some hundreds.
pub const FAILED_ATTEMPTS_WHEN_LARGE: usize = 1500;
/// How many attempts each thread may be ahead. Their lengths differ tenfold.
pub const ATTEMPTS_AHEAD: usize = 16;
/// The largest piece. A `while` loop has 5 blocks, and listing 6 would take a second.
pub const PIECE_BLOCKS: usize = 5;
/// The longest switch in a piece. Later steps can add labels.
pub const PIECE_SWITCH_TARGETS: usize = 3;
/// How many CFGs of one size are looked at for pieces. Under `spirv` that is all of them.
pub const PIECES_LISTED: usize = 50_000;
/// How many pieces of one shape are kept.
pub const PIECES_PER_SHAPE: usize = 64;
/// How often a piece has no header or fork, or one, two, or more. Simple pieces leave the nesting to the growth.
pub const SHELF_WEIGHTS: [usize; 4] = [60, 1200, 300, 60];
/// How often a step adds a piece, a piece with idle blocks, a hint or a branch, or mutates a block.
pub const GROWTH_STEP_WEIGHTS: [usize; 5] = [10, 1, 2, 12, 2];
/// Each attempt takes one of these as the chance that a step is made within the latest piece.
pub const NESTING_ODDS: [f32; 3] = [0.2, 0.5, 0.7];
/// Each attempt takes one of these as the chance of keeping a piece that brings no goal closer. A low one saves
/// the blocks for the goals, and a high one helps where the distance gives no hint.
pub const AIMLESS_GROWTH: [f32; 3] = [0.05, 0.2, 1.0];
/// An attempt may allow itself one idle block for each this many.
pub const BLOCKS_PER_IDLE_BLOCK: usize = 8;
/// After each this many tries without growth, one more idle block is allowed.
pub const TRIES_PER_IDLE_BLOCK: usize = 100;
/// After this many tries without growth, an attempt is given up.
pub const STALLED_TRIES: usize = 600;
/// How many small changes are tried once the size is reached with some goal unmet.
pub const FINAL_TRIES: usize = 200;
/// The solver is asked for hints for this many goals, of up to this many blocks, and this many at each size.
/// Every rule of `spirv` that can be broken alone can be at 7 blocks.
pub const HINTED_GOALS: usize = 8;
pub const HINT_BLOCKS: usize = 7;
pub const HINTS_PER_SIZE: usize = 12;
/// How hard the solver tries for one hint. Many goals have none, and proving that is of no use.
pub const HINT_CONFLICTS: u32 = 3000;

// Annexes

/// To show that a witness needs an atom can be as hard as a proof. After this many conflicts the atom stays.
pub const PLAINER_ANNEX_CONFLICTS: u32 = 1000;

// Repair. Work is counted in blocks evaluated, so that a result does not depend on the machine.

/// How many equally small mendings are listed.
pub const MAX_ALTERNATIVES: usize = 8;
/// An evaluation costs as much as this many blocks, besides its own.
pub const EVALUATION_OVERHEAD: usize = 20;
/// The work of one descent, at a glance and in a thorough search.
pub const GLANCE_WORK: usize = 15_000;
pub const REPAIR_WORK: usize = 2_000_000;
/// Where the solver is quick, a descent gets only this many evaluations for each block.
pub const SMALL_REPAIR_EVALUATIONS: usize = 100;
/// How many single edits are tried before any two are combined.
pub const SINGLE_EDITS: usize = 2000;
/// How many edits of one mending are tried before another mending may have a turn.
pub const PROPOSALS_PER_TURN: usize = 60;
/// What each edit made, and each turn had, adds to a mending's distance. One offence is a distance of about 1.
pub const EDIT_WEIGHT: f64 = 0.3;
pub const TURN_WEIGHT: f64 = 0.5;
/// The most blocks whose merge instruction is doubted, and the most operands that are tried for each. They bound
/// the work on a large function.
pub const SUSPECTS: usize = 200;
pub const PROPOSED_OPERANDS: usize = 200;
/// For how many of a header's likeliest merge instructions a new block is tried.
pub const FUNNELS: usize = 4;
/// The solver takes CFGs of up to this many blocks, new ones included, and this many labels on a block. Its circuit is cubic.
pub const SOLVED_REPAIR_BLOCKS: usize = 32;
pub const SOLVED_LABELS: usize = 12;
/// It adds up to this many blocks. To show that more do not help takes minutes.
pub const SOLVED_NEW_BLOCKS: usize = 3;
/// Up to this many blocks it is so quick that it is asked for alternatives to a single edit.
pub const SOLVED_ALTERNATIVES_UP_TO_BLOCKS: usize = 12;
/// How hard one call of the solver tries, which is about a second.
pub const REPAIR_CONFLICTS: u32 = 10_000;
