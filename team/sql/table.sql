-- Every record that was pushed, with repeats, copies and older selves. Query the view instead.
-- Merges keep the latest of the rows that are equal in ORDER BY. Unknown text is empty.
CREATE TABLE IF NOT EXISTS stepfeed_records{suffix} (
{columns},
    -- Of a streamed call's records, the one with the most output is the final one.
    streamed_output UInt64 DEFAULT if(likeness = 'streamed', ifNull(output, 0), 0),
    received_at DateTime DEFAULT now()
)
ENGINE = ReplacingMergeTree(revised_at_ms)
ORDER BY (harness, session, occurred_at_ms, key, likeness, corrections, rank, streamed_output);
