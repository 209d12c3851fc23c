//! Where the editors, the CLI and the JetBrains plugin keep tasks.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use jsonc_parser::{JsonValue, ParseOptions};

use crate::MESSAGES_FILE;

const DESKTOP_EDITORS: [&str; 8] =
    ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf", "Antigravity", "Kiro", "Trae"];
const REMOTE_EDITORS: [&str; 9] = [
    ".vscode-server",
    ".vscode-server-insiders",
    ".vscode-remote",
    ".vscodium-server",
    ".cursor-server",
    ".windsurf-server",
    ".antigravity-server",
    ".kiro-server",
    ".trae-server",
];
/// Each has a configuration folder of its own, below `~/.var/app`.
const FLATPAKS: [(&str, &str); 3] = [
    ("com.visualstudio.code", "Code"),
    ("com.visualstudio.code.insiders", "Code - Insiders"),
    ("com.vscodium.codium", "VSCodium"),
];
const CUSTOM_STORAGE: &str = "customStoragePath";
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
/// for a `customStoragePath`. Nothing else of the running process is consulted. Another system's
/// places are included if the home has its folder for applications, as a synced or mounted one may.
///
/// ```
/// use std::path::Path;
/// use stepfeed_zoo_adapter::{Os, stores};
///
/// let stores = stores(Path::new("/nowhere"), Os::Linux, |_| None);
/// assert!(stores.iter().any(|store| store.path.ends_with(".vscode-mock/global-storage")));
/// ```
pub fn stores(home: &Path, os: Os, env: impl Fn(&str) -> Option<OsString>) -> Vec<Store> {
    let extensions = EXTENSIONS.map(|(publisher, name, _)| (publisher, name));
    let in_editors = editor_stores(home, os, env, &extensions).into_iter();
    let mut stores: Vec<_> =
        in_editors.map(|(index, path)| Store { path, product: EXTENSIONS[index].2 }).collect();
    stores.push(Store { path: home.join(".vscode-mock/global-storage"), product: Product::Zoo });
    for plugin in [".zoo-code/globalStorage", ".roo-cline/globalStorage"].map(|at| home.join(at)) {
        let children = iter::once(plugin.join(JETBRAINS_EXTENSION)).chain(subfolders(&plugin));
        stores.extend(children.map(|path| Store { product: Product::of_path(&path), path }));
    }
    stores.sort();
    stores.dedup_by(|later, first| later.path == first.path);
    stores
}

/// Where the editors keep the files of some extensions, each given as its publisher and name: the
/// default folders and any `customStoragePath`, each with the index of its extension. The other
/// arguments are those of [`stores`].
///
/// ```
/// use stepfeed_zoo_adapter::{Os, editor_stores};
///
/// let stores = editor_stores("/nowhere".as_ref(), Os::Linux, |_| None, &[("kilocode", "kilo-code")]);
/// assert!(stores[0].1.ends_with("Code/User/globalStorage/kilocode.kilo-code"));
/// ```
pub fn editor_stores(
    home: &Path,
    os: Os,
    env: impl Fn(&str) -> Option<OsString>,
    extensions: &[(&str, &str)],
) -> Vec<(usize, PathBuf)> {
    let mut stores = Vec::new();
    for data in editor_folders(home, os, env) {
        let folder = |(publisher, name): &(&str, &str)| {
            data.join(format!("User/globalStorage/{publisher}.{name}"))
        };
        stores.extend(extensions.iter().map(folder).enumerate());
        let texts = settings_files(&data).into_iter().flat_map(|path| read_settings(&path));
        let custom = texts.filter(|text| text.contains(CUSTOM_STORAGE));
        stores.extend(custom.flat_map(|text| custom_stores(&text, extensions).unwrap_or_default()));
    }
    stores
}

/// An editor's `settings.json` that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnreadableSettings {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub reason: String,
    /// Whether it may name a store, which [`stores`] then lacks.
    pub may_name_store: bool,
}

/// The editors' settings that [`stores`], with the same arguments, has to pass over.
///
/// ```
/// use stepfeed_zoo_adapter::{Os, unreadable_settings};
///
/// assert_eq!(unreadable_settings("/nowhere".as_ref(), Os::Linux, |_| None), []);
/// ```
pub fn unreadable_settings(
    home: &Path,
    os: Os,
    env: impl Fn(&str) -> Option<OsString>,
) -> Vec<UnreadableSettings> {
    let check = |path: PathBuf| {
        let (reason, may_name_store) = match read_settings(&path) {
            Ok(text) => (custom_stores(&text, &[]).err()?, text.contains(CUSTOM_STORAGE)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            Err(error) => (error.to_string(), true),
        };
        Some(UnreadableSettings { path, reason, may_name_store })
    };
    let files = editor_folders(home, os, env).into_iter().flat_map(|data| settings_files(&data));
    files.filter_map(check).collect()
}

/// The data folder of each editor of the VS Code family.
fn editor_folders(home: &Path, os: Os, env: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let folder = |variable, default| {
        env(variable)
            .filter(|set| !set.is_empty())
            .map_or_else(|| home.join(default), PathBuf::from)
    };
    let desktops = [
        (Os::Linux, folder("XDG_CONFIG_HOME", ".config")),
        (Os::MacOs, home.join("Library/Application Support")),
        (Os::Windows, folder("APPDATA", "AppData/Roaming")),
    ];
    let desktops = desktops.into_iter().filter(|(its, desktop)| *its == os || desktop.is_dir());
    let flatpak = |(id, editor)| home.join(".var/app").join(id).join("config").join(editor);
    (desktops.flat_map(|(_, desktop)| DESKTOP_EDITORS.map(|editor| desktop.join(editor))))
        .chain(FLATPAKS.map(flatpak))
        .chain(REMOTE_EDITORS.map(|editor| home.join(editor).join("data")))
        .chain([folder("XDG_DATA_HOME", ".local/share").join("code-server")])
        .collect()
}

fn settings_files(data: &Path) -> Vec<PathBuf> {
    if !data.is_dir() {
        return Vec::new();
    }
    let profiles = subfolders(&data.join("User/profiles"));
    let scopes = [data.join("User"), data.join("Machine")].into_iter().chain(profiles);
    scopes.map(|scope| scope.join("settings.json")).collect()
}

fn read_settings(path: &Path) -> io::Result<String> {
    let file = path.metadata()?;
    if !file.is_file() || file.len() > MAX_SETTINGS_BYTES {
        return Err(io::Error::other("not a regular file of at most 16 MiB"));
    }
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

fn custom_stores(
    settings: &str,
    extensions: &[(&str, &str)],
) -> Result<Vec<(usize, PathBuf)>, String> {
    let settings = match jsonc_parser::parse_to_value(settings, &ParseOptions::default()) {
        Ok(Some(JsonValue::Object(settings))) => settings,
        Ok(None) => return Ok(Vec::new()),
        Ok(Some(_)) => return Err("not a JSON object".to_owned()),
        Err(error) => return Err(format!("not valid JSON: {error}")),
    };
    let custom = extensions.iter().enumerate().filter_map(|(index, (_, name))| {
        let path = PathBuf::from(&**settings.get_string(&format!("{name}.{CUSTOM_STORAGE}"))?);
        // A relative path would depend on where the editor was started.
        path.has_root().then_some((index, path))
    });
    Ok(custom.collect())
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
