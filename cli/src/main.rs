//! Shows why a coding agent's prompt cache broke and what it cost.

fn main() {}
