//! The numbers that steer the harness, each with its reason.

use std::time::Duration;

// Child processes

/// The most memory that a child may allocate. No module that is made here needs a tenth of it.
#[cfg(target_os = "linux")]
pub const MAX_CHILD_MEMORY: u64 = 2 << 30;
/// The most that a tool may write to one file, or print. The largest program has under 2 MiB.
pub const MAX_CHILD_OUTPUT: u64 = 128 << 20;
/// How much of what a child prints is kept. The cause of a failure stands near the start.
pub const KEPT_LOG_BYTES: u64 = 64 << 10;
/// How long to wait for the last words and the status of a child that has ended.
pub const LAST_WORDS: Duration = Duration::from_secs(1);
/// How long a library or a driver may take to load.
pub const START_UP: Duration = Duration::from_secs(30);
/// A driver or an optimizer gets a fresh process after this many programs, so that a leak in it is not taken for a crash.
pub const PROGRAMS_PER_PROCESS: usize = 500;
/// How many CFGs a validator gets at once, which makes the pipe's share of the time small.
pub const CFGS_PER_REQUEST: usize = 256;

// Findings

/// A message is cut to this many characters, which is more than any diagnostic of spirv-val needs.
pub const MAX_MESSAGE_CHARS: usize = 300;
/// How often a failure must repeat if its cause is new, or its tool has been flaky. A tool that fails on
/// half of its runs passes this once in 65,000 times. Any other failure must repeat once.
pub const THOROUGH_RERUNS: usize = 16;
/// A hang of a new cause must outlast this many times the time limit, since a busy machine can make one run slow.
pub const HANG_FACTOR: u32 = 4;
/// Ingredients are placed at random, so a smaller CFG that has some gets this many seeds to fail with. It is a power of two.
pub const SEEDS_WHEN_REDUCING: u64 = 8;
/// How many frames of a crash tell its cause. Deeper ones differ with the way that led there.
pub const CRASH_FRAMES: usize = 2;

// The gate. Where a baseline's run tried other cases, a count may differ by chance.

/// By chance a cause may be this many times as frequent, since mutants come in families.
pub const CHANCE_FACTOR: usize = 2;
/// It may also have this many more cases, which matters where it has few.
pub const CHANCE_CASES: usize = 16;

// The cases of `crosscheck`

/// Up to this many blocks each CFG is tried both as it is and in disguise. Past it there are enough to do one or the other.
pub const BOTH_FORMS_UP_TO_BLOCKS: usize = 5;
/// Past this many blocks, showing that no CFG breaks some rule alone takes minutes. Mutants stand in.
pub const LONE_VIOLATIONS_UP_TO_BLOCKS: usize = 7;
/// How many rules may be broken at once by default. At 5 blocks there are 5,000 combinations of up to 4 rules,
/// and each further rule triples that. Of any number there are over 100,000 at 3 blocks already.
pub const WIDE_COMBINATION_RULES: usize = 4;
/// Past this many blocks only pairs of rules are tried by default, since even those take 8 s at 6 blocks.
pub const WIDE_COMBINATIONS_UP_TO_BLOCKS: usize = 5;
/// A pair of rules gets this many times fewer CFGs than a lone rule, because there are far more pairs.
pub const PAIR_SHARE_OF_CAP: usize = 5;
/// How many mutants are made of one valid CFG. More would often repeat each other.
pub const MUTANTS_PER_PARENT: usize = 16;

// The programs of `test`

/// How many variants of a user's CFG are tried in one round: each ingredient alone, and then mixes.
pub const GIVEN_VARIANTS: usize = 100;
/// Each generated program has a seed of its own below this, which is short enough to type.
pub const TEST_SEEDS: u64 = 1 << 20;
/// How many passes a random order has. Few leave most of a program as it is, and many leave little of it.
pub const RANDOM_PASSES: std::ops::RangeInclusive<usize> = 2..=12;
/// Constant conditions cut off most of a CFG of this many blocks or more, so that little of it is executed.
pub const FEW_CONSTANTS_FROM_BLOCKS: usize = 12;
/// Only one such CFG in this many may get a variant that has them.
pub const LARGE_CONSTANT_ODDS: u8 = 4;

// Suites

/// Past this many blocks, showing that no CFG breaks some rule alone takes long, and no further rule turns up.
pub const NEGATIVE_TEST_BLOCKS: usize = 6;
/// One CFG in this many gets a second test, with constant conditions, which takes an optimizer down other paths.
pub const CONSTANT_TEST_EVERY: usize = 4;
/// How many seeds each CFG gets to put an ingredient in a kind of place.
pub const PLACEMENT_SEEDS: u64 = 3;
