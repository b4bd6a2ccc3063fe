// The same for C++.
namespace space {
template <typename T, unsigned long N> struct Box { T items[N]; };
struct Base { virtual int call(); long id; };
struct Derived : Base { Box<Box<unsigned long, 2>, 3> boxes; int &reference; int Base::*member; bool flag; };
enum class Colour : short { Red, Green };
int Base::call() { return 0; }
Box<unsigned long, 2> inner;
Box<Box<unsigned long, 2>, 3> outer;
}
extern "C" int visit(space::Derived derived, const space::Base &base, space::Colour colour, space::Base &&moved) {
    return sizeof(space::Derived) + derived.flag;
}
