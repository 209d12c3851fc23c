//! The commands, run as whole processes.
#![cfg(test)]

#[cfg(unix)]
mod faults;
mod formats;
mod home;
#[cfg(test)]
mod html;
mod options;
mod planted;
mod safety;
mod steps;
mod tables;
