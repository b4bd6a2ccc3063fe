/* It is linked last, but lies first. */
__attribute__((used, section(".data.early"))) static int twin = 2;
