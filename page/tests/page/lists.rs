//! Sorting, searching and paging.

use crate::support::*;

fn first_cells(served: &Served, address: &str) -> Vec<String> {
    let first_word = |row: Vec<String>| row[0].split(' ').next().unwrap().to_owned();
    rows(section(&served.page(address), "list")).into_iter().map(first_word).collect()
}

#[test]
fn lists_sort_and_search() {
    let in_project =
        |name: &str, call| labelled(call, |it| it.project = Some(format!("/src/{name}")));
    let served = Served::new([
        in_project("costly", step("a", NOW_MS - 9, 0, 190_000)),
        in_project("wasteful", step("b", NOW_MS - 8, 0, 50_000)),
        in_project("wasteful", step("b", NOW_MS - 7, 0, 50_000)),
        in_project("Älter", step("c", NOW_MS, 0, 1_000)),
    ]);
    for (address, expected) in [
        ("/sessions", &["Älter", "wasteful", "costly"][..]),
        ("/sessions?sort=cost", &["costly", "wasteful", "Älter"]),
        ("/sessions?sort=waste&limit=1", &["wasteful"]),
        ("/sessions?sort=steps&limit=1", &["wasteful"]),
        ("/sessions?q=%C3%A4LTER+sonnet", &["Älter"]),
        ("/sessions?q=nothing", &[]),
        ("/spend?sort=waste&limit=1", &["wasteful"]),
        ("/spend?q=waste", &["wasteful"]),
        ("/breaks?q=costly", &[]),
    ] {
        assert_eq!(first_cells(&served, address), expected, "{address}");
    }
    assert_eq!(first_cells(&served, "/breaks?q=wasteful").len(), 1);
}

#[test]
fn pages_do_not_overlap_and_keep_subagents_with_their_parent() {
    let family = |number: u64| {
        let parent = format!("p{number:03}");
        let subagents = (0..number % 7)
            .map(|it| subagent(step(&format!("{parent}-{it}"), NOW_MS, 0, 9), &parent));
        Vec::from_iter(subagents.chain([step(&parent, NOW_MS + number, 0, 9)]))
    };
    let served = Served::new((0..120).flat_map(family));
    let mut listed = Vec::new();
    for (address, page) in
        served.crawl("/sessions?page=1", |link| link.starts_with("/sessions?page="))
    {
        assert_eq!(page.matches("class=\"pager\"").count(), 2, "{address}");
        for family in between(&page, "<tbody>", "</tbody>") {
            let ids = between(family, "&amp;id=", "\"");
            assert_eq!(ids.len(), 1 + ids[0][1..].parse::<usize>().unwrap() % 7);
            listed.push(ids[0].to_owned());
        }
    }
    assert_eq!(listed, Vec::from_iter((0..120).rev().map(|number| format!("p{number:03}"))));
    assert!(served.page("/sessions?page=99").contains("101 to 120 of 120 sessions"));
}
