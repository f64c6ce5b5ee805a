/* A stack of as many frames as the argument says, each with parameters and locals. */
#include <stdlib.h>

struct span { long from, to; };

__attribute__((noinline)) long descend(long depth, const char *label, struct span outer) {
  struct span inner = {outer.from + 1, outer.to};
  volatile int marks[4] = {depth, 1, 2, 3};
  if (depth == 0) __builtin_trap();
  long below = descend(depth - 1, label, inner);
  return below + marks[depth & 3] + inner.from + *label;
}

int main(int count, char **arguments) {
  return descend(atol(arguments[count - 1]), "deep", (struct span){0, 1});
}
