declare i32 @pure(i32) memory(read) nounwind willreturn
declare i32 @may_loop(i32) memory(none) nounwind

define i32 @f(ptr %p, i32 %n) {
  %slot = alloca i32
  %loaded = load i32, ptr %slot
  %twice = add i32 %loaded, %loaded
  %pure = call i32 @pure(i32 %twice)
  %promised_here = call i32 @may_loop(i32 %n) willreturn
  %unordered = load atomic i32, ptr %p unordered, align 4
  %kept_argument = mul i32 %n, 3
  %kept_call = call i32 @may_loop(i32 %kept_argument)
  %kept_volatile = load volatile i32, ptr %p
  %kept_acquire = load atomic i32, ptr %p acquire, align 4
  %kept_rmw = atomicrmw add ptr %p, i32 1 monotonic
  store i32 0, ptr %p
  ret i32 %n
}
