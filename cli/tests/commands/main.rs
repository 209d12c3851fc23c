//! The commands, run as whole processes.
#![cfg(test)]

mod answers;
mod check;
mod docs;
mod exports;
#[cfg(unix)]
mod faults;
mod filters;
mod formats;
mod help;
mod history;
mod home;
mod html;
mod limits;
mod lists;
mod options;
mod page_figures;
mod planted;
mod safety;
mod settings;
mod statusline;
mod steps;
mod systems;
mod tables;
