//! Qwen Code: JSON lines for each session, in which a call is a record of telemetry.

mod chat;
mod record;

use std::path::{Path, PathBuf};

use jsonc_parser::{JsonValue, ParseOptions};

use self::chat::Chat;
use super::{Agent, Claim, Folder, ends_in};
use crate::input::Input;
use crate::json::{self, Document};
use crate::output::Output;
use crate::{Home, ReadError, lines};

const HARNESS: &str = "qwen";

#[derive(Debug)]
pub(super) struct Qwen;

impl Agent for Qwen {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        // Older sessions stay where they were when the folder is moved, so all three are read.
        let own = home.overridden_or("QWEN_HOME", ".qwen");
        let bases = [home.overridden("QWEN_RUNTIME_DIR"), configured_base(home, &own), Some(own)];
        bases.into_iter().flatten().map(|base| (HARNESS, base.join("projects"))).collect()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        Folder::enter_if(matches!(below_root, [_] | [_, "chats"] | [_, "chats", "archive"]))
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        matches!(below_root, [_, "chats", _, ..]) && ends_in(below_root, &[".jsonl"])
    }

    /// The envelope is Claude Code's, so the first record's content has to tell them apart.
    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        let line = head.split(|&byte| byte == b'\n').next()?;
        let find = |strings| Claim::by_string(HARNESS, line, strings).map(|claim| claim.offset);
        let ours = find(&["parentUuid"]).and(find(&["parts", "systemPayload"]))?;
        Claim::outright(HARNESS, find(&["content"]).is_none_or(|theirs| ours < theirs))
    }

    fn version(&self) -> u32 {
        2
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        lines::read(input.path, Chat::default(), out)
    }
}

/// The setting `advanced.runtimeOutputDir`. The file may have comments.
fn configured_base(home: &Home, own: &Path) -> Option<PathBuf> {
    let settings = Document::read(&own.join("settings.json")).ok()?;
    let text = String::from_utf8_lossy(json::trim(settings.bytes()));
    let JsonValue::Object(all) =
        jsonc_parser::parse_to_value(&text, &ParseOptions::default()).ok()??
    else {
        return None;
    };
    let folder = Path::new(&**all.get_object("advanced")?.get_string("runtimeOutputDir")?);
    // A relative one lies in whichever project the agent was started in.
    (folder.has_root() || folder.starts_with("~")).then(|| home.expand(folder))
}
