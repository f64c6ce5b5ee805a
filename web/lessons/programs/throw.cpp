struct Error {};
struct ParseError : Error {};
struct Truncated : ParseError {};
struct DiskError : Error {};

#define FUNCTION extern "C" __attribute__((noipa)) void

volatile int files_open, errors;

struct File {
    File() { files_open = files_open + 1; }
    ~File() { files_open = files_open - 1; }
};

FUNCTION check() { throw Truncated(); }

FUNCTION load() {
    File file;
    check();
}

FUNCTION parse() {
    try {
        load();
    } catch (ParseError &) {
        errors = 1;
    }
}

FUNCTION flush() { throw DiskError(); }

FUNCTION close_file() noexcept {
    try {
        flush();
    } catch (DiskError &) {
        errors = 2;
    }
}

FUNCTION visit() { throw ParseError(); }

extern "C" void for_each(void (*)());
asm(R"(
    .pushsection .text
    .globl for_each
    .type for_each, @function
for_each:
    push %rbx
    call *%rdi
    pop %rbx
    ret
    .size for_each, . - for_each
    .popsection
)");

int main() {
    try {
        parse();
        close_file();
        for_each(visit);
    } catch (Error &) {
        errors = 3;
    }
    return errors;
}
