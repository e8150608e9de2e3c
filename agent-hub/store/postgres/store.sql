-- The hub's store in PostgreSQL. driver.h lists each statement's parameters and results. Every
-- number is a bigint, which is how the driver sends and reads them.

-- name: install
create table rowcast.hub_state (
    only_row boolean primary key default true check (only_row),
    hub_public_key bytea not null,
    hub_secret_key bytea not null,
    admin_public_key bytea not null,
    admin_secret_key bytea not null,
    -- Of the program that opened the store last.
    listen text,
    host inet
);
-- The bytes of the cuts and chunks. The size of their files would not fall when they go.
create table rowcast.hub_usage (
    only_row boolean primary key default true check (only_row),
    bytes bigint not null
);
insert into rowcast.hub_usage (bytes) values (0);
create table rowcast.hub_records (
    kind bigint not null,
    owner bigint not null,
    id bigint not null,
    body bytea not null,
    arrival bigint generated always as identity,
    primary key (owner, kind, id)
);
create table rowcast.hub_cuts (
    stream bigint not null,
    cut bigint not null,
    body bytea not null,
    primary key (stream, cut)
);
create table rowcast.hub_chunks (
    stream bigint not null,
    cut bigint not null,
    ordinal bigint not null,
    label bytea not null,
    payload bytea not null,
    primary key (stream, cut, ordinal)
);
-- It is compressed already.
alter table rowcast.hub_chunks alter payload set storage external;
create table rowcast.hub_progress (
    stream bigint not null,
    target bigint not null,
    cut bigint not null,
    time bigint not null,
    primary key (stream, target, cut)
);
-- A row's key may be too long for an index, which therefore has its start and its hash.
create table rowcast.hub_parked (
    stream bigint not null,
    target bigint not null,
    table_id bigint not null,
    row_key bytea not null,
    listing bigint not null,
    since_cut bigint not null,
    body bytea not null,
    key_start bytea not null,
    key_hash bytea not null,
    primary key (stream, target, table_id, key_start, key_hash)
);
create table rowcast.hub_unparked (
    stream bigint not null,
    target bigint not null,
    table_id bigint not null,
    key_hash bytea not null,
    since_cut bigint not null,
    until_cut bigint not null,
    time bigint not null,
    arrival bigint generated always as identity,
    primary key (stream, target, until_cut, arrival)
);
create index on rowcast.hub_unparked (stream, target, table_id, key_hash, until_cut);
create table rowcast.hub_differences (
    task bigint not null,
    item bigint not null,
    first bigint not null,
    body bytea not null,
    primary key (task, item, first)
);
create table rowcast.hub_evidence (
    id bigint primary key,
    body bytea not null
);

-- name: uninstall
drop table rowcast.hub_state, rowcast.hub_usage, rowcast.hub_records, rowcast.hub_cuts,
    rowcast.hub_chunks, rowcast.hub_progress, rowcast.hub_parked, rowcast.hub_unparked,
    rowcast.hub_differences, rowcast.hub_evidence;

-- name: measure
select u.bytes + (select sum(pg_total_relation_size('rowcast.hub_' || name))::bigint
                  from unnest('{records,progress,parked,unparked,differences,evidence}'::text[]) name)
from rowcast.hub_usage u

-- name: add_usage
update rowcast.hub_usage set bytes = bytes + $1

-- name: put_record
insert into rowcast.hub_records (kind, owner, id, body) values ($1, $2, $3, $4)
on conflict (owner, kind, id) do update set body = excluded.body

-- name: drop_record
delete from rowcast.hub_records where kind = $1 and owner = $2 and id = $3

-- name: drop_records
delete from rowcast.hub_records where owner = $1

-- name: list_records
select body from rowcast.hub_records where kind = $1 order by arrival

-- A write to the cuts or chunks returns by how many bytes they grow, with 100 for each row.
-- name: put_cut
insert into rowcast.hub_cuts values ($1, $2, $3) returning 100::bigint + length(body)

-- name: read_cut
select body from rowcast.hub_cuts where stream = $1 and cut = $2

-- name: list_cuts
select cut from rowcast.hub_cuts where stream = $1 and cut <= $2 order by cut limit $3

-- name: trim_cuts
delete from rowcast.hub_cuts where stream = $1 and cut <= $2
returning -(100::bigint + length(body))

-- name: put_chunk
insert into rowcast.hub_chunks values ($1, $2, $3, $4, $5)
returning 100::bigint + length(label) + length(payload)

-- name: list_chunks
select cut, ordinal, label, length(payload)::bigint from rowcast.hub_chunks
where stream = $1 and (cut, ordinal) >= ($2, $3) and cut <= $4
order by cut, ordinal limit $5

-- name: read_payload
select payload from rowcast.hub_chunks where stream = $1 and cut = $2 and ordinal = $3

-- name: size_chunks
select cut, ordinal, length(payload)::bigint from rowcast.hub_chunks
where stream = $1 and cut <= $2
order by cut, ordinal limit $3

-- name: trim_chunks
delete from rowcast.hub_chunks where stream = $1 and (cut, ordinal) <= ($2, $3)
returning -(100::bigint + length(label) + length(payload))

-- name: drop_chunks
delete from rowcast.hub_chunks where stream = $1 and cut = $2
returning -(100::bigint + length(label) + length(payload))

-- name: put_progress
insert into rowcast.hub_progress values ($1, $2, $3, $4)
on conflict (stream, target, cut) do update set time = excluded.time

-- name: read_progress
select time from rowcast.hub_progress where stream = $1 and target = $2 and cut >= $3
order by cut limit 1

-- name: trim_progress
delete from rowcast.hub_progress where stream = $1 and target = $2 and cut <= $3

-- name: put_parked
insert into rowcast.hub_parked
values ($1, $2, $3, $4, $5, $6, $7, substr($4::bytea, 1, 200), sha256($4))
on conflict (stream, target, table_id, key_start, key_hash) do update
set listing = excluded.listing, since_cut = excluded.since_cut, body = excluded.body

-- name: list_parked
select body from rowcast.hub_parked
where stream = $1 and target = $2 and (table_id, key_start) >= ($3, substr($4::bytea, 1, 200))
  and (table_id, row_key) >= ($3, $4)
order by table_id, key_start, row_key limit $5

-- name: count_unlisted
select count(*)
from (select from rowcast.hub_parked
      where stream = $1 and target = $2 and listing <> $3 limit $4) unlisted

-- name: note_unparked
insert into rowcast.hub_unparked
select stream, target, table_id, key_hash, since_cut, $5::bigint, $6::bigint
from rowcast.hub_parked
where stream = $1 and target = $2 and listing <> $3
order by table_id, key_start, key_hash limit $4

-- name: put_unparked
insert into rowcast.hub_unparked values ($1, $2, $3, sha256($4), $5, $6, $7)

-- name: drop_parked
delete from rowcast.hub_parked
where ctid = any (array(select ctid from rowcast.hub_parked
                        where stream = $1 and target = $2 and listing <> $3
                        order by table_id, key_start, key_hash limit $4))

-- name: note_released
insert into rowcast.hub_unparked
select stream, target, table_id, key_hash, since_cut, $5::bigint, $6::bigint
from rowcast.hub_parked
where stream = $1 and target = $2 and table_id = $3 and key_start = substr($4::bytea, 1, 200)
  and key_hash = sha256($4)

-- name: drop_released
delete from rowcast.hub_parked
where stream = $1 and target = $2 and table_id = $3 and key_start = substr($4::bytea, 1, 200)
  and key_hash = sha256($4)

-- name: read_parked
select since_cut from rowcast.hub_parked
where stream = $1 and target = $2 and table_id = $3 and key_start = substr($4::bytea, 1, 200)
  and key_hash = sha256($4) and since_cut <= $5

-- name: read_unparked
select time from rowcast.hub_unparked
where stream = $1 and target = $2 and table_id = $3 and key_hash = sha256($4)
  and since_cut <= $5 and until_cut >= $5
order by until_cut limit 1

-- name: trim_unparked
delete from rowcast.hub_unparked where stream = $1 and target = $2 and until_cut <= $3

-- name: put_differences
insert into rowcast.hub_differences values ($1, $2, $3, $4)

-- name: read_differences
select body from rowcast.hub_differences where task = $1 and item = $2 and first = $3

-- name: drop_differences
delete from rowcast.hub_differences where task = $1 and item between $2 and $3

-- name: put_evidence
insert into rowcast.hub_evidence values ($1, $2)
on conflict (id) do update set body = excluded.body

-- name: list_evidence
select id, body from rowcast.hub_evidence where id >= $1 order by id limit $2

-- name: date_evidence
select id from rowcast.hub_evidence where id <= $1 order by id limit $2

-- name: trim_evidence
delete from rowcast.hub_evidence where id <= $1
