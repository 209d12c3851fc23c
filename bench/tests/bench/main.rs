//! The generator and the race, through their public interfaces.

#[cfg(test)]
mod corpus;
#[cfg(test)]
mod race;
