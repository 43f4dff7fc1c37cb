//! Reads and writes the stored files. Each has a `format`, which is raised when its form or meaning changes.

use serde::de::Error;
use serde::{Deserialize, Serialize};

use super::format_1;
use super::manifest::Manifest;
use super::results::Results;

const FORMAT: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

fn to_json(contents: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { format: FORMAT, contents }).expect("keys are strings") + "\n"
}

fn from_json<T: for<'de> Deserialize<'de>>(
    text: &str,
    migrate: fn(&str) -> serde_json::Result<T>,
) -> serde_json::Result<T> {
    match serde_json::from_str::<Versioned<()>>(text)?.format {
        1 => migrate(text),
        // Format 3 has only added fields with defaults, and further values.
        2 | FORMAT => serde_json::from_str(text),
        other => Err(Error::custom(format!("this release reads formats 1 to {FORMAT}, not {other}"))),
    }
}

impl Results {
    pub fn to_json(&self) -> String {
        to_json(self)
    }

    pub fn from_json(text: &str) -> serde_json::Result<Results> {
        from_json(text, format_1::results)
    }
}

impl Manifest {
    pub fn to_json(&self) -> String {
        to_json(self)
    }

    pub fn from_json(text: &str) -> serde_json::Result<Manifest> {
        from_json(text, format_1::manifest)
    }
}
