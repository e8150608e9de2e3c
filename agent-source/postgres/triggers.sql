-- The functions run as the agent's role, so that any role that may write to the table can do so.
-- They call no nextval(), which would change the application's lastval().
-- name: create_function
create or replace function {{function}}() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp{{settings}}
as $body_{{tag}}$
{{body}}$body_{{tag}}$;
revoke all on function {{function}} from public;

-- Whoever adds a partition gives it the row trigger, and needs the right to do so.
-- name: grant_function
grant execute on function {{function}} to {{owner|name}};

-- Each audited column is also declared as a variable, which stands in once the column is renamed or
-- dropped. So the write goes on, without an exception block, and the agent shakes the table.
-- A query that was planned without any variable cannot take one on later, hence `glue`.
-- An audit holds at most 1,000 keys.
-- name: statement_body
 #variable_conflict use_column
<<rowcast>>
declare
    at timestamptz := clock_timestamp();
    action "char" := tg_op;
    keys text;
    old_keys text;
    written boolean;
    changed bigint;
    glue text := '';
begin declare
    {{stand_ins}}
begin
    if rowcast.action = 'U' then
        select string_agg(key, rowcast.glue), count(*),
               (select string_agg(key, '') from (select {{key}} from rowcast_old limit 1001) k (key))
        into rowcast.keys, rowcast.changed, rowcast.old_keys
        from (select {{key}} from rowcast_rows limit 1001) k (key);
    elsif rowcast.action <> 'T' then
        select string_agg(key, rowcast.glue), count(*) into rowcast.keys, rowcast.changed
        from (select {{key}} from rowcast_rows limit 1001) k (key);
    end if;
    if rowcast.action = 'T' or rowcast.changed between 1 and 1000 then
        rowcast.written := {{audit}}({{capture}}, rowcast.at, rowcast.action, rowcast.keys,
                                  nullif(rowcast.old_keys, rowcast.keys));
    elsif rowcast.changed > 0 and rowcast.action = 'U' then
        perform {{audit}}({{capture}}, rowcast.at, 'U', n.keys, nullif(o.keys, n.keys))
        from ({{new_parts}}) n (part, keys) full join ({{old_parts}}) o (part, keys) using (part);
    elsif rowcast.changed > 0 then
        perform {{audit}}({{capture}}, rowcast.at, rowcast.action, n.keys, null)
        from ({{new_parts}}) n (part, keys);
    end if;
    return null;
end; end;

-- name: key_parts
select part, string_agg(key, '')
              from (select (row_number() over () - 1) / 1000, {{key}} from {{rows}}) k (part, key)
              group by part

-- Naming the table's oid makes PostgreSQL plan each query anew when the table's columns change.
-- name: row_body
 #variable_conflict use_column
<<rowcast>>
declare
    "rowcast new" alias for new;
    "rowcast old" alias for old;
    action "char" := coalesce(tg_argv[0], tg_op);
    keys text;
    old_keys text;
    written boolean;
begin declare
    {{stand_ins}}
begin
    if rowcast.action in ('I', 'U') then
        select {{key}} into rowcast.keys
        from (select "rowcast new".*) r where '{{oid}}'::regclass is not null;
    end if;
    if rowcast.action in ('U', 'D') then
        select {{key}} into rowcast.old_keys
        from (select "rowcast old".*) r where '{{oid}}'::regclass is not null;
    end if;
    rowcast.written := {{audit}}({{capture}}, statement_timestamp(), rowcast.action,
                              coalesce(rowcast.keys, rowcast.old_keys),
                              nullif(rowcast.old_keys, coalesce(rowcast.keys, rowcast.old_keys)));
    return null;
end; end;

-- name: create_trigger
create trigger {{name|name}} after {{events}} on {{table}}
    {{how}} execute function {{function}}({{argument}});

-- name: enable_trigger
alter table only {{table}} enable {{firing}} trigger {{name|name}};

-- name: audit_stale
select {{audit}}({{capture}}, clock_timestamp(), 'S', null, null);

-- name: audit_all_rows
select count({{audit}}({{capture}}, now(), 'I', keys, null)) from ({{parts}}) n (part, keys);

-- The statements that drop a group's functions other than $2, and its triggers on tables other than
-- the $3 that goes with each, along with the tables that they lock.
-- name: strays
with wanted as (select * from unnest($2::name[], $3::oid[]) w (function, member)),
present as (
    select p.oid::regprocedure as signature, p.proname, g.tgname, g.tgrelid, g.tgparentid
    from pg_proc p
    left join pg_depend d on d.refclassid = 'pg_proc'::regclass and d.refobjid = p.oid
                         and d.classid = 'pg_trigger'::regclass
    left join pg_trigger g on g.oid = d.objid
    where p.pronamespace = 'rowcast'::regnamespace and left(p.proname, -16) = $1)
select format('drop function %s cascade', signature), array_remove(array_agg(tgrelid), null),
       min(tgrelid::regclass::text) filter (where tgparentid = 0)
from present
where proname not in (select function from wanted)
group by signature
union all
select format('drop trigger %I on %s', tgname, tgrelid::regclass), array[tgrelid],
       tgrelid::regclass::text
from present
where tgparentid = 0 and proname in (select function from wanted)
  and (proname, tgrelid) not in (table wanted)
