//! A JIT-style loop: one long-lived context makes a module per request, and its memory stays flat.
//!
//! ```sh
//! cargo run --release --example jit
//! ```
//!
//! Each module would go to a code generator as bitcode. Here the bytes are only counted.

use llvm_context::{
    CollectReport, IntPredicate, LlvmContext, Module, Opcode, Result, TrackingHandle, Type,
};

const REQUESTS_PER_COLLECTION: u64 = 1000;

fn main() -> Result<()> {
    let mut jit = Jit::new()?;
    for round in 0..10 {
        let mut bytes = 0;
        for request in 0..REQUESTS_PER_COLLECTION {
            bytes += jit.compile(round * REQUESTS_PER_COLLECTION + request)?.len();
        }
        let CollectReport { nodes_freed, nodes_kept, bytes_freed, .. } = jit.collect()?;
        println!(
            "wrote {bytes} bytes; freed {nodes_freed} nodes ({bytes_freed} bytes), kept {nodes_kept}"
        );
    }
    Ok(())
}

/// Handles have no lifetime, so they live in one struct with their context.
pub(crate) struct Jit {
    cx: LlvmContext,
    /// `%Row = type { i64, double }`, which every request uses.
    row: Type,
    /// Keeps `row` valid across collections.
    _pin: TrackingHandle<Type>,
}

impl Jit {
    pub(crate) fn new() -> Result<Self> {
        let cx = LlvmContext::new();
        let row = cx.named_struct_with_body("Row", &[cx.i64_type(), cx.f64_type()])?;
        Ok(Self { _pin: cx.track(row)?, row, cx })
    }

    /// The bitcode of `double query(Row *rows, i64 count)`: a weighted sum of the rows with `key`.
    pub(crate) fn compile(&self, key: u64) -> Result<Vec<u8>> {
        let module = self.cx.add_module(format!("query {key}"));
        let bitcode = self.build_query(module, key);
        // Whether or not that worked, nothing of it is left once the module is gone and collected.
        self.cx.remove_module(module)?;
        bitcode
    }

    /// Frees the constants and names of the modules that were removed.
    pub(crate) fn collect(&mut self) -> Result<CollectReport> {
        self.cx.collect()
    }

    fn build_query(&self, module: Module, key: u64) -> Result<Vec<u8>> {
        let (cx, module) = (&self.cx, self.cx.module(module)?);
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
