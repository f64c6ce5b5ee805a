/* The gallery's program: the same few shapes of frame, built for every target. */

#define FUNCTION __attribute__((noipa))

FUNCTION long sum(const char *bytes, long size)
{
    long total = 0;
    while (size > 0)
        total += bytes[--size];
    return total;
}

/* Keeps two values across a call. */
FUNCTION long mix(const char *bytes, long size)
{
    long first = sum(bytes, size);
    return first * size + sum(bytes, 1);
}

/* Its last act is a call, so it jumps. */
FUNCTION long forward(const char *bytes, long size)
{
    long skipped = sum(bytes, 1);
    return mix(bytes + 1, size - skipped);
}

FUNCTION long scratch(long size)
{
    char *bytes = __builtin_alloca(size);
    for (long i = 0; i < size; i++)
        bytes[i] = 1;
    return forward(bytes, size) + 1;
}

FUNCTION long realign(long size)
{
    char line[64] __attribute__((aligned(64)));
    char rest[size];
    line[0] = rest[0] = 1;
    return mix(line, 1) + sum(rest, 1);
}

FUNCTION int main(void)
{
    return scratch(4) + realign(8);
}

void _start(void)
{
    main();
    __builtin_trap();
}
