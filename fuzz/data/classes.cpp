// What C++ adds to DWARF, and to code.
namespace space {
struct Base { virtual int area() const; int tag = 0; static int count; };
struct Shared { char mark; };
enum class Mode : unsigned char { Off, On };
template <typename T, int N> struct Box { T items[N]; using Item = T; };
}
struct shape : space::Base, virtual space::Shared {
    struct Inner { long bits : 9; } inner;
    space::Box<space::Mode, 3> box;
    int shape::*field;
    int (space::Base::*method)() const;
    decltype(nullptr) none;
    ~shape();
} origin;
int space::Base::count;
int space::Base::area() const { return tag; }
extern "C" int measure(shape &a, shape::Inner &&b)
{
    try { shape local; return a.area() + b.bits; } catch (int error) { return error; }
}
