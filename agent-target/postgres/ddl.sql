-- name: find_schema
select from pg_namespace where nspname = $1

-- name: find_type
select t.oid, format_type(t.oid, $3), t.typtype,
       pg_has_role(t.typowner, 'usage')
from pg_type t
join pg_namespace n on n.oid = t.typnamespace
where n.nspname = $1 and t.typname = $2

-- An enum's labels or a composite's fields.
-- name: labels
select enumlabel from pg_enum where enumtypid = $1
union all
select attname from pg_attribute
where attrelid = (select typrelid from pg_type where oid = $1) and not attisdropped

-- name: create_schema
create schema {{schema|name}};

-- name: create_enum
create type {{type}} as enum ({{parts}});

-- name: create_domain
create domain {{type}} as {{parts}};

-- name: create_composite
create type {{type}} as ({{parts}});

-- name: create_range
create type {{type}} as range (subtype = {{parts}});

-- name: add_label
alter type {{type}} add value if not exists {{label|literal}} {{place}};

-- name: add_field
alter type {{type}} add attribute {{field|name}} {{field_type}};
