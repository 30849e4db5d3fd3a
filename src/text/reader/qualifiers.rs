//! Reads the keywords that open every kind of symbol.
//!
//! Most variables repeat those of the one before, so they are first compared with those, as bytes.

use super::Reader;
use crate::text::lexer::Token;
use crate::{DllStorage, Linkage, Result, ThreadLocal, UnnamedAddr, Visibility};

#[derive(Clone, Copy, Default)]
pub(super) struct Qualifiers {
    pub(super) linkage: Option<Linkage>,
    pub(super) dso_local: bool,
    pub(super) visibility: Visibility,
    pub(super) dll_storage: DllStorage,
    pub(super) thread_local: ThreadLocal,
    pub(super) unnamed_addr: UnnamedAddr,
}

/// Those of the last variable, alias or ifunc.
#[derive(Default)]
pub(super) struct LastQualifiers<'a> {
    meaning: Qualifiers,
    /// Goes on through the next word and a space, which shows that no more qualifiers follow.
    spelling: &'a [u8],
    /// Where that word starts in `spelling`.
    length: usize,
}

impl Reader<'_> {
    /// Reads those that a function has before its result.
    pub(super) fn read_qualifiers(&mut self) -> Qualifiers {
        let linkage = self.eat_keyword(Linkage::from_keyword);
        let dso_local = self.eat_word("dso_local");
        if !dso_local {
            self.eat_word("dso_preemptable");
        }
        let visibility = if self.eat_word("default") {
            None
        } else {
            self.eat_keyword(Visibility::from_keyword)
        };
        Qualifiers {
            linkage,
            dso_local,
            visibility: visibility.unwrap_or_default(),
            dll_storage: self.eat_keyword(DllStorage::from_keyword).unwrap_or_default(),
            ..Qualifiers::default()
        }
    }

    /// Reads those of a variable, an alias or an ifunc.
    pub(super) fn read_data_qualifiers(&mut self) -> Result<Qualifiers> {
        let (source, start) = (self.source(), self.offset());
        let LastQualifiers { meaning, spelling, length } = self.last_qualifiers;
        if length > 0 && source[start..].starts_with(spelling) {
            self.seek(start + length);
            return Ok(meaning);
        }
        let mut meaning = self.read_qualifiers();
        meaning.thread_local = self.read_thread_local()?;
        meaning.unnamed_addr = self.read_unnamed_addr();
        if self.token() == Token::Word && source.get(self.lexer.end()) == Some(&b' ') {
            let (spelling, length) = (&source[start..=self.lexer.end()], self.offset() - start);
            self.last_qualifiers = LastQualifiers { meaning, spelling, length };
        }
        Ok(meaning)
    }

    fn read_thread_local(&mut self) -> Result<ThreadLocal> {
        if !self.eat_word("thread_local") {
            return Ok(ThreadLocal::No);
        }
        if !self.eat(Token::OpenParen) {
            return Ok(ThreadLocal::GeneralDynamic);
        }
        let model = self
            .eat_keyword(ThreadLocal::from_keyword)
            .ok_or_else(|| self.expected("`localdynamic`, `initialexec` or `localexec`"))?;
        self.expect(Token::CloseParen)?;
        Ok(model)
    }

    pub(super) fn read_unnamed_addr(&mut self) -> UnnamedAddr {
        self.eat_keyword(UnnamedAddr::from_keyword).unwrap_or_default()
    }
}
