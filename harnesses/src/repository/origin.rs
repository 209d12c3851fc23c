//! A remote's URL as an identity: the same however it was cloned, and without credentials.

/// `host/owner/name`, or `None` for a remote on this machine, which identifies nothing elsewhere.
pub(crate) fn identity(url: &str) -> Option<String> {
    let url = url.trim();
    let (scheme, rest) = url.rsplit_once("://").unwrap_or(("", url));
    // Nothing up to the last `@` is kept, since a password may hold any character.
    let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let may_be_in_a_query = credentials.contains(['?', '#']) && credentials.contains('/');
    if may_be_in_a_query || scheme.contains(['?', '#']) {
        return None;
    }
    let rest = rest.split(['?', '#', ';']).next()?;
    let (host, path) = match scheme {
        // Git's short form for ssh, `host:path`.
        "" if rest.contains(':') => rest.split_once(':')?,
        // An identity already.
        "" => rest.split_once('/').filter(|(host, _)| !host.starts_with('.'))?,
        _ => rest.split_once('/').map(|(host, path)| (without_port(host), path))?,
    };
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    // One letter is a drive.
    let is_remote = host.len() > 1 && !host.contains(['/', '\\']) && !path.is_empty();
    is_remote.then(|| format!("{host}/{path}").to_lowercase())
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').map_or(host, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::identity;

    #[test]
    fn every_way_to_clone_gives_one_identity() {
        for url in [
            "https://example.com/acme/shop",
            "https://Example.com/Acme/shop.git/",
            "example.com/acme/shop",
            "git@example.com:acme/shop.git",
            "ssh://git@example.com:2222/acme/shop.git",
            "https://dev:s3cret@example.com/acme/shop.git",
            "https://s3cret@example.com/acme/shop",
            "https://dev:s3/c@r:et@example.com/acme/shop",
            "https://dev:s3#cret@example.com/acme/shop",
            "https://example.com/acme/shop.git?token=s3cret",
        ] {
            assert_eq!(identity(url).as_deref(), Some("example.com/acme/shop"), "{url}");
        }
    }

    #[test]
    fn a_local_or_ambiguous_remote_has_none() {
        for url in [
            "",
            "/srv/git/shop.git",
            "../shop",
            "file:///srv/git/shop.git",
            r"C:\git\shop",
            "https://example.com/shop?token=a@s3/cret",
        ] {
            assert_eq!(identity(url), None, "{url}");
        }
    }
}
