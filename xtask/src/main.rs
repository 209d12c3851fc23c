//! Maintainers' chores.

fn main() {}
