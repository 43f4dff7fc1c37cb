// Faulty tools for the tests. As a shared library this is a validator that accepts any whole module,
// but for the fault that $FAULT names on a switch with three targets. As a program it is a compiler.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <unistd.h>
#include <vector>

enum { OpCapability = 17, OpFunctionEnd = 56, OpBranchConditional = 250, OpSwitch = 251, Int64 = 11 };

struct Diagnostic {
  size_t position[3];
  const char* error;
  bool is_text_source;
};

extern "C" {
const char* spvSoftwareVersionString() { return "v0"; }
bool spvParseTargetEnv(const char*, int*) { return true; }
void* spvContextCreate(int) { return nullptr; }
void spvDiagnosticDestroy(Diagnostic* diagnostic) { delete diagnostic; }

int spvValidateBinary(void*, const uint32_t* words, size_t count, Diagnostic** diagnostic) {
  if ((words[count - 1] & 0xffff) != OpFunctionEnd) return -4;
  for (size_t at = 5; at < count; at += words[at] >> 16) {
    if (words[at] != (9u << 16 | OpSwitch)) continue;
    std::string fault = std::getenv("FAULT");
    if (fault == "crash") std::abort();
    if (fault == "hang") pause();
    *diagnostic = new Diagnostic{{}, std::getenv("FAULT"), false};
    return fault == "gave up" ? -1 : -11;
  }
  return 0;
}
}

int main(int, char** arguments) {
  std::string fault = arguments[1];
  std::ifstream input(arguments[2], std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word; input.read(reinterpret_cast<char*>(&word), 4);) words.push_back(word);
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    if ((words[at] & 0xffff) != OpBranchConditional) continue;
    if (fault == "swap") std::swap(words[at + 2], words[at + 3]);
    if (fault == "garble") words[at + 2] = 1;
    if (fault == "crash") std::abort();
    if (fault == "hang") pause();
    if (fault == "refuse") return 1;
    // Memory that is never touched counts against the limit too.
    if (void* volatile memory = fault == "hoard" ? std::malloc(size_t{3} << 30) : &fault; !memory) std::abort();
  }
  if (fault == "capability") words.insert(words.begin() + 5, {2u << 16 | OpCapability, Int64});
  std::ofstream(arguments[3], std::ios::binary).write(reinterpret_cast<char*>(words.data()), 4 * words.size());
}
