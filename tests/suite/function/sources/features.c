// C that makes clang use the less common instructions. It needs no headers, so any target will do.
typedef float floats __attribute__((vector_size(16)));
typedef __INT32_TYPE__ ints __attribute__((vector_size(16)));
struct record { char tag; int bits : 5; double values[3]; struct record *next; };
extern int report(const char *, ...);
extern void fill(void *, unsigned long);
_Atomic int counter;
_Atomic float level;

int atomics(int *p, int expected) {
  counter += 2;
  level += 1.0f;
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __atomic_store_n(p, __atomic_fetch_nand(p, 3, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
  return __atomic_compare_exchange_n(p, &expected, 1, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

floats vectors(floats a, floats b, int lane) {
  ints less = a < b;
  a[lane] = -b[1];
  return __builtin_shufflevector(a, b, 0, 7, -1, 2) * __builtin_convertvector(less, floats);
}

void loops(float *restrict out, const float *in, const int *index, int n) {
  for (int i = 0; i < n; i++)
    if (in[i] > 0) out[i] = in[index[i]] * 2.5f + i;
}

long reduce(const short *in, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += in[i] * in[n - i];
  return sum;
}

int interpret(const unsigned char *code) {
  static const void *const steps[] = {&&add, &&twice, &&stop};
  int value = 0;
  goto *steps[*code++];
add: value += *code++; goto *steps[*code++];
twice: value *= 2; goto *steps[*code++];
stop: return value;
}

int jumps(int x) {
  int y;
  __asm__ goto("" : "=r"(y) : "r"(x) : "memory" : taken);
  __asm__ volatile("" : "+m"(x));
  return y + x;
taken: return -1;
}

int variadic(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  char buffer[count];
  fill(buffer, count);
  double first = __builtin_va_arg(list, double);
  __builtin_va_end(list);
  switch (count) {
  case 1: return report("one %f", first);
  case 2 ... 5: return buffer[1];
  case 100: __builtin_unreachable();
  }
  return __builtin_add_overflow(count, buffer[0], &count) ? 0 : count;
}

struct record copy(struct record by_value, _Complex double z, volatile long double *wide) {
  by_value.bits++;
  by_value.values[1] = __real__(z * z) + *wide;
  return by_value;
}
