//! The smallest module around a CFG.

use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr;
use spirv_bmc_model::{Block, Cfg, Mode, Setting, Target, Terminator};

use super::data::data_module;
use super::frame::{
    EmitError, Ending, IN_ORDER, ModuleFrame, Stage, begin_main, bytes_of, end_block, is_discard, label,
};
use crate::data::DataModule;

/// A module with one function, which is valid in all but its control flow, or for an instance of data in all but those rules.
pub struct Skeleton(dr::Module);

impl Skeleton {
    pub fn new(cfg: &Cfg, target: Target, mode: Mode) -> Result<Skeleton, EmitError> {
        if let Some(annex) = cfg.lone_annex() {
            let data = DataModule::among_helpers(annex).map_err(EmitError::NoData)?;
            return data_module(&data, Setting { target, mode }).map(Skeleton);
        }
        let has_discard = cfg.blocks().iter().any(|block| is_discard(&block.terminator));
        let stage = if has_discard { Stage::Fragment } else { Stage::Compute([1; 3]) };
        let mut frame = ModuleFrame::new(&[cfg], Setting { target, mode }, stage)?;
        let has_condition = cfg.blocks().iter().any(|block| matches!(block.terminator, Terminator::Conditional(_)));
        let condition = has_condition.then(|| {
            let boolean = frame.builder.type_bool();
            frame.builder.constant_true(boolean)
        });
        let selector = cfg.blocks().iter().any(Block::ends_in_switch).then(|| {
            let uint = frame.builder.type_int(32, 0);
            frame.builder.constant_bit32(uint, 0)
        });

        let main = frame.main;
        let mut builder = frame.into_builder();
        begin_main(&mut builder, main);
        for (id, block) in cfg.iter() {
            let steering = if block.ends_in_switch() { selector } else { condition };
            builder.begin_block(Some(label(id))).expect(IN_ORDER);
            end_block(&mut builder, block, Ending::plain(block, steering)).expect(IN_ORDER);
        }
        builder.end_function().expect(IN_ORDER);
        Ok(Skeleton(builder.module()))
    }

    pub fn words(&self) -> Vec<u32> {
        self.0.assemble()
    }

    pub fn bytes(&self) -> Vec<u8> {
        bytes_of(&self.words())
    }

    pub fn assembly(&self) -> String {
        self.0.disassemble() + "\n"
    }
}
