declare i32 @pure(i32) #0

declare i32 @may_loop(i32) #1

define i32 @f(ptr %p, i32 %n) {
  %kept_argument = mul i32 %n, 3
  %kept_call = call i32 @may_loop(i32 %kept_argument)
  %kept_volatile = load volatile i32, ptr %p, align 4
  %kept_acquire = load atomic i32, ptr %p acquire, align 4
  %kept_rmw = atomicrmw add ptr %p, i32 1 monotonic, align 4
  store i32 0, ptr %p, align 4
  ret i32 %n
}

attributes #0 = { nounwind willreturn memory(read) }
attributes #1 = { nounwind memory(none) }
