//! Instructions other than calls and exceptions, and the conventions of functions.

use super::{Rule, test_rules};

#[rustfmt::skip]
const RULES: &[Rule] = &[
    ("define void @f(ptr %p) { getelementptr ??, ptr %p, i8 1 ret void }", "{ <vscale x 2 x i8> }", "<vscale x 2 x i8>", "scalable"),
    ("@g = global ptr getelementptr (??, ptr @g, i8 1)", "<vscale x 2 x i8>", "<2 x i8>", "steps over"),
    ("define void @f() { alloca { <vscale x 2 x i8>, ?? } ret void }", "i8", "<vscale x 2 x i8>", "has a size"),
    ("define void @f() { alloca [2 x target(??)] ret void }", "\"amdgcn.named.barrier\", 0", "\"spirv.Event\"", "on the stack"),
    ("target triple = \"amdgcn--\" define void @f() { alloca i8, addrspace(??) ret void }", "1", "5", "address space 5"),
    ("target triple = \"r600--\" define void @f() { alloca i8, addrspace(??) ret void }", "1", "5", "address space 5"),
    ("target datalayout = \"p1:64:64:64:32\" define void @f(ptr addrspace(1) %p) { ptrtoaddr ptr addrspace(1) %p to ?? ret void }", "i64", "i32", "ptrtoaddr"),
    ("target datalayout = \"p:??:8\" define void @f(ptr %p) { load atomic ptr, ptr %p acquire, align 8 ret void }", "24", "16", "power of two"),
    ("%s = type ?? define void @f(ptr %p) { extractvalue { %s } poison, 0 ret void }", "opaque", "{}", "the element"),
    ("%s = type ?? define void @f(ptr %p) { call %s %p() ret void }", "opaque", "{}", "the result"),
    ("define void @f() { br label %b b: phi target(\"??\") [ poison, %0 ] ret void }", "dx.Texture", "spirv.Event", "the result"),
    ("define void @f(i8 %x) naked { add i8 1, ?? unreachable }", "%x", "2", "naked"),

    ("define void @f() { alloca swifterror ?? ret void }", "i64", "ptr", "exactly one pointer"),
    ("define void @f() { alloca swifterror ptr, i8 ?? ret void }", "2", "1", "exactly one pointer"),
    ("define void @f() { %e = alloca swifterror ptr ?? ret void }", "ptrtoint ptr %e to i8", "load ptr, ptr %e", "can only be loaded"),
    ("define void @f(ptr swifterror %e, ptr %p) { store ?? ret void }", "ptr %e, ptr %p", "ptr %p, ptr %e", "can only be loaded"),
    ("define void @f(ptr swifterror %e, ptr %p) { call void %p(ptr ?? %e) ret void }", "", "swifterror", "can only be loaded"),

    ("declare intel_ocl_bicc void @f(??)", "...", "", "`...`"),
    ("declare ptx_kernel void @f(??)", "...", "", "`...`"),
    ("declare ptx_device void @f(??)", "...", "", "`...`"),
    ("declare amdgpu_ps void @f(??)", "...", "", "`...`"),
    ("declare ?? i8 @f()", "amdgpu_kernel", "amdgpu_vs", "a result"),
    ("declare ?? i8 @f()", "spir_kernel", "spir_func", "a result"),
    ("declare ?? i8 @f()", "amdgpu_cs_chain", "amdgpu_cs", "a result"),
    ("declare ?? void @f(i8, ptr sret(i8))", "spir_kernel", "ptx_kernel", "`sret`"),
    ("declare ?? void @f(ptr byval(i8))", "amdgpu_gs", "spir_kernel", "on the stack"),
    ("declare ?? void @f(ptr inalloca(i8))", "amdgpu_hs", "amdgpu_es", "on the stack"),
    ("declare ?? void @f(ptr preallocated(i8))", "amdgpu_kernel", "amdgpu_ls", "on the stack"),
    ("target datalayout = \"A3\" declare amdgpu_kernel void @f(ptr addrspace(??) byref(i8))", "3", "0", "on the stack"),
    ("declare x86_intrcc void @f(ptr ??)", "", "byval(i8)", "`byval`"),
    ("declare amdgpu_gfx_whole_wave void @f(??)", "i8", "i1", "first parameter"),
    ("declare amdgpu_gfx_whole_wave void @f(i1 ??)", "inreg", "", "first parameter"),
    ("declare amdgpu_gfx_whole_wave void @f(i1 ??)", ", ...", "", "`...`"),
];

test_rules!(RULES);
