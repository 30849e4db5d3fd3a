; A program that exits with 42. Functions before and after @jump have addresses of its blocks.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@table = internal constant ptr blockaddress(@jump, %two)

define ptr @before() noinline {
  ret ptr blockaddress(@jump, %forty)
}

define i32 @jump(ptr %target) noinline {
  indirectbr ptr %target, [label %forty, label %two]

forty:
  ret i32 40

two:
  ret i32 2
}

define ptr @after() noinline {
  ret ptr blockaddress(@jump, %two)
}

define i32 @main() {
  %first = call ptr @before()
  %second = call ptr @after()
  %a = call i32 @jump(ptr %first)
  %b = call i32 @jump(ptr %second)
  %sum = add i32 %a, %b
  ret i32 %sum
}
