//! Text with a name, and errors that point into it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A named text. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
    line_starts: Arc<OnceLock<Vec<usize>>>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Source { name: name.into(), text: text.into(), line_starts: Arc::default() }
    }

    /// From a file's bytes: UTF-8, or what its byte-order mark says, with any line ends.
    pub fn decode(name: &str, bytes: &[u8]) -> Self {
        Source::new(name, &encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> SourceError {
        SourceError { source_text: self.clone(), span, message: message.into() }
    }

    /// The line, counted from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of the whole lines that hold these.
    pub fn lines_around(&self, span: Range<usize>) -> Range<usize> {
        let starts = self.line_starts();
        starts[self.line_of(span.start) - 1]..starts.get(self.line_of(span.end)).map_or(self.text.len(), |&next| next)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(end, _)| end + 1)).collect())
    }
}

/// What is wrong with a text, and at which bytes.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}:{}: {message}", source_text.name, source_text.line_of(span.start))]
pub struct SourceError {
    pub source_text: Source,
    pub span: Range<usize>,
    pub message: String,
}
