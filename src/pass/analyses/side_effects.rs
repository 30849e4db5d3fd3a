//! The group `side-effects`, and its two implementations.

use ahash::AHashMap;

use crate::ir::module::SymbolRecord;
use crate::ir::opcode::{binary_opcode, cast_opcode, record_opcode};
use crate::pass::{
    AnalysisGroup, DeclaredPass, Pass, PassContext, PassInfo, PassRegistry, Preserved,
};
use crate::store::Id;
use crate::{
    AtomicOrdering, Attribute, Constant, InstructionKind, InstructionView, LlvmContext, OpFlags,
    Opcode, Result, SymbolKind, Type,
};

/// The analysis group `side-effects`. Its default is [`AttributeEffects`].
pub trait SideEffects {
    /// Whether the instruction must stay even if its result is not used.
    fn must_keep(&self, cx: &LlvmContext, instruction: InstructionView<'_>) -> bool;
}

impl AnalysisGroup for dyn SideEffects {
    const NAME: &'static str = "side-effects";

    fn initialize_default(registry: &PassRegistry) -> Result<()> {
        registry.initialize::<AttributeEffects>()
    }
}

/// The analysis `opcode-effects`, which trusts no attribute and so keeps every call.
pub struct OpcodeEffects;

impl SideEffects for OpcodeEffects {
    fn must_keep(&self, _: &LlvmContext, instruction: InstructionView<'_>) -> bool {
        use Opcode::*;
        match instruction.opcode() {
            Alloca => false,
            Call | VaArg => true,
            Load => {
                instruction.flags().contains(OpFlags::VOLATILE)
                    || matches!(instruction.kind(), InstructionKind::Load { atomic: Some(atomic), .. }
                        if atomic.ordering != AtomicOrdering::Unordered)
            }
            Store | Fence | CmpXchg | AtomicRmw | record_opcode!() => true,
            Ret | Br | Switch | IndirectBr | Invoke | CallBr | Unreachable => true,
            LandingPad | CatchPad | CleanupPad | CatchSwitch => true,
            Resume | CatchRet | CleanupRet => true,
            FNeg | Freeze | binary_opcode!() | cast_opcode!() | ICmp | FCmp => false,
            GetElementPtr | Phi | Select | ExtractValue | InsertValue => false,
            ExtractElement | InsertElement | ShuffleVector => false,
        }
    }
}

impl DeclaredPass for OpcodeEffects {
    fn info() -> PassInfo {
        PassInfo::analysis("opcode-effects", "Side effects, by opcode alone", |_| Ok(Self))
            .implements::<dyn SideEffects>(|analysis| analysis)
            .build()
    }
}

impl Pass for OpcodeEffects {
    fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
        Ok(Preserved::all())
    }
}

/// The analysis `attribute-effects`. It lets a call go if its attributes and its callee's together
/// promise that it writes no memory, does not unwind, and returns.
#[derive(Default)]
pub struct AttributeEffects {
    callees: AHashMap<Constant, (Type, Promises)>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Promises: u8 {
        const NO_WRITE = 1;
        const NO_UNWIND = 2;
        const RETURNS = 4;
    }
}

impl Promises {
    fn of(cx: &LlvmContext, list: Id) -> Self {
        let attributes = cx.attributes_of(cx.attribute_sets_of(list).function_id());
        let promise = |attribute| match attribute {
            Attribute::Memory(effects) if !effects.may_write() => Self::NO_WRITE,
            Attribute::ReadNone | Attribute::ReadOnly => Self::NO_WRITE,
            Attribute::NoUnwind => Self::NO_UNWIND,
            Attribute::WillReturn => Self::RETURNS,
            _ => Self::empty(),
        };
        attributes.with_kinds().map(promise).collect()
    }
}

impl SideEffects for AttributeEffects {
    fn must_keep(&self, cx: &LlvmContext, instruction: InstructionView<'_>) -> bool {
        let InstructionKind::Call(call) = instruction.kind() else {
            return OpcodeEffects.must_keep(cx, instruction);
        };
        let mut promises = Promises::of(cx, cx.id(call.attributes()).unwrap_or(Id::NONE));
        if let Some(&(ty, more)) = call.callee().as_constant().and_then(|it| self.callees.get(&it))
            && ty == call.function_type()
        {
            promises |= more;
        }
        !promises.is_all() || call.bundles().len() > 0
    }
}

impl DeclaredPass for AttributeEffects {
    fn info() -> PassInfo {
        let name = "Side effects, by opcode and the attributes of calls";
        PassInfo::analysis("attribute-effects", name, |_| Ok(Self::default()))
            .default_for::<dyn SideEffects>(|analysis| analysis)
            .build()
    }
}

impl Pass for AttributeEffects {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        let (cx, module) = (run.context(), run.module()?);
        let module = module.lock()?;
        // The debug intrinsics promise all three, and are there only to describe.
        let is_described = |record: &&SymbolRecord| {
            record.traits.kind == SymbolKind::Function
                && !cx.name(record.name).starts_with(b"llvm.dbg.")
        };
        for record in module.symbols().map(|(_, record)| record).filter(is_described) {
            let promises = (cx.handle(record.value_type), Promises::of(cx, record.attributes));
            self.callees.insert(cx.handle(record.global), promises);
        }
        Ok(Preserved::all())
    }
}
