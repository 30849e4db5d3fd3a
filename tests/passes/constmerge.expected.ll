@second = private unnamed_addr constant [2 x i8] c"a\00", align 8
@exported = constant i32 1
@address_matters = internal constant i32 2
@address_matters_too = internal constant i32 2
@absorbs_an_address = internal constant i32 3
@in_section = private unnamed_addr constant i32 1, section "s"
@writable = private unnamed_addr global i32 1
@pinned = private unnamed_addr constant i32 1
@annotated = private unnamed_addr constant i32 1, !note !0
@weak = weak_odr unnamed_addr constant i32 4
@like_weak = private unnamed_addr constant i32 4
@to_second = private unnamed_addr constant { ptr, i8 } { ptr @second, i8 1 }
@to_to_second = private unnamed_addr constant ptr @to_second
@uses_itself = internal global ptr @uses_itself
@llvm.used = appending global [1 x ptr] [ptr @pinned], section "llvm.metadata"
@table = global [11 x ptr] [ptr @exported, ptr @address_matters, ptr @address_matters_too, ptr @absorbs_an_address, ptr @absorbs_an_address, ptr @in_section, ptr @writable, ptr @annotated, ptr @like_weak, ptr @to_to_second, ptr @second]

define ptr @user() {
  ret ptr @to_to_second
}

!0 = !{}
