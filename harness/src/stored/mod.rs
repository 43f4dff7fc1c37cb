//! The JSON files that later runs read back: the results of a run, and the manifest of a suite.

mod files;
mod format_1;
mod manifest;
mod merge;
mod query;
mod results;

pub use manifest::{Manifest, NegativeEntry, PositiveEntry};
pub use merge::{MergeError, ShardResults};
pub use query::{Activity, InputCount, Query, QueryOptions, QueryScope, Sought};
pub use results::{CfgFiles, Checksum, Results, Yield};
