//! Which validator, compiler or driver a result is about.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolId {
    /// The embedded validator has no path.
    Validator { path: Option<String>, version: Option<String> },
    /// A compiler or a driver, with its command as the user typed it.
    Tool { command: String, version: Option<String> },
}
