/* Calls, recursion and stores, for as long as the argument says. */

static volatile long cells[64];

__attribute__((noinline)) static long descend(long n)
{
    cells[n & 63] += n;
    return n < 2 ? n : descend(n - 1) + descend(n - 2);
}

__attribute__((noinline)) long work(long n) { return descend(n); }

int main(void) { return work(40) == 0; }
