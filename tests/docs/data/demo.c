int counter;
int api(int x) { return x + counter; }
int foo_open(void) { return api(1); }
int main(void) { return foo_open(); }
