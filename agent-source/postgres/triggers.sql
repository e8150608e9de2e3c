-- The functions run as the agent's role, so that any role that may write to the table can do so.
-- They call no nextval(), which would change the application's lastval().
-- name: create_function
create or replace function {{function}}() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp{{settings}}
as {{body}};
revoke all on function {{function}} from public;

-- Whoever adds a partition gives it the row trigger, and needs the right to do so.
-- name: grant_function
grant execute on function {{function}} to {{owner|name}};

-- Each column is also declared as a variable, which stands in as NULL once the column is renamed
-- or dropped. So the write goes on, at no cost to the others, and a NULL key asks for a shake.
-- name: statement_body
#variable_conflict use_column
<<rowcast>>
declare
    at timestamptz := clock_timestamp();
begin
    if tg_op = 'UPDATE' then
        declare {{stand_ins}} begin
            perform {{audit}}({{capture}}, rowcast.at, 'U', n.keys, nullif(o.keys, n.keys))
            from (select string_agg(key, ''), count(*)
                  from (select {{key}} from rowcast_new limit 1001) k (key)) n (keys, rows),
                 (select string_agg(key, '')
                  from (select {{key}} from rowcast_old limit 1001) k (key)) o (keys)
            where n.rows between 1 and 1000;
        end;
        if found then return null; end if;
        declare {{stand_ins}} begin
            perform from rowcast_new limit 1;
        end;
        if not found then return null; end if;
        declare {{stand_ins}} begin
            perform {{audit}}({{capture}}, rowcast.at, 'U', n.keys, nullif(o.keys, n.keys))
            from (select part, string_agg(key, '')
                  from (select (row_number() over () - 1) / 1000, {{key}}
                        from rowcast_new) k (part, key) group by part) n (part, keys)
            full join (select part, string_agg(key, '')
                       from (select (row_number() over () - 1) / 1000, {{key}}
                             from rowcast_old) k (part, key) group by part) o (part, keys)
                using (part);
        end;
    elsif tg_op = 'TRUNCATE' then
        perform {{audit}}({{capture}}, at, 'T', null, null);
    else
        declare {{stand_ins}} begin
            perform {{audit}}({{capture}}, rowcast.at, rowcast.action, n.keys, null)
            from (select string_agg(key, ''), count(*)
                  from (select {{key}} from rowcast_new limit 1001) k (key)) n (keys, rows)
            where n.rows between 1 and 1000;
        end;
    end if;
    return null;
end
