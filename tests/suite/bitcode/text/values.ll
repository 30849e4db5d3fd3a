; Values and attributes whose records have unusual forms.
%0 = type { i1 }
%1 = type opaque
%"packed \FF" = type <{ %0, [5000000000 x i1], target("spirv.Image", void, 1, 0) }>

@g = external global %1
@h = external global %"packed \FF"
@integers = global { i64, i65, i65, i200, i200, i200, i1 } { i64 -9223372036854775808, i65 -1, i65 9223372036854775808, i200 -18446744073709551617, i200 18446744073709551615, i200 -9223372036854775808, i1 true }
@strings = global { [1 x i8], [3 x i8], [10 x i8], [9 x i8], [8 x i8], <2 x i8> } { [1 x i8] c"a", [3 x i8] c"\00a\00", [10 x i8] c"aZ9._aZ9._", [9 x i8] c"a b c d \00", [8 x i8] c"\80\FF345678", <2 x i8> <i8 1, i8 0> }
@splats = global { <2 x i128>, <3 x ptr>, <2 x x86_fp80>, <2 x half> } { <2 x i128> splat (i128 -18446744073709551617), <3 x ptr> splat (ptr @g), <2 x x86_fp80> splat (x86_fp80 0xKC0018000000000000001), <2 x half> splat (half -0.0) }

declare range(i128 -1, 18446744073709551616) i128 @ranges(i8 range(i8 -128, 5), ptr initializes((-4, 0), (8, 12)) captures(ret: address), ptr byval(%0) align 4294967296, float nofpclass(nan pzero)) memory(read, errnomem: none, target_mem1: write) allocsize(0) vscale_range(1,16) uwtable(sync) alignstack(256)
declare void @take(...)

define void @scalable() {
  call void (...) @take(<vscale x 2 x ptr> splat (ptr @g), <vscale x 2 x i7> splat (i7 -3), <vscale x 4 x double> splat (double 1.5))
  ret void
}

declare void @llvm.described(metadata, metadata)

define void @metadata_arguments(i8 %a) {
  call void @llvm.described(metadata i8 %a, metadata i8 %later)
  %later = freeze i8 %a
  call void @llvm.described(metadata !DIArgList(i8 %later, i8 3), metadata !0)
  ret void
}

define i32 @used_before_defined() {
entry:
  br label %second

first:
  %sum = add i32 %later, %later
  %widened = sext i32 %later to i64
  store i32 %later, ptr %slot, align 4
  %loaded = load i32, ptr %slot, align 4
  %field = getelementptr i8, ptr %slot, i32 %later
  %chosen = select i1 %test, i32 %later, i32 %later
  %old = cmpxchg ptr %slot, i32 %later, i32 %later syncscope("agent") acquire monotonic, align 4
  %sized = alloca i8, i32 %later, align 1
  call void (...) %slot(i32 %later) [ "tag"(i32 %later, metadata !"text"), "other"() ]
  br i1 %test, label %last, label %last

last:
  ret i32 %later

second:
  %slot = alloca i32, align 4
  %later = freeze i32 0
  %test = icmp samesign ult i32 %later, 1
  br label %first
}

!list = !{!0}
!0 = !{!"", null, ptr @g, <2 x i8> <i8 1, i8 2>}
