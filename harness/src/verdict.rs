//! What another tool made of a module.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Ended;

/// A message is cut to this many characters.
const MAX_MESSAGE: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Accept,
    Reject,
    /// Or an internal error.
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
pub struct Verdict {
    pub outcome: Outcome,
    /// One line, with no control characters.
    pub message: String,
}

impl Verdict {
    pub(crate) fn new(outcome: Outcome, message: &str) -> Verdict {
        let words = message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        Verdict { outcome, message: words.into_iter().join(" ").chars().take(MAX_MESSAGE).collect() }
    }

    pub(crate) fn timeout() -> Verdict {
        Verdict::new(Outcome::Timeout, "")
    }

    pub(crate) fn crash(said: &str, status: String) -> Verdict {
        Verdict::new(Outcome::Crash, if said.is_empty() { &status } else { said })
    }

    /// Of a validator that gives this message, or none.
    pub(crate) fn of(rejection: Option<&str>) -> Verdict {
        let Some(message) = rejection else { return Verdict::new(Outcome::Accept, "") };
        // The program puts `error: line 12: ` in front, and all kinds quote the instruction below.
        let first_line = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let unplaced = first_line.strip_prefix("line ").and_then(|rest| Some(rest.split_once(": ")?.1));
        let is_internal =
            ["internal error", "bug in the validator"].iter().any(|sign| first_line.to_lowercase().contains(sign));
        Verdict::new(if is_internal { Outcome::Crash } else { Outcome::Reject }, unplaced.unwrap_or(first_line))
    }

    /// Of a program. `refusal` makes that of one which ended with an ordinary failure.
    pub(crate) fn of_program(Ended { status, output }: &Ended, refusal: impl FnOnce(&str) -> Verdict) -> Verdict {
        match status.map(|status| (status.code(), status)) {
            None => Verdict::timeout(),
            Some((Some(0), _)) => Verdict::of(None),
            // Rust's status for a panic is 101, and a shell's for a signal is above 128.
            Some((Some(1..=100 | 126 | 127 | 254 | 255), _)) => refusal(output),
            Some((_, status)) => Verdict::crash(output, status.to_string()),
        }
    }

    /// Whether this is what a validator should say of a module that is, or is not, valid.
    pub fn agrees(&self, valid: bool) -> bool {
        self.outcome == if valid { Outcome::Accept } else { Outcome::Reject }
    }

    /// The message without the words that vary from module to module, which are those with a digit.
    pub fn cause(&self) -> String {
        self.message
            .split(' ')
            .map(|word| if word.contains(|c: char| c.is_ascii_digit()) { "_" } else { word })
            .dedup()
            .join(" ")
    }
}
