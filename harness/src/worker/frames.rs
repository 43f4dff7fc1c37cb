//! Has a worker print the top of its stack when it crashes.
#![expect(unsafe_code, reason = "a foreign interface")]

use std::ffi::c_int;

use super::protocol::FRAMES_MARK;

const MAX_FRAMES: usize = 24;
/// The handler gets a stack of its own, since the crash may be an overflow.
const HANDLER_STACK_BYTES: usize = 256 << 10;

pub fn print_on_crash() {
    let stack = Vec::leak(vec![0u8; HANDLER_STACK_BYTES]);
    // SAFETY: the stack lives for ever, and all zeros are a valid `sigaction`.
    unsafe {
        // The first call loads the unwinder, which a signal handler must not do.
        libc::backtrace([std::ptr::null_mut()].as_mut_ptr(), 1);
        let own = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
        libc::sigaltstack(&own, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = print_frames as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        for signal in [libc::SIGSEGV, libc::SIGILL, libc::SIGBUS, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn print_frames(signal: c_int) {
    let mut frames = [std::ptr::null_mut(); MAX_FRAMES];
    // SAFETY: none of these calls allocates. The handler has been reset, so the signal now ends the process.
    unsafe {
        libc::write(libc::STDERR_FILENO, FRAMES_MARK.as_ptr().cast(), FRAMES_MARK.len());
        let count = libc::backtrace(frames.as_mut_ptr(), MAX_FRAMES as c_int);
        // The first frame is this function's.
        libc::backtrace_symbols_fd(frames[1..].as_ptr(), count - 1, libc::STDERR_FILENO);
        libc::raise(signal);
    }
}
