use llvm_context::pass::{
    AnalysisGroup, DeclaredPass, Pass, PassContext, PassInfo, PassManager, PassRegistry, Preserved,
};
use llvm_context::{LlvmContext, Result};

use super::idle_analysis;
use crate::checks::assert_refused;

trait Oracle {}
trait Sage {}

impl AnalysisGroup for dyn Oracle {
    const NAME: &'static str = "oracle";

    fn initialize_default(registry: &PassRegistry) -> Result<()> {
        registry.initialize::<Usual>()
    }
}

impl AnalysisGroup for dyn Sage {
    const NAME: &'static str = "sage";
}

idle_analysis!(Shape, "shape", .cfg_only());
idle_analysis!(Usual, "usual", .default_for::<dyn Oracle>(|it| it));
idle_analysis!(Exact, "exact", .implements::<dyn Oracle>(|it| it).implements::<dyn Sage>(|it| it));
impl Oracle for Usual {}
impl Oracle for Exact {}
impl Sage for Exact {}

/// Asks for the analyses that its options name, and preserves what they say.
struct User {
    needs: String,
    keeps: String,
}

impl DeclaredPass for User {
    fn info() -> PassInfo {
        PassInfo::transform("user", "User", |setup| {
            assert_eq!((setup.triple(), setup.layout().pointer_bits(0)), (&b"avr"[..], 16));
            Ok(Self { needs: setup.option("needs")?, keeps: setup.option("keeps")? })
        })
        .option("needs", "oracle", "")
        .option("keeps", "all", "")
        .requires::<Shape>()
        .requires::<Exact>()
        .requires_group::<dyn Oracle>()
        .requires_group::<dyn Sage>()
        .build()
    }
}

impl Pass for User {
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved> {
        run.analysis::<Shape>()?;
        match &*self.needs {
            "exact" => drop(run.analysis::<Exact>()?),
            "sage" => drop(run.group::<dyn Sage>()?),
            "itself" => drop(run.analysis::<User>()?),
            _ => drop(run.group::<dyn Oracle>()?),
        }
        Ok(match &*self.keeps {
            "none" => Preserved::none(),
            "cfg" => Preserved::cfg(),
            "oracle" => Preserved::none().and::<dyn Oracle>(),
            _ => Preserved::all(),
        })
    }
}

/// How often each pass ran.
fn runs(pipeline: &str) -> Result<String> {
    let (registry, mut cx) = (PassRegistry::new(), LlvmContext::new());
    registry.initialize::<User>()?;
    registry.initialize_builtins()?;
    let module =
        cx.parse_module("a.ll", "target triple = \"avr\"\ntarget datalayout = \"p:16:8\"")?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline(pipeline)?;
    let times = manager.run(&mut cx, module)?;
    let counts = times.passes().iter().map(|pass| format!("{} {}", pass.argument, pass.runs));
    Ok(counts.collect::<Vec<_>>().join(", "))
}

#[test]
fn analyses_are_cached_until_a_pass_does_not_preserve_them() -> Result<()> {
    assert_eq!(runs("user,user")?, "shape 1, usual 1, user 2");
    assert_eq!(runs("user<keeps=none>,user")?, "shape 2, usual 2, user 2");
    assert_eq!(runs("user<keeps=cfg>,user")?, "shape 1, usual 2, user 2");
    assert_eq!(runs("user<keeps=oracle>,user")?, "shape 2, usual 1, user 2");
    Ok(())
}

#[test]
fn a_group_gives_an_available_implementation_before_its_default() -> Result<()> {
    assert_eq!(runs("exact,user,user<needs=sage>")?, "exact 1, shape 1, user 2");
    assert_eq!(runs("user<needs=exact>,user")?, "shape 1, exact 1, user 2");
    assert_refused(runs("user<needs=sage>"), "no implementation of the group `sage`");
    Ok(())
}

#[test]
fn a_bad_pipeline_is_refused_with_its_cause() {
    assert_refused(runs("dce,constmrge"), "no pass named `constmrge`; did you mean `constmerge`?");
    assert_refused(runs("dce<fast>"), "`dce` has no option `fast`");
    assert_refused(runs("constfold<loads=maybe>"), "cannot be `maybe`");
    assert_refused(runs("user<needs=itself>"), "is a transformation");
    assert_refused(runs("\x1b[2J"), "`\\u{1b}[2J`");
}
