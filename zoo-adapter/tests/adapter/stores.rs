//! Where tasks are looked for.

use std::path::Path;

use serde_json::json;
use stepfeed_zoo_adapter::Product::{Roo, Zoo};
use stepfeed_zoo_adapter::{Os, Product, Store, stores, unreadable_settings};

use crate::write;

const ZOO: &str = "User/globalStorage/zoocodeorganization.zoo-code";

fn owner(stores: &[Store], path: &Path) -> Option<Product> {
    stores.iter().find(|store| store.path == path).map(|store| store.product)
}

#[test]
fn each_system_has_its_places_before_they_exist() {
    let home = tempfile::tempdir().unwrap();
    for (os, path, product) in [
        (Os::Linux, &*format!(".config/Code - Insiders/{ZOO}"), Zoo),
        (Os::Linux, ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline", Roo),
        (Os::Linux, ".config/Cursor/User/globalStorage/rooveterinaryinc.roo-code-nightly", Roo),
        (Os::Linux, &format!(".vscode-server/data/{ZOO}-nightly"), Zoo),
        (Os::Linux, &format!(".local/share/code-server/{ZOO}"), Zoo),
        (Os::Linux, &format!(".config/Kiro/{ZOO}"), Zoo),
        (Os::Linux, &format!(".vscode-remote/data/{ZOO}"), Zoo),
        (Os::Linux, &format!(".var/app/com.visualstudio.code/config/Code/{ZOO}"), Zoo),
        (Os::MacOs, &format!("Library/Application Support/Windsurf/{ZOO}"), Zoo),
        (Os::MacOs, ".zoo-code/globalStorage/wecode-ai.zoo-code", Zoo),
        (Os::Windows, &format!("AppData/Roaming/VSCodium/{ZOO}"), Zoo),
        (Os::Windows, ".vscode-mock/global-storage", Zoo),
    ] {
        let path = home.path().join(path);
        assert_eq!(owner(&stores(home.path(), os, |_| None), &path), Some(product), "{path:?}");
        assert_eq!(Product::of_path(&path.join("tasks/1/ui_messages.json")), product);
    }
}

#[test]
fn the_environment_moves_them_unless_it_is_empty() {
    let home = tempfile::tempdir().unwrap();
    let moved = home.path().join("moved");
    for (os, variable, editor) in [
        (Os::Linux, "XDG_CONFIG_HOME", "Code"),
        (Os::Linux, "XDG_DATA_HOME", "code-server"),
        (Os::Windows, "APPDATA", "Code"),
    ] {
        let found =
            stores(home.path(), os, |name| (name == variable).then(|| moved.clone().into()));
        assert_eq!(owner(&found, &moved.join(editor).join(ZOO)), Some(Zoo), "{variable}");
        assert_eq!(stores(home.path(), os, |_| Some("".into())), stores(home.path(), os, |_| None));
    }
}

#[test]
fn jetbrains_children_are_listed() {
    let home = tempfile::tempdir().unwrap();
    let children = [
        (".zoo-code/globalStorage/anyone.anything", Zoo),
        (".roo-cline/globalStorage/WeCode-AI.Roo-Cline", Roo),
        (".roo-cline/globalStorage/other.zoo-code", Zoo),
    ];
    for (child, product) in children {
        let child = home.path().join(child);
        write(&child.join("tasks/1/ui_messages.json"), "[]");
        assert_eq!(owner(&stores(home.path(), Os::Linux, |_| None), &child), Some(product));
    }
}

#[test]
fn settings_add_custom_stores() {
    let home = tempfile::tempdir().unwrap();
    let [own, shared] = ["own", "shared"].map(|name| home.path().join(name));
    let before = stores(home.path(), Os::Linux, |_| None).len();
    for (scope, product, path) in [
        (".config/Code/User", "roo-cline", json!(own)),
        (".config/Code/User/profiles/4f2", "roo-cline", json!(shared)),
        (".vscode-server/data/Machine", "zoo-code", json!(shared)),
        (".config/Cursor/User", "zoo-code", json!("")),
        (".config/VSCodium/User", "zoo-code", json!("relative")),
    ] {
        let settings =
            format!("\u{feff}// mine\n{{ /* a */ \"{product}.customStoragePath\": {path},\n}}");
        write(&home.path().join(scope).join("settings.json"), settings);
    }
    write(&home.path().join(".config/Windsurf/User/settings.json"), "[".repeat(100_000));

    let found = stores(home.path(), Os::Linux, |_| None);
    assert_eq!((owner(&found, &own), owner(&found, &shared)), (Some(Roo), Some(Zoo)));
    assert_eq!(found.len(), before + 2);
}

#[test]
fn broken_settings_are_listed_with_whether_they_may_name_a_store() {
    let home = tempfile::tempdir().unwrap();
    for (editor, settings) in [
        ("Code", r#"{"zoo-code.customStoragePath": "/tasks", "a": }"#),
        ("Cursor", "{"),
        ("Kiro", "// Nothing yet"),
    ] {
        write(&home.path().join(".config").join(editor).join("User/settings.json"), settings);
    }
    let found = unreadable_settings(home.path(), Os::Linux, |_| None);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.may_name_store)), [true, false]);
    assert!(
        found[0].path.ends_with("Code/User/settings.json") && found[0].reason.contains("line 1")
    );
}

#[test]
fn staging_and_hidden_folders_are_no_tasks() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store { path: folder.path().to_owned(), product: Zoo };
    for file in ["b/x", "a/x", "_staging_a_1/ui_messages.json", ".trash/x", "_index.json", "note"] {
        write(&store.path.join("tasks").join(file), "[]");
    }
    let expected = ["tasks/a/ui_messages.json", "tasks/b/ui_messages.json"];
    assert_eq!(store.tasks(), expected.map(|task| store.path.join(task)));
}
