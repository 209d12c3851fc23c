-- Each call once, in its latest form, whether or not the table has been merged.
CREATE VIEW IF NOT EXISTS stepfeed_calls{suffix} AS
SELECT
    *,
    toDateTime(intDiv(occurred_at_ms, 1000)) AS occurred_at,
    extract(tags, '(?:^|,)user=([^,]*)') AS user
FROM stepfeed_records{suffix} FINAL
WHERE kind != 'deleted'
    -- FINAL leaves one row for each `slot`. Where a key has several, all but the best lose.
    AND cityHash64(harness, session, occurred_at_ms, key, likeness, corrections, rank, streamed_output) NOT IN (
        SELECT arrayJoin(arrayFilter(
            -- Originals with different ids are different calls, whose keys are equal by chance.
            (slot, number, id, nth) -> number > 1 AND (id = '' OR ids[1] = '' OR nth > 1),
            slots, arrayEnumerate(slots), ids, arrayEnumerateUniq(ids)
        ))
        FROM (
            SELECT
                arraySort(groupArray((-corrections, rank, -streamed_output, -latest, slot, id))) AS best_first,
                arrayMap(it -> it.5, best_first) AS slots,
                arrayMap(it -> it.6, best_first) AS ids
            FROM (
                SELECT
                    key, corrections, rank, streamed_output,
                    cityHash64(harness, session, occurred_at_ms, key, likeness, corrections, rank, streamed_output) AS slot,
                    if(likeness LIKE 'original:%', likeness, '') AS id,
                    max(revised_at_ms) AS latest
                FROM stepfeed_records{suffix}
                WHERE cityHash64(key) IN (
                    SELECT cityHash64(key) AS hash FROM stepfeed_records{suffix} GROUP BY hash HAVING count() > 1
                )
                GROUP BY key, corrections, rank, streamed_output, slot, id
            )
            GROUP BY key
        )
    )
    -- A runner's step, or one recovered from damage, gives way to the agent's own record of it.
    AND (source = 'file' OR cityHash64(harness, step_ref) NOT IN (
        SELECT cityHash64(harness, step_ref) FROM stepfeed_records
        WHERE source = 'file' AND cityHash64(harness, step_ref) GLOBAL IN (
            SELECT cityHash64(harness, step_ref) FROM stepfeed_records WHERE source IN ('runner', 'recovered')
        )
    ));
