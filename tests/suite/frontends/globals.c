union either { int number; float real; char text[7]; };
_Thread_local int calls = 3;
const volatile long double ratio = 1.1L;
_BitInt(77) wide = -5;
int tentative;
__attribute__((section("extra"), used, aligned(64))) static union either kept = {.real = 2.5f};
__attribute__((visibility("hidden"))) const char *names[] = {"a\n", 0, (char *)&tentative + 2};
__attribute__((annotate("note"))) int annotated;
__attribute__((constructor(200))) static void start(void) { calls++; }

int total(int *items, int count, int (*weigh)(int)) {
    int scratch[8] = {0}, sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++) sum += weigh(items[i]) + scratch[i & 7];
    return sum;
}
