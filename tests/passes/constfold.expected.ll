target datalayout = "e-i64:64"

@table = constant { i8, [3 x i32], ptr } { i8 1, [3 x i32] [i32 10, i32 20, i32 30], ptr @scale }
@scale = constant double 2.500000e+00
@replaceable = weak constant i32 1
@writable = global i32 1

define i32 @spreads(i1 %c) {
entry:
  br i1 %c, label %left, label %join

left:
  br label %join

unreachable:
  br label %join

join:
  ret i32 75
}

define void @stays() {
  %by_zero = udiv i32 1, 0
  %overflow = sdiv i8 -128, -1
  %too_far = shl i32 1, 32
  %nan = fdiv float 0.000000e+00, 0.000000e+00
  %weak = load i32, ptr @replaceable, align 4
  %variable = load i32, ptr @writable, align 4
  %volatile = load volatile i8, ptr @table, align 1
  %padding = load i8, ptr getelementptr (i8, ptr @table, i64 1), align 1
  %outside = load ptr, ptr getelementptr (i8, ptr @table, i64 24), align 8
  ret void
}
