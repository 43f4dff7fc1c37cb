//! A variable of the Private storage class, which only one function uses.

use rspirv::spirv::{StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::site::{Payload, Site};
use crate::write::code::Code;

pub struct Private(Word);

impl Private {
    pub fn new(code: &mut Code) -> Private {
        Private(code.global(StorageClass::Private, code.uint))
    }
}

impl Payload for Private {
    fn term(&mut self, site: Site, [cursor, _]: [Word; 2], code: &mut Code) -> Option<Word> {
        let old = if site.block == BlockId::ENTRY { cursor } else { code.load(self.0) };
        let new = code.stir(old, site.mark());
        code.store(self.0, new);
        Some(new)
    }
}
