-- Run this on every server, in a database named stepfeed, for a cluster named stepfeed in
-- <remote_servers>. Then push to any of them. For replicas, make the first table a
-- ReplicatedReplacingMergeTree.

{table}
-- All records of a key go to one shard, so each shard can deduplicate by itself.
CREATE TABLE IF NOT EXISTS stepfeed_records AS stepfeed_records_local
ENGINE = Distributed('stepfeed', 'stepfeed', 'stepfeed_records_local', cityHash64(key));

{view}
CREATE TABLE IF NOT EXISTS stepfeed_calls AS stepfeed_calls_local
ENGINE = Distributed('stepfeed', 'stepfeed', 'stepfeed_calls_local');
