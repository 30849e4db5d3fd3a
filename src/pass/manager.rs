//! Running a pipeline of passes on a module, with cached analyses.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::pipeline::{self, Step};
use super::{AnalysisGroup, PassInfo, PassInfoRef, PassRegistry, PassSetup};
use crate::{ErrorKind, LlvmContext, Module, ModuleRef, Result};

/// A transformation or an analysis of one module. Each run gets a newly constructed value.
pub trait Pass: Any {
    /// Does the work, and says which analyses are still valid.
    fn run(&mut self, run: &mut PassContext<'_>) -> Result<Preserved>;
}

/// The cached analyses that a pass has left valid.
#[derive(Clone, Debug)]
#[must_use]
pub struct Preserved {
    all: bool,
    cfg: bool,
    listed: Vec<TypeId>,
}

impl Preserved {
    /// Nothing changed.
    pub fn all() -> Self {
        Self { all: true, ..Self::none() }
    }

    /// Anything may have changed.
    pub fn none() -> Self {
        Self { all: false, cfg: false, listed: Vec::new() }
    }

    /// Every remaining function has the blocks and edges that it had: CFG-only analyses stay.
    pub fn cfg() -> Self {
        Self { cfg: true, ..Self::none() }
    }

    /// Also keeps the analysis `A`, or every implementation if `A` is a group.
    pub fn and<A: ?Sized + 'static>(mut self) -> Self {
        self.listed.push(TypeId::of::<A>());
        self
    }

    fn keeps(&self, info: &PassInfo) -> bool {
        let names = |&listed| listed == info.pass_type() || info.interface(listed).is_some();
        self.all || self.cfg && info.is_cfg_only() || self.listed.iter().any(names)
    }
}

/// A list of passes, to be run in order on any number of modules.
///
/// ```
/// use llvm_context::pass::{PassManager, PassRegistry};
/// use llvm_context::{Linkage, LlvmContext, Symbol};
///
/// let mut cx = LlvmContext::new();
/// let module = cx.add_module("demo");
/// cx.module(module)?.private_constant(cx.const_bytes(b"never used")?)?;
///
/// let registry = PassRegistry::new();
/// registry.initialize_builtins()?;
/// let mut manager = PassManager::new(&registry);
/// manager.add_pipeline("globaldce,verify")?;
/// let times = manager.run(&mut cx, module)?;
///
/// assert_eq!(cx.module(module)?.snapshot()?.all_symbols().len(), 0);
/// println!("{times}");
/// # Ok::<(), llvm_context::Error>(())
/// ```
pub struct PassManager<'a> {
    registry: &'a PassRegistry,
    steps: Vec<Step>,
}

impl<'a> PassManager<'a> {
    /// An empty pipeline that finds its passes and their analyses in `registry`.
    pub fn new(registry: &'a PassRegistry) -> Self {
        Self { registry, steps: Vec::new() }
    }

    /// Appends the registered pass `P`, with its default options.
    pub fn add<P: Pass>(&mut self) -> Result<()> {
        self.steps.push(Step { info: registered::<P>(self.registry)?, options: Vec::new() });
        Ok(())
    }

    /// Appends the passes of a list such as `first,second<key=value;flag>`, where a bare `flag`
    /// means `flag=true`. On an error nothing is appended.
    pub fn add_pipeline(&mut self, pipeline: &str) -> Result<()> {
        self.steps.extend(pipeline::parse(self.registry, pipeline)?);
        Ok(())
    }

    /// Runs the pipeline, stopping at the first error. The passes that merge or erase globals
    /// fail while `cx` has another owner.
    pub fn run(&self, cx: &mut LlvmContext, module: Module) -> Result<PassTimes> {
        let mut run = PassContext {
            cx,
            module,
            registry: self.registry,
            cache: Vec::new(),
            running: Vec::new(),
            times: PassTimes::default(),
        };
        for step in &self.steps {
            run.execute(&step.info, &step.options)?;
        }
        Ok(run.times)
    }
}

fn registered<P: Pass>(registry: &PassRegistry) -> Result<PassInfoRef> {
    let unknown = || ErrorKind::UnknownPass { name: type_name::<P>().into(), nearest: None }.into();
    registry.find::<P>().ok_or_else(unknown)
}

/// What a running pass works with: the module, its context and the analyses.
pub struct PassContext<'a> {
    cx: &'a mut LlvmContext,
    module: Module,
    registry: &'a PassRegistry,
    /// The valid analyses, oldest first.
    cache: Vec<(PassInfoRef, Rc<dyn Any>)>,
    /// The passes now running, outermost first.
    running: Vec<PassInfoRef>,
    times: PassTimes,
}

impl PassContext<'_> {
    /// The context that owns the module.
    pub fn context(&self) -> &LlvmContext {
        self.cx
    }

    /// The context, for replacing and erasing globals.
    pub fn context_mut(&mut self) -> &mut LlvmContext {
        self.cx
    }

    /// The module being worked on.
    pub fn module(&self) -> Result<ModuleRef<'_>> {
        self.cx.module(self.module)
    }

    /// The result of the analysis `A`, which is run unless it is cached.
    pub fn analysis<A: Pass>(&mut self) -> Result<Rc<A>> {
        if let Some(cached) = self.cache.iter().find_map(|entry| entry.1.clone().downcast().ok()) {
            return Ok(cached);
        }
        let info = registered::<A>(self.registry)?;
        let result =
            if info.is_analysis() { self.execute(&info, &[])?.downcast().ok() } else { None };
        result.ok_or_else(|| {
            let reason = "it is required as an analysis, but is a transformation";
            ErrorKind::InvalidPassInfo { pass: info.argument().into(), reason }.into()
        })
    }

    /// The implementation of `G` that ran last and is still valid, or else the group's default.
    pub fn group<G: AnalysisGroup + ?Sized>(&mut self) -> Result<Rc<G>> {
        if let Some(available) = self.available() {
            return Ok(available);
        }
        if let Some(default) = self.registry.group::<G>().and_then(|group| group.default) {
            self.execute(&default, &[])?;
        }
        self.available().ok_or_else(|| ErrorKind::NoGroupImplementation { group: G::NAME }.into())
    }

    fn available<G: AnalysisGroup + ?Sized>(&self) -> Option<Rc<G>> {
        let mut newest_first = self.cache.iter().rev();
        newest_first
            .find_map(|(info, result)| info.interface(TypeId::of::<G>())?.cast(result.clone()))
    }

    fn execute(&mut self, info: &PassInfoRef, options: &[(String, String)]) -> Result<Rc<dyn Any>> {
        self.construct_and_run(info, options).map_err(|error| error.in_pass(info.argument()))
    }

    fn construct_and_run(
        &mut self,
        info: &PassInfoRef,
        options: &[(String, String)],
    ) -> Result<Rc<dyn Any>> {
        let is_this = |other: &PassInfoRef| other.pass_type() == info.pass_type();
        if let Some(start) = self.running.iter().position(is_this) {
            let ring = self.running[start..].iter().chain([info]);
            let cycle = ring.map(|info| info.argument().into()).collect();
            return Err(ErrorKind::PassCycle { cycle }.into());
        }
        let (start, counted_before) = (Instant::now(), self.times.total());
        let mut pass = {
            let module = &self.module()?;
            let (triple, layout) = (module.triple()?, Default::default());
            let setup = PassSetup { info, options, triple, module, layout };
            let pass = (info.constructor)(&setup);
            setup.layout.into_inner().map_or(Ok(()), |(_, outcome)| outcome).and(pass)?
        };
        self.running.push(info.clone());
        let outcome = pass.run(self);
        self.running.pop();
        let in_analyses = self.times.total() - counted_before;
        self.times.record(info.argument(), start.elapsed().saturating_sub(in_analyses));

        let preserved = outcome?;
        let result: Rc<dyn Any> = Rc::<dyn Pass>::from(pass);
        self.cache.retain(|(cached, _)| preserved.keeps(cached) && !is_this(cached));
        if info.is_analysis() {
            self.cache.push((info.clone(), result.clone()));
        }
        Ok(result)
    }
}

/// Where the time of one [`PassManager::run`] went. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct PassTimes(Vec<PassTime>);

/// The runs of one pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassTime {
    /// The pass's argument.
    pub argument: String,
    /// How often it ran.
    pub runs: u32,
    /// The time of all its runs, without that of the analyses they asked for.
    pub time: Duration,
}

impl PassTimes {
    /// Each pass and analysis that ran, in the order in which they first finished.
    pub fn passes(&self) -> &[PassTime] {
        &self.0
    }

    /// The time of all of them.
    pub fn total(&self) -> Duration {
        self.0.iter().map(|pass| pass.time).sum()
    }

    fn record(&mut self, argument: &str, time: Duration) {
        match self.0.iter_mut().find(|pass| pass.argument == argument) {
            Some(pass) => (pass.runs, pass.time) = (pass.runs + 1, pass.time + time),
            None => self.0.push(PassTime { argument: argument.into(), runs: 1, time }),
        }
    }
}

impl fmt::Display for PassTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(f, "{:>10}  {:>4}  pass", "ms", "runs")?;
        for PassTime { argument, runs, time } in &self.0 {
            writeln!(f, "{:>10.3}  {runs:>4}  {argument}", milliseconds(*time))?;
        }
        write!(f, "{:>10.3}  {:>4}  total", milliseconds(self.total()), "")
    }
}
