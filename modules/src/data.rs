//! A module as the rules on data see it, to and from the annex that `data.als` describes.

use std::fmt::{self, Debug};
use std::str::FromStr;

use enumset::{EnumSet, EnumSetType};
use itertools::Itertools;
use rspirv::spirv::{Capability, FPRoundingMode, Op, StorageClass, Word};
use spirv_bmc_model::{Annex, Atom, Property};

use crate::read::Opcode;
use crate::write::FIRST_LABEL_ID;

/// In a module that is written, instruction `n` has the result id `%(101 + n)`.
pub const FIRST_RESULT_ID: Word = FIRST_LABEL_ID + 1;

const INSTRUCTION: &str = "Instruction";
const MODULE: &str = "Module";
const FIELDS: [&str; 8] = ["capabilities", "opcode", "shape", "scalars", "storage", "target", "inputs", "rounding"];

#[derive(Debug, EnumSetType, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    F32,
    I32,
    F16,
    I16,
    I8,
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Scalar::F32 | Scalar::I32 => 32,
            Scalar::F16 | Scalar::I16 => 16,
            Scalar::I8 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F16)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Shape {
    Scalar,
    Vector,
    Aggregate,
    Matrix,
    Image,
}

/// The subset signatures of instructions.
#[derive(Debug, EnumSetType, strum::Display, strum::EnumString)]
pub enum Trait {
    Pointer,
    BlockVariable,
    Foreign,
}

/// The fields are those of `Instruction` in `data.als`. Other instructions go by their places in the module.
#[derive(Clone, Debug, Default)]
pub struct DataInstruction {
    pub opcode: Option<Op>,
    pub shape: Option<Shape>,
    pub scalars: EnumSet<Scalar>,
    pub storage: Option<StorageClass>,
    pub target: Option<usize>,
    pub inputs: Vec<usize>,
    pub rounding: Option<FPRoundingMode>,
    pub traits: EnumSet<Trait>,
}

#[derive(Clone, Debug, Default)]
pub struct DataModule {
    pub capabilities: Vec<Capability>,
    pub instructions: Vec<DataInstruction>,
}

/// The capabilities that `data.als` has names for, each with the extension that brings it and the version that has it without.
pub const CAPABILITIES: [(Capability, Option<(&str, u8)>); 10] = {
    let of_16_bits = Some(("SPV_KHR_16bit_storage", 3));
    let of_8_bits = Some(("SPV_KHR_8bit_storage", 5));
    [
        (Capability::Int8, None),
        (Capability::Int16, None),
        (Capability::Float16, None),
        (Capability::StorageBuffer16BitAccess, of_16_bits),
        (Capability::UniformAndStorageBuffer16BitAccess, of_16_bits),
        (Capability::StoragePushConstant16, of_16_bits),
        (Capability::StorageInputOutput16, of_16_bits),
        (Capability::StorageBuffer8BitAccess, of_8_bits),
        (Capability::UniformAndStorageBuffer8BitAccess, of_8_bits),
        (Capability::StoragePushConstant8, of_8_bits),
    ]
};

/// The capability that a user means by this name, in any letter case.
pub fn small_type_capability(name: &str) -> Result<Capability, String> {
    let known = CAPABILITIES.map(|(capability, _)| capability);
    let found = known.into_iter().find(|own| format!("{own:?}").eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| format!("expected some of {:?}", known.iter().format(", ")))
}

fn named(field: &str, name: impl fmt::Display) -> Property {
    Property::new(field, [Atom::Fixed(name.to_string().into())])
}

/// rspirv shows an enumerant as the grammar spells it.
fn enumerant(field: &str, value: impl Debug) -> Property {
    named(field, format_args!("{value:?}"))
}

fn instruction_atom(place: usize) -> Atom {
    Atom::Numbered(INSTRUCTION.into(), place as u32)
}

fn parsed<T: FromStr>(name: &str) -> Option<T> {
    name.parse().ok()
}

impl DataInstruction {
    fn properties(&self) -> Vec<Property> {
        let mut properties = Vec::new();
        properties.extend(self.opcode.map(|op| named("opcode", format_args!("Op{op:?}"))));
        properties.extend(self.shape.map(|shape| named("shape", shape)));
        properties.extend(self.scalars.iter().map(|scalar| named("scalars", scalar)));
        properties.extend(self.storage.map(|class| enumerant("storage", class)));
        properties.extend(self.target.map(|place| Property::new("target", [instruction_atom(place)])));
        properties.extend(self.inputs.iter().map(|&place| Property::new("inputs", [instruction_atom(place)])));
        properties.extend(self.rounding.map(|mode| enumerant("rounding", mode)));
        properties.extend(self.traits.iter().map(|own| Property::new(&own.to_string(), [])));
        properties
    }

    /// `None` if an instruction has no such property, or has that field already.
    fn take(&mut self, Property { name, values }: &Property) -> Option<()> {
        let was_set = match (&**name, &values[..]) {
            ("opcode", [Atom::Fixed(name)]) => match Opcode::of_name(name.strip_prefix("Op")?) {
                Opcode::Known(op) => self.opcode.replace(op).is_some(),
                _ => return None,
            },
            ("shape", [Atom::Fixed(name)]) => self.shape.replace(parsed(name)?).is_some(),
            ("scalars", [Atom::Fixed(name)]) => !self.scalars.insert(parsed(name)?),
            ("storage", [Atom::Fixed(name)]) => self.storage.replace(parsed(name)?).is_some(),
            ("rounding", [Atom::Fixed(name)]) => self.rounding.replace(parsed(name)?).is_some(),
            ("target", [Atom::Numbered(_, place)]) => self.target.replace(*place as usize).is_some(),
            ("inputs", [Atom::Numbered(_, place)]) => {
                self.inputs.push(*place as usize);
                false
            }
            (name, []) => !self.traits.insert(parsed(name)?),
            _ => return None,
        };
        (!was_set).then_some(())
    }
}

impl DataModule {
    pub fn annex(&self) -> Annex {
        let instructions =
            self.instructions.iter().enumerate().map(|(place, own)| (instruction_atom(place), own.properties()));
        let capabilities = self.capabilities.iter().map(|capability| enumerant("capabilities", capability)).collect();
        Annex::new(true, instructions.chain([(Atom::Fixed(MODULE.into()), capabilities)]))
    }

    /// The same as [`DataModule::of`], for an annex that may also have the helpers of a rule file.
    pub fn among_helpers(annex: &Annex) -> Result<DataModule, String> {
        let is_own =
            |property: &&Property| FIELDS.contains(&&*property.name) || parsed::<Trait>(&property.name).is_some();
        let own = annex.iter().filter(|(atom, _)| match atom {
            Atom::Numbered(sig, _) => **sig == *INSTRUCTION,
            _ => **atom == Atom::Fixed(MODULE.into()),
        });
        let own = own.map(|(atom, properties)| (atom.clone(), properties.iter().filter(is_own).cloned().collect()));
        DataModule::of(&Annex::new(true, own))
    }

    /// The error names the first thing that a module cannot have.
    pub fn of(annex: &Annex) -> Result<DataModule, String> {
        let mut module = DataModule::default();
        for (atom, properties) in annex.iter() {
            let misfit = |property: &Property| {
                format!("{atom} cannot have `{}={}`", property.name, property.values.iter().format("->"))
            };
            if *atom == instruction_atom(module.instructions.len()) {
                let mut instruction = DataInstruction::default();
                properties
                    .iter()
                    .try_for_each(|property| instruction.take(property).ok_or_else(|| misfit(property)))?;
                module.instructions.push(instruction);
            } else if *atom == Atom::Fixed(MODULE.into()) {
                let capability = |property: &Property| match (&*property.name, &property.values[..]) {
                    ("capabilities", [Atom::Fixed(name)]) => parsed(name),
                    _ => None,
                };
                module.capabilities =
                    properties.iter().map(|own| capability(own).ok_or_else(|| misfit(own))).try_collect()?;
            } else {
                return Err(format!(
                    "expected {} or {MODULE}, found {atom}",
                    instruction_atom(module.instructions.len())
                ));
            }
        }
        Ok(module)
    }
}

/// For a reader, as in `%101 = OpVariable *Private f16; %102 = OpLoad f16 %101; with Float16`.
impl fmt::Display for DataModule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let id = |place: usize| format!("%{}", FIRST_RESULT_ID as usize + place);
        let statement = |(place, own): (usize, &DataInstruction)| {
            let scalars = own.scalars.iter().join(",");
            let mut words = Vec::new();
            words.extend(own.shape.map(|_| format!("{} =", id(place))));
            words.push(own.opcode.map_or("Op?".into(), |op| format!("Op{op:?}")));
            words.extend(own.storage.map(|class| format!("*{class:?}")));
            words.extend(own.shape.map(|shape| match shape {
                Shape::Scalar => scalars,
                Shape::Image => shape.to_string(),
                _ => format!("{shape}<{scalars}>"),
            }));
            words.extend(own.target.iter().chain(&own.inputs).map(|&place| id(place)));
            words.extend(own.rounding.map(|mode| format!("{mode:?}")));
            words.join(" ")
        };
        let capabilities =
            (!self.capabilities.is_empty()).then(|| format!("with {:?}", self.capabilities.iter().format(", ")));
        write!(f, "{}", self.instructions.iter().enumerate().map(statement).chain(capabilities).format("; "))
    }
}
