//! Writes a user's file with its functions mended, and says what the validator makes of it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{Outcome, Remedy, Validator, assemble};
use spirv_bmc_model::{Env, Mode, Setting};
use spirv_bmc_modules::{ModuleCode, Overrides, Splice, Subject};
use spirv_bmc_report::words::location;

use crate::status::Status;
use crate::{inputs, output, terminal};

/// The validator takes over ten seconds for a function of 40,000 blocks.
const VALIDATION_TIME: Duration = Duration::from_secs(120);
const NOT_WRITABLE: &str =
    "-o needs a binary, or a text that holds whole modules as assembly, or CFGs; make the edits by hand";

/// A function and how it is mended.
type Mended = (Subject, Option<Remedy>);

/// `functions` are all those of the input file, in its order.
pub fn write(input: &Path, functions: &[Mended], overrides: Overrides, path: &Path, force: bool) -> Result<Status> {
    let first = &functions[0].0;
    // Standard input cannot be read again.
    let original = inputs::bytes(input).ok();
    let is_in_input = |(subject, _): &Mended| match (&subject.binary, &original) {
        (Some(binary), Some(original)) => **binary == **original,
        _ => original.is_none() || Path::new(&subject.file) == input,
    };
    ensure!(functions.iter().all(is_in_input), NOT_WRITABLE);
    let mut splices = Vec::new();
    let mut status = Status::Done;
    for module in
        functions.chunk_by(|_, (next, _)| next.function.is_some() && next.module.is_none() && next.assumed.is_empty())
    {
        let subject = &module[0].0;
        let mendings = module.iter().filter_map(|(subject, remedy)| Some((subject, remedy.as_ref()?)));
        let mendings = mendings.filter(|(_, remedy)| !remedy.edits.is_empty());
        let mendings = mendings.map(|(subject, remedy)| (subject, &remedy.mending)).collect_vec();
        match (&subject.module, &mendings[..]) {
            (Some(code), _) => {
                let mended = code.mended(&mendings).with_context(|| location(subject))?;
                if let Some(objection) = objection(&mended, subject.env, overrides) {
                    terminal::say(format!("{}: the mended module has not passed: {objection}", subject.file));
                    status = Status::Failed;
                }
                splices.push(Splice { place: code.place(), bytes: mended.bytes().into() });
            }
            (None, _) if subject.function.is_some() => bail!(NOT_WRITABLE),
            (None, [(_, mending)]) => {
                let place = subject.sites[0].label.start..subject.sites[subject.sites.len() - 1].label.end;
                splices.push(Splice { place, bytes: mending.laid_out().notation().into() });
            }
            (None, _) => {}
        }
    }
    let bytes = match (&first.source, &first.module) {
        (Some(source), _) => {
            let text = Splice::applied(source.text.as_bytes(), 0..source.text.len(), splices);
            let has_crlf = original.is_some_and(|bytes| bytes.array_windows().contains(b"\r\n"));
            if has_crlf { String::from_utf8(text)?.replace('\n', "\r\n").into() } else { text }
        }
        (None, Some(code)) if splices.len() == 1 => Splice::applied(code.bytes(), code.place(), splices),
        _ => bail!(NOT_WRITABLE),
    };
    output::write_file(path, &bytes, force)?;
    let passes = if status == Status::Done && first.module.is_some() { ", which passes spirv-val" } else { "" };
    terminal::say(format!("wrote {}{passes}", path.display()));
    Ok(status)
}

/// Why the validator does not accept a module, if it does not.
fn objection(code: &ModuleCode, env: Env, overrides: Overrides) -> Option<String> {
    let validate = || {
        let host = std::env::current_exe()?;
        let words = assemble(code, env, &host).map_err(Error::msg)?;
        // The mode only says which module the validator is first tried on, and every target has shaders or kernels.
        let mode = if env.mode == Mode::Kernel { Mode::Kernel } else { Mode::Shader };
        let setting = Setting { target: overrides.target_for(env), mode };
        let response = Validator::open(None, &host, setting, VALIDATION_TIME)?.session().judge_module(&words)?;
        ensure!(response.outcome != Outcome::Timeout, "spirv-val has not finished after {VALIDATION_TIME:?}");
        ensure!(response.agrees(true), "spirv-val says: {}", response.message);
        Ok(())
    };
    validate().err().map(|error| format!("{error:#}"))
}
