//! The public API, on sessions whose right answers follow from the rules and the price lists.

mod breaks;
mod laws;
mod prices;
mod session;
mod views;
