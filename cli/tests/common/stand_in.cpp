// A validator library that accepts any whole module, but for the fault that $FAULT names on a switch with three targets.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <unistd.h>

enum { OpFunctionEnd = 56, OpSwitch = 251 };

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
