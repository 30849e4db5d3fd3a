//! What a registry knows about a pass, and the traits through which passes declare it.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::{Pass, PassRegistry};
use crate::{DataLayout, ErrorKind, ModuleRef, Result};

/// A pass that describes itself, so that [`PassRegistry::initialize`] can register it.
pub trait DeclaredPass: Pass {
    /// The description. A registry asks once, and again only after a failure or a shutdown.
    fn info() -> PassInfo;
}

/// An interface that several analyses implement. Implement it for the `dyn Trait` type.
pub trait AnalysisGroup: 'static {
    /// The name in listings and errors.
    const NAME: &'static str;

    /// Initialises the default implementation, if the group has one.
    fn initialize_default(_registry: &PassRegistry) -> Result<()> {
        Ok(())
    }
}

/// The description of a pass.
///
/// ```
/// use llvm_context::Result;
/// use llvm_context::pass::{Pass, PassContext, PassInfo, PassRegistry, Preserved};
///
/// struct Nothing;
///
/// impl Pass for Nothing {
///     fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
///         Ok(Preserved::all())
///     }
/// }
///
/// let registry = PassRegistry::new();
/// registry.register(PassInfo::transform("nothing", "Do nothing", |_| Ok(Nothing)).build())?;
/// assert_eq!(registry.find::<Nothing>().unwrap().argument(), "nothing");
/// # Ok::<(), llvm_context::Error>(())
/// ```
pub struct PassInfo {
    argument: Cow<'static, str>,
    name: Cow<'static, str>,
    pass_type: TypeId,
    is_analysis: bool,
    is_cfg_only: bool,
    interfaces: Vec<Interface>,
    options: Vec<PassOption>,
    pub(super) requirements: Vec<Requirement>,
    pub(super) constructor: Box<Constructor>,
}

type Constructor = dyn Fn(&PassSetup<'_>) -> Result<Box<dyn Pass>> + Send + Sync;

/// Turns a finished analysis into the interface `G`.
type Cast<G> = Box<dyn Fn(Rc<dyn Any>) -> Option<Rc<G>> + Send + Sync>;

impl PassInfo {
    /// Starts to describe a pass that may change a module. `argument` names it in a pipeline.
    pub fn transform<P: Pass>(
        argument: impl Into<Cow<'static, str>>,
        name: impl Into<Cow<'static, str>>,
        constructor: impl Fn(&PassSetup<'_>) -> Result<P> + Send + Sync + 'static,
    ) -> PassInfoBuilder<P> {
        let info = Self {
            argument: argument.into(),
            name: name.into(),
            pass_type: TypeId::of::<P>(),
            is_analysis: false,
            is_cfg_only: false,
            interfaces: Vec::new(),
            options: Vec::new(),
            requirements: Vec::new(),
            constructor: Box::new(move |setup| Ok(Box::new(constructor(setup)?))),
        };
        PassInfoBuilder { info, pass: PhantomData }
    }

    /// Starts to describe a pass that only reads. Once it has run, its value is its result.
    pub fn analysis<P: Pass>(
        argument: impl Into<Cow<'static, str>>,
        name: impl Into<Cow<'static, str>>,
        constructor: impl Fn(&PassSetup<'_>) -> Result<P> + Send + Sync + 'static,
    ) -> PassInfoBuilder<P> {
        let mut builder = Self::transform(argument, name, constructor);
        builder.info.is_analysis = true;
        builder
    }

    /// What names the pass in a pipeline.
    #[inline]
    pub fn argument(&self) -> &str {
        &self.argument
    }

    /// The name for people.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The identity of the pass's Rust type.
    pub fn pass_type(&self) -> TypeId {
        self.pass_type
    }

    /// Whether the pass only reads, and its result is cached.
    pub fn is_analysis(&self) -> bool {
        self.is_analysis
    }

    /// Whether the result depends only on blocks and the edges between them.
    pub fn is_cfg_only(&self) -> bool {
        self.is_cfg_only
    }

    /// The groups that the pass implements.
    pub fn interfaces(&self) -> &[Interface] {
        &self.interfaces
    }

    /// The options that a pipeline may set.
    pub fn options(&self) -> &[PassOption] {
        &self.options
    }

    pub(super) fn interface(&self, group: TypeId) -> Option<&Interface> {
        self.interfaces.iter().find(|interface| interface.group == group)
    }

    pub(super) fn option(&self, name: &str) -> Result<&PassOption> {
        self.options.iter().find(|option| option.name == name).ok_or_else(|| {
            ErrorKind::UnknownPassOption { pass: self.argument().into(), option: name.into() }
                .into()
        })
    }
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassInfo").field("argument", &self.argument).finish_non_exhaustive()
    }
}

/// The description of the pass `P` while it is being written.
#[must_use]
pub struct PassInfoBuilder<P> {
    info: PassInfo,
    pass: PhantomData<fn() -> P>,
}

impl<P: Pass> PassInfoBuilder<P> {
    /// The result stays valid across passes that preserve the control-flow graph.
    pub fn cfg_only(mut self) -> Self {
        self.info.is_cfg_only = true;
        self
    }

    /// The pass uses the analysis `A`, which is initialised first.
    pub fn requires<A: DeclaredPass>(mut self) -> Self {
        self.info.requirements.push(PassRegistry::initialize::<A>);
        self
    }

    /// The pass uses some implementation of `G`. The group and its default are initialised first.
    pub fn requires_group<G: AnalysisGroup + ?Sized>(mut self) -> Self {
        self.info.requirements.push(PassRegistry::initialize_group::<G>);
        self
    }

    /// The pass implements `G`. Pass `|analysis| analysis` as the `cast`.
    pub fn implements<G: AnalysisGroup + ?Sized>(self, cast: fn(Rc<P>) -> Rc<G>) -> Self {
        self.with_interface(cast, false)
    }

    /// The pass implements `G`, and is run when no other implementation is available.
    pub fn default_for<G: AnalysisGroup + ?Sized>(self, cast: fn(Rc<P>) -> Rc<G>) -> Self {
        self.with_interface(cast, true)
    }

    /// A pipeline may set `name`, as in `argument<name=value>`.
    pub fn option(
        mut self,
        name: impl Into<Cow<'static, str>>,
        default: impl Into<Cow<'static, str>>,
        description: impl Into<Cow<'static, str>>,
    ) -> Self {
        let (name, default, description) = (name.into(), default.into(), description.into());
        self.info.options.push(PassOption { name, default, description });
        self
    }

    /// The finished description.
    pub fn build(self) -> PassInfo {
        self.info
    }

    fn with_interface<G: AnalysisGroup + ?Sized>(
        mut self,
        cast: fn(Rc<P>) -> Rc<G>,
        is_default: bool,
    ) -> Self {
        let cast: Cast<G> = Box::new(move |analysis| analysis.downcast().ok().map(cast));
        let (group, cast) = (TypeId::of::<G>(), Box::new(cast));
        self.info.interfaces.retain(|interface| interface.group != group);
        self.info.interfaces.push(Interface { group, name: G::NAME, is_default, cast });
        self
    }
}

/// Initialises one thing that a pass needs.
pub(super) type Requirement = fn(&PassRegistry) -> Result<()>;

/// A pass's membership of an [`AnalysisGroup`].
pub struct Interface {
    pub(super) group: TypeId,
    name: &'static str,
    is_default: bool,
    /// A [`Cast`] to the group's type.
    cast: Box<dyn Any + Send + Sync>,
}

impl Interface {
    /// The group's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the pass is the group's default.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    pub(super) fn cast<G: ?Sized + 'static>(&self, analysis: Rc<dyn Any>) -> Option<Rc<G>> {
        self.cast.downcast_ref::<Cast<G>>()?(analysis)
    }
}

/// A setting of a pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassOption {
    /// The key in `argument<key=value>`.
    pub name: Cow<'static, str>,
    /// The value when the pipeline gives none.
    pub default: Cow<'static, str>,
    /// What it does.
    pub description: Cow<'static, str>,
}

/// What a pass's constructor is given: the target and the options.
pub struct PassSetup<'a> {
    pub(super) info: &'a PassInfo,
    pub(super) options: &'a [(String, String)],
    pub(super) triple: &'a [u8],
    pub(super) module: &'a ModuleRef<'a>,
    /// Filled when the constructor asks, with the error if there is no layout to give.
    pub(super) layout: OnceCell<(DataLayout, Result<()>)>,
}

impl PassSetup<'_> {
    /// The module's target triple; empty if it has none.
    pub fn triple(&self) -> &[u8] {
        self.triple
    }

    /// The module's [layout](ModuleRef::layout). If it has none, because its triple has no preset,
    /// the pass fails with that error as soon as its constructor returns.
    pub fn layout(&self) -> &DataLayout {
        let ask = || match self.module.layout() {
            Ok(layout) => (layout, Ok(())),
            Err(error) => (DataLayout::default(), Err(error)),
        };
        &self.layout.get_or_init(ask).0
    }

    /// The value that the pipeline gives to an option, or else its default.
    pub fn option<T: std::str::FromStr<Err: fmt::Display>>(&self, name: &str) -> Result<T> {
        let default = &*self.info.option(name)?.default;
        let given = self.options.iter().rfind(|(key, _)| key == name);
        let value = given.map_or(default, |(_, value)| value);
        value.parse().map_err(|error: T::Err| {
            let (pass, option) = (self.info.argument().into(), name.into());
            let (value, reason) = (value.into(), error.to_string());
            ErrorKind::InvalidPassOption { pass, option, value, reason }.into()
        })
    }
}

/// A shared [`PassInfo`], static or owned. It stays valid after the pass is unregistered, and an
/// owned description is freed when the last of these goes.
#[derive(Clone, Debug)]
pub struct PassInfoRef(Ownership);

#[derive(Clone, Debug)]
enum Ownership {
    Static(&'static PassInfo),
    Owned(Arc<PassInfo>),
}

impl From<PassInfo> for PassInfoRef {
    fn from(info: PassInfo) -> Self {
        Self(Ownership::Owned(Arc::new(info)))
    }
}

impl From<&'static PassInfo> for PassInfoRef {
    fn from(info: &'static PassInfo) -> Self {
        Self(Ownership::Static(info))
    }
}

impl Deref for PassInfoRef {
    type Target = PassInfo;

    #[inline]
    fn deref(&self) -> &PassInfo {
        match &self.0 {
            Ownership::Static(info) => info,
            Ownership::Owned(info) => info,
        }
    }
}
