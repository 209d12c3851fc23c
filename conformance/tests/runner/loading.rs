//! Folders that must be refused.

use std::fs;

use serde_json::{Value, json};
use stepfeed_conformance::{Suite, verify_sums, write_sums};

use crate::{folder_of, pure};

#[test]
fn an_ill_formed_vector_is_named() {
    let sound = pure("vending.a", Value::Null, json!({"none": true}));
    Suite::load(folder_of(std::slice::from_ref(&sound)).path()).unwrap();
    for (member, value, complaint) in [
        ("source", None, "missing field `source`"),
        ("input", None, "needs `operation` and `input`"),
        ("kind", Some(json!("scenario")), "needs `given` and `when`"),
        ("kind", Some(json!("magic")), "unknown variant `magic`"),
        ("expected", Some(json!({})), "unknown field `expected`"),
        ("id", Some(json!("vending")), "joined by dots"),
        ("expect", Some(json!({})), "anything would pass"),
        ("expect", Some(json!({"error": "yes"})), "true or false"),
        ("expect", Some(json!({"errorContains": ["x"]})), "beside"),
    ] {
        let mut vector = sound.clone();
        vector.as_object_mut().unwrap().remove(member);
        vector.as_object_mut().unwrap().extend(value.map(|value| (member.to_owned(), value)));
        let error = Suite::load(folder_of(&[vector]).path()).unwrap_err().to_string();
        assert!(
            error.contains("vending.json: vector \"vending") && error.contains(complaint),
            "{error}"
        );
    }
}

#[test]
fn an_index_entry_must_fit_its_section() {
    for (section, more) in [
        ("round_trip", json!({"provider_code": "malformed"})),
        ("normalize", json!({})),
        ("reject", json!({"decodes": true})),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut entry = more;
        (entry["file"], entry["type"]) = (json!("a.json"), json!("Coin"));
        fs::write(folder.path().join("a.json"), "1").unwrap();
        fs::write(folder.path().join("cases.json"), json!({section: [entry]}).to_string()).unwrap();
        let error = Suite::load(folder.path()).unwrap_err().to_string();
        assert!(error.ends_with(&format!("do not fit `{section}`")), "{error}");
    }
}

#[test]
fn a_folder_without_vectors_is_refused() {
    let error = Suite::load(folder_of(&[]).path()).unwrap_err();
    assert!(error.to_string().ends_with("no vectors found"));
}

#[test]
fn sums_are_those_of_sha256sum_and_cover_every_file() {
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let folder = tempfile::tempdir().unwrap();
    let sums = folder.path().join("SHA256SUMS");
    fs::write(folder.path().join("a"), "abc").unwrap();
    fs::write(folder.path().join(".DS_Store"), "").unwrap();
    write_sums(folder.path()).unwrap();
    assert_eq!(fs::read_to_string(&sums).unwrap(), format!("{ABC}  a\n"));

    for (lines, outcome) in [
        (format!("{ABC} *./a\r\n\r\n"), Ok(1)),
        (format!("{ABC}0  a\n"), Err("a has changed")),
        (format!("{ABC}  a\n{ABC}  b\n"), Err("b is missing")),
        (String::new(), Err("a is not listed")),
        (ABC.to_owned(), Err("line 1 is not a digest and a name")),
    ] {
        fs::write(&sums, lines).unwrap();
        let expected = outcome.map_err(|problem| format!("{}: {problem}", sums.display()));
        assert_eq!(verify_sums(folder.path()).map_err(|error| error.to_string()), expected);
    }
}
