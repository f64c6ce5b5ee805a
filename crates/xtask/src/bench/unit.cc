// One unit of the large program. It reaches `leaf` through templates that are inlined many deep.
#include <algorithm>
#include <functional>
#include <map>
#include <regex>
#include <string>
#include <vector>

extern "C" void unit(int depth, void (*leaf)()) {
    static const std::regex word("[a-z]+[0-9]*");
    std::map<std::string, std::vector<int>> lists{{"one", {2, 1}}};
    std::function<void()> next = [&] { depth ? unit(depth - 1, leaf) : leaf(); };
    for (auto &[name, list] : lists)
        if (std::regex_match(name, word))
            std::sort(list.begin(), list.end(), [&](int a, int b) { return next(), a < b; });
}
