// Landing pads, some of them reached with arguments on the stack.
struct Guard { Guard(); ~Guard(); };
int may_throw(int, ...);

int cleans_up(int a) {
    Guard first;
    may_throw(a, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    Guard second;
    if (may_throw(a)) throw a;
    return may_throw(a, 1, 2, 3, 4, 5, 6, 7, 8);
}

int catches(int a) {
    try {
        char buffer[a];
        return cleans_up(a) + may_throw(a, buffer);
    } catch (int code) {
        return may_throw(code);
    } catch (...) {
        throw;
    }
}
