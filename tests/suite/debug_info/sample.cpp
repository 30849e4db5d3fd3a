// What `sample.rs` describes with the debug builder.

struct Bits { int a : 12, b : 14, c : 6; int after; } bits;
struct Mixed { signed char tag; int a : 3; short b : 9; long long c : 40; int : 0; int d : 8; } mixed;
struct __attribute__((packed)) Packed { signed char tag; int a : 30, b : 2; short after; } packed;
union Either { signed char small; long long large; int nibble : 4; struct { short x, y; }; } either;
enum class Level : unsigned char { Low, High = 200 } level;

struct Opaque;
struct Base { int id; };
struct Shape : Base {
  static int count;
  enum Kind : int { Flat = -1, Round };
  typedef int Length;
  Kind kind;
  Opaque *data;
  Length side;
  int area(int scale) const;
  static int make();
  int elsewhere();
} shape;

int Shape::count;
int Shape::make() { return 0; }
int Shape::area(int scale) const {
  {
    enum Unused : int { Never };
    static struct Local { int n; } calls;
    return calls.n++;
  }
}
