//! The commands that report on the history, run as whole processes.

#[cfg(test)]
mod formats;
#[cfg(test)]
mod home;
#[cfg(test)]
mod options;
#[cfg(test)]
mod planted;
#[cfg(test)]
mod safety;
#[cfg(test)]
mod tables;
