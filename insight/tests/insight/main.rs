//! The public API, on sessions whose right answers follow from the rules and the price lists.
#![cfg(test)]

mod advice;
mod breaks;
mod causes;
mod findings;
mod laws;
mod limits;
mod prices;
mod projects;
mod selection;
mod session;
mod views;
