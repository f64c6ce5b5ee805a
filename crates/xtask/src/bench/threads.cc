// With no argument, parks a thread in each unit and aborts. With one, runs the units until stopped.
#include <atomic>
#include <cstdlib>
#include <thread>
#include <unistd.h>

using Unit = void(int depth, void (*leaf)());
extern "C" Unit *const units[];
static std::atomic<int> parked;

int main(int count, char **) {
    int started = 0;
    while (count > 1)
        for (Unit *const *unit = units; *unit; unit++) (*unit)(4, [] {});
    for (; units[started]; started++)
        std::thread(units[started], 4, +[] { parked++, pause(); }).detach();
    while (parked < started) usleep(1000);
    usleep(100000);
    abort();
}
