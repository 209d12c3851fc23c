//! Benchmarks, the corpus generator and the race against other tools.
