//! Sampling, symbols and disassembly.
