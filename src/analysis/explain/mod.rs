//! Two profiles and their code into functions, loops and hints.
