//! The exit status.

/// Where several apply, the last of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    /// An invalid module, a missed expectation, or a finding that is new or worse than in the baseline.
    Failed = 1,
    /// Some input, option or tool could not be used, or nothing was judged.
    Unusable = 2,
    Stopped = 3,
}
