//! The commands, run as whole processes.
#![cfg(test)]

#[cfg(unix)]
mod faults;
mod formats;
mod home;
mod options;
mod planted;
mod safety;
mod steps;
mod tables;
