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
-- For that, no query around {{key}} may have columns in scope, and each must use some variable from
-- the start. The trigger's own variables are always qualified.
-- An audit holds at most 1,000 keys. A smaller statement costs one query.
-- name: statement_body
 #variable_conflict use_column
<<rowcast>>
declare
    action "char" := tg_op;
    turn bigint := pg_sequence_last_value({{turn|literal}});
    began timestamptz;
    done alias for found;
begin declare
    {{stand_ins}}
begin
    if rowcast.action = 'U' then
        {{small_update}}
    elsif rowcast.action <> 'T' then
        {{small_other}}
    else
        perform {{audit}}({{capture}}, null, 'T', 0, null, null);
    end if;
    if rowcast.done then return null; end if;
    perform from rowcast_rows limit 1;
    if not rowcast.done then return null; end if;
    rowcast.began := clock_timestamp();
    if rowcast.action = 'U' then
        perform {{audit}}({{capture}}, rowcast.began, 'U', n.count, n.keys, nullif(o.keys, n.keys))
        from ({{new_parts}}) n full join ({{old_parts}}) o using (part);
    else
        perform {{audit}}({{capture}}, rowcast.began, rowcast.action, n.count, n.keys, null)
        from ({{new_parts}}) n;
    end if;
    return null;
end; end;

-- name: by_turn
if rowcast.turn = 1 then {{1}} elsif rowcast.turn = 2 then {{2}} else {{0}} end if;

-- name: small_audit
insert into {{audits}} (capture, action, key_count, keys, old_keys)
            select {{capture}}, rowcast.action, cardinality(n), array_to_string(n, ''),
                   array_to_string(nullif(o, n), '')
            from (select array(select {{key}} from rowcast_rows limit 1001),
                         {{old_keys}} offset 0) k (n, o)
            where cardinality(n) between 1 and 1000;

-- name: old_keys
array(select {{key}} from rowcast_old limit 1001)

-- name: key_parts
select part, count(*), string_agg(key, '') as keys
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
                              (rowcast.action in ('I', 'U', 'D'))::integer,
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
select {{audit}}({{capture}}, null, 'S', 0, null, null);

-- name: audit_all_rows
select count({{audit}}({{capture}}, now(), 'I', n.count, n.keys, null)) from ({{parts}}) n;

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
