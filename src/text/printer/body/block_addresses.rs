//! Prints `blockaddress`, which names a block as its own function does.

use ahash::AHashMap;

use super::{LocalNumbers, Printer};
use crate::BodyView;
use crate::ir::body::{BlockIndex, BodyData};
use crate::ir::escape::write_name;
use crate::ir::node::BlockAddress;
use crate::store::Id;

/// For each function met so far, how the block with each label is spelled.
pub(super) type BlockSpellings = AHashMap<Id, Spellings>;
type Spellings = AHashMap<Vec<u8>, Vec<u8>>;

impl Printer<'_> {
    pub(in crate::text::printer) fn write_block_address(&mut self, address: BlockAddress) {
        let cx = self.cx;
        let (function, label) = (address.function, cx.name(address.label));
        self.put("blockaddress(");
        self.write_constant(function);
        self.put(", %");
        if let Some(module) = self.module {
            let spellings = self.bodies.block_spellings.entry(function).or_insert_with(|| {
                let body =
                    module.entry(cx.handle(function)).ok().and_then(|entry| entry.body_data());
                body.map(|body| spell_blocks(BodyView::new(cx, body), body)).unwrap_or_default()
            });
            // Numbering the module has made sure that there is one.
            self.out.extend(spellings.get(label).into_iter().flatten());
        } else if let [0, number @ ..] = label
            && number.iter().all(u8::is_ascii_digit)
        {
            self.put_bytes(number);
        } else {
            write_name(&mut self.out, label);
        }
        self.put(")");
    }
}

fn spell_blocks(view: BodyView<'_>, body: &BodyData) -> Spellings {
    let mut numbers = LocalNumbers::default();
    numbers.assign(body);
    let spell = |block: BlockIndex| {
        let mut spelling = Vec::new();
        match body.names.get(body.blocks[block].name) {
            [] => spelling.extend(numbers.blocks[block].to_string().bytes()),
            name => write_name(&mut spelling, name),
        }
        spelling
    };
    view.address_labels()
        .map(|(label, block)| (label.to_vec(), spell(BlockIndex::at(block.index()))))
        .collect()
}
