//! The `feed` area: a script of actions, played on a new store.

mod action;
mod answer;
mod http;
mod player;
mod provider;

use serde::Deserialize;
use serde_json::{Map, Value};

use self::action::Script;
use self::player::Player;
use self::provider::Transport;
use crate::Breakdown;

pub(super) fn play_actions(given: &Map<String, Value>) -> Result<Value, Breakdown> {
    let script = Script::deserialize(given)?;
    let play = |transport| {
        let observed = Player::play(&script, transport);
        observed.map(Value::Object).map_err(|error| format!("{transport:?}: {error}"))
    };
    let (library, server) = (play(Transport::Library)?, play(Transport::Server)?);
    if library != server {
        return Err(format!("the library reports {library}, but the server {server}").into());
    }
    Ok(library)
}
