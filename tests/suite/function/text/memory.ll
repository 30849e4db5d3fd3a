target datalayout = "A5"

%pair = type { i32, [4 x i16] }

define void @stack(i64 %n, ptr %list) {
  %1 = alloca i32, align 4, addrspace(5)
  %2 = alloca %pair, i64 %n, align 16, addrspace(5)
  %3 = alloca i8, i64 1, align 4294967296, addrspace(5)
  %4 = alloca swifterror ptr, align 8, addrspace(5)
  %5 = alloca <vscale x 4 x i32>, i32 2, align 16, addrspace(5)
  %6 = va_arg ptr %list, double
  ret void
}

define void @addresses(ptr %p, <2 x ptr> %v, i64 %i, <2 x i32> %lanes) {
  %1 = getelementptr i8, ptr %p
  %2 = getelementptr inbounds nuw %pair, ptr %p, i64 %i, i32 1, i8 -1
  %3 = getelementptr nusw i32, <2 x ptr> %v, i64 1
  %4 = getelementptr nuw %pair, ptr %p, <2 x i32> %lanes, <2 x i32> splat (i32 1)
  ret void
}

define void @accesses(ptr %p, i32 %x) {
  %1 = load volatile %pair, ptr %p, align 1
  store volatile %pair %1, ptr %p, align 2, !nontemporal !0
  %2 = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4, !range !1, !noundef !2
  %3 = load atomic ptr, ptr %p unordered, align 8
  store atomic float 1.000000e+00, ptr %p syncscope("agent \22one\22") release, align 4
  fence seq_cst
  fence syncscope("workgroup") acq_rel
  %4 = cmpxchg weak volatile ptr %p, i32 %x, i32 %2 syncscope("agent") acq_rel monotonic, align 8
  %5 = cmpxchg ptr %p, ptr %3, ptr null seq_cst seq_cst, align 8
  %6 = atomicrmw volatile xchg ptr %p, ptr null monotonic, align 8
  %7 = atomicrmw uinc_wrap ptr %p, i32 %x syncscope("singlethread") seq_cst, align 4
  %8 = atomicrmw fadd ptr %p, <2 x half> zeroinitializer release, align 4
  %9 = atomicrmw fminimum ptr %p, double 0.000000e+00 acquire, align 8
  ret void
}

!0 = !{i32 1}
!1 = !{i32 0, i32 9}
!2 = !{}
