-- name: create_table
create table {{table}} ({{columns}}, primary key ({{key}}));

-- name: rename_table
alter table {{table}} rename to {{name|name}};

-- name: move_table
alter table {{table}} set schema {{schema|name}};

-- name: detach_partition
alter table {{parent}} detach partition {{schema|name}}.{{name|name}};
