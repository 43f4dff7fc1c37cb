/**
 * The modules that a search over data looks at. None of this is a rule: it makes each module valid in
 * all that the rules do not speak of, and leaves one instance for each.
 */
module data_generated
open data
open util/ordering[Instruction] as order

fun variables: set Instruction { having[OpVariable] }
fun constants: set Instruction { having[OpConstantNull] }
fun numbers: set Instruction { shape.(scalar + vector) - Pointer }
fun objects: set Instruction { shape.(scalar + vector + aggregate) - Pointer }
fun buffers: set StorageClass { StorageBuffer + Uniform + PushConstant }

pred same_type[a, b: Instruction] { a.shape = b.shape and a.scalars = b.scalars }
pred same_width[a, b: set Scalar] { a + b in i32 + f32 or a + b in i16 + f16 or a = b }

-- A vector has four components, and an aggregate is a structure of two equal scalars.
pred has_a_simple_type[i: Instruction] {
  i.shape != matrix
  i.shape in scalar + vector + aggregate and some i.shape implies one i.scalars else no i.scalars
  i in Pointer iff some i.storage
  i in Pointer iff i.opcode in OpVariable + OpAccessChain
  no i.shape iff i.opcode in OpStore + OpCopyMemory + OpAtomicStore + OpImageWrite
  i.shape = image implies i.opcode in OpVariable + OpLoad
  some i.rounding implies i in numbers - constants
}

pred declares[i: Instruction] {
  no i.operands
  i.shape = image implies shader and i.storage = UniformConstant
  shader implies i.storage not in CrossWorkgroup + PhysicalStorageBuffer or no i.storage
  not shader implies i.storage in Function + Workgroup + CrossWorkgroup + UniformConstant
}

pred accesses[i: Instruction] {
  one i.target and i.target in Pointer
  i.opcode in OpLoad + OpAccessChain + OpAtomicLoad implies no i.inputs else one i.inputs and same_type[i.inputs, i.target]
  i.inputs in (i.opcode = OpCopyMemory implies Pointer - i.target - shape.image else objects)
  i.opcode = OpAccessChain implies {
    i.target.shape in vector + aggregate
    i.shape = scalar and i.scalars = i.target.scalars and i.storage = i.target.storage
  } else some i.shape implies same_type[i, i.target]
  i.opcode in atomics implies i.target.shape = scalar and i.target.scalars = i32
}

pred converts[i: Instruction] {
  no i.target and one i.inputs and i + i.inputs in numbers and i.shape = i.inputs.shape
  let from = i.inputs.scalars, to = i.scalars {
    from != to
    i.opcode = OpBitcast implies same_width[from, to]
    i.opcode in OpFConvert + OpConvertFToU + OpConvertFToS implies from in floats
    i.opcode in OpSConvert + OpUConvert + OpConvertUToF + OpConvertSToF implies from not in floats
    i.opcode in OpFConvert + OpConvertUToF + OpConvertSToF implies to in floats
    i.opcode in OpSConvert + OpUConvert + OpConvertFToU + OpConvertFToS implies to not in floats
  }
}

-- With one input, an instruction that has two operands takes it for both.
pred computes[i: Instruction] {
  no i.target and some i.inputs and i.inputs in objects
  all input: i.inputs | same_type[i, input]
  i.opcode in OpNot + OpCopyObject implies one i.inputs else #i.inputs <= 2
  i.opcode != OpCopyObject implies i in numbers and (i.opcode = OpFAdd iff i.scalars in floats)
}

pred composes[i: Instruction] {
  no i.target and i + i.inputs in objects and i.inputs.scalars = i.scalars
  let whole = i.inputs - shape.scalar, piece = i.inputs & shape.scalar {
    i.opcode = OpCompositeExtract implies i.shape = scalar and one whole and no piece else i.shape != scalar and one piece
    i.opcode = OpCompositeConstruct implies no whole
    i.opcode = OpCompositeInsert implies one whole and whole.shape = i.shape
  }
}

pred writes_a_texel[i: Instruction] {
  one i.target and i.target in shape.image - Pointer
  one i.inputs and i.inputs in numbers & shape.vector & scalars.f32
}

pred well_typed {
  no Foreign
  BlockVariable = variables & storage.buffers
  not shader implies Module.capabilities in Int8 + Int16 + Float16
  -- One entry point has one stage and one block of push constants. Only a buffer has explicit offsets.
  no storage.Workgroup or no storage.(Input + Output)
  lone variables & storage.PushConstant
  shape.aggregate & variables in storage.buffers or no shape.aggregate & storage.buffers
  all i: Instruction {
    i.operands in order/prevs[i]
    has_a_simple_type[i]
    let op = i.opcode,
        declaring = OpVariable + OpConstantNull,
        accessing = OpLoad + OpStore + OpCopyMemory + OpAccessChain
                    + OpAtomicLoad + OpAtomicStore + OpAtomicExchange + OpAtomicIAdd,
        converting = width_conversions + OpConvertFToU + OpConvertFToS + OpConvertUToF + OpConvertSToF + OpBitcast,
        computing = OpIAdd + OpFAdd + OpNot + OpBitwiseAnd + OpCopyObject,
        composing = OpCompositeExtract + OpCompositeConstruct + OpCompositeInsert {
      one op and op in declaring + accessing + converting + computing + composing + OpImageWrite
      op in declaring implies declares[i]
      op in accessing implies accesses[i]
      op in converting implies converts[i]
      op in computing implies computes[i]
      op in composing implies composes[i]
      op = OpImageWrite implies writes_a_texel[i]
    }
  }
}

/** All instructions hang together, and the declarations come first, in one order. */
pred connected {
  Instruction in order/first + order/first.^(operands + ~operands)
  all later: variables + constants, earlier: order/prevs[later] {
    earlier in variables + constants
    let first_use = order/min[operands.earlier], later_use = order/min[operands.later] {
      some first_use implies later_use not in order/prevs[first_use]
      first_use = later_use implies later != first_use.target
      first_use = later_use and earlier + later in first_use.inputs implies {
        earlier.shape != scalar and later.shape = scalar
      }
    }
    earlier + later in constants implies not same_type[earlier, later]
  }
  -- RTE stands for the modes that Vulkan has, and RTP for the others.
  lone rounding
  Instruction.rounding in RTE + RTP
}

/** The module declares no capability for a type that it lacks, and at most one for the storage of each width. */
pred no_idle_capability {
  let used = Instruction.scalars, own = Module.capabilities,
      for_8_bits = StorageBuffer8BitAccess + UniformAndStorageBuffer8BitAccess + StoragePushConstant8 {
    own & (Int8 + Int16 + Float16) in used.(i8 -> Int8 + i16 -> Int16 + f16 -> Float16)
    lone own & for_8_bits
    lone own - for_8_bits - Int8 - Int16 - Float16
    i8 not in used implies no own & for_8_bits
    no used & (i16 + f16) implies own in for_8_bits + Int8
  }
}
