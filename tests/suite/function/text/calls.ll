declare i32 @print(ptr, ...)

declare fastcc float @half(float)

declare void @far() addrspace(1)

declare i64 @llvm.read_register.i64(metadata) #0

define i32 @forward(ptr %p, ...) {
  %1 = musttail call i32 (ptr, ...) @print(ptr %p, ...)
  ret i32 %1
}

define void @calls(ptr %p, float %f) {
  %1 = call noundef range(i32 0, 5) i32 (ptr, ...) @print(ptr noundef nonnull align 4 %p, i8 signext 1, double 2.000000e+00) #1
  %2 = tail call nnan fastcc nofpclass(nan) float @half(float %f), !fpmath !0
  notail call cc99 void %p(ptr byval({ i8, i64 }) %p)
  call addrspace(1) void @far()
  call void %p() #1 [ "deopt"(i32 %1, float %2), "empty"(), "note"(metadata !"text") ]
  %3 = call { i32, i32 } asm inteldialect "cpuid", "={ax},={bx},*m,~{memory}"(ptr elementtype(i32) %p)
  %4 = call i64 @llvm.read_register.i64(metadata !1)
  ret void
}

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #1 = { cold }

!0 = !{float 2.500000e+00}
!1 = !{!"sp"}
