; ModuleID = 'sample.c'
source_filename = "sample.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@areas = dso_local local_unnamed_addr global [3 x ptr] [ptr @circle, ptr @square, ptr @triangle], align 16, !dbg !0
@.str = private unnamed_addr constant [6 x i8] c"wheel\00", align 1, !dbg !12
@.str.1 = private unnamed_addr constant [5 x i8] c"tile\00", align 1, !dbg !18
@.str.2 = private unnamed_addr constant [5 x i8] c"sign\00", align 1, !dbg !23
@.str.3 = private unnamed_addr constant [5 x i8] c"yard\00", align 1, !dbg !25
@shapes = dso_local constant [4 x { i32, [4 x i8], ptr, double, ptr }] [{ i32, [4 x i8], ptr, double, ptr } { i32 0, [4 x i8] zeroinitializer, ptr @.str, double 3.500000e-01, ptr getelementptr (i8, ptr @shapes, i64 32) }, { i32, [4 x i8], ptr, double, ptr } { i32 1, [4 x i8] zeroinitializer, ptr @.str.1, double 5.000000e-01, ptr getelementptr (i8, ptr @shapes, i64 64) }, { i32, [4 x i8], ptr, double, ptr } { i32 2, [4 x i8] zeroinitializer, ptr @.str.2, double 9.000000e-01, ptr getelementptr (i8, ptr @shapes, i64 96) }, { i32, [4 x i8], ptr, double, ptr } { i32 1, [4 x i8] zeroinitializer, ptr @.str.3, double 1.200000e+01, ptr null }], align 16, !dbg !27
@counts = dso_local local_unnamed_addr global [4 x i32] [i32 4, i32 120, i32 3, i32 1], align 16, !dbg !43
@.str.5 = private unnamed_addr constant [12 x i8] c"%-6s %8.2f\0A\00", align 1, !dbg !46
@.str.6 = private unnamed_addr constant [6 x i8] c"total\00", align 1, !dbg !51

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define internal noundef double @circle(double noundef %0) #0 !dbg !71 {
    #dbg_value(double %0, !73, !DIExpression(), !74)
  %2 = fmul double %0, 0x400921FB54442D18, !dbg !75
  %3 = fmul double %0, %2, !dbg !76
  ret double %3, !dbg !77
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define internal noundef double @square(double noundef %0) #0 !dbg !78 {
    #dbg_value(double %0, !80, !DIExpression(), !81)
  %2 = fmul double %0, %0, !dbg !82
  ret double %2, !dbg !83
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define internal noundef double @triangle(double noundef %0) #0 !dbg !84 {
    #dbg_value(double %0, !86, !DIExpression(), !87)
  %2 = fmul double %0, 0x3FDBB67AE8584CAA, !dbg !88
  %3 = fmul double %0, %2, !dbg !89
  ret double %3, !dbg !90
}

; Function Attrs: nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #1 !dbg !91 {
    #dbg_value(double 0.000000e+00, !96, !DIExpression(), !102)
    #dbg_value(ptr @shapes, !97, !DIExpression(), !103)
  br label %3, !dbg !104

1:                                                ; preds = %3
  %2 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.5, ptr noundef nonnull @.str.6, double noundef %23), !dbg !105
  ret i32 0, !dbg !106

3:                                                ; preds = %0, %3
  %4 = phi double [ 0.000000e+00, %0 ], [ %23, %3 ]
  %5 = phi ptr [ @shapes, %0 ], [ %25, %3 ]
    #dbg_value(double %4, !96, !DIExpression(), !102)
    #dbg_value(ptr %5, !97, !DIExpression(), !103)
  %6 = ptrtoint ptr %5 to i64, !dbg !107
  %7 = sub i64 %6, ptrtoint (ptr @shapes to i64), !dbg !107
  %8 = ashr exact i64 %7, 3, !dbg !108
  %9 = getelementptr inbounds i8, ptr @counts, i64 %8, !dbg !108
  %10 = load i32, ptr %9, align 4, !dbg !108, !tbaa !67
  %11 = uitofp i32 %10 to double, !dbg !108
  %12 = load i32, ptr %5, align 8, !dbg !109, !tbaa !110
  %13 = zext i32 %12 to i64, !dbg !116
  %14 = getelementptr inbounds nuw ptr, ptr @areas, i64 %13, !dbg !116
  %15 = load ptr, ptr %14, align 8, !dbg !116, !tbaa !117
  %16 = getelementptr inbounds nuw i8, ptr %5, i64 16, !dbg !118
  %17 = load double, ptr %16, align 8, !dbg !118, !tbaa !119
  %18 = tail call double %15(double noundef %17) #3, !dbg !116
  %19 = fmul double %18, %11, !dbg !120
    #dbg_value(double %19, !99, !DIExpression(), !121)
  %20 = getelementptr inbounds nuw i8, ptr %5, i64 8, !dbg !122
  %21 = load ptr, ptr %20, align 8, !dbg !122, !tbaa !123
  %22 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.5, ptr noundef %21, double noundef %19), !dbg !124
  %23 = fadd double %4, %19, !dbg !125
    #dbg_value(double %23, !96, !DIExpression(), !102)
  %24 = getelementptr inbounds nuw i8, ptr %5, i64 24, !dbg !126
  %25 = load ptr, ptr %24, align 8, !dbg !127, !tbaa !128
    #dbg_value(ptr %25, !97, !DIExpression(), !103)
  %26 = icmp eq ptr %25, null, !dbg !129
  br i1 %26, label %1, label %3, !dbg !130, !llvm.loop !131
}

; Function Attrs: nofree nounwind
declare !dbg !136 noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #2

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!59, !60, !61, !62, !63, !64, !65}
!llvm.ident = !{!66}
!llvm.errno.tbaa = !{!67}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "areas", scope: !2, file: !3, line: 19, type: !53, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, globals: !11, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.c", directory: ".", checksumkind: CSK_MD5, checksum: "ac8299a1399acf9e72d639ed2a3dada5")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "kind", file: !3, line: 6, baseType: !6, size: 32, elements: !7)
!6 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!7 = !{!8, !9, !10}
!8 = !DIEnumerator(name: "CIRCLE", value: 0)
!9 = !DIEnumerator(name: "SQUARE", value: 1)
!10 = !DIEnumerator(name: "TRIANGLE", value: 2)
!11 = !{!0, !12, !18, !23, !25, !27, !43, !46, !51}
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(scope: null, file: !3, line: 22, type: !14, isLocal: true, isDefinition: true)
!14 = !DICompositeType(tag: DW_TAG_array_type, baseType: !15, size: 48, elements: !16)
!15 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!16 = !{!17}
!17 = !DISubrange(count: 6)
!18 = !DIGlobalVariableExpression(var: !19, expr: !DIExpression())
!19 = distinct !DIGlobalVariable(scope: null, file: !3, line: 23, type: !20, isLocal: true, isDefinition: true)
!20 = !DICompositeType(tag: DW_TAG_array_type, baseType: !15, size: 40, elements: !21)
!21 = !{!22}
!22 = !DISubrange(count: 5)
!23 = !DIGlobalVariableExpression(var: !24, expr: !DIExpression())
!24 = distinct !DIGlobalVariable(scope: null, file: !3, line: 24, type: !20, isLocal: true, isDefinition: true)
!25 = !DIGlobalVariableExpression(var: !26, expr: !DIExpression())
!26 = distinct !DIGlobalVariable(scope: null, file: !3, line: 25, type: !20, isLocal: true, isDefinition: true)
!27 = !DIGlobalVariableExpression(var: !28, expr: !DIExpression())
!28 = distinct !DIGlobalVariable(name: "shapes", scope: !2, file: !3, line: 21, type: !29, isLocal: false, isDefinition: true)
!29 = !DICompositeType(tag: DW_TAG_array_type, baseType: !30, size: 1024, elements: !41)
!30 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !31)
!31 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "shape", file: !3, line: 8, size: 256, elements: !32)
!32 = !{!33, !34, !37, !39}
!33 = !DIDerivedType(tag: DW_TAG_member, name: "kind", scope: !31, file: !3, line: 9, baseType: !5, size: 32)
!34 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !31, file: !3, line: 10, baseType: !35, size: 64, offset: 64)
!35 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !36, size: 64)
!36 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !15)
!37 = !DIDerivedType(tag: DW_TAG_member, name: "size", scope: !31, file: !3, line: 11, baseType: !38, size: 64, offset: 128)
!38 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!39 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !31, file: !3, line: 12, baseType: !40, size: 64, offset: 192)
!40 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !30, size: 64)
!41 = !{!42}
!42 = !DISubrange(count: 4)
!43 = !DIGlobalVariableExpression(var: !44, expr: !DIExpression())
!44 = distinct !DIGlobalVariable(name: "counts", scope: !2, file: !3, line: 28, type: !45, isLocal: false, isDefinition: true)
!45 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 128, elements: !41)
!46 = !DIGlobalVariableExpression(var: !47, expr: !DIExpression())
!47 = distinct !DIGlobalVariable(scope: null, file: !3, line: 34, type: !48, isLocal: true, isDefinition: true)
!48 = !DICompositeType(tag: DW_TAG_array_type, baseType: !15, size: 96, elements: !49)
!49 = !{!50}
!50 = !DISubrange(count: 12)
!51 = !DIGlobalVariableExpression(var: !52, expr: !DIExpression())
!52 = distinct !DIGlobalVariable(scope: null, file: !3, line: 37, type: !14, isLocal: true, isDefinition: true)
!53 = !DICompositeType(tag: DW_TAG_array_type, baseType: !54, size: 192, elements: !57)
!54 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !55, size: 64)
!55 = !DISubroutineType(types: !56)
!56 = !{!38, !38}
!57 = !{!58}
!58 = !DISubrange(count: 3)
!59 = !{i32 7, !"Dwarf Version", i32 5}
!60 = !{i32 2, !"Debug Info Version", i32 3}
!61 = !{i32 1, !"wchar_size", i32 4}
!62 = !{i32 8, !"PIC Level", i32 2}
!63 = !{i32 7, !"PIE Level", i32 2}
!64 = !{i32 7, !"uwtable", i32 2}
!65 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!66 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!67 = !{!68, !68, i64 0}
!68 = !{!"int", !69, i64 0}
!69 = !{!"omnipotent char", !70, i64 0}
!70 = !{!"Simple C/C++ TBAA"}
!71 = distinct !DISubprogram(name: "circle", scope: !3, file: !3, line: 15, type: !55, scopeLine: 15, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !72, keyInstructions: true)
!72 = !{!73}
!73 = !DILocalVariable(name: "radius", arg: 1, scope: !71, file: !3, line: 15, type: !38)
!74 = !DILocation(line: 0, scope: !71)
!75 = !DILocation(line: 15, column: 64, scope: !71)
!76 = !DILocation(line: 15, column: 73, scope: !71, atomGroup: 1, atomRank: 2)
!77 = !DILocation(line: 15, column: 39, scope: !71, atomGroup: 1, atomRank: 1)
!78 = distinct !DISubprogram(name: "square", scope: !3, file: !3, line: 16, type: !55, scopeLine: 16, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !79, keyInstructions: true)
!79 = !{!80}
!80 = !DILocalVariable(name: "side", arg: 1, scope: !78, file: !3, line: 16, type: !38)
!81 = !DILocation(line: 0, scope: !78)
!82 = !DILocation(line: 16, column: 49, scope: !78, atomGroup: 1, atomRank: 2)
!83 = !DILocation(line: 16, column: 37, scope: !78, atomGroup: 1, atomRank: 1)
!84 = distinct !DISubprogram(name: "triangle", scope: !3, file: !3, line: 17, type: !55, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !85, keyInstructions: true)
!85 = !{!86}
!86 = !DILocalVariable(name: "side", arg: 1, scope: !84, file: !3, line: 17, type: !38)
!87 = !DILocation(line: 0, scope: !84)
!88 = !DILocation(line: 17, column: 65, scope: !84)
!89 = !DILocation(line: 17, column: 72, scope: !84, atomGroup: 1, atomRank: 2)
!90 = !DILocation(line: 17, column: 39, scope: !84, atomGroup: 1, atomRank: 1)
!91 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 30, type: !92, scopeLine: 30, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !95, keyInstructions: true)
!92 = !DISubroutineType(types: !93)
!93 = !{!94}
!94 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!95 = !{!96, !97, !99}
!96 = !DILocalVariable(name: "total", scope: !91, file: !3, line: 31, type: !38)
!97 = !DILocalVariable(name: "shape", scope: !98, file: !3, line: 32, type: !40)
!98 = distinct !DILexicalBlock(scope: !91, file: !3, line: 32, column: 3)
!99 = !DILocalVariable(name: "area", scope: !100, file: !3, line: 33, type: !38)
!100 = distinct !DILexicalBlock(scope: !101, file: !3, line: 32, column: 72)
!101 = distinct !DILexicalBlock(scope: !98, file: !3, line: 32, column: 3)
!102 = !DILocation(line: 0, scope: !91)
!103 = !DILocation(line: 0, scope: !98)
!104 = !DILocation(line: 32, column: 3, scope: !98, atomGroup: 11, atomRank: 1)
!105 = !DILocation(line: 37, column: 3, scope: !91)
!106 = !DILocation(line: 38, column: 1, scope: !91, atomGroup: 9, atomRank: 1)
!107 = !DILocation(line: 33, column: 32, scope: !100)
!108 = !DILocation(line: 33, column: 19, scope: !100)
!109 = !DILocation(line: 33, column: 57, scope: !100)
!110 = !{!111, !68, i64 0}
!111 = !{!"shape", !68, i64 0, !112, i64 8, !114, i64 16, !115, i64 24}
!112 = !{!"p1 omnipotent char", !113, i64 0}
!113 = !{!"any pointer", !69, i64 0}
!114 = !{!"double", !69, i64 0}
!115 = !{!"p1 _ZTS5shape", !113, i64 0}
!116 = !DILocation(line: 33, column: 44, scope: !100)
!117 = !{!113, !113, i64 0}
!118 = !DILocation(line: 33, column: 70, scope: !100)
!119 = !{!111, !114, i64 16}
!120 = !DILocation(line: 33, column: 42, scope: !100, atomGroup: 5, atomRank: 2)
!121 = !DILocation(line: 0, scope: !100)
!122 = !DILocation(line: 34, column: 35, scope: !100)
!123 = !{!111, !112, i64 8}
!124 = !DILocation(line: 34, column: 5, scope: !100)
!125 = !DILocation(line: 35, column: 11, scope: !100, atomGroup: 6, atomRank: 2)
!126 = !DILocation(line: 32, column: 66, scope: !101)
!127 = !DILocation(line: 32, column: 66, scope: !101, atomGroup: 7, atomRank: 2)
!128 = !{!111, !115, i64 24}
!129 = !DILocation(line: 32, column: 3, scope: !98, atomGroup: 3, atomRank: 1)
!130 = !DILocation(line: 32, column: 3, scope: !98, atomGroup: 4, atomRank: 1)
!131 = distinct !{!131, !132, !133, !134, !135}
!132 = !DILocation(line: 32, column: 3, scope: !98)
!133 = !DILocation(line: 36, column: 3, scope: !98)
!134 = !{!"llvm.loop.mustprogress"}
!135 = !{!"llvm.loop.unroll.disable"}
!136 = !DISubprogram(name: "printf", scope: !3, file: !3, line: 4, type: !137, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!137 = !DISubroutineType(types: !138)
!138 = !{!94, !35, null}
