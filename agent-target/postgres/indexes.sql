-- A copy is known by its comment.
-- name: copies
select i.indexrelid::regclass, d.description
from pg_index i
join pg_description d on d.objoid = i.indexrelid and d.classoid = 'pg_class'::regclass
where i.indrelid = $1::regclass and starts_with(d.description, $2)

-- name: is_taken
select to_regclass($1) is not null

-- name: create_index
create {{unique}} index {{name|name}} on {{table}} using {{method|name}} ({{columns}});
comment on index {{schema|name}}.{{name|name}} is {{comment|literal}};
