//! Where results go. Nothing is overwritten unasked, and a file gets its name only once it is whole.

mod files;
mod folder;
mod options;
mod sink;

pub use files::{RESULTS, is_same_file, print, refuse_unless_writable, results_path, write_file};
pub use folder::{FolderContents, write_folder};
pub use options::OutputOptions;
pub use sink::{Sink, files_of};
