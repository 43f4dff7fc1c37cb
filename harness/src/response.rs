//! What another tool made of a module.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::process::Ended;
use crate::tuning::{MAX_CHILD_OUTPUT, MAX_MESSAGE_CHARS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Accept,
    Reject,
    /// The tool died, reported an internal error, or flooded its output.
    Crash,
    Timeout,
    InvalidOutput,
    WrongResult,
    NewCapability,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub outcome: Outcome,
    /// One line, with no control characters.
    pub message: String,
    /// The top of the stack of a worker that has crashed, where the system can tell.
    pub frames: Option<String>,
}

/// Whether a program that ends with this status has refused its input, as against having crashed.
fn is_refusal(status: i32) -> bool {
    match status {
        // On Windows this is the status of `abort`.
        3 => !cfg!(windows),
        // Rust's status for a panic is 101, and a shell's for a signal is above 128.
        _ => matches!(status, 1..=100 | 126 | 127 | 254 | 255),
    }
}

impl Response {
    pub(crate) fn new(outcome: Outcome, message: &str) -> Response {
        let words = message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        Response {
            outcome,
            message: words.into_iter().join(" ").chars().take(MAX_MESSAGE_CHARS).collect(),
            frames: None,
        }
    }

    pub(crate) fn accept() -> Response {
        Response::new(Outcome::Accept, "")
    }

    pub(crate) fn timeout() -> Response {
        Response::new(Outcome::Timeout, "")
    }

    /// The message is what the tool printed, or else its exit status.
    pub(crate) fn crash(printed: &str, status: &str) -> Response {
        Response::new(Outcome::Crash, if printed.is_empty() { status } else { printed })
    }

    /// The response of a validator that rejects a module with this message.
    pub(crate) fn of_rejection(message: &str) -> Response {
        // The program puts `error: line 12: ` in front, and all kinds quote the instruction below.
        let first_line = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let unplaced = first_line.strip_prefix("line ").and_then(|rest| Some(rest.split_once(": ")?.1));
        let is_internal =
            ["internal error", "bug in the validator"].iter().any(|sign| first_line.to_lowercase().contains(sign));
        Response::new(if is_internal { Outcome::Crash } else { Outcome::Reject }, unplaced.unwrap_or(first_line))
    }

    /// The response of a program. If it has refused its input, `refusal` makes the response from what it printed.
    pub(crate) fn of_program(Ended { status, printed }: &Ended, refusal: impl FnOnce(&str) -> Response) -> Response {
        match status {
            _ if printed.is_flood => {
                Response::new(Outcome::Crash, &format!("it prints more than {} MiB", MAX_CHILD_OUTPUT >> 20))
            }
            None => Response::timeout(),
            Some(status) if status.success() => Response::accept(),
            Some(status) if status.code().is_some_and(is_refusal) => refusal(&printed.text),
            Some(status) => Response::crash(&printed.text, &status.to_string()),
        }
    }

    /// Whether this is what a validator should say of a module that is, or is not, valid.
    pub fn agrees(&self, is_valid: bool) -> bool {
        self.outcome == if is_valid { Outcome::Accept } else { Outcome::Reject }
    }

    /// The message with `_` for the words that vary from module to module, which are those with a digit.
    pub fn pattern(&self) -> String {
        let words = self.message.split(' ');
        words.map(|word| if word.contains(|c: char| c.is_ascii_digit()) { "_" } else { word }).dedup().join(" ")
    }
}
