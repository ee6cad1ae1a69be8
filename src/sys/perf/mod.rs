//! Sampling through perf events.
