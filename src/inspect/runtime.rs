//! Which code works on behalf of its caller: the C and C++ run time, and compiler builtins.

use regex::Regex;
use std::sync::LazyLock;

const BUILTINS: &str = "compiler builtins";

/// `name` is without `.so` and what follows.
pub fn is_runtime_library(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "libc",
        "libm",
        "libmvec",
        "libgcc_s",
        "libstdc++",
        "libc++",
        "libc++abi",
        "libpthread",
        "libquadmath",
        "libatomic",
        "libasan",
        "libubsan",
        "libtsan",
        "vdso",
    ];
    NAMES.contains(&name) || name.starts_with("ld-") || name.starts_with("libc.musl")
}

/// The library that a statically linked routine comes from.
pub fn static_library(function: &str) -> Option<&'static str> {
    const PATTERNS: [(&str, &str); 3] = [
        (
            BUILTINS,
            r"^<?compiler_builtins::|^__[a-z]+([sdtxhb][fc]|[sdt]i)[2-4]?$|^__(rust_probestack$|sfp_|aarch64_)",
        ),
        (
            "libm",
            r"^(__(ieee754_)?)?(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p)?|pow|fma|fmod|sqrt|cbrt|hypot|floor|ceil|trunc|l*round|l*rint|fmin|fmax)(f|l|f128)?(_(fma4?|avx2?|sse2|sse41))?$",
        ),
        (
            "libc",
            r"^(__(libc_)?|_int_)?(mem(cpy|move|set|cmp|chr)|bcmp|str(len|cmp|chr|cpy)|malloc|calloc|realloc|free)(_(sse|avx|evex|erms|generic|a64fx|simd|sve).*)?$|^_start$|^__libc_start|(^|::)__(rust|rdl)_(alloc|dealloc|realloc|alloc_zeroed)$",
        ),
    ];
    static COMPILED: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
        PATTERNS.map(|(library, pattern)| (library, Regex::new(pattern).expect("a valid pattern")))
    });
    COMPILED.iter().find(|(_, pattern)| pattern.is_match(function)).map(|&(library, _)| library)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_are_told_from_the_programs_own_functions() {
        for helper in ["__multf3", "__udivti3", "__floatsitf", "__extenddftf2", "__popcountdi2"] {
            assert_eq!(static_library(helper), Some(BUILTINS), "{helper}");
        }
        assert_eq!(static_library("__ieee754_pow_fma"), Some("libm"));
        assert_eq!(static_library("__memmove_avx_unaligned_erms"), Some("libc"));
        for own in ["main", "power", "log_line", "free_list", "demo::exp"] {
            assert_eq!(static_library(own), None, "{own}");
        }
    }
}
