define i32 @f(i32 %x, ptr %0) !dbg !3 {
  %slot = alloca i32, align 4, !DIAssignID !5
    #dbg_assign(i1 poison, !6, !DIExpression(), !5, ptr %slot, !DIExpression(DW_OP_deref), !7)
    #dbg_declare(ptr %0, !8, !DIExpression(), !7)
    #dbg_declare_value(i32 %x, !9, !DIExpression(), !7)
    #dbg_value(!DIArgList(i32 %late, i8 1), !10, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
    #dbg_value(!11, !10, !DIExpression(), !7)
  %late = load i32, ptr %0, align 4, !dbg !7, !invariant.load !11, !custom !12
    #dbg_label(!13, !7)
  ret i32 %late
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: null, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: null)
!5 = distinct !DIAssignID()
!6 = !DILocalVariable(name: "a", scope: !3)
!7 = !DILocation(line: 2, column: 3, scope: !3)
!8 = !DILocalVariable(name: "b", scope: !3)
!9 = !DILocalVariable(name: "c", scope: !3)
!10 = !DILocalVariable(name: "d", scope: !3)
!11 = !{}
!12 = !{!"note"}
!13 = !DILabel(scope: !3, name: "here", file: !1, line: 3)
