@g = global i32 0, !note !0

define void @f(i1 %c) {
entry:
  %slot = alloca i32, align 4
  br label %plain

plain:
  br i1 %c, label %plain, label %hinted

hinted:
  br i1 %c, label %hinted, label %again, !llvm.loop !2

again:
  br i1 %c, label %hinted, label %done, !llvm.loop !2

done:
  ret void, !note !0
}

!llvm.module.flags = !{!1}

!0 = !{!"kept"}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !{!2, !3, !4}
!3 = !{!"llvm.loop.mustprogress"}
!4 = !{!"llvm.loop.unroll.followup_all", !5}
!5 = distinct !{!5, !3}
