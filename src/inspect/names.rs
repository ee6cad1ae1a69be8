//! Symbol names as people write them, and the same in every build.

pub fn is_rust(symbol: &str) -> bool {
    // A C++ name can be valid in Rust's older scheme too, but has no hash.
    rustc_demangle::try_demangle(symbol)
        .is_ok_and(|name| symbol.starts_with("_R") || name.to_string() != format!("{name:#}"))
}

/// Drops hashes, parameters, symbol versions and the suffixes of clones such as `.constprop.0`.
pub fn demangle(symbol: &str) -> String {
    if is_rust(symbol) {
        let name = format!("{:#}", rustc_demangle::demangle(symbol));
        return match name.rsplit_once('.') {
            Some((name, copy)) if copy.parse::<u32>().is_ok() => name.to_owned(),
            _ => name,
        };
    }
    let plain = symbol.split(['.', '@']).next().filter(|plain| !plain.is_empty()).unwrap_or(symbol);
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    // The demangler would read a C name such as `f` as a type.
    let parsed = plain.starts_with("_Z").then(|| cpp_demangle::Symbol::new(plain).ok()).flatten();
    parsed.and_then(|name| name.demangle_with_options(&options).ok()).unwrap_or(plain.to_owned())
}

/// The last part of a path, without generic arguments.
pub fn stem(name: &str) -> String {
    let mut depth = 0usize;
    let mut outside = String::new();
    for character in name.replace("->", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    match outside.rsplit("::").find(|part| !part.is_empty()) {
        // Symbols say `{{closure}}` where debug info says `{closure#0}`.
        Some(part) if part.starts_with('{') => "{closure}".to_owned(),
        part => part.unwrap_or(name).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_differs_between_builds_is_dropped() {
        assert_eq!(demangle("_ZN4demo4walk17h0123456789abcdefE.llvm.42"), "demo::walk");
        assert_eq!(demangle("_ZN4demo4walk17h0123456789abcdefE.17"), "demo::walk");
        assert_eq!(demangle("_RNvCs6IbZLaMqzNS_4demo4walk"), "demo::walk");
        assert_eq!(demangle("_ZN5codec7Encoder3putEPKci.isra.0"), "codec::Encoder::put");
        assert_eq!(demangle("step.constprop.0"), "step");
        assert_eq!(demangle("pow@GLIBC_2.29"), "pow");
        assert_eq!(demangle("f"), "f");
    }

    #[test]
    fn symbols_and_line_tables_agree_on_the_stem() {
        assert_eq!(stem("<core::ops::Range<T> as core::iter::Iterator>::next"), "next");
        assert_eq!(stem("next<fn() -> demo::Item>"), "next");
        assert_eq!(stem("demo::sum::<u32>"), "sum");
        assert_eq!(stem("demo::main::{{closure}}"), stem("{closure#0}"));
    }
}
