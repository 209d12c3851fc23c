//! The commands, run as whole processes.
#![cfg(test)]

mod answers;
mod docs;
#[cfg(unix)]
mod faults;
mod filters;
mod formats;
mod help;
mod history;
mod home;
mod html;
mod lists;
mod options;
mod page_figures;
mod planted;
mod safety;
mod settings;
mod steps;
mod tables;
