//! Which validators a command uses.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use spirv_bmc_harness::{HarnessError, Validator};
use spirv_bmc_model::Setting;

use crate::terminal;

/// Those of a user's tools or validators that could be opened, and why the others could not.
pub struct Opened<T> {
    pub usable: Vec<T>,
    pub errors: Vec<HarnessError>,
}

impl<T> Opened<T> {
    pub fn of(attempts: impl Iterator<Item = Result<T, HarnessError>>) -> Opened<T> {
        let (usable, errors) = attempts.partition_result();
        Opened { usable, errors }
    }

    /// Shows each error, and says whether there was one.
    pub fn complain(&self) -> bool {
        self.errors.iter().for_each(|error| terminal::complain(&anyhow::anyhow!("{error}")));
        !self.errors.is_empty()
    }
}

#[derive(Args)]
pub struct ValidatorOptions {
    /// A spirv-val program or a SPIRV-Tools shared library; repeatable [default: the embedded one]
    #[arg(long = "validator", value_name = "PATH")]
    pub validators: Vec<PathBuf>,
}

impl ValidatorOptions {
    pub fn open(&self, setting: Setting, time_limit: Duration) -> Result<Opened<Validator>> {
        let host = std::env::current_exe()?;
        // No path stands for the embedded validator.
        let paths = self.validators.iter().unique().map(|path| Some(path.as_path())).pad_using(1, |_| None);
        Ok(Opened::of(paths.map(|path| Validator::open(path, &host, setting, time_limit))))
    }

    pub fn open_one(&self, setting: Setting) -> Result<Validator> {
        ensure!(self.validators.iter().all_equal(), "this command takes one validator");
        let path = self.validators.first().map(PathBuf::as_path);
        Ok(Validator::open(path, &std::env::current_exe()?, setting, Validator::AMPLE_TIME)?)
    }
}
