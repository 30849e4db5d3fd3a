//! The names of the debug node kinds and of their fields.

use std::fmt;

macro_rules! named {
    ($(#[$doc:meta])* $set:ident: $($variant:ident = $text:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $set {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $set {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling in LLVM's text.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($text),*];
                NAMES[self as usize]
            }
        }

        impl fmt::Display for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

named! {
    /// One of LLVM's specialised metadata nodes.
    DebugKind:
    Location = "DILocation", AssignId = "DIAssignID", BasicType = "DIBasicType",
    CommonBlock = "DICommonBlock", CompileUnit = "DICompileUnit", CompositeType = "DICompositeType",
    DerivedType = "DIDerivedType", Enumerator = "DIEnumerator", Expression = "DIExpression",
    File = "DIFile", FixedPointType = "DIFixedPointType", GenericSubrange = "DIGenericSubrange",
    GlobalVariable = "DIGlobalVariable", GlobalVariableExpression = "DIGlobalVariableExpression",
    ImportedEntity = "DIImportedEntity", Label = "DILabel", LexicalBlock = "DILexicalBlock",
    LexicalBlockFile = "DILexicalBlockFile", LocalVariable = "DILocalVariable", Macro = "DIMacro",
    MacroFile = "DIMacroFile", Module = "DIModule", Namespace = "DINamespace",
    ObjCProperty = "DIObjCProperty", StringType = "DIStringType", Subprogram = "DISubprogram",
    Subrange = "DISubrange", SubrangeType = "DISubrangeType", SubroutineType = "DISubroutineType",
    TemplateTypeParameter = "DITemplateTypeParameter",
    TemplateValueParameter = "DITemplateValueParameter", Generic = "GenericDINode",
}

named! {
    /// A field of a debug node. [`DebugKind::fields`] lists those of one kind.
    DebugField:
    Align = "align", Allocated = "allocated", Annotations = "annotations", ApiNotes = "apinotes",
    Argument = "arg", Associated = "associated", AtomGroup = "atomGroup", AtomRank = "atomRank",
    Attributes = "attributes", BaseType = "baseType", Bias = "bias", BitStride = "bitStride", Cc = "cc",
    Checksum = "checksum", ChecksumKind = "checksumkind", Column = "column",
    ConfigMacros = "configMacros", ContainingType = "containingType",
    CoroSuspendIdx = "coroSuspendIdx", Count = "count", DataLocation = "dataLocation",
    DataSize = "dataSize", DebugInfoForProfiling = "debugInfoForProfiling",
    Declaration = "declaration", Defaulted = "defaulted", Denominator = "denominator",
    Directory = "directory", Discriminator = "discriminator", DwarfAddressSpace = "dwarfAddressSpace",
    DwoId = "dwoId", Elements = "elements", EmissionKind = "emissionKind", Encoding = "encoding",
    Entity = "entity", EnumKind = "enumKind", Enums = "enums", ExportSymbols = "exportSymbols",
    Expression = "expr", ExtraData = "extraData", ExtraInhabitants = "num_extra_inhabitants",
    Factor = "factor", File = "file", Filename = "filename", Flags = "flags", Getter = "getter",
    Globals = "globals", Header = "header", Identifier = "identifier", Imports = "imports",
    IncludePath = "includePath", InlinedAt = "inlinedAt", IsArtificial = "isArtificial",
    IsDecl = "isDecl", IsDefinition = "isDefinition", IsImplicitCode = "isImplicitCode",
    IsLocal = "isLocal", IsOptimized = "isOptimized", IsUnsigned = "isUnsigned",
    KeyInstructions = "keyInstructions", Kind = "kind", Language = "language", Line = "line",
    LinkageName = "linkageName", LowerBound = "lowerBound", Macros = "macros", Name = "name",
    NameTableKind = "nameTableKind", Nodes = "nodes", Numerator = "numerator", Offset = "offset",
    Operands = "operands", Producer = "producer", PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
    PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
    PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated",
    PtrAuthIsaPointer = "ptrAuthIsaPointer", PtrAuthKey = "ptrAuthKey",
    RangesBaseAddress = "rangesBaseAddress", Rank = "rank", RetainedNodes = "retainedNodes",
    RetainedTypes = "retainedTypes", RuntimeLanguage = "runtimeLang",
    RuntimeVersion = "runtimeVersion", Scope = "scope", ScopeLine = "scopeLine", Sdk = "sdk",
    Setter = "setter", Size = "size", Source = "source", SourceLanguageName = "sourceLanguageName",
    SourceLanguageVersion = "sourceLanguageVersion", Specification = "specification",
    SplitDebugFilename = "splitDebugFilename", SplitDebugInlining = "splitDebugInlining",
    Stride = "stride", StringLength = "stringLength",
    StringLengthExpression = "stringLengthExpression",
    StringLocationExpression = "stringLocationExpression", SubprogramFlags = "spFlags",
    Sysroot = "sysroot", Tag = "tag", TargetFuncName = "targetFuncName",
    TemplateParams = "templateParams", ThisAdjustment = "thisAdjustment", ThrownTypes = "thrownTypes",
    Type = "type", Types = "types", Unit = "unit", UpperBound = "upperBound", Value = "value",
    Variable = "var", VirtualIndex = "virtualIndex", VtableHolder = "vtableHolder",
}

impl DebugKind {
    pub(crate) fn find(name: &[u8]) -> Option<Self> {
        // The commonest kinds are tried first, each by a comparison of known length.
        Some(match name {
            b"DIExpression" => Self::Expression,
            b"DILocalVariable" => Self::LocalVariable,
            b"DILexicalBlock" => Self::LexicalBlock,
            b"DIDerivedType" => Self::DerivedType,
            b"DISubprogram" => Self::Subprogram,
            _ => *Self::ALL.iter().find(|kind| kind.name().as_bytes() == name)?,
        })
    }
}

impl DebugField {
    #[inline(always)]
    pub(crate) const fn label(self) -> &'static Label {
        const LABELS: &[Label] = &{
            let mut labels = [const { Label::new("") }; DebugField::ALL.len()];
            let mut index = 0;
            while index < labels.len() {
                labels[index] = Label::new(DebugField::ALL[index].name());
                index += 1;
            }
            labels
        };
        &LABELS[self as usize]
    }
}

/// A field's name with the `: ` after it, padded so that it is compared and copied in whole words.
pub(crate) struct Label {
    padded: [u8; 32],
    /// Covers as much of the label as the first eight bytes hold.
    mask: u64,
    length: usize,
}

impl Label {
    const fn new(name: &str) -> Self {
        let (mut padded, length) = ([0; 32], name.len() + 2);
        padded.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        (padded[length - 2], padded[length - 1]) = (b':', b' ');
        let mask = if length < 8 { (1 << (8 * length)) - 1 } else { u64::MAX };
        Self { padded, mask, length }
    }

    /// What follows the label, if `text` starts with it and has at least eight bytes.
    #[inline(always)]
    pub(crate) fn strip_from<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let word =
            |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        if word(text, 0)? & self.mask != word(&self.padded, 0)? {
            return None;
        }
        let is_whole = match self.length {
            ..=8 => true,
            length @ ..=16 => word(text, length - 8) == word(&self.padded, length - 8),
            length => text.starts_with(&self.padded[..length]),
        };
        text.get(self.length..).filter(|_| is_whole)
    }

    #[inline(always)]
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        out.extend_from_slice(&self.padded);
        out.truncate(end);
    }
}
