/** The rules on rounding modes, 8-bit and 16-bit types, and read-only storage. */
module spirv_data
open data

pred Valid { all_data_rules[writes_to_memory] }

-- Rounding ------------------------------------------------------------------

fun rounded: set Instruction { judged & rounding.RoundingMode }

/** Only a conversion between widths has a rounding mode.
    @section 2.16.2 */
pred rounding_on_width_conversion {
  all instruction: rounded | instruction in having[width_conversions]
}

/** A rounded value is only ever stored, as a 16-bit float, to a buffer or an output.
    @section 2.16.2 */
pred rounded_value_is_stored {
  all conversion: rounded & having[width_conversions], user: judged & operands.conversion {
    user in having[OpStore]
    user.target.scalars = f16
    user.target in storage.(StorageBuffer + PhysicalStorageBuffer + Uniform + Output)
  }
}

/** Vulkan rounds only to even or towards zero.
    @section VUID-StandaloneSpirv-FPRoundingMode-04675 */
pred vulkan_rounding_modes {
  all instruction: rounded | instruction.rounding in RTE + RTZ
}

/** Only a conversion to or from a float has a rounding mode.
    @section OpenCL SPIR-V Environment, Rounding Modes for Conversions */
pred rounding_on_float_conversion {
  all instruction: rounded |
    instruction in having[OpFConvert + OpConvertFToU + OpConvertFToS + OpConvertUToF + OpConvertSToF]
}

-- Small types ---------------------------------------------------------------

/** The capability that allows any use of a small type. */
fun full_support: Scalar -> Capability { i8 -> Int8 + i16 -> Int16 + f16 -> Float16 }

/** The capability that allows a small type in a storage class. */
fun storage_support: Scalar -> StorageClass -> Capability {
  (i16 + f16) -> (
    (StorageBuffer + PhysicalStorageBuffer) -> StorageBuffer16BitAccess
    + Uniform -> UniformAndStorageBuffer16BitAccess
    + PushConstant -> StoragePushConstant16
    + (Input + Output) -> StorageInputOutput16
  ) + i8 -> (
    (StorageBuffer + PhysicalStorageBuffer) -> StorageBuffer8BitAccess
    + Uniform -> UniformAndStorageBuffer8BitAccess
    + PushConstant -> StoragePushConstant8
  )
}

/** The small types that the module has no full support for. */
fun limited: set Scalar { full_support.(Capability - declared) }

/** A small type is declared only with a capability for it.
    @section 2.16.1 */
pred small_type_is_enabled {
  all instruction: judged, needed: (instruction.scalars & limited).full_support |
    some declared & StorageClass.(full_support.needed.storage_support)
}

/** Without full support, a variable holds a small type only in a storage class that has its capability.
    @section 3.31 */
pred small_type_storage {
  all variable: judged & having[OpVariable], held: variable.scalars & limited |
    let needed = (variable.storage = Uniform and variable not in BlockVariable and held != i8)
                 implies StorageBuffer16BitAccess else variable.storage.(held.storage_support) |
      some needed & declared
}

/** The types whose values an instruction makes, takes or moves. To hold a pointer to a type is no use of it. */
fun handled[instruction: Instruction]: set Scalar {
  (instruction + instruction.operands - Pointer + (instruction & having[OpCopyMemory]).target).scalars
}

/** The instructions that the storage capabilities allow on a small type. */
fun storage_abilities: set Instruction {
  having[OpCopyObject]
  + (having[OpLoad] - shape.aggregate)
  + (having[OpStore] - inputs.(shape.aggregate - Pointer))
  + (having[width_conversions] & shape.(scalar + vector))
}

/** Without full support, a small type is only loaded, stored, copied and converted to another width.
    @section 2.16.1 */
pred small_type_use {
  all instruction: judged - storage_abilities, needed: handled[instruction].full_support |
    needed in declared
}

-- Read-only storage ---------------------------------------------------------

fun writers: set Instruction { having[OpStore + OpCopyMemory + OpCopyMemorySized + atomic_writes] }

/** An image variable holds a handle, and a write to the image leaves that as it is. */
fun writes_to_memory: Instruction -> StorageClass { (writers <: target).storage }

/** Nothing writes to the UniformConstant, Input or PushConstant class.
    @section 3.7 */
pred read_only_storage[written: Instruction -> StorageClass] {
  all writer: judged, class: writer.written | class not in UniformConstant + Input + PushConstant
}

/** The pointers into uniform buffers. */
fun uniform_blocks: set Instruction { Pointer & derived_from[BlockVariable & storage.Uniform] }

/** An atomic instruction works on memory that is shared and can be written.
    @section 2.16.1, 2.16.2 */
pred atomic_storage {
  all atomic: having[atomics] - Foreign, class: atomic.target.storage {
    class not in UniformConstant + Input + Output + Private + PushConstant
    atomic.target not in uniform_blocks
    shader implies class != Function
  }
}

/** Nothing writes to a uniform buffer.
    @section VUID-StandaloneSpirv-Uniform-06925 */
pred uniform_blocks_are_read_only {
  all writer: writers - Foreign | no writer.target & uniform_blocks
}

/** A UniformConstant variable holds handles, and no numbers.
    @section VUID-StandaloneSpirv-UniformConstant-04655 */
pred uniform_constant_is_opaque {
  all variable: having[OpVariable] & storage.UniformConstant - Foreign | no variable.scalars
}

-- All together --------------------------------------------------------------

-- `written` takes an instruction to the storage classes that it writes to.
pred all_data_rules[written: Instruction -> StorageClass] {
  shader implies (rounding_on_width_conversion and rounded_value_is_stored)
  small_type_is_enabled
  small_type_storage
  small_type_use
  read_only_storage[written]
  atomic_storage
  vulkan implies (vulkan_rounding_modes and uniform_blocks_are_read_only and uniform_constant_is_opaque)
  opencl implies rounding_on_float_conversion
}
