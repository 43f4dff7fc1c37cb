//! The worker's end.

use std::error::Error;
use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use spirv_bmc_modules::Dispatch;

use super::library::Library;
use super::optimizer::Optimizer;
use super::protocol::{DriverAnswer, Greeting, Role, framed, receive};
use super::vulkan::Device;

/// The crate `spirv-tools` exposes no version. This is the stamp of the sources in the release that Cargo.toml pins.
const EMBEDDED_VERSION: &str = "v2025.3";

type Served = Result<(), Box<dyn Error + Send + Sync>>;

/// Answers on standard output until standard input ends.
pub fn serve() -> Served {
    let output = &mut private_output()?;
    let role = postcard::from_bytes(&receive(&mut io::stdin())?)?;
    #[cfg(all(unix, not(target_env = "musl")))]
    if !matches!(role, Role::Validator { .. }) {
        super::frames::print_on_crash();
    }
    match role {
        Role::Validator { setting, library: Some(path) } => match Library::open(&path, setting.target) {
            Ok(library) => validate(output, &library.version, |words| library.rejection(words)),
            Err(error) => refuse(output, error.source().unwrap_or(&*error)),
        },
        #[cfg(feature = "embedded-validator")]
        Role::Validator { setting, library: None } => {
            use spirv_tools::val::Validator;
            let validator = spirv_tools::val::create(Some(setting.target.name().parse()?));
            validate(output, EMBEDDED_VERSION, |words| {
                let error = validator.validate(words, None).err()?;
                Some(super::library::marked(error.inner as i32, error.diagnostic.map(|found| found.message)))
            })
        }
        #[cfg(not(feature = "embedded-validator"))]
        Role::Validator { library: None, .. } => refuse(output, "this build has no embedded validator"),
        Role::Optimizer { setting, library } => match Optimizer::open(library.as_deref(), setting.target) {
            Ok(optimizer) => {
                let version = optimizer.version.as_deref().unwrap_or(EMBEDDED_VERSION);
                answer(output, version, |(words, flags): (Vec<u32>, Vec<String>)| optimizer.run(&words, &flags))
            }
            Err(error) => refuse(output, error.source().unwrap_or(&*error)),
        },
        #[cfg(feature = "embedded-validator")]
        Role::Assembler { setting } => {
            use spirv_tools::assembler::{Assembler, AssemblerOptions};
            let assembler = spirv_tools::assembler::create(Some(setting.target.name().parse()?));
            answer(output, EMBEDDED_VERSION, |text: String| {
                let binary = assembler.assemble(&text, AssemblerOptions::default());
                binary
                    .map(|binary| binary.as_words().to_vec())
                    .map_err(|error| error.diagnostic.map(|found| found.message).unwrap_or_default())
            })
        }
        #[cfg(not(feature = "embedded-validator"))]
        Role::Assembler { .. } => refuse(output, "this build has no assembler, so it takes only binaries"),
        Role::Vulkan { setting, device } => match Device::open(&device, setting) {
            Ok(device) => answer(output, &device.name, |(words, dispatch): (Vec<u32>, Option<Dispatch>)| {
                if let Some(lacking) = device.lacks(&words) {
                    return DriverAnswer::Lacks(lacking);
                }
                device
                    .run(&words, dispatch.as_ref())
                    .map_or_else(|error| DriverAnswer::Error(format!("{error:?}")), DriverAnswer::Done)
            }),
            Err(error) => refuse(output, error),
        },
    }
}

/// Standard output, for answers alone. What a library prints from now on goes to standard error.
fn private_output() -> io::Result<impl Write> {
    #[cfg(unix)]
    let output = std::fs::File::from(rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?);
    #[cfg(unix)]
    rustix::stdio::dup2_stdout(io::stderr())?;
    #[cfg(not(unix))]
    let output = io::stdout();
    Ok(output)
}

fn send(output: &mut impl Write, message: &impl Serialize) -> Served {
    output.write_all(&framed(message))?;
    Ok(output.flush()?)
}

fn refuse(output: &mut impl Write, why: impl ToString) -> Served {
    send(output, &Greeting::Err(why.to_string()))
}

fn validate(output: &mut impl Write, version: &str, rejection: impl Fn(&[u32]) -> Option<String>) -> Served {
    answer(output, version, |modules: Vec<Vec<u32>>| modules.iter().map(|words| rejection(words)).collect::<Vec<_>>())
}

fn answer<Request: DeserializeOwned, Answer: Serialize>(
    output: &mut impl Write,
    version: &str,
    respond: impl Fn(Request) -> Answer,
) -> Served {
    send(output, &Greeting::Ok(version.into()))?;
    while let Ok(request) = receive(&mut io::stdin()) {
        send(output, &respond(postcard::from_bytes(&request)?))?;
    }
    Ok(())
}
