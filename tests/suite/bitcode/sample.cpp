// Classes, exceptions, vectors and computed jumps, with no headers, so that it suits any target.
struct Base {
  virtual int value();
  virtual ~Base();
  int bits : 3;
};
struct Derived : virtual Base {
  int value() override;
};
int Derived::value() { return bits; }
int (Base::*method)() = &Base::value;

enum class Large : unsigned long long { most = ~0ull } large;
namespace space {
template <class T, int... N> struct Box { T item; };
} // namespace space
using namespace space;
Box<int, 1, 2> box;

void risky();
int guarded(Base *base) {
  try {
    Derived local;
    risky();
    return base->value();
  } catch (int) {
    risky();
  } catch (...) {
    throw;
  }
  return 0;
}

int dot(signed char *a, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += a[i] * a[i];
  return sum;
}

int jump(int index) {
  static void *targets[] = {&&first, &&second};
  goto *targets[index];
first:
  risky();
second:
  return 2;
}

int variadic(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  signed char items[count];
  items[0] = __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return dot(items, count);
}
