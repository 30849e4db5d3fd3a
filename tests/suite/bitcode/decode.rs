//! A plain reader of the bitstream container, so that records can be checked without LLVM.

use std::collections::HashMap;

#[derive(Debug, PartialEq)]
pub struct Record {
    pub block: u64,
    pub code: u64,
    pub operands: Vec<u64>,
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    Array,
    Char6,
    Blob,
}

#[derive(Default)]
struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    shared: HashMap<u64, Vec<Vec<Encoding>>>,
    records: Vec<Record>,
}

/// Every record of a file. Panics unless each block is as long as it says.
pub fn records(file: &[u8]) -> Vec<Record> {
    let mut reader =
        Reader { bytes: file.strip_prefix(b"BC\xC0\xDE").unwrap(), ..Default::default() };
    while reader.position < reader.bytes.len() * 8 {
        assert_eq!(reader.fixed(2), 1, "the top level holds only blocks");
        reader.block();
    }
    reader.records
}

impl Reader<'_> {
    fn block(&mut self) {
        let (block, id_width) = (self.variable(8), self.variable(4));
        self.align();
        let end = self.fixed(32) as usize * 32 + self.position;
        let mut layouts = self.shared.get(&block).cloned().unwrap_or_default();
        loop {
            let mut values = match self.fixed(id_width) {
                0 => break,
                1 => {
                    self.block();
                    continue;
                }
                2 => {
                    let layout = (0..self.variable(5)).map(|_| self.encoding()).collect();
                    match self.records.last() {
                        Some(last) if block == 0 => {
                            self.shared.entry(last.operands[0]).or_default().push(layout)
                        }
                        _ => layouts.push(layout),
                    }
                    continue;
                }
                3 => self.values(&[Encoding::Variable(6), Encoding::Array, Encoding::Variable(6)]),
                id => self.values(&layouts[id as usize - 4]),
            };
            self.records.push(Record { block, code: values.remove(0), operands: values });
        }
        self.align();
        assert_eq!(self.position, end, "the end of block {block}");
    }

    fn encoding(&mut self) -> Encoding {
        if self.fixed(1) == 1 {
            return Encoding::Literal(self.variable(8));
        }
        match self.fixed(3) {
            1 => Encoding::Fixed(self.variable(5)),
            2 => Encoding::Variable(self.variable(5)),
            other => [Encoding::Array, Encoding::Char6, Encoding::Blob][other as usize - 3],
        }
    }

    fn values(&mut self, mut layout: &[Encoding]) -> Vec<u64> {
        const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        let mut values = Vec::new();
        while let Some(encoding) = layout.split_off_first() {
            match *encoding {
                Encoding::Literal(value) => values.push(value),
                Encoding::Fixed(width) => values.push(self.fixed(width)),
                Encoding::Variable(width) => values.push(self.variable(width)),
                Encoding::Char6 => values.push(CHAR6[self.fixed(6) as usize].into()),
                Encoding::Array => {
                    let element = std::mem::take(&mut layout);
                    values.extend((0..self.variable(6)).flat_map(|_| self.values(element)));
                }
                Encoding::Blob => {
                    let length = self.variable(6);
                    self.align();
                    values.extend((0..length).map(|_| self.fixed(8)));
                    self.align();
                }
            }
        }
        values
    }

    fn fixed(&mut self, width: u64) -> u64 {
        let start = self.position;
        self.position += width as usize;
        (start..self.position)
            .rfold(0, |bits, at| bits << 1 | u64::from(self.bytes[at / 8] >> (at % 8) & 1))
    }

    fn variable(&mut self, width: u64) -> u64 {
        let low = self.fixed(width - 1);
        if self.fixed(1) == 1 { low | self.variable(width) << (width - 1) } else { low }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}
