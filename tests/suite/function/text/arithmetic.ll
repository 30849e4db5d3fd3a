define i32 @integers(i32 %a, i32 %b, <4 x i32> %v) {
  %1 = add nuw nsw i32 %a, %b
  %2 = sub nsw i32 %1, 1
  %3 = mul nuw i32 %2, -7
  %4 = udiv exact i32 %3, %b
  %5 = sdiv exact i32 %4, 4
  %6 = urem i32 %5, %a
  %7 = srem i32 %6, 100000000
  %8 = shl nuw nsw i32 %7, 2
  %9 = lshr exact i32 %8, 1
  %10 = ashr i32 %9, 1
  %11 = and i32 %10, undef
  %12 = or disjoint i32 %11, poison
  %"a name" = xor i32 %12, -1
  %"7" = icmp samesign ult i32 %"a name", 3
  %13 = select i1 %"7", i32 %a, i32 0
  %14 = freeze i32 %13
  %15 = icmp sge <4 x i32> %v, zeroinitializer
  %16 = select <4 x i1> %15, <4 x i32> %v, <4 x i32> splat (i32 1)
  ret i32 %14
}

define double @floats(double %x, <2 x float> %v, i1 %c) {
entry:
  %a = fadd fast double %x, 1.000000e+00
  %b = fsub reassoc nnan double %a, %x
  %m = fmul ninf nsz arcp double %b, %b
  %d = fdiv contract afn double %m, 0x3FB999999999999B
  %r = frem double %d, %x
  %n = fneg nsz double %r
  %t = fcmp nnan true double %n, %x
  %u = fcmp une <2 x float> %v, zeroinitializer
  %s = select fast i1 %t, double %n, double %x
  br i1 %c, label %other, label %join

other:
  br label %join

join:
  %p = phi nnan double [ %s, %entry ], [ 0.000000e+00, %other ]
  %pair = phi nsz { float, float } [ undef, %entry ], [ zeroinitializer, %other ]
  ret double %p
}

define void @casts(i64 %i, double %d, ptr %p, <2 x ptr> %v) {
  %1 = trunc nuw nsw i64 %i to i8
  %2 = zext nneg i8 %1 to i16
  %3 = sext i16 %2 to i128
  %4 = fptoui double %d to i32
  %5 = fptosi double %d to i1
  %6 = uitofp nneg i32 %4 to half
  %7 = sitofp i32 %4 to x86_fp80
  %8 = fptrunc fast double %d to bfloat
  %9 = fpext nnan half %6 to fp128
  %10 = ptrtoint <2 x ptr> %v to <2 x i64>
  %11 = inttoptr i64 %i to ptr addrspace(3)
  %12 = bitcast i64 %i to <2 x float>
  %13 = addrspacecast ptr addrspace(3) %11 to ptr
  %14 = ptrtoaddr ptr %p to i64
  %15 = bitcast ptr %p to ptr
  %16 = icmp eq <2 x ptr> %v, zeroinitializer
  ret void
}

define void @aggregates(<4 x i8> %v, <vscale x 2 x i64> %s, { i8, [2 x { ptr, float }] } %a, i64 %i) {
  %1 = extractelement <4 x i8> %v, i64 %i
  %2 = insertelement <4 x i8> %v, i8 %1, i8 3
  %3 = shufflevector <4 x i8> %v, <4 x i8> %2, <3 x i32> <i32 7, i32 poison, i32 0>
  %4 = shufflevector <4 x i8> %v, <4 x i8> poison, <2 x i32> <i32 1, i32 1>
  %5 = shufflevector <4 x i8> %v, <4 x i8> poison, <8 x i32> zeroinitializer
  %6 = shufflevector <4 x i8> %v, <4 x i8> poison, <1 x i32> poison
  %7 = shufflevector <vscale x 2 x i64> %s, <vscale x 2 x i64> poison, <vscale x 4 x i32> zeroinitializer
  %8 = add <vscale x 2 x i64> %s, splat (i64 5)
  %9 = extractvalue { i8, [2 x { ptr, float }] } %a, 1, 1, 0
  %10 = insertvalue { i8, [2 x { ptr, float }] } %a, ptr %9, 1, 0, 0
  ret void
}
