//! The functions that a failed check calls. None of them returns.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Bounds,
    Overflow,
    Assertion,
}

/// Parts of names; the first match counts.
const FAILURES: &[(Check, &[&str])] = &[
    (
        Check::Bounds,
        &[
            "panic_bounds_check",
            "core::slice::index::slice_",
            "slice_error_fail",
            "len_mismatch_fail",
            "__throw_out_of_range",
            "__asan_report_",
        ],
    ),
    (
        Check::Overflow,
        &[
            "panic_const_add_overflow",
            "panic_const_sub_overflow",
            "panic_const_mul_overflow",
            "panic_const_neg_overflow",
            "panic_const_shl_overflow",
            "panic_const_shr_overflow",
        ],
    ),
    (Check::Assertion, &["core::panicking::", "assert_fail", "unwrap_failed", "expect_failed"]),
];

/// The kind of check whose failure calls `function`.
pub fn failed_check(function: &str) -> Option<Check> {
    let entry = FAILURES.iter().find(|(_, parts)| parts.iter().any(|part| function.contains(part)));
    entry.map(|&(check, _)| check)
}

pub fn never_returns(function: &str) -> bool {
    failed_check(function).is_some()
        || ["abort", "exit", "_Unwind_Resume", "__stack_chk_fail", "__cxa_throw"]
            .contains(&function)
}
