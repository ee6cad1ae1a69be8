//! Systems without perf events.

use super::{Detail, Recording};
use crate::model::Unavailable;

pub fn record<T: Send>(
    _detail: Detail,
    _run: impl FnOnce() -> T + Send,
) -> Result<(T, Recording), Unavailable> {
    Err(Unavailable {
        reason: "sampling works only on Linux, on x86-64 and AArch64".into(),
        remedy: "run the same command on such a machine to see functions and instructions".into(),
    })
}
