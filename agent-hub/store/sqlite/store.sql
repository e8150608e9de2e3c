-- The hub's store in SQLite. driver.h lists each statement's parameters and results. Every `body`
-- and `label` is a protobuf message followed by its checksum. Times are microseconds since 1970.

-- One connection does all the work, so it keeps the file locked and saves the system calls.
-- name: lock
PRAGMA locking_mode = EXCLUSIVE;

-- This writes each time, and a store must open on a full disk too. So it is only for a new file.
-- name: prepare_file
PRAGMA auto_vacuum = INCREMENTAL;

-- name: configure
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 8388608;
PRAGMA cache_size = -1024;
PRAGMA secure_delete = OFF;

-- name: schema
BEGIN;
CREATE TABLE records (
    kind  INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    id    INTEGER NOT NULL,
    body  BLOB NOT NULL,
    UNIQUE (owner, kind, id)
);
CREATE TABLE cuts (
    stream INTEGER NOT NULL,
    cut    INTEGER NOT NULL,
    body   BLOB NOT NULL,
    UNIQUE (stream, cut)
);
CREATE TABLE chunks (
    stream  INTEGER NOT NULL,
    cut     INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    label   BLOB NOT NULL,
    payload BLOB NOT NULL,
    UNIQUE (stream, cut, ordinal)
);
CREATE TABLE progress (
    stream INTEGER NOT NULL,
    target INTEGER NOT NULL,
    cut    INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    PRIMARY KEY (stream, target, cut)
) WITHOUT ROWID;
CREATE TABLE parked (
    stream    INTEGER NOT NULL,
    target    INTEGER NOT NULL,
    table_id  INTEGER NOT NULL,
    row_key   BLOB NOT NULL,
    listing   INTEGER NOT NULL,
    since_cut INTEGER NOT NULL,
    body      BLOB NOT NULL,
    UNIQUE (stream, target, table_id, row_key)
);
CREATE TABLE unparked (
    stream    INTEGER NOT NULL,
    target    INTEGER NOT NULL,
    table_id  INTEGER NOT NULL,
    row_key   BLOB NOT NULL,
    since_cut INTEGER NOT NULL,
    until_cut INTEGER NOT NULL,
    time      INTEGER NOT NULL
);
CREATE INDEX unparked_by_row ON unparked (stream, target, table_id, row_key, until_cut);
CREATE INDEX unparked_by_age ON unparked (stream, target, until_cut);
CREATE TABLE differences (
    task  INTEGER NOT NULL,
    item  INTEGER NOT NULL,
    first INTEGER NOT NULL,
    body  BLOB NOT NULL,
    UNIQUE (task, item, first)
);
CREATE TABLE evidence (
    id   INTEGER PRIMARY KEY,
    body BLOB NOT NULL
);
PRAGMA user_version = 1;
COMMIT;

-- name: format
PRAGMA user_version

-- name: measure
SELECT (page_count - freelist_count) * page_size, freelist_count * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size

-- A write that found the disk full has left the log as large as it could get.
-- name: empty_log
PRAGMA wal_checkpoint(TRUNCATE)

-- name: shrink
PRAGMA incremental_vacuum(1024)

-- name: put_record
INSERT INTO records (kind, owner, id, body) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET body = excluded.body

-- name: drop_record
DELETE FROM records WHERE kind = ?1 AND owner = ?2 AND id = ?3

-- name: drop_records
DELETE FROM records WHERE owner = ?1

-- name: list_records
SELECT body FROM records WHERE kind = ?1 ORDER BY rowid

-- name: put_cut
INSERT INTO cuts (stream, cut, body) VALUES (?1, ?2, ?3)

-- name: read_cut
SELECT body FROM cuts WHERE stream = ?1 AND cut = ?2

-- name: list_cuts
SELECT cut FROM cuts WHERE stream = ?1 AND cut <= ?2 ORDER BY cut LIMIT ?3

-- name: trim_cuts
DELETE FROM cuts WHERE stream = ?1 AND cut <= ?2

-- name: put_chunk
INSERT INTO chunks (stream, cut, ordinal, label, payload) VALUES (?1, ?2, ?3, ?4, ?5)

-- name: list_chunks
SELECT cut, ordinal, label, length(payload) FROM chunks
WHERE stream = ?1 AND (cut, ordinal) >= (?2, ?3) AND cut <= ?4
ORDER BY cut, ordinal LIMIT ?5

-- name: read_payload
SELECT payload FROM chunks WHERE stream = ?1 AND cut = ?2 AND ordinal = ?3

-- name: size_chunks
SELECT cut, ordinal, length(payload) FROM chunks
WHERE stream = ?1 AND cut <= ?2
ORDER BY cut, ordinal LIMIT ?3

-- name: trim_chunks
DELETE FROM chunks WHERE stream = ?1 AND (cut, ordinal) <= (?2, ?3)

-- name: drop_chunks
DELETE FROM chunks WHERE stream = ?1 AND cut = ?2

-- name: put_progress
INSERT OR REPLACE INTO progress (stream, target, cut, time) VALUES (?1, ?2, ?3, ?4)

-- name: read_progress
SELECT time FROM progress WHERE stream = ?1 AND target = ?2 AND cut >= ?3 ORDER BY cut LIMIT 1

-- name: trim_progress
DELETE FROM progress WHERE stream = ?1 AND target = ?2 AND cut <= ?3

-- name: put_parked
INSERT INTO parked (stream, target, table_id, row_key, listing, since_cut, body)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
ON CONFLICT DO UPDATE
SET listing = excluded.listing, since_cut = excluded.since_cut, body = excluded.body

-- name: list_parked
SELECT body FROM parked
WHERE stream = ?1 AND target = ?2 AND (table_id, row_key) >= (?3, ?4)
ORDER BY table_id, row_key LIMIT ?5

-- name: count_unlisted
SELECT count(*)
FROM (SELECT 1 FROM parked WHERE stream = ?1 AND target = ?2 AND listing <> ?3 LIMIT ?4)

-- name: note_unparked
INSERT INTO unparked (stream, target, table_id, row_key, since_cut, until_cut, time)
SELECT stream, target, table_id, row_key, since_cut, ?5, ?6 FROM parked
WHERE stream = ?1 AND target = ?2 AND listing <> ?3 ORDER BY table_id, row_key LIMIT ?4

-- name: put_unparked
INSERT INTO unparked VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)

-- name: drop_parked
DELETE FROM parked
WHERE rowid IN (SELECT rowid FROM parked WHERE stream = ?1 AND target = ?2 AND listing <> ?3
                ORDER BY table_id, row_key LIMIT ?4)

-- name: note_released
INSERT INTO unparked (stream, target, table_id, row_key, since_cut, until_cut, time)
SELECT stream, target, table_id, row_key, since_cut, ?5, ?6 FROM parked
WHERE stream = ?1 AND target = ?2 AND table_id = ?3 AND row_key = ?4

-- name: drop_released
DELETE FROM parked WHERE stream = ?1 AND target = ?2 AND table_id = ?3 AND row_key = ?4

-- name: read_parked
SELECT since_cut FROM parked
WHERE stream = ?1 AND target = ?2 AND table_id = ?3 AND row_key = ?4 AND since_cut <= ?5

-- name: read_unparked
SELECT time FROM unparked INDEXED BY unparked_by_row
WHERE stream = ?1 AND target = ?2 AND table_id = ?3 AND row_key = ?4
  AND ?5 >= since_cut AND until_cut >= ?5
ORDER BY until_cut LIMIT 1

-- name: trim_unparked
DELETE FROM unparked WHERE stream = ?1 AND target = ?2 AND until_cut <= ?3

-- name: put_differences
INSERT INTO differences (task, item, first, body) VALUES (?1, ?2, ?3, ?4)

-- name: read_differences
SELECT body FROM differences WHERE task = ?1 AND item = ?2 AND first = ?3

-- name: drop_differences
DELETE FROM differences WHERE task = ?1 AND item BETWEEN ?2 AND ?3

-- name: put_evidence
INSERT INTO evidence (id, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = excluded.body

-- name: list_evidence
SELECT id, body FROM evidence WHERE id >= ?1 ORDER BY id LIMIT ?2

-- name: date_evidence
SELECT id FROM evidence WHERE id <= ?1 ORDER BY id LIMIT ?2

-- name: trim_evidence
DELETE FROM evidence WHERE id <= ?1
