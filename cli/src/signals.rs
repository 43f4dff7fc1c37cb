//! Ctrl-C, requests to terminate, and the end of the time allowed.

use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::Duration;

use spirv_bmc_search::Stop;

use crate::status::Status;
use crate::terminal;

/// How long other tools get after a stop, so that what has been found can still be judged.
const TOOLS_GRACE: Duration = Duration::from_secs(1);
/// How long a search gets after that. varisat, and the encoding of one huge rule, take no notice of a stop.
const SEARCH_GRACE: Duration = Duration::from_secs(2);

/// That of the command, if it can wind down.
static STOP: OnceLock<Stop> = OnceLock::new();

/// While the guard lives no signal ends the program, so a file that is being written gets finished.
pub fn defer_exit() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    listen();
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stop that a signal raises, as does the end of the timeout.
pub fn stop_signal(timeout: Option<Duration>) -> Stop {
    let stop = STOP.get_or_init(Stop::default).clone();
    listen();
    if let Some(timeout) = timeout {
        std::thread::spawn(move || {
            std::thread::sleep(timeout);
            wind_down();
        });
    }
    stop
}

fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        #[cfg(unix)]
        let is_under_nohup = ignore_hangups();
        ctrlc::set_handler(wind_down).expect("this is the only handler");
        #[cfg(unix)]
        if is_under_nohup {
            ignore_hangups();
        }
    });
}

/// Says whether they were ignored already.
#[cfg(unix)]
#[expect(unsafe_code, reason = "a foreign interface")]
fn ignore_hangups() -> bool {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

fn wind_down() {
    if let Some(stop) = STOP.get() {
        stop.raise();
        std::thread::sleep(TOOLS_GRACE);
        spirv_bmc_harness::end_children();
        std::thread::sleep(SEARCH_GRACE);
    }
    let _no_file_is_half_written = defer_exit();
    terminal::say("stopped before the scope was covered");
    std::process::exit(Status::Stopped as i32);
}
