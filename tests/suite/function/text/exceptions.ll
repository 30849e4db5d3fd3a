@info = external constant ptr

declare i32 @personality(...)

declare i32 @throws()

define i32 @itanium() personality ptr @personality {
entry:
  %r = invoke noundef i32 @throws() #0
          to label %ok unwind label %pad

ok:
  %merged = phi i32 [ %r, %entry ]
  %0 = invoke i32 @throws() [ "deopt"() ]
          to label %done unwind label %filter

done:
  ret i32 %0

pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr @info
          catch ptr null
  resume { ptr, i32 } %caught

filter:
  %1 = landingpad { ptr, i32 }
          filter [1 x ptr] [ptr @info]
          filter [0 x ptr] zeroinitializer
  unreachable
}

define void @funclets(ptr %slot) personality ptr @personality {
entry:
  %0 = invoke i32 @throws()
          to label %done unwind label %dispatch

first:
  %one = catchpad within %switch [ptr @info, i32 0, ptr %slot]
  %1 = invoke i32 @throws() [ "funclet"(token %one) ]
          to label %leave unwind label %inner

leave:
  catchret from %one to label %done

inner:
  %nested = cleanuppad within %one []
  cleanupret from %nested unwind label %outer

dispatch:
  %switch = catchswitch within none [label %first, label %second] unwind label %outer

second:
  %two = catchpad within %switch []
  unreachable

outer:
  %last = cleanuppad within none [i32 1]
  cleanupret from %last unwind to caller

done:
  ret void
}

attributes #0 = { noinline }
