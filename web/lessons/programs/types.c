/* The casts in narrow leave no code, and survive only as DW_OP_convert in its debug information. */
#define KEPT __attribute__((noinline))

volatile unsigned long input = 0x1122334455667788, output;

/* After a call, clang locates v in rbx and no longer in rdi. */
KEPT void warm_up(void) { __asm__ volatile("" : : : "memory"); }

/* Saves rbx, which puts narrow's v on the stack. */
KEPT void sink(void) { __asm__ volatile("xor %%ebx, %%ebx" : : : "rbx", "memory"); }

KEPT void narrow(unsigned long v) {
  unsigned _BitInt(24) low = v;
  unsigned _BitInt(1) bit = v;
  warm_up();
  sink();
  output = v;
}

void _start(void) {
  __asm__ volatile(".cfi_undefined rip");
  narrow(input);
  __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
