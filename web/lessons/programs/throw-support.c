/* The little of a C library that libsupc++ and libgcc need, so that the program stays small. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

extern char __GNU_EH_FRAME_HDR[];
void *__dso_handle;

__asm__(".globl _start\n.type _start, @function\n_start:\n.cfi_startproc\n.cfi_undefined rip\n"
        "call main\nxor %edi, %edi\nmov $60, %eax\nsyscall\n.cfi_endproc\n.size _start, . - _start");

void abort(void) { __builtin_trap(); }
void _ZN9__gnu_cxx27__verbose_terminate_handlerEv(void) { abort(); }

int _dl_find_object(void *pc, struct dl_find_object *found) {
    found->dlfo_eh_frame = __GNU_EH_FRAME_HDR;
    return 0;
}

static _Alignas(16) char heap[4096];
static size_t used;
void *malloc(size_t size) { return heap + (used += (size + 15) & -16) - ((size + 15) & -16); }
void free(void *memory) {}
void *__cxa_allocate_exception(size_t size) { return (char *)malloc(size + 128) + 128; }
void __cxa_free_exception(void *object) {}

static void *globals[2];
void *__cxa_get_globals(void) { return globals; }
void *__cxa_get_globals_fast(void) { return globals; }

size_t strlen(const char *text) { return *text ? 1 + strlen(text + 1) : 0; }
int strcmp(const char *a, const char *b) { return *a && *a == *b ? strcmp(a + 1, b + 1) : *a - *b; }

void *memcpy(void *to, const void *from, size_t size) {
    while (size--) ((char *)to)[size] = ((const char *)from)[size];
    return to;
}
