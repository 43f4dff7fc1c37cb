//! Makes the edits of a mending in a user's module, and leaves every other byte as it is.

mod file;
mod function;
mod phis;
mod scribe;
mod splice;

use std::ops::Range;

use rspirv::spirv::Op;
use spirv_bmc_model::{Mending, Source};

use crate::read::{Id, Listing, Opcode, ReadError, binary_listing, read_assembly};
use crate::{ModuleCode, Subject};
pub use file::{MendError, MendedFile};
use function::FunctionEditor;
use scribe::Scribe;
pub use scribe::new_block_name;
use splice::Splice;

impl ModuleCode {
    /// The module with these functions of it mended. A text then stands alone, without the rest of its file.
    pub fn mended(&self, functions: &[(&Subject, &Mending)]) -> Result<ModuleCode, ReadError> {
        match self {
            ModuleCode::Binary(bytes) => {
                let splices = splices(&binary_listing(bytes)?, bytes, functions)?;
                Ok(ModuleCode::Binary(Splice::applied(bytes, 0..bytes.len(), splices).into()))
            }
            ModuleCode::Assembly(source, place) => {
                let bytes = source.text.as_bytes();
                let splices = splices(&read_assembly(&source.text, place.clone())?, bytes, functions)?;
                let mended = Splice::applied(bytes, place.clone(), splices);
                let mended = Source::new(&source.name, &String::from_utf8_lossy(&mended));
                let whole = 0..mended.text.len();
                Ok(ModuleCode::Assembly(mended, whole))
            }
        }
    }

    /// Which bytes of its file it is.
    pub fn place(&self) -> Range<usize> {
        match self {
            ModuleCode::Binary(bytes) => 0..bytes.len(),
            ModuleCode::Assembly(_, place) => place.clone(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            ModuleCode::Binary(bytes) => bytes,
            ModuleCode::Assembly(source, place) => source.text[place.clone()].as_bytes(),
        }
    }
}

fn splices(listing: &Listing, input: &[u8], functions: &[(&Subject, &Mending)]) -> Result<Vec<Splice>, ReadError> {
    let mut scribe = Scribe::new(listing, input);
    let mut splices = Vec::new();
    for function in listing.instructions.split_inclusive(|own| own.opcode == Opcode::Known(Op::FunctionEnd)) {
        let Some(start) = function.iter().find(|own| own.opcode == Opcode::Known(Op::Function)) else { continue };
        let name = listing.name(Id(listing.operands(start)[1]));
        if let Some((subject, mending)) = functions.iter().find(|(subject, _)| subject.function.as_ref() == Some(&name))
        {
            splices.push(FunctionEditor::new(&mut scribe, function, subject, mending).splice()?);
        }
    }
    splices.extend(scribe.id_bound());
    Ok(splices)
}
