//! A JIT-style server: a pool of workers makes a module per request in one long-lived context. They
//! share a prelude, and the context's memory stays flat.
//!
//! ```sh
//! cargo run --release --example jit
//! ```
//!
//! Each module would go to a code generator as bitcode. Here the bytes are only counted.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use llvm_context::{
    CollectReport, IntPredicate, LlvmContext, Module, Opcode, ProfilerOptions, Result,
    SharedContext, TrackingHandle, Type,
};

const WORKERS: usize = 4;
const REQUESTS: u64 = 20_000;
const REQUESTS_PER_COLLECTION: u64 = 2_000;

fn main() -> Result<()> {
    let (jit, next) = (Jit::new()?, AtomicU64::new(1));
    let work = || -> Result<usize> {
        let mut bytes = 0;
        while let request @ ..=REQUESTS = next.fetch_add(1, Ordering::Relaxed) {
            bytes += jit.compile(request)?.len();
            // Any worker may collect. The others finish their requests, wait, and carry on.
            if request % REQUESTS_PER_COLLECTION == 0 {
                let CollectReport { nodes_freed, nodes_kept, bytes_freed, .. } = jit.collect()?;
                println!("freed {nodes_freed} nodes ({bytes_freed} bytes), kept {nodes_kept}");
            }
        }
        Ok(bytes)
    };
    let bytes = std::thread::scope(|scope| {
        let workers = [(); WORKERS].map(|()| scope.spawn(work));
        workers.into_iter().map(|worker| worker.join().expect("no panic")).sum::<Result<usize>>()
    })?;
    println!("wrote {bytes} bytes of bitcode\n");
    print!("{}", jit.context.enter().profile().expect("the context has a profiler"));
    Ok(())
}

/// Handles have no lifetime, so they live in one struct with their context. All workers share it.
pub(crate) struct Jit {
    context: SharedContext,
    /// `%Row = type { i64, double }`, which every request uses.
    row: Type,
    /// Keeps `row` valid across collections.
    _pin: TrackingHandle<Type>,
}

impl Jit {
    pub(crate) fn new() -> Result<Self> {
        let cx = LlvmContext::with_profiler(ProfilerOptions::default());
        let row = cx.named_struct_with_body("Row", &[cx.i64_type(), cx.f64_type()])?;
        Ok(Self { _pin: cx.track(row)?, row, context: cx.into_shared() })
    }

    /// The bitcode of `double query(Row *rows, i64 count)`: a weighted sum of the rows with `key`.
    pub(crate) fn compile(&self, key: u64) -> Result<Vec<u8>> {
        let cx = self.context.enter();
        let module = cx.add_module(format!("query {key}"));
        let bitcode = self.build_query(&cx, module, key);
        // Whether or not that worked, nothing of it is left once the module is gone and collected.
        cx.remove_module(module)?;
        bitcode
    }

    /// Frees the constants and names of the modules that were removed.
    pub(crate) fn collect(&self) -> Result<CollectReport> {
        self.context.exclusively(Duration::from_secs(60), |cx| cx.collect())
    }

    fn build_query(&self, cx: &LlvmContext, module: Module, key: u64) -> Result<Vec<u8>> {
        let module = cx.module(module)?;
        let (long, double) = (cx.i64_type(), cx.f64_type());
        let query =
            module.add_function("query", cx.function_type(double, &[cx.ptr_type(), long])?)?;

        let mut b = cx.build_function(query)?;
        let (entry, test) = (b.add_block("entry")?, b.add_block("test")?);
        let (step, done) = (b.add_block("step")?, b.add_block("done")?);
        let (rows, count) = (b.argument(0)?, b.argument(1)?);
        // The builder turns variables into phis.
        let (index, total) = (b.variable(long, "index")?, b.variable(double, "total")?);

        b.position_at_end(entry)?;
        b.set_variable(index, cx.const_int(long, 0)?)?;
        b.set_variable(total, cx.const_f64(0.0)?)?;
        b.br(test)?;

        b.position_at_end(test)?;
        let at = b.get_variable(index)?;
        let has_more = b.icmp(IntPredicate::Ult, at, count)?;
        b.cond_br(has_more, step, done)?;

        b.position_at_end(step)?;
        let row = b.gep(self.row, rows, &[at])?;
        let row = b.load(self.row, row)?;
        let (row_key, amount) = (b.extract_value(row, &[0])?, b.extract_value(row, &[1])?);
        let is_match = b.icmp(IntPredicate::Eq, row_key, cx.const_int(long, key)?)?;
        let weighted = b.binary(Opcode::FMul, amount, cx.const_f64(1.0 + key as f64 / 8.0)?)?;
        let term = b.select(is_match, weighted, cx.const_f64(0.0)?)?;
        let sum = b.get_variable(total)?;
        let sum = b.binary(Opcode::FAdd, sum, term)?;
        b.set_variable(total, sum)?;
        let next = b.binary(Opcode::Add, at, cx.const_int(long, 1)?)?;
        b.set_variable(index, next)?;
        b.br(test)?;

        b.position_at_end(done)?;
        let result = b.get_variable(total)?;
        b.ret(result)?;
        module.attach_body(query, b.finish()?)?;

        let mut bitcode = Vec::new();
        module.write_bitcode(&mut bitcode)?;
        Ok(bitcode)
    }
}
