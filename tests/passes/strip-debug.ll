@g = global i32 0, !dbg !7, !note !9

define void @f(i1 %c) !dbg !3 {
entry:
  %slot = alloca i32, !DIAssignID !14
    #dbg_declare(ptr %slot, !5, !DIExpression(), !6)
  br label %plain, !dbg !6
plain:
  br i1 %c, label %plain, label %hinted, !dbg !6, !llvm.loop !10
hinted:
  br i1 %c, label %hinted, label %again, !llvm.loop !11
again:
  br i1 %c, label %hinted, label %done, !llvm.loop !11
done:
  ret void, !dbg !6, !note !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!7})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "x", scope: !3, type: !4)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIGlobalVariableExpression(var: !8, expr: !DIExpression())
!8 = distinct !DIGlobalVariable(name: "g", scope: !0, type: !4, isDefinition: true)
!9 = !{!"kept"}
!10 = distinct !{!10, !6, !6}
!11 = distinct !{!11, !6, !12, !{!"llvm.loop.unroll.followup_all", !13}}
!12 = !{!"llvm.loop.mustprogress"}
!13 = distinct !{!13, !6, !12}
!14 = distinct !DIAssignID()
