$kept = comdat any
$dropped = comdat any

@root = global ptr getelementptr (i8, ptr @alias, i64 1)
@kept = linkonce_odr global i8 0, comdat
@kept_by_comdat = linkonce_odr global i8 0, comdat($kept)
@dropped = linkonce_odr global i8 0, comdat
@ping = internal global ptr @pong
@pong = internal global ptr @ping
@weak = weak_odr global i8 0
@only_in_metadata = internal global i8 0
@unused_declaration = external global i8

@alias = internal alias i8, ptr @kept
@alias_in_comdat = linkonce_odr alias i8, ptr @kept_by_comdat
@unused_alias = internal alias i8, ptr @weak

declare i32 @personality(...)
declare void @called()
declare void @called_by_dead()

define void @main() personality ptr @personality {
  call void @called()
  ret void
}

define available_externally void @dead() {
  call void @called_by_dead()
  call void @dead()
  ret void
}

!notes = !{!0}
!0 = !{ptr @only_in_metadata, i8 1}
