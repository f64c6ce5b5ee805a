/* The example of the first visit: a tiny record reader whose functions have many shapes of frame.
 * It needs no C library, and exits with the checksum of its records. */

typedef unsigned long size_t;

#define FUNCTION __attribute__((noipa))

struct reader {
    const unsigned char *next;
    const unsigned char *end;
    unsigned long sum;
};

static const unsigned char records[] = "RDR1\3abc\5hello\2hi";

/* A leaf that never returns. */
FUNCTION __attribute__((noreturn)) void give_up(int status)
{
    __asm__ volatile("syscall" : : "a"(60), "D"(status));
    __builtin_unreachable();
}

/* A leaf with no frame: one row. */
FUNCTION long fill(struct reader *reader, unsigned char *to, size_t size)
{
    if (size > (size_t)(reader->end - reader->next))
        return -1;
    for (size_t i = 0; i < size; i++)
        to[i] = *reader->next++;
    return size;
}

/* Saved registers, locals, and an epilogue in the middle: remember_state and restore_state. */
FUNCTION long copy_block(struct reader *reader, unsigned char *to, size_t size)
{
    volatile long got = fill(reader, to, size);
    if (got < 0)
        give_up(2);
    reader->sum += size;
    return got;
}

/* Written by hand, with its own directives. */
unsigned long checksum(const unsigned char *bytes, size_t size);
/* Written by hand with none, so a backtrace cannot get through it. */
void scramble(unsigned long *sum);

__asm__(
    "    .text\n"
    "    .type checksum, @function\n"
    "checksum:\n"
    "    .cfi_startproc\n"
    "    push %rbx\n"
    "    .cfi_adjust_cfa_offset 8\n"
    "    .cfi_rel_offset %rbx, 0\n"
    "    xor %eax, %eax\n"
    "    jmp 2f\n"
    "1:  movzbl (%rdi,%rsi), %ebx\n"
    "    add %rbx, %rax\n"
    "2:  sub $1, %rsi\n"
    "    jnc 1b\n"
    "    pop %rbx\n"
    /* Wrong on purpose, for the checker to find: the CFA is rsp+8 again, but nothing says so. */
    "    .cfi_restore %rbx\n"
    "    ret\n"
    "    .cfi_endproc\n"
    "    .size checksum, . - checksum\n"
    "    .type scramble, @function\n"
    "scramble:\n"
    "    push %rbx\n"
    "    mov (%rdi), %rbx\n"
    "    rol $7, %rbx\n"
    "    xor %rbx, (%rdi)\n"
    "    pop %rbx\n"
    "    ret\n"
    "    .size scramble, . - scramble\n");

/* An array of variable length, so the CFA moves from rsp to rbp. */
FUNCTION void read_record(struct reader *reader, size_t size)
{
    unsigned char body[size];
    copy_block(reader, body, size);
    reader->sum += checksum(body, size);
}

/* Realigns the stack, so the CFA and the saved registers need expressions. The checker's finding
 * here is GCC 12's own: its rules still go through rbp after rbp has been popped. */
FUNCTION int parse_header(struct reader *reader, size_t size)
{
    unsigned char magic[64] __attribute__((aligned(64)));
    unsigned char rest[size];
    copy_block(reader, magic, 4);
    copy_block(reader, rest, size - 4);
    return magic[0] == 'R' && magic[3] == '1';
}

/* Recursive. */
FUNCTION int read_all(struct reader *reader)
{
    unsigned char size;
    if (fill(reader, &size, 1) < 0)
        return 0;
    read_record(reader, size);
    int count = read_all(reader);
    scramble(&reader->sum);
    return count + 1;
}

FUNCTION int main(void)
{
    struct reader reader = {records, records + sizeof records - 1, 0};
    if (!parse_header(&reader, 4) || read_all(&reader) != 3)
        return 1;
    return reader.sum & 0x7f;
}

/* The outermost frame: its return address is undefined. */
__asm__(
    "    .text\n"
    "    .globl _start\n"
    "    .type _start, @function\n"
    "_start:\n"
    "    .cfi_startproc\n"
    "    .cfi_undefined %rip\n"
    "    xor %ebp, %ebp\n"
    "    call main\n"
    "    mov %eax, %edi\n"
    "    call give_up\n"
    "    .cfi_endproc\n"
    "    .size _start, . - _start\n");
