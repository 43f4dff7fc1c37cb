//! What a child prints, kept within bounds.

use std::io::{self, PipeWriter, Read};
use std::sync::mpsc::{Receiver, channel};

use crate::tuning::{KEPT_LOG_BYTES, LAST_WORDS};

#[derive(Default)]
pub struct Printed {
    /// The start of it.
    pub text: String,
    /// Whether it went past its limit. The pipe was then closed, which ends most programs.
    pub is_flood: bool,
}

/// Reads a pipe on a thread of its own, so that the child never waits for it.
pub struct Log(Receiver<Printed>);

impl Log {
    /// A log that takes `most_bytes`, and the end of its pipe that the child writes to.
    pub fn open(most_bytes: u64) -> io::Result<(Log, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let (finished, printed) = channel();
        std::thread::spawn(move || {
            let mut reader = reader.take(most_bytes);
            let mut start = Vec::new();
            // A pipe that fails has no more to give.
            let _ = reader.by_ref().take(KEPT_LOG_BYTES).read_to_end(&mut start);
            let _ = io::copy(&mut reader, &mut io::sink());
            finished
                .send(Printed { text: String::from_utf8_lossy(&start).trim().into(), is_flood: reader.limit() == 0 })
        });
        Ok((Log(printed), writer))
    }

    /// Call it once the child is dead. It gives nothing if some daemon still holds the pipe open.
    pub fn printed(&self) -> Printed {
        self.0.recv_timeout(LAST_WORDS).unwrap_or_default()
    }
}
