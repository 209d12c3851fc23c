//! The public API, on sessions whose right answers follow from the rules and the price lists.
#![cfg(test)]

mod breaks;
mod laws;
mod prices;
mod selection;
mod session;
mod views;
