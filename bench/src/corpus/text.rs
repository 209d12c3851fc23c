//! Filler with the escapes of real transcripts, made once and then only sliced.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::Value;

/// The longest body. The longest lines of published transcripts are about this long.
const LONGEST: usize = 150_000;

/// What tools return: source code, logs and JSON. Some of it quotes the markers that readers
/// search for, as it does when an agent works on such a reader.
pub(super) static CODE: LazyLock<Pool> = LazyLock::new(|| {
    Pool::of(&[
        "    let result = parse(&input, options)?;\n",
        "import { useState, useEffect } from \"react\";\n",
        "\tif err != nil {\n\t\treturn fmt.Errorf(\"open %s: %w\", path, err)\n\t}\n",
        "    def handle(self, request: Request) -> Response:\n",
        "        \"\"\"Return the rows that match the filter, oldest first.\"\"\"\n",
        "   142→    const total = items.reduce((sum, item) => sum + item.price, 0);\n",
        "   143→  }\n",
        "  {\"id\": 4821, \"type\": \"message\", \"tags\": [\"a\", \"b\"], \"done\": false},\n",
        "src/server/routes.ts:88:  router.get(\"/api/v1/users/:id\", authorise, showUser);\n",
        "-rw-r--r-- 1 user user  18234 Dec 14 09:41 package-lock.json\n",
        "\u{1b}[32m✓\u{1b}[0m renders the empty list without a warning (12 ms)\n",
        "    pattern = re.compile(r\"^\\s*(\\d+)\\.\\w+$\")\n",
        "<div className=\"flex items-center gap-2\">{children}</div>\r\n",
        "    // The connection is reused until the server closes it, so the usage stays flat.\n",
        "+        assert_eq!(queue.pop(), Some(expected));\n",
        "warning: unused variable `count` in function `summarise` at line 57, column 13\n",
        "SELECT customer_id, SUM(amount) FROM invoices WHERE paid_at IS NULL GROUP BY 1;\n",
        "    }\n\n",
        "        return None\n",
    ])
    .quoting(
        "{\"type\":\"assistant\",\"usage\":{\"input_tokens\":7},\"say\":\"api_req_started\"}\n",
    )
});

/// What users and models write.
pub(super) static PROSE: LazyLock<Pool> = LazyLock::new(|| {
    Pool::of(&[
        "I'll read the file first. ",
        "The test fails because the fixture is created after the request is sent. ",
        "Let me check how `parse_args` is called. ",
        "That explains the \"not found\" error — the path is relative. ",
        "\n\n## Summary\n\n",
        "\n- **Fixed** the retry loop, which never gave up\n",
        "Now the build passes, but two warnings remain. ",
        "Please keep the public interface as it is. ",
        "The café's menu (メニュー) needs the same change ✅ ",
        "Next, ",
        "so the handler has to wait for the lock before it writes anything to disk.\n",
    ])
});

/// Signatures and encrypted reasoning.
pub(super) static OPAQUE: LazyLock<Pool> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(0);
    let words: Vec<String> =
        (0..256).map(|_| (0..32).map(|_| rng.alphanumeric()).collect()).collect();
    Pool::of(&words)
});

/// A long escaped text, and the places where it can be cut.
pub(super) struct Pool {
    text: String,
    cuts: Vec<usize>,
}

impl Pool {
    fn of(pieces: &[impl AsRef<str>]) -> Self {
        let pieces: Vec<_> = pieces.iter().map(|piece| escape(piece.as_ref())).collect();
        let mut rng = Rng::with_seed(0);
        let mut pool = Self { text: String::new(), cuts: vec![0] };
        while pool.text.len() < 4 * LONGEST {
            pool.push(&pieces[rng.usize(..pieces.len())]);
        }
        pool
    }

    /// Adds a rare piece, followed by ordinary text so that slices reach across it.
    fn quoting(mut self, piece: &str) -> Self {
        self.push(&escape(piece));
        for at in 1..self.cuts.len() / 2 {
            let ordinary = self.text[self.cuts[at - 1]..self.cuts[at]].to_owned();
            self.push(&ordinary);
        }
        self
    }

    fn push(&mut self, escaped: &str) {
        self.text.push_str(escaped);
        self.cuts.push(self.text.len());
    }

    /// Whole pieces of about `length` bytes in all, from the `place` (0 to 1) in the pool.
    pub(super) fn slice(&self, place: f64, length: usize) -> &str {
        let cut_at = |offset| self.cuts[self.cuts.partition_point(|&cut| cut < offset)];
        let start = cut_at((place * (self.text.len() - 2 * LONGEST) as f64) as usize);
        &self.text[start..cut_at(start + length.min(LONGEST))]
    }
}

fn escape(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
