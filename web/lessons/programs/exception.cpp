// The gallery's exception: thrown in parse, through a destructor in load, and caught in main.

struct BadDigit {};

static volatile int open_files;

struct File {
    File() { open_files = open_files + 1; }
    ~File() { open_files = open_files - 1; }
};

__attribute__((noipa)) int parse(char digit)
{
    if (digit < '0' || digit > '9')
        throw BadDigit();
    return digit - '0';
}

__attribute__((noipa)) int load(const char *text)
{
    File file;
    return parse(text[0]);
}

int main()
{
    try {
        return load("x");
    } catch (const BadDigit &) {
        return 1;
    }
}
