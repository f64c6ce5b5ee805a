/* Built without optimisation, pick stores all its arguments in the parameter save area. */
__attribute__((optimize("O1"))) long leaf(void) { return 0; }

long pick(long first, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, first);
  __builtin_va_end(rest);
  return leaf() + first;
}

long outer(void) { return pick(0x111, 0x222L, 0x333L); }

int main(void) { return outer(); }

void _start(void) {
  __asm__ volatile(".cfi_undefined lr");
  main();
  __asm__ volatile("li 0, 1; li 3, 0; sc" : : : "r0", "r3");
}
