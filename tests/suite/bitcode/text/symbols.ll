; Every property that a symbol's record has.
source_filename = "caf\C3\A9.c"
target datalayout = "e-p1:32:32:32:16-p2:128:128:128:128-A5-P3"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"

$shared = comdat largest
$own = comdat nodeduplicate
$exact = comdat exactmatch
$same = comdat samesize
$later = comdat any

@0 = private unnamed_addr constant [1 x i8] zeroinitializer, align 4294967296
@own = weak_odr hidden local_unnamed_addr global i8 1, section "a", comdat
@member = linkonce protected global i8 2, section "b", partition "part", comdat($shared), !type !0, !type !1, !second !0
@exact = linkonce_odr global i8 3, section "a", comdat, !first !1
@same = weak dllexport global i8 4, comdat
@early = global i8 5, comdat($later)
@later = global i8 6, comdat
@imported = external dllimport global i8
@maybe = extern_weak thread_local(initialexec) addrspace(1) global i8
@tentative = common thread_local global i8 0, code_model "tiny"
@copy = available_externally thread_local(localexec) externally_initialized constant i8 7, code_model "large"
@list = appending thread_local(localdynamic) global [0 x i8] zeroinitializer
@"\01 odd\FF" = dso_local global i8 8, no_sanitize_address, no_sanitize_hwaddress #0
@tagged = internal global i8 9, sanitize_memtag, sanitize_address_dyninit
@wide = addrspace(2) global [4 x i8] c"\00a\00\00"
@narrow_range = global ptr addrspace(1) getelementptr inrange(-1, 300) (i8, ptr addrspace(1) @maybe, i16 1)
@wide_range = global ptr addrspace(2) getelementptr nusw inrange(-8, 2) (i8, ptr addrspace(2) @wide, i128 1)

@alias = weak hidden thread_local unnamed_addr alias i8, getelementptr (i8, ptr @own, i64 1), partition "part"
@picked = protected ifunc void (), ptr addrspace(3) @resolver, partition "other", !first !0

define internal ptr @resolver() addrspace(3) {
  %slot = alloca i8, align 4294967296, addrspace(5)
  ret ptr null
}

declare !second !1 extern_weak cc 1023 void @declared() unnamed_addr addrspace(0) align 2 gc "erlang"

define linkonce_odr dllexport coldcc void @defined() addrspace(0) #0 section "b" partition "part" comdat($shared) align 64 gc "shadow-stack" prefix i32 1 prologue [2 x i8] c"\90\90" personality ptr @declared !second !0 !first !1 {
  ret void
}

attributes #0 = { "key"="value" "alone" }

!0 = !{i64 0, !"a"}
!1 = !{i64 8, !"b"}
