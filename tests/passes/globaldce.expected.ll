$kept = comdat any

@root = global ptr getelementptr (i8, ptr @alias, i64 1)
@kept = linkonce_odr global i8 0, comdat
@kept_by_comdat = linkonce_odr global i8 0, comdat($kept)
@weak = weak_odr global i8 0

@alias = internal alias i8, ptr @kept
@alias_in_comdat = linkonce_odr alias i8, ptr @kept_by_comdat

declare i32 @personality(...)

declare void @called()

define void @main() personality ptr @personality {
  call void @called()
  ret void
}

!notes = !{!0}

!0 = !{null, i8 1}
