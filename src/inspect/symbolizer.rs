//! Addresses of one build into functions, source lines and instructions.

use super::image::Symbol;
use super::modules::{ModuleId, Modules, Place};
use super::names::{demangle, stem};
use super::runtime::{is_runtime_library, static_library};
use super::sources::SourceMap;
use crate::analysis::explain::{Code, Frame, Function, Instruction, Origin, Site, SourceFile};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Symbolizer<'a> {
    pub modules: &'a Modules,
    sources: &'a SourceMap,
    sites: RefCell<HashMap<Place, Rc<Site>>>,
    /// By first address, which is zero for code outside every symbol.
    functions: RefCell<HashMap<Place, Rc<Function>>>,
}

impl<'a> Symbolizer<'a> {
    pub fn new(modules: &'a Modules, sources: &'a SourceMap) -> Symbolizer<'a> {
        Symbolizer { modules, sources, sites: RefCell::default(), functions: RefCell::default() }
    }

    pub fn site(&self, place: Place) -> Rc<Site> {
        let mut sites = self.sites.borrow_mut();
        let site = sites.entry(place).or_insert_with(|| {
            let image = self.modules[place.module].image();
            let symbol = image.and_then(|image| image.symbols.at(place.address));
            let function = self.function(place.module, symbol);
            let frames = self.frames(&function, place.address);
            Rc::new(Site { function, address: place.address, frames })
        });
        site.clone()
    }

    pub fn is_stub(&self, site: &Site) -> bool {
        self.modules[site.function.image].image().is_some_and(|image| image.is_stub(site.address))
    }

    /// The run-time library that a site belongs to, if its time is to be charged to its caller.
    pub fn runtime_library<'s>(&self, site: &'s Site) -> Option<&'s str> {
        let function = &site.function;
        if is_runtime_library(&function.module) || self.is_stub(site) {
            return Some(&function.module);
        }
        // The project may have a `log` or a `round` of its own.
        let own = function.start.as_ref().is_some_and(|start| start.file.origin == Origin::Project);
        let library = static_library(&function.name).filter(|_| !own)?;
        // A helper that is linked into a shared library is part of that library's share.
        Some(if function.image == Modules::MAIN { library } else { &function.module })
    }

    fn function(&self, module: ModuleId, symbol: Option<&Symbol>) -> Rc<Function> {
        let mut functions = self.functions.borrow_mut();
        let key = Place { module, address: symbol.map_or(0, |symbol| symbol.addresses.start) };
        let function = functions.entry(key).or_insert_with(|| {
            let module_name = &self.modules[module].name;
            let mut function = Function {
                name: symbol
                    .and_then(|symbol| symbol.name.as_deref())
                    .map_or_else(|| Function::stand_in_name(module_name), demangle),
                module: module_name.clone(),
                image: module,
                addresses: symbol.map(|symbol| symbol.addresses.clone()).unwrap_or_default(),
                start: None,
            };
            function.start = self.frames(&function, function.addresses.start).pop();
            Rc::new(function)
        });
        function.clone()
    }
}

impl Code for Symbolizer<'_> {
    fn instructions(&self, function: &Function) -> Vec<Instruction> {
        let image = self.modules[function.image].image();
        image.map(|image| image.instructions(&function.addresses)).unwrap_or_default()
    }

    fn frames(&self, function: &Function, address: u64) -> Vec<Frame> {
        // Debug info keeps the functions that the linker dropped, at address zero.
        let image = self.modules[function.image].image().filter(|_| address != 0);
        image.map(|image| image.debug_info.frames(address, self.sources)).unwrap_or_default()
    }

    fn find(&self, name: &str) -> Option<Rc<Function>> {
        // Mangling keeps the stem, which spares demangling every symbol.
        let stem = stem(name);
        let part = if stem.chars().all(|c| c.is_alphanumeric() || c == '_') { &stem } else { "" };
        let is_named = |raw: &str| raw.contains(part) && demangle(raw) == name;
        self.modules.iter().enumerate().find_map(|(id, module)| {
            let image = if id == Modules::MAIN { module.image() } else { module.loaded() };
            let symbol = image?.symbols.iter().find(|s| s.name.as_deref().is_some_and(is_named))?;
            Some(self.function(id, Some(symbol)))
        })
    }

    fn has_lines(&self) -> bool {
        let in_project = |frame: &Frame| frame.file.origin == Origin::Project;
        if self.sites.borrow().values().any(|site| site.frames.iter().any(in_project)) {
            return true;
        }
        // A build whose work was optimised away has hardly any samples to tell by.
        let image = self.modules[Modules::MAIN].image();
        let symbols = image.into_iter().flat_map(|image| image.symbols.iter());
        symbols
            .filter(|symbol| symbol.name.as_ref().is_some_and(|name| name.contains("main")))
            .any(|symbol| self.function(Modules::MAIN, Some(symbol)).start.iter().any(in_project))
    }

    fn source_text(&self, file: &SourceFile, line: u32) -> Option<String> {
        self.sources.text(file, line)
    }
}
