//! What flavfit reads and stores: configs as plain, checked data, and the parts of a result.
//!
//! This crate is a part of `flavfit`, and has no stable interface of its own.
#![forbid(unsafe_code)]

pub mod config;
pub mod error;
pub mod findings;
pub mod migrations;
pub mod results;
pub mod roots;
pub mod stats;
pub mod symbols;
mod versions;
pub mod warning;
