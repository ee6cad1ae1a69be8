//! `compare`, shards and the GitHub Action, through the real program on scratch repositories.
#![cfg(unix)]

mod action;
mod checkouts;
mod github;
mod init;
mod repository;
mod runner;
mod shards;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
