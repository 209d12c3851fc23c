//! Finds prompt cache breaks, their causes and their cost.
