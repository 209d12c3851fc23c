//! The commands, run as whole processes.
#![cfg(test)]

mod docs;
#[cfg(unix)]
mod faults;
mod formats;
mod help;
mod home;
mod html;
mod options;
mod planted;
mod safety;
mod settings;
mod steps;
mod tables;
