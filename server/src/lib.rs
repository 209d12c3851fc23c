#![doc = include_str!("../README.md")]

mod app;
mod auth;
mod breaks;
mod browser_key;
mod connections;
mod error;
mod events;
mod pages;
mod reply;
mod routes;
mod server;
mod token;

pub use error::StartError;
pub use server::{Config, DEFAULT_ADDRESS, Server};
