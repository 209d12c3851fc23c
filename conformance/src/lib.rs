//! Runs usage-steps-v1 test vectors on any implementation.
