//! The default method, `auto`, against exact p-values and separate toys.

mod generator;
