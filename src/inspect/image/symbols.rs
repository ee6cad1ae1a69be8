//! Where functions begin and end.

use super::{Elf, section_data, section_range};
use gimli::UnwindSection;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::ops::Range;

#[derive(Debug)]
pub struct Symbol {
    pub addresses: Range<u64>,
    /// Mangled. `None` for a function that only the unwind tables know.
    pub name: Option<String>,
}

/// Sorted by address.
pub struct Symbols(Vec<Symbol>);

impl Symbols {
    pub(super) fn read(elf: &Elf) -> Symbols {
        let named = elf.symbols().chain(elf.dynamic_symbols());
        let mut symbols: Vec<_> = named
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
            .filter(|symbol| !symbol.is_undefined())
            .map(|symbol| Symbol {
                addresses: symbol.address()..symbol.address().saturating_add(symbol.size()),
                name: symbol.name().ok().map(str::to_owned),
            })
            .collect();
        if elf.symbol_table().is_none() {
            symbols.extend(unwind_entries(elf).unwrap_or_default());
        }
        // Of several names for one address, the shortest is the public one: `pow`, not `powf64`.
        symbols.sort_by_key(|symbol| {
            (symbol.addresses.start, symbol.name.as_ref().map_or(usize::MAX, String::len))
        });
        symbols.dedup_by_key(|symbol| symbol.addresses.start);
        Symbols(symbols).with_labels(elf)
    }

    /// Assembly often gives a function only a global label. It ends where the next one begins.
    fn with_labels(mut self, elf: &Elf) -> Symbols {
        let labels =
            elf.symbols().filter(|label| label.is_global() && self.at(label.address()).is_none());
        let labels = labels.filter_map(|label| {
            let section = elf.section_by_index(label.section_index()?).ok()?;
            let addresses = label.address()..section.address().saturating_add(section.size());
            let name = label.name().ok().map(str::to_owned);
            (section.kind() == SectionKind::Text).then_some(Symbol { addresses, name })
        });
        for mut label in labels.collect::<Vec<_>>() {
            let start = label.addresses.start;
            let at = self.0.partition_point(|symbol| symbol.addresses.start <= start);
            if let Some(next) = self.0.get(at) {
                label.addresses.end = label.addresses.end.min(next.addresses.start);
            }
            if let Some(previous) = self.0[..at].last_mut() {
                previous.addresses.end = previous.addresses.end.min(start);
            }
            self.0.insert(at, label);
        }
        self
    }

    pub fn at(&self, address: u64) -> Option<&Symbol> {
        let after = self.0.partition_point(|symbol| symbol.addresses.start <= address);
        self.0[..after].last().filter(|symbol| symbol.addresses.contains(&address))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Symbol> {
        self.0.iter()
    }
}

/// Stripping leaves `.eh_frame`, which has an entry for each function.
fn unwind_entries(elf: &Elf) -> Option<Vec<Symbol>> {
    let data = section_data(elf, ".eh_frame")?;
    let section = gimli::EhFrame::new(&data, gimli::LittleEndian);
    let bases =
        gimli::BaseAddresses::default().set_eh_frame(section_range(elf, ".eh_frame")?.start);
    let mut entries = section.entries(&bases);
    let mut symbols = Vec::new();
    while let Ok(Some(entry)) = entries.next() {
        if let gimli::CieOrFde::Fde(partial) = entry
            && let Ok(entry) = partial.parse(gimli::EhFrame::cie_from_offset)
        {
            let addresses = entry.initial_address()..entry.end_address();
            symbols.push(Symbol { addresses, name: None });
        }
    }
    Some(symbols)
}
