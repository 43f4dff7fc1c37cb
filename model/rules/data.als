/**
 * What the rules on data see of a module: its capabilities, and its instructions with their types.
 * The names of opcodes, storage classes, capabilities and rounding modes are those of the SPIR-V grammar.
 */
module data

-- Names ---------------------------------------------------------------------
-- A module may use others. The field that would hold such a name is then empty.

enum Opcode {
  OpVariable, OpConstantNull, OpLoad, OpStore, OpCopyMemory, OpCopyMemorySized,
  OpAccessChain, OpInBoundsAccessChain, OpArrayLength, OpCopyObject,
  OpFConvert, OpSConvert, OpUConvert, OpConvertFToU, OpConvertFToS, OpConvertUToF, OpConvertSToF, OpBitcast,
  OpIAdd, OpFAdd, OpNot, OpBitwiseAnd,
  OpCompositeExtract, OpCompositeConstruct, OpCompositeInsert,
  OpAtomicLoad, OpAtomicStore, OpAtomicExchange, OpAtomicIAdd,
  OpAtomicCompareExchange, OpAtomicCompareExchangeWeak, OpAtomicIIncrement, OpAtomicIDecrement, OpAtomicISub,
  OpAtomicSMin, OpAtomicUMin, OpAtomicSMax, OpAtomicUMax, OpAtomicAnd, OpAtomicOr, OpAtomicXor,
  OpImageWrite
}

enum StorageClass {
  Function, Private, Workgroup, StorageBuffer, Uniform, UniformConstant, PushConstant, Input, Output,
  CrossWorkgroup, PhysicalStorageBuffer
}

enum Capability {
  Int8, Int16, Float16,
  StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
  StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8
}

enum RoundingMode { RTE, RTZ, RTP, RTN }

enum Scalar { f32, i32, f16, i16, i8 }

/** An aggregate is a structure or an array. */
enum Shape { scalar, vector, aggregate, matrix, image }

-- One module ----------------------------------------------------------------

one sig Module { capabilities: set Capability }

/** An instruction that makes a value or uses one. Variables and constants count. */
sig Instruction {
  opcode: lone Opcode,
  shape: lone Shape,             -- of its result, or of what that points to
  scalars: set Scalar,           -- all that the same type holds
  storage: lone StorageClass,    -- of a result that is a pointer
  target: lone Instruction,      -- the pointer or image that it reads, writes or indexes
  inputs: set Instruction,       -- its other operands
  rounding: lone RoundingMode    -- its FPRoundingMode decoration
}

/** Its result is a pointer. */
sig Pointer in Instruction {}

/** A variable whose structure is decorated Block. In the Uniform class, the others have BufferBlock. */
sig BlockVariable in Instruction {}

/** An extension defines it or one of its types, so the core's rules may not be the last word on it. */
sig Foreign in Instruction {}

-- The environment -----------------------------------------------------------
-- spirv-bmc takes these from the module or the command line. The bodies are
-- what the Alloy Analyzer sees: a shader for no particular API.

pred shader {}
pred vulkan { some none }
pred opencl { some none }

-- Derived -------------------------------------------------------------------

fun operands: Instruction -> Instruction { target + inputs }

fun judged: set Instruction { Instruction - Foreign }

fun having[opcodes: set Opcode]: set Instruction { opcode.opcodes }

/** The capabilities that the module declares, and those that they imply. */
fun declared: set Capability {
  let implied = UniformAndStorageBuffer16BitAccess -> StorageBuffer16BitAccess
              + UniformAndStorageBuffer8BitAccess -> StorageBuffer8BitAccess |
    Module.capabilities + Module.capabilities.implied
}

fun floats: set Scalar { f16 + f32 }

fun width_conversions: set Opcode { OpFConvert + OpSConvert + OpUConvert }

fun atomic_writes: set Opcode {
  OpAtomicStore + OpAtomicExchange + OpAtomicIAdd + OpAtomicCompareExchange + OpAtomicCompareExchangeWeak
  + OpAtomicIIncrement + OpAtomicIDecrement + OpAtomicISub + OpAtomicSMin + OpAtomicUMin + OpAtomicSMax
  + OpAtomicUMax + OpAtomicAnd + OpAtomicOr + OpAtomicXor
}

fun atomics: set Opcode { OpAtomicLoad + atomic_writes }

/** These instructions, and the results that come from them by indexing and copying. */
fun derived_from[origins: set Instruction]: set Instruction {
  let chain = having[OpAccessChain + OpInBoundsAccessChain + OpCopyObject] <: operands |
    origins + origins.^~chain
}
