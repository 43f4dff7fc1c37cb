/**
 * The rules on the instructions within blocks that break when blocks or edges are moved.
 *
 * `check` applies them to each function of a module, besides the chosen rule set. A CFG alone has none of these atoms.
 */
module values
open vocabulary

-- What a reader supplies ----------------------------------------------------

/** An OpPhi. One stands for all that agree in these fields. */
sig Phi {
  home: one Block,
  parents: set Block,
  repeated: set Block   -- the parents that it names more than once
}

/** Its block has an earlier instruction that is neither an OpPhi nor debug information. */
sig LatePhi in Phi {}

-- It also names a parent that is no block of its function.
sig StrayPhi in Phi {}

/** An operand whose value the same function defines, but not earlier in the same block.
    One stands for all that agree in these fields. */
sig Use {
  definer: one Block,
  user: one Block   -- for an operand of OpPhi, the parent that it is paired with
}
sig PhiUse in Use {}

/** An entry point has one for itself, and one for each function that its calls lead to. Those from which all calls come to an end are left out. */
sig Function { calls: set Function }

enum Stage { Fragment, AnyHitKHR, TaskEXT, AnotherStage }
enum Opcode { OpKill, OpTerminateInvocation, OpIgnoreIntersectionKHR, OpTerminateRayKHR, OpEmitMeshTasksEXT }

/** A terminator with one of those opcodes, and the stages of the entry points whose calls lead to it. */
sig Exit { opcode: one Opcode, stages: set Stage }

-- spirv-bmc takes these from the command line.
pred vulkan {}
pred opencl { some none }

-- The rules -----------------------------------------------------------------

/** An OpPhi has one pair for each block that branches to its own, and no other.
    @section OpPhi
    @explain the blocks that branch to `block` are `branches.block` */
pred phi_parents {
  all phi: Phi, block: phi.home | phi.parents = branches.block and no phi.repeated and phi not in StrayPhi
}

/** An OpPhi stands before the other instructions of its block.
    @section OpPhi */
pred phi_first {
  all phi: Phi | phi not in LatePhi
}

/** A definition dominates each use of it that branches can lead to. An OpPhi uses a value at the end of its parent.
    @section 2.16.1 */
pred definition_dominates_use {
  all use: Use, defining_block: use.definer |
    use.user & reached[branches] in defining_block.(dominance[branches])
}

/** A value is defined earlier in the function than it is used, unless an OpPhi uses it.
    @section 2.4 */
pred defined_before_use {
  all use: Use - PhiUse, defining_block: use.definer | defining_block->use.user in precedes
}

/** The calls from an entry point never lead back to a function that has not returned.
    @section 2.16.1, and the Vulkan and OpenCL environments */
pred no_recursion {
  all function: Function | function not in function.^calls
}

fun home_stage: Opcode -> Stage {
  (OpKill + OpTerminateInvocation) -> Fragment
  + (OpIgnoreIntersectionKHR + OpTerminateRayKHR) -> AnyHitKHR
  + OpEmitMeshTasksEXT -> TaskEXT
}

/** An instruction that ends an invocation is reached only from entry points of the stage that it belongs to.
    @section OpKill, OpTerminateInvocation, and the extensions that add such instructions */
pred exit_suits_stage {
  all exit: Exit, stage: exit.stages | stage = exit.opcode.home_stage
}

pred Valid {
  phi_parents
  phi_first
  definition_dominates_use
  defined_before_use
  (vulkan or opencl) implies no_recursion
  exit_suits_stage
}
