//! Where the editors, the CLI and the JetBrains plugin keep tasks.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use jsonc_parser::{JsonValue, ParseOptions};

use crate::MESSAGES_FILE;

const DESKTOP_EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const REMOTE_EDITORS: [&str; 5] = [
    ".vscode-server",
    ".vscode-server-insiders",
    ".vscodium-server",
    ".cursor-server",
    ".windsurf-server",
];
/// Publisher and name. The name is also the prefix of the extension's settings.
const EXTENSIONS: [(&str, &str, Product); 4] = [
    ("zoocodeorganization", "zoo-code", Product::Zoo),
    ("zoocodeorganization", "zoo-code-nightly", Product::Zoo),
    ("rooveterinaryinc", "roo-cline", Product::Roo),
    ("rooveterinaryinc", "roo-code-nightly", Product::Roo),
];
const JETBRAINS_EXTENSION: &str = "wecode-ai.zoo-code";
const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// Whose conventions place an editor's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    /// Linux, and other systems that follow the XDG conventions.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

impl Os {
    /// The system that this program was built for.
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };
}

/// Who wrote a task. The files themselves do not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Product {
    /// Zoo Code.
    Zoo,
    /// Roo Code, from which Zoo Code was forked.
    Roo,
}

impl Product {
    /// The `harness` of the product's rows.
    pub fn harness(self) -> &'static str {
        match self {
            Self::Zoo => "zoo-code",
            Self::Roo => "roo-code",
        }
    }

    /// The product that the nearest extension folder in `path` names, or else Zoo.
    ///
    /// ```
    /// use stepfeed_zoo_adapter::Product;
    ///
    /// assert_eq!(Product::of_path("rooveterinaryinc.roo-cline/tasks/7".as_ref()), Product::Roo);
    /// assert_eq!(Product::of_path("Downloads/ui_messages.json".as_ref()), Product::Zoo);
    /// ```
    pub fn of_path(path: &Path) -> Self {
        let named_by = |folder: &OsStr| {
            let (_, name) = folder.to_str()?.rsplit_once('.')?;
            EXTENSIONS.iter().find(|(_, known, _)| name.eq_ignore_ascii_case(known))
        };
        path.iter().rev().find_map(named_by).map_or(Self::Zoo, |&(.., product)| product)
    }
}

/// A place where a product keeps its tasks, or would if it were used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Store {
    /// The folder that holds `tasks`.
    pub path: PathBuf,
    /// Whose it is. A store that both products may use counts as Zoo's.
    pub product: Product,
}

impl Store {
    /// The `ui_messages.json` of each task folder, sorted. A folder may lack the file.
    pub fn tasks(&self) -> Vec<PathBuf> {
        let is_task = |folder: &PathBuf| {
            let name = folder.file_name().map(OsStr::as_encoded_bytes);
            !matches!(name, Some([b'_' | b'.', ..]))
        };
        let folders = subfolders(&self.path.join("tasks"));
        folders.into_iter().filter(is_task).map(|folder| folder.join(MESSAGES_FILE)).collect()
    }
}

/// Every store of a user, sorted, whether it exists yet or not.
///
/// `env` looks up `XDG_CONFIG_HOME`, `XDG_DATA_HOME` and `APPDATA`. The editors' settings are read
/// for a `customStoragePath`. Nothing else of the running process is consulted.
///
/// ```
/// use std::path::Path;
/// use stepfeed_zoo_adapter::{Os, stores};
///
/// let stores = stores(Path::new("/nowhere"), Os::Linux, |_| None);
/// assert!(stores.iter().any(|store| store.path.ends_with(".vscode-mock/global-storage")));
/// ```
pub fn stores(home: &Path, os: Os, env: impl Fn(&str) -> Option<OsString>) -> Vec<Store> {
    let mut stores = Vec::new();
    for data in editor_folders(home, os, env) {
        stores.extend(EXTENSIONS.map(|(publisher, name, product)| Store {
            path: data.join("User/globalStorage").join(format!("{publisher}.{name}")),
            product,
        }));
        let profiles = subfolders(&data.join("User/profiles"));
        for scope in [data.join("User"), data.join("Machine")].into_iter().chain(profiles) {
            stores.extend(custom_stores(&scope.join("settings.json")).unwrap_or_default());
        }
    }
    stores.push(Store { path: home.join(".vscode-mock/global-storage"), product: Product::Zoo });
    for plugin in [".zoo-code/globalStorage", ".roo-cline/globalStorage"].map(|at| home.join(at)) {
        let children = iter::once(plugin.join(JETBRAINS_EXTENSION)).chain(subfolders(&plugin));
        stores.extend(children.map(|path| Store { product: Product::of_path(&path), path }));
    }
    stores.sort();
    stores.dedup_by(|later, first| later.path == first.path);
    stores
}

/// The data folder of each editor of the VS Code family.
fn editor_folders(
    home: &Path,
    os: Os,
    env: impl Fn(&str) -> Option<OsString>,
) -> impl Iterator<Item = PathBuf> {
    let folder = |variable, default| {
        env(variable)
            .filter(|set| !set.is_empty())
            .map_or_else(|| home.join(default), PathBuf::from)
    };
    let desktop = match os {
        Os::Linux => folder("XDG_CONFIG_HOME", ".config"),
        Os::MacOs => home.join("Library/Application Support"),
        Os::Windows => folder("APPDATA", "AppData/Roaming"),
    };
    (DESKTOP_EDITORS.map(|editor| desktop.join(editor)).into_iter())
        .chain(REMOTE_EDITORS.map(|editor| home.join(editor).join("data")))
        .chain([folder("XDG_DATA_HOME", ".local/share").join("code-server")])
}

fn custom_stores(settings: &Path) -> Option<Vec<Store>> {
    settings.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SETTINGS_BYTES)?;
    let bytes = fs::read(settings).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let Ok(Some(JsonValue::Object(settings))) =
        jsonc_parser::parse_to_value(&text, &ParseOptions::default())
    else {
        return None;
    };
    let custom = EXTENSIONS.iter().filter_map(|&(_, name, product)| {
        let path = PathBuf::from(&**settings.get_string(&format!("{name}.customStoragePath"))?);
        // A relative path would depend on where the editor was started.
        path.has_root().then_some(Store { path, product })
    });
    Some(custom.collect())
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()) || entry.path().is_dir())
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders
}
