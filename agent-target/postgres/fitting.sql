-- name: rename_column
alter table {{table}} rename column {{from|name}} to {{to|name}};

-- name: add_column
alter table {{table}} add column {{column|name}} {{type}};

-- name: add_source_column
alter table {{table}} add column {{column|name}} text not null default {{source|literal}};
alter table {{table}} alter column {{column|name}} drop default;

-- name: allow_null
alter table {{table}} alter column {{column|name}} drop not null;

-- name: widen
alter table {{table}} alter column {{column|name}} type {{type}};

-- name: convert
alter table {{table}} {{drop_default}}alter column {{column|name}} type {{type}} using {{column|name}}{{via}}::{{type}};

-- name: converts_back
select not exists (select from {{table}}
                   where format('%s', {{column|name}}{{via}}::{{type}}{{via}}::{{old_type}})
                         collate "C" <> format('%s', {{column|name}}));

-- name: primary_key
select conname, unnest(conkey) from pg_constraint where conrelid = $1 and contype = 'p'

-- name: extend_key
alter table {{table}} drop constraint {{constraint|name}}, add primary key ({{key}});

-- name: index_key
alter table {{table}} drop constraint {{constraint|name}};
create index on {{table}} ({{key}});
