@targets = constant [2 x ptr] [ptr blockaddress(@jump, %"a b"), ptr blockaddress(@jump, %2)]

define i32 @jump(ptr %0) {
  indirectbr ptr %0, [label %"a b", label %2]

"a b":
  store ptr blockaddress(@later, %there), ptr %0, align 8
  indirectbr ptr %0, []

2:
  ret i32 0
}

define void @later(i8 %x) {
entry:
  switch i8 %x, label %there [
    i8 -1, label %twice
    i8 1, label %twice
  ]

there:
  switch i8 %x, label %twice [
  ]

twice:
  %p = phi i8 [ 1, %entry ], [ 1, %entry ], [ %x, %there ], [ %next, %step ]
  br label %step

step:
  %next = add i8 %p, 1
  br label %twice

dead:
  %self = add i8 %self, %after
  %after = add i8 %self, 1
  unreachable
}

define i32 @goto(i32 %x) {
entry:
  %r = callbr i32 asm sideeffect "jmp ${2:l}", "=r,r,!i,!i"(i32 %x) #0
          to label %fall [label %one, label %two]

fall:
  ret i32 %r

one:
  ret i32 %r

two:
  callbr void asm "", ""()
          to label %one []
}

attributes #0 = { nounwind }
