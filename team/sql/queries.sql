-- For Grafana's ClickHouse data source. Elsewhere, put a condition such as
-- `occurred_at >= now() - INTERVAL 30 DAY` in the place of `$__timeFilter(occurred_at)`.
-- A sum is a lower bound wherever its count of unpriced calls or breaks is above 0.

-- By day, in UTC.
SELECT
    toStartOfDay(occurred_at, 'UTC') AS time,
    sum(cost_usd) AS spend,
    sum(wasted_usd) AS waste,
    countIf(prompt IS NOT NULL AND cost_usd IS NULL) AS unpriced_calls,
    countIf(cause != '' AND wasted_usd IS NULL) AS unpriced_breaks
FROM stepfeed_calls
WHERE $__timeFilter(occurred_at)
GROUP BY time
ORDER BY time;

-- By person, from the tag `user`.
SELECT
    user,
    sum(cost_usd) AS spend,
    sum(wasted_usd) AS waste,
    waste / spend AS waste_share,
    countIf(prompt IS NOT NULL AND cost_usd IS NULL) AS unpriced_calls,
    countIf(cause != '' AND wasted_usd IS NULL) AS unpriced_breaks
FROM stepfeed_calls
WHERE $__timeFilter(occurred_at)
GROUP BY user
ORDER BY spend DESC;

-- By repository.
SELECT
    repository,
    sum(cost_usd) AS spend,
    sum(wasted_usd) AS waste,
    waste / spend AS waste_share,
    countIf(prompt IS NOT NULL AND cost_usd IS NULL) AS unpriced_calls,
    countIf(cause != '' AND wasted_usd IS NULL) AS unpriced_breaks
FROM stepfeed_calls
WHERE $__timeFilter(occurred_at)
GROUP BY repository
ORDER BY spend DESC;

-- By cause.
SELECT
    cause,
    count() AS breaks,
    sum(lost_tokens) AS lost,
    sum(wasted_usd) AS waste,
    countIf(wasted_usd IS NULL) AS unpriced_breaks
FROM stepfeed_calls
WHERE $__timeFilter(occurred_at) AND cause != ''
GROUP BY cause
ORDER BY waste DESC;
