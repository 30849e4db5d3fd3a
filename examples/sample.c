// The source of sample.ll, which this command makes:
// clang-22 -O1 -g -fdebug-compilation-dir=. -S -emit-llvm sample.c

int printf(const char *format, ...);

enum kind { CIRCLE, SQUARE, TRIANGLE };

struct shape {
  enum kind kind;
  const char *name;
  double size;
  const struct shape *next;
};

static double circle(double radius) { return 3.141592653589793 * radius * radius; }
static double square(double side) { return side * side; }
static double triangle(double side) { return 0.4330127018922193 * side * side; }

double (*areas[])(double) = {circle, square, triangle};

const struct shape shapes[] = {
    {CIRCLE, "wheel", 0.35, &shapes[1]},
    {SQUARE, "tile", 0.5, &shapes[2]},
    {TRIANGLE, "sign", 0.9, &shapes[3]},
    {SQUARE, "yard", 12.0, 0},
};

unsigned counts[] = {4, 120, 3, 1};

int main(void) {
  double total = 0;
  for (const struct shape *shape = shapes; shape; shape = shape->next) {
    double area = counts[shape - shapes] * areas[shape->kind](shape->size);
    printf("%-6s %8.2f\n", shape->name, area);
    total += area;
  }
  printf("%-6s %8.2f\n", "total", total);
}
