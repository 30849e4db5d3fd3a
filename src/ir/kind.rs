//! The kinds of node. Each has its own unique map and its own arenas.

macro_rules! node_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A kind of node, as statistics and teardown count them.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum NodeKind {
            $($(#[$doc])* $variant,)*
        }

        impl NodeKind {
            /// Every kind, in the order that teardown frees them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// A short name for reports.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

node_kinds! {
    /// Debug nodes other than `DILocation`.
    DebugNode = "debug node",
    /// `DILocation`s.
    Location = "debug location",
    /// Metadata tuples, and reserved nodes until they are filled.
    Tuple = "metadata tuple",
    /// Constant expressions.
    Expression = "expression",
    /// Arrays that are not data sequences.
    Array = "array",
    /// Struct constants.
    Struct = "struct",
    /// Splats, and vectors that are not data sequences.
    Vector = "vector",
    /// `blockaddress`, `dso_local_equivalent`, `no_cfi` and `ptrauth`.
    Wrapper = "global wrapper",
    /// The identities of globals and modules.
    Global = "global",
    /// Attribute sets and lists.
    Attributes = "attributes",
    /// Arrays and vectors of plain numbers, strings included.
    Data = "data sequence",
    /// `zeroinitializer` and `token none`.
    Zero = "zero",
    /// Null pointers.
    Null = "null",
    /// `undef` and `poison`.
    Undef = "undef",
    /// Inline assembly.
    InlineAsm = "inline asm",
    /// Integers too large to live in a handle.
    Int = "integer",
    /// Floating-point constants.
    Float = "float",
    /// Metadata strings.
    String = "metadata string",
    /// Names of structs, sections, attributes and the like.
    Name = "name",
    /// Types that do not live in a handle.
    Type = "type",
}

const _: () = assert!(NodeKind::ALL.len() <= crate::store::KINDS);

impl NodeKind {
    #[inline(always)]
    pub(crate) const fn is_metadata_node(self) -> bool {
        matches!(self, Self::Tuple | Self::Location | Self::DebugNode)
    }

    /// A bit for globals, and for each kind of constant that a global can be part of.
    pub(crate) const HOLDING_ADDRESSES: u32 = 1 << Self::Global as u32
        | 1 << Self::Expression as u32
        | 1 << Self::Array as u32
        | 1 << Self::Struct as u32
        | 1 << Self::Vector as u32
        | 1 << Self::Wrapper as u32;

    #[inline(always)]
    pub(crate) const fn can_hold_address(self) -> bool {
        Self::HOLDING_ADDRESSES >> self as u32 & 1 != 0
    }

    /// Whether this is a kind other than types, which go last, that refers to more than its own type.
    pub(crate) const fn has_operands(self) -> bool {
        !matches!(
            self,
            Self::Data
                | Self::Zero
                | Self::Null
                | Self::Undef
                | Self::Int
                | Self::Float
                | Self::String
                | Self::Name
                | Self::Type
        )
    }
}
