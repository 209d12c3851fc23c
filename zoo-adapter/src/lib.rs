//! Reads Zoo Code and Roo Code task files as usage steps.
