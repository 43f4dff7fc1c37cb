//! A baseline as a file for review.
//!
//! ```text
//! spirv-bmc baseline 2
//! spv1.6 shader: accept consecutive_labels
//!   found consecutive_labels 3=6 4=500
//!
//! cases 9ec13bd47d4e791b
//! tried spv1.6 shader consecutive_labels 3=6 4=500+
//! ```
//!
//! Version 1 has only the lines of causes.

use std::fmt;

use itertools::Itertools;
use spirv_bmc_model::{Setting, Source, SourceError};

use super::baseline::{Baseline, GroupName, KnownCause, Tried};

const HEADER: &str = "spirv-bmc baseline";
const VERSION: &str = "2";

/// `3=500+` is 500 cases of 3 blocks, out of more. A class that is not counted by size has no `3=`.
fn read_cell(class: &str, cell: &str) -> Option<(GroupName, Tried)> {
    let (blocks, count) = match cell.split_once('=') {
        Some((blocks, count)) => (Some(blocks.parse().ok()?), count),
        None => (None, cell),
    };
    let tried =
        Tried { count: count.trim_end_matches('+').parse::<u32>().ok()? as usize, in_full: !count.ends_with('+') };
    Some((GroupName { class: class.into(), blocks }, tried))
}

/// One line for each class, which starts with `lead`.
fn write_cells<'a>(
    f: &mut fmt::Formatter,
    lead: &str,
    cells: impl Iterator<Item = (&'a GroupName, Tried)>,
) -> fmt::Result {
    for (class, cells) in &cells.chunk_by(|(name, _)| &name.class) {
        write!(f, "{lead} {class}")?;
        for (name, tried) in cells {
            let blocks = name.blocks.map(|blocks| format!("{blocks}=")).unwrap_or_default();
            write!(f, " {blocks}{}{}", tried.count, if tried.in_full { "" } else { "+" })?;
        }
        writeln!(f)?;
    }
    Ok(())
}

impl Baseline {
    pub fn read(source: &Source) -> Result<Baseline, SourceError> {
        let place = |line: &str| {
            let start = line.as_ptr().addr() - source.text.as_ptr().addr();
            start..start + line.len()
        };
        let mut lines =
            source.text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let header = lines.next();
        let header_words = header.unwrap_or_default().to_lowercase().split_whitespace().join(" ");
        if !["1", VERSION].iter().any(|version| header_words == format!("{HEADER} {version}")) {
            return Err(source.error(header.map_or(0..0, place), format!("expected `{HEADER} {VERSION}`, or 1")));
        }
        let mut baseline = Baseline::default();
        for line in lines {
            baseline.read_line(line).map_err(|expected| source.error(place(line), format!("expected {expected}")))?;
        }
        Ok(baseline)
    }

    /// The error says what was expected.
    fn read_line(&mut self, line: &str) -> Result<(), &'static str> {
        const CELLS: &str = "counts such as `3=20`";
        const SETTING: &str = "a target, a mode and a colon, as in `spv1.6 shader:`";
        let lower_case = line.to_lowercase();
        match lower_case.split_whitespace().collect_vec()[..] {
            ["cases", digest] => self.cases = Some(digest.parse().map_err(|_| "16 hexadecimal digits")?),
            ["found", class, ref cells @ ..] => {
                let known = self.causes.last_mut().ok_or("a cause before its counts")?;
                for cell in cells {
                    let (name, found) = read_cell(class, cell).ok_or(CELLS)?;
                    known.counts.insert(name, found.count);
                }
            }
            ["tried", target, mode, class, ref cells @ ..] => {
                let setting: Setting = format!("{target} {mode}").parse().map_err(|_| "a target and a mode")?;
                for cell in cells {
                    let (name, tried) = read_cell(class, cell).ok_or(CELLS)?;
                    self.tried.insert((setting, name), tried);
                }
            }
            _ => {
                let (setting, description) = line.split_once(':').ok_or(SETTING)?;
                self.causes.push(KnownCause {
                    setting: setting.parse().map_err(|_| SETTING)?,
                    description: description.split_whitespace().join(" "),
                    counts: Default::default(),
                });
            }
        }
        Ok(())
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{HEADER} {VERSION}")?;
        for KnownCause { setting, description, counts } in &self.causes {
            writeln!(f, "{setting}: {description}")?;
            write_cells(f, "  found", counts.iter().map(|(name, &count)| (name, Tried { count, in_full: true })))?;
        }
        if let Some(digest) = self.cases {
            writeln!(f, "\ncases {digest}")?;
        }
        for (setting, cells) in &self.tried.iter().chunk_by(|((setting, _), _)| setting) {
            write_cells(f, &format!("tried {setting}"), cells.map(|((_, name), &tried)| (name, tried)))?;
        }
        Ok(())
    }
}
