-- name: column_type
select (select atttypid from pg_attribute where attrelid = $1 and attnum = $2)

-- name: drop_tables
drop table if exists pg_temp.rowcast_right, pg_temp.rowcast_doubted, pg_temp.rowcast_overtaken,
                     pg_temp.rowcast_parked, pg_temp.rowcast_delta;

-- Values have the table's types. The last three tables hold only keys.
-- name: create_tables
create table pg_temp.rowcast_right (
    rowcast_number bigint,
    -- For a key that the table cannot hold: '!', then its row text in hex.
    rowcast_identity text collate "C",
    -- As row text, and the size of the row's.
    rowcast_key bytea,
    rowcast_size integer,
    -- Of a log's record, which has a time or a number to order it by. A parked key has U if a
    -- change waits with it.
    rowcast_operation "char",
    rowcast_time timestamptz,
    rowcast_order numeric,
    -- Why the row cannot be written. Unless the source could not read it, the row text follows,
    -- with the places of the values that do not fit. Those are NULL here.
    rowcast_fault text,
    rowcast_line bytea,
    rowcast_unfit integer[]
    {{columns}});
create table pg_temp.rowcast_doubted (like pg_temp.rowcast_right);
create table pg_temp.rowcast_overtaken (like pg_temp.rowcast_right);
create table pg_temp.rowcast_parked (like pg_temp.rowcast_right);

-- name: take_snapshot
begin isolation level repeatable read;
select;

-- An identity may be too long for an index.
-- name: index_delta
create index on pg_temp.rowcast_delta (rowcast_step);
create index on pg_temp.rowcast_overtaken (hashtext(rowcast_identity));
