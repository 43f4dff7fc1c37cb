// A compiler that copies a module, but for one fault: `compiler FAULT IN OUT`.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <unistd.h>
#include <vector>

enum : uint32_t {
  OpUndef = 1, OpLine = 8, OpExecutionMode = 16, OpCapability = 17, OpConstantTrue = 41, OpConstantFalse = 42,
  OpConstant = 43, OpConstantNull = 46, OpSpecConstantTrue = 48, OpSpecConstantFalse = 49, OpFunctionParameter = 55,
  OpVariable = 59, OpStore = 62, OpCompositeExtract = 81, OpCopyObject = 83, OpUConvert = 113, OpUGreaterThan = 172,
  OpUGreaterThanEqual = 174, OpULessThan = 176, OpULessThanEqual = 178, OpControlBarrier = 224, OpPhi = 245,
  OpLoopMerge = 246, OpSelectionMerge = 247, OpLabel = 248, OpBranch = 249, OpBranchConditional = 250, OpKill = 252,
  OpReturnValue = 254, OpUnreachable = 255, OpBallot = 339, OpTerminateInvocation = 4416, OpDemote = 5380,
  Int64 = 11, Private = 6, LocalSize = 17,
};

// The opcode, then the operands. An instruction that is empty has been dropped.
using Instruction = std::vector<uint32_t>;
using Module = std::vector<Instruction>;

void spoil_each(Module& module, const std::string& fault) {
  std::set<uint32_t> privates;
  uint32_t first_constant = 0, cursor_parameter = 0, previous = 0;
  for (Instruction& own : module) {
    const uint32_t op = own[0];
    if (op == OpVariable && own[3] == Private) privates.insert(own[2]);
    if (op == OpConstant && !first_constant) first_constant = own[2];
    if (op == OpFunctionParameter && previous != op) cursor_parameter = own[2];
    previous = op;
    if (op == OpBranchConditional) {
      if (fault == "swap") std::swap(own[2], own[3]);
      if (fault == "garble") own[2] = 1;
      if (fault == "crash") std::abort();
      if (fault == "hang") pause();
      if (fault == "refuse") std::exit(1);
      // Memory that is never touched counts against the limit too.
      if (void* volatile memory = fault == "hoard" ? std::malloc(size_t{3} << 30) : &previous; !memory) std::abort();
    }
    if (fault == "no-int64" && op == OpCapability && own[1] == Int64) std::exit(1);
    if (fault == "result" && op == OpReturnValue) own[1] = cursor_parameter;
    if (fault == "bound" && op == OpULessThan) own[0] = OpULessThanEqual;
    if (fault == "bound" && op == OpUGreaterThanEqual) own[0] = OpUGreaterThan;
    if (fault == "unroll" && op == OpLoopMerge && own[3]) std::abort();
    if (fault == "phi" && op == OpPhi && own.size() > 5) own[5] = own[2];
    if (fault == "null" && op == OpConstantNull) own[0] = OpUndef;
    if (fault == "empty" && op == OpCopyObject) std::abort();
    if (fault == "narrow" && op == OpUConvert) own[3] = first_constant;
    if (fault == "fold" && (op == OpConstantTrue || op == OpConstantFalse)) std::abort();
    if (fault == "specialize" && (op == OpSpecConstantTrue || op == OpSpecConstantFalse)) own[0] ^= 1;
    if (fault == "line" && op == OpLine) own[1] = first_constant;
    if (fault == "transpose" && op == OpCompositeExtract) own[4] ^= 1;
    if (fault == "discard" && (op == OpKill || op == OpTerminateInvocation)) own[0] = OpUnreachable;
    if (fault == "flat" && op == OpExecutionMode && own[2] == LocalSize) own[5] = 1;
    if (fault == "private" && op == OpStore && privates.count(own[1])) own.clear();
    if ((fault == "demote" && op == OpDemote) || (fault == "barrier" && op == OpControlBarrier)) own.clear();
  }
}

Module::iterator find(Module::iterator from, Module& module, uint32_t op) {
  return std::find_if(from, module.end(), [&](const Instruction& own) { return own[0] == op; });
}

Module::iterator label(Module& module, uint32_t id) {
  return std::find(module.begin(), module.end(), Instruction{OpLabel, id});
}

// Every ballot is taken where the first one is.
void hoist(Module& module) {
  auto next = find(module.begin(), module, OpBallot) + 1;
  for (auto own = next; (own = find(own, module, OpBallot)) != module.end(); ++own) std::rotate(next++, own, own + 1);
}

// The ballot of the first selection's merge block is taken in each arm, if each ends in a plain branch there.
void duplicate(Module& module, uint32_t& bound) {
  auto header = find(module.begin(), module, OpSelectionMerge);
  if (header == module.end()) return;
  const uint32_t merge = (*header)[1];
  auto ballot = find(label(module, merge), module, OpBallot);
  Instruction copy = *ballot, phi = {OpPhi, copy[1], copy[2]};
  Module changed;
  uint32_t block = 0;
  for (auto own = module.begin(); own != module.end(); ++own) {
    if ((*own)[0] == OpLabel) block = (*own)[1];
    if ((*own)[0] == OpBranchConditional && std::count(own->begin(), own->end(), merge)) return;
    if (*own == Instruction{OpBranch, merge}) {
      copy[2] = bound++;
      changed.push_back(copy);
      phi.insert(phi.end(), {copy[2], block});
    }
    if (own != ballot) changed.push_back(*own);
  }
  if (phi.size() == 3) return;
  changed.insert(label(changed, merge) + 1, phi);
  module = changed;
}

// The work of the one block that breaks out of the first loop is done in the merge block.
void sink(Module& module) {
  auto header = find(module.begin(), module, OpLoopMerge);
  if (header == module.end()) return;
  const uint32_t merge = (*header)[1];
  auto leaves = [&](const Instruction& own) {
    return (own[0] == OpBranch || own[0] == OpBranchConditional) && std::count(own.begin(), own.end(), merge);
  };
  auto end = std::find(module.begin(), module.end(), Instruction{OpBranch, merge});
  if (end >= label(module, merge) || std::count_if(module.begin(), module.end(), leaves) > 1) return;
  auto start = end;
  while (start[-1][0] != OpLabel) --start;
  if (start > header) std::rotate(start, end, label(module, merge) + 1);
}

int main(int, char** arguments) {
  const std::string fault = arguments[1];
  std::ifstream input(arguments[2], std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word; input.read(reinterpret_cast<char*>(&word), 4);) words.push_back(word);
  Module module;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    module.emplace_back(&words[at], &words[at] + (words[at] >> 16));
    module.back()[0] &= 0xffff;
  }
  words.resize(5);

  const bool has_ballots = find(module.begin(), module, OpBallot) != module.end();
  if (fault == "capability") module.insert(module.begin(), {OpCapability, Int64});
  if (fault == "hoist" && has_ballots) hoist(module);
  if (fault == "duplicate" && has_ballots) duplicate(module, words[3]);
  if (fault == "sink" && has_ballots) sink(module);
  spoil_each(module, fault);

  for (Instruction& own : module) {
    if (!own.empty()) own[0] |= own.size() << 16;
    words.insert(words.end(), own.begin(), own.end());
  }
  std::ofstream(arguments[3], std::ios::binary).write(reinterpret_cast<char*>(words.data()), 4 * words.size());
}
