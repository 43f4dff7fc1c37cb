//! Standard error, progress and colour.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spirv_bmc_model::SourceError;
use spirv_bmc_modules::InputError;
use spirv_bmc_report::Painter;

pub fn painter(stream: &impl IsTerminal) -> Painter {
    Painter { colour: stream.is_terminal() && std::env::var_os("NO_COLOR").is_none() }
}

/// A line on standard error, which may be closed.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn complain(error: &anyhow::Error) {
    let painter = painter(&io::stderr());
    let text = match (error.downcast_ref::<SourceError>(), error.downcast_ref::<InputError>()) {
        (Some(error), _) | (_, Some(InputError::Text(error))) => painter.source_error(error),
        _ => painter.error(&format!("{error:#}")),
    };
    say(text.trim_end());
}

/// A running count of `unit`, on a terminal only.
pub fn progress(unit: &str) -> ProgressBar {
    let count = if unit.is_empty() { String::new() } else { format!("{{human_pos}} {unit} ") };
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{elapsed}} {count}{{msg}}"))
        .expect("the template is well formed");
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
