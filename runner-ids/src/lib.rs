//! A runner's step event, and the identity that it gives a usage step.
