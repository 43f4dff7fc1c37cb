/**
 * Valid CFGs on which SPV_KHR_maximal_reconvergence, read to the letter, gives no answer, two answers,
 * or one that no structured program would. Run it with `--mode maximal-reconvergence`.
 */
module reconvergence
open spirv
open measures

/** The loops that can both go round and be left, so that their invocations can part. */
fun parting_loops: set Block { { h: loop_headers | some back_edges.h & runnable and h.merge in runnable } }

/** The blocks that some invocations of a tangle can get to while others go elsewhere. */
fun after_a_fork: set Block { forks.^branches }

-- Those that break are neither in the tangle of the continue target nor among the listed escapes.
run break_is_no_escape {
  Valid and some parting_loops
} for 4 Block

-- Each visit to this label is related to the outer header, the ones by the back edge too.
run merge_block_iterates {
  Valid and some parting_loops & runnable.merge
} for 5 Block

run continue_target_iterates {
  Valid and some parting_loops & runnable.(continue - iden)
} for 6 Block

run case_iterates {
  Valid and some parting_loops & switch_headers.heads
} for 5 Block

-- On entering the inner loop again, its label is related to the last iteration of the time before.
run own_continue_target_is_entered_again {
  Valid and some inner: parting_loops, outer: parting_loops - inner | inner.continue = inner and inner in outer.loops
} for 6 Block

-- Tangles may come to a loop header from two sides, and nothing relates them there or afterwards.
run tangles_join_and_stay_apart {
  Valid
  some h: loop_headers - Block.(merge + (continue - iden) + heads) | not lone (branches - back_edges).h & runnable
} for 5 Block

-- No label has two relations to the headers of others, so there is no clash between those.
check one_relation_for_each_label {
  Valid implies all b: runnable | lone runnable & (merge.b + (continue - iden).b + heads.b)
} for 7 Block

-- The list of escapes leaves out OpSwitch, which is harmless while a switch cannot branch out of its construct.
check a_switch_does_not_escape {
  Valid implies all s: switch_headers | s.branches in s.selections + s.merge
} for 7 Block
