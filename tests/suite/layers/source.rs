//! What one file of Rust defines and uses, as far as its tokens show. Unit tests are left out.

#[derive(Default)]
pub struct Source<'a> {
    pub path: &'a str,
    /// The module of the crate's root that the file is in.
    pub module: &'a str,
    /// What its paths name in the crate's root.
    pub root_names: Vec<&'a str>,
    /// Each name in a `use`, with the first segment of its path.
    pub exports: Vec<(&'a str, &'a str)>,
    pub types: Vec<&'a str>,
    pub functions: Vec<Function<'a>>,
    pub calls: Vec<Call<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    /// The type in whose own `impl` it stands.
    pub of_type: Option<&'a str>,
}

/// The use of a method.
pub struct Call<'a> {
    pub name: &'a str,
    /// Whether the receiver is plainly a context.
    pub is_on_context: bool,
}

/// What a pair of braces belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Scope<'a> {
    Module,
    Impl { ty: &'a str, is_of_trait: bool },
    Other,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a str, text: &'a str) -> Self {
        let segments = path.trim_end_matches(".rs").trim_end_matches("/mod").split('/');
        let module = segments.clone().next().unwrap();
        let mut source = Self { path, module, ..Self::default() };
        let mut scopes = vec![Scope::Module; segments.count()];
        let mut next_scope = Scope::Other;
        let tokens = tokens(text);
        let mut at = 0;
        while at < tokens.len() {
            let (before, rest) = tokens.split_at(at);
            let starts_item = matches!(before, [] | [.., "{" | "}" | ";" | "]" | "unsafe"]);
            match *rest {
                ["#", "[", "cfg", "(", "test", ")", "]", "mod", _, "{", ..] => {
                    at += 9 + group(&rest[9..]).len();
                }
                ["{", ..] => scopes.push(std::mem::replace(&mut next_scope, Scope::Other)),
                ["}", ..] => _ = scopes.pop(),
                ["mod", _, "{", ..] => next_scope = Scope::Module,
                ["impl", ..] if starts_item => next_scope = impl_scope(rest),
                ["struct" | "enum", name, ..] => source.types.push(name),
                ["fn", name, ..] => {
                    let of_type = match scopes.last() {
                        Some(&Scope::Impl { ty, is_of_trait: false }) => Some(ty),
                        _ => None,
                    };
                    source.functions.push(Function { name, of_type });
                }
                ["use", first, "::", ref tree @ ..] => {
                    let names = tree.iter().take_while(|token| **token != ";");
                    source.exports.extend(names.map(|name| (*name, first)));
                }
                ["crate", "::", ref tree @ ..] => source.root_names.extend(first_segments(tree)),
                ["super", "::", ..] if before.last() != Some(&"::") => {
                    let steps = rest.chunks(2).take_while(|step| *step == ["super", "::"]).count();
                    if steps == scopes.iter().filter(|scope| **scope == Scope::Module).count() {
                        source.root_names.extend(first_segments(&rest[2 * steps..]));
                    }
                }
                [".", name, "(" | "::", ..] | ["LlvmContext" | "Self", "::", name, ..] => {
                    let is_context = |it: &_| matches!(it, Scope::Impl { ty: "LlvmContext", .. });
                    let is_on_context = match (before, rest[0]) {
                        ([.., "self"], ".") | (_, "Self") => scopes.iter().any(is_context),
                        ([.., "cx"] | [.., "context", "(", ")"], ".") | (_, "LlvmContext") => true,
                        _ => false,
                    };
                    source.calls.push(Call { name, is_on_context });
                }
                _ => {}
            }
            at += 1;
        }
        source
    }
}

/// `header` starts with `impl`. The type is the last name outside angle brackets.
fn impl_scope<'a>(header: &[&'a str]) -> Scope<'a> {
    let (mut ty, mut is_of_trait, mut depth) = ("", false, 0);
    for &token in header.iter().take_while(|token| !matches!(**token, "{" | "where")) {
        match token {
            "<" => depth += 1,
            ">" => depth -= 1,
            "for" if depth == 0 => is_of_trait = true,
            _ if depth == 0 => ty = token,
            _ => {}
        }
    }
    Scope::Impl { ty, is_of_trait }
}

/// What lies between the `{` that `tokens` start with and its `}`, and that `}`.
fn group<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        depth == 0
    });
    &tokens[1..=end.expect("the braces are balanced")]
}

/// The first segment of a path, or of each path in braces.
fn first_segments<'a>(tree: &[&'a str]) -> Vec<&'a str> {
    if tree[0] != "{" {
        return vec![tree[0]];
    }
    let (mut names, mut rest, mut starts_path) = (Vec::new(), group(tree), true);
    while let [token, _, ..] = *rest {
        names.extend(starts_path.then(|| first_segments(rest)).into_iter().flatten());
        starts_path = token == ",";
        rest = &rest[1 + if token == "{" { group(rest).len() } else { 0 }..];
    }
    names
}

/// Words, `::`, `->`, `..` and single marks, without comments, strings and characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return tokens };
        let past = |from: usize, end: &str| {
            text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
        };
        let (length, is_token) = match text.as_bytes() {
            [b'/', b'/', ..] => (past(2, "\n"), false),
            [b'/', b'*', ..] => (past(2, "*/"), false),
            [b'r', b'"', ..] => (past(2, "\""), false),
            [b'b', b'r', b'"' | b'#', ..] => (1, false),
            [b'r', b'#', b'"', ..] => (past(3, "\"#"), false),
            [b'"', ..] => (string_length(text), false),
            [b'\'', b'\\', ..] => (past(3, "'"), false),
            [b'\'', ..] if text.chars().nth(2) == Some('\'') => (past(1, "'"), false),
            [b':', b':', ..] | [b'-', b'>', ..] | [b'.', b'.', ..] => (2, true),
            _ if is_word(first) => (text.find(|c| !is_word(c)).unwrap_or(text.len()), true),
            _ => (first.len_utf8(), true),
        };
        tokens.extend(is_token.then(|| &text[..length]));
        text = &text[length..];
    }
}

fn string_length(text: &str) -> usize {
    let mut at = 1;
    loop {
        match text.as_bytes()[at] {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
