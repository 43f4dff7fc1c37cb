//! The same CFG in another layout and with other exits, since a validator may depend on either.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Exit, Mode};

use crate::tuning::BOTH_FORMS_UP_TO_BLOCKS;

/// What may change about a CFG without taking it out of its class.
#[derive(Clone, Copy)]
pub struct Leeway {
    pub layout: bool,
    pub exits: bool,
    /// Whether the disguised form may be tried in place of the CFG itself.
    pub may_replace: bool,
}

/// The exits that a module of this mode can have.
pub fn exits_in(mode: Mode) -> &'static [Exit] {
    match mode {
        Mode::Kernel => &[Exit::Return, Exit::Unreachable],
        _ => &[Exit::Return, Exit::Unreachable, Exit::Kill, Exit::Terminate],
    }
}

impl Leeway {
    /// The forms in which to try a CFG: itself, a disguise, or both.
    pub fn forms(self, cfg: &Cfg, mode: Mode) -> Vec<Cfg> {
        if cfg.lone_annex().is_some() {
            return vec![cfg.clone()];
        }
        let random = &mut Rng::with_seed(cfg.digest().0);
        if cfg.block_count() <= BOTH_FORMS_UP_TO_BLOCKS || !self.may_replace {
            [cfg.clone(), self.disguised(cfg, mode, random)].into_iter().dedup().collect()
        } else if random.bool() {
            vec![cfg.clone()]
        } else {
            vec![self.disguised(cfg, mode, random)]
        }
    }

    fn disguised(self, cfg: &Cfg, mode: Mode, random: &mut Rng) -> Cfg {
        let exits = exits_in(mode);
        let other = cfg.with_exits(|_, exit| if self.exits { exits[random.usize(..exits.len())] } else { exit });
        match self.layout {
            true if random.bool() => other.laid_out_breadth_first(),
            true => other.laid_out_by(|_| random.u64(..)),
            false => other,
        }
    }
}
