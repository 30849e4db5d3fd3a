target datalayout = "e-i64:64"

@table = constant { i8, [3 x i32], ptr } { i8 1, [3 x i32] [i32 10, i32 20, i32 30], ptr @scale }
@scale = constant double 2.5
@replaceable = weak constant i32 1
@writable = global i32 1

define i32 @spreads(i1 %c) {
entry:
  %index = sub i64 7, 5
  br i1 %c, label %left, label %join
left:
  %narrow = trunc i64 %index to i8
  %wide = sext i8 %narrow to i64
  br label %join
unreachable:
  br label %join
join:
  %same = phi i64 [ %index, %entry ], [ %wide, %left ], [ 9, %unreachable ]
  %address = getelementptr inbounds { i8, [3 x i32], ptr }, ptr @table, i64 0, i32 1, i64 %same
  %element = load i32, ptr %address
  %pointer = load ptr, ptr getelementptr (i8, ptr @table, i64 16)
  %factor = load double, ptr %pointer
  %real = sitofp i32 %element to double
  %product = fmul double %real, %factor
  %is_large = fcmp ogt double %product, 7.0e1
  %whole = fptosi double %product to i32
  %result = select i1 %is_large, i32 %whole, i32 0
  ret i32 %result
}

define void @stays() {
  %by_zero = udiv i32 1, 0
  %overflow = sdiv i8 -128, -1
  %too_far = shl i32 1, 32
  %nan = fdiv float 0.0, 0.0
  %weak = load i32, ptr @replaceable
  %variable = load i32, ptr @writable
  %volatile = load volatile i8, ptr @table
  %padding = load i8, ptr getelementptr (i8, ptr @table, i64 1)
  %outside = load ptr, ptr getelementptr (i8, ptr @table, i64 24)
  ret void
}
