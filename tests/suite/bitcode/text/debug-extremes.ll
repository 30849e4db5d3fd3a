; Debug fields at their limits, and the fields that records pack or leave out.
define void @f(i32 %x) !dbg !4 {
    #dbg_value(i32 %next, !5, !DIExpression(), !6)
  %next = add i32 %x, 1, !dbg !6
    #dbg_value(i32 %late, !5, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 %late, i32 7), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !6)
    #dbg_value(!{}, !5, !DIExpression(DW_OP_constu, 18446744073709551615, DW_OP_stack_value), !6)
    #dbg_declare(ptr @f, !5, !DIExpression(), !6)
  %same = add i32 %x, 2, !dbg !6
  %none = add i32 %x, 3
  %again = add i32 %x, 4, !dbg !6
  %inlined = add i32 %x, 5, !dbg !7
  %late = add i32 %x, 6, !dbg !8
  ret void, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!empty = !{}
!nodes = !{!3, !10, !11, !12, !13, !14, !15, !16, !17, !18, !19, !20, !21, !22, !23, !24, !25, !26}

!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 202311, file: !1, emissionKind: FullDebug, dwoId: 18446744073709551615, splitDebugInlining: false)
!1 = !DIFile(filename: "a.c", directory: "", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIFile(filename: "", directory: "", checksumkind: CSK_MD5, checksum: "00000000000000000000000000000000")
!4 = distinct !DISubprogram(name: "f", file: !1, line: 4294967295, type: !10, virtualIndex: 4294967295, thisAdjustment: -2147483648, spFlags: DISPFlagDefinition | DISPFlagVirtual, unit: !0, keyInstructions: true)
!5 = !DILocalVariable(name: "v", arg: 65535, scope: !4, align: 2147483648)
!6 = !DILocation(line: 4294967295, column: 65535, scope: !4)
!7 = !DILocation(line: 0, scope: !4, inlinedAt: !6)
!8 = !DILocation(line: 1, scope: !4, atomGroup: 4294967295, atomRank: 7)
!9 = !DILocation(line: 1, scope: !4, isImplicitCode: true)
!10 = !DISubroutineType(types: null)
!11 = !DIEnumerator(name: "zero", value: 0)
!12 = !DIEnumerator(name: "least", value: -9223372036854775808)
!13 = !DIEnumerator(name: "unsigned", value: 18446744073709551615, isUnsigned: true)
!14 = !DIEnumerator(name: "signed", value: 18446744073709551615)
!15 = !DIEnumerator(name: "wide", value: 340282366920938463463374607431768211455, isUnsigned: true)
!16 = !DIEnumerator(name: "negative", value: -170141183460469231731687303715884105729)
!17 = !DIFixedPointType(name: "binary", size: 8, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -3)
!18 = !DIFixedPointType(name: "rational", size: 8, encoding: DW_ATE_unsigned_fixed, kind: Rational, numerator: 3, denominator: 18446744073709551616)
!19 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: null, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 65535, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!20 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 18446744073709551615, dwarfAddressSpace: 0)
!21 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "open", enumKind: DW_APPLE_ENUM_KIND_Open)
!22 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "plain", num_extra_inhabitants: 4294967295)
!23 = !DILabel(scope: !4, name: "a", file: !1, line: 1, column: 2, isArtificial: true, coroSuspendIdx: 0)
!24 = !DILabel(scope: !4, name: "b", file: !1, line: 1)
!25 = !DIObjCProperty(name: "p", setter: "set", getter: "get")
!26 = distinct !GenericDINode(tag: 65535, header: "h", operands: {null, !26, i8 1})
