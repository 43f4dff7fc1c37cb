//! Which files a command reads.

use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct InputOptions {
    /// Binaries, assembly, Amber or VkScript scripts, .cfg files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    exclusions: ExcludeOption,
}

#[derive(clap::Args)]
pub struct ExcludeOption {
    /// In a folder, pass over the files and folders whose name or path matches this pattern; repeatable
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<glob::Pattern>,
}

impl ExcludeOption {
    /// The path may be given from the folder on, or whole.
    pub fn excludes(&self, folder: &Path, path: &Path) -> bool {
        let spellings = [path.file_name().map(Path::new), path.strip_prefix(folder).ok(), Some(path)];
        self.exclude.iter().any(|pattern| spellings.iter().flatten().any(|own| pattern.matches_path(own)))
    }
}

/// What is to be read.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub paths: &'a [PathBuf],
    pub exclusions: &'a ExcludeOption,
}

impl<'a> Inputs<'a> {
    /// With nothing excluded.
    pub fn whole(paths: &'a [PathBuf]) -> Inputs<'a> {
        static NONE: ExcludeOption = ExcludeOption { exclude: Vec::new() };
        Inputs { paths, exclusions: &NONE }
    }
}

impl InputOptions {
    pub fn inputs(&self) -> Inputs<'_> {
        Inputs { paths: &self.paths, exclusions: &self.exclusions }
    }
}
