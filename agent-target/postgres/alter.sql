-- name: create_table
create table {{table}} ({{columns}}{{key}});

-- name: add_key
alter table {{table}} add primary key ({{key}});

-- A key is NULL only if the config has moved it to a new column, and then those rows come again.
-- name: drop_repeats
delete from {{table}}
where ctid = any (array(
    select ctid
    from (select ctid, num_nulls({{key}}), row_number() over (partition by {{key}} order by ctid desc)
          from {{table}}) numbered (ctid, nulls, n)
    where nulls > 0 or n > 1))

-- name: rename_table
alter table {{table}} rename to {{name|name}};

-- name: move_table
alter table {{table}} set schema {{schema|name}};
