//! What a run of `crosscheck` or `test` has tried and found. Its serialized form is a stored format.

mod coverage;
mod finding;
mod recorder;
mod whole;

pub use coverage::{CaseClass, CaseGroup, Coverage, Execution, TrialCount, TrialResult, TrialSubject};
pub use finding::{Blame, Cause, Finding, Occurrences, Paths, Structurizing, Witness};
pub(crate) use recorder::{Recorder, Suspicion};
pub use whole::Survey;
